/* A check's "setup": the limits, capabilities and sysctls under which its request runs. */
#pragma once

#include "lib/json/keys.h"
#include "lib/process/privileges.h"

struct setup {
	struct privileges privileges;
	const json_t *sysctl; /* values by name, or null */
};

/* The keys of "setup", for keys_parse() into a struct setup. */
extern const struct key setup_keys[];

/* Refuses a @name that is not written as for sysctl(8). */
struct error *setup_vet_sysctl_name(const char *name);

/* Whether the setup grants something that only root could. */
bool setup_needs_root(const struct setup *setup);

/* Sets each sysctl of @values, and adds its name and old value to the array @before. */
struct error *setup_set_sysctls(const json_t *values, json_t *before);

/* Sets the sysctls back, last first. */
void setup_restore_sysctls(const json_t *before);

/*
 * Adds to *@command the prlimit and setpriv commands that run the next word as @user, with the
 * limits and capabilities of @setup.
 */
void setup_append_shell(char **command, const struct setup *setup, const struct user *user);
