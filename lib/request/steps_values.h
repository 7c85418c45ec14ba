/* The parsers in the tables of steps' keys. */
#pragma once

#include "lib/json/keys.h"

/* @field is a struct step_number. */
struct error *step_key_int(const json_t *json, void *field);
struct error *step_key_word(const json_t *json, void *field);
struct error *step_key_count(const json_t *json, void *field);
struct error *step_key_read_size(const json_t *json, void *field);
struct error *step_key_id_count(const json_t *json, void *field);
struct error *step_key_pages(const json_t *json, void *field);
struct error *step_key_time(const json_t *json, void *field);
struct error *step_key_status(const json_t *json, void *field);
struct error *step_key_request(const json_t *json, void *field);
struct error *step_key_open_flags(const json_t *json, void *field);
struct error *step_key_events(const json_t *json, void *field);
struct error *step_key_signal(const json_t *json, void *field);
struct error *step_key_kill_signal(const json_t *json, void *field);

/* @field is a borrowed string, which may be empty. */
struct error *step_key_string(const json_t *json, void *field);
struct error *step_key_tail(const json_t *json, void *field);

/* @field is a borrowed json_t pointer. */
struct error *step_key_object(const json_t *json, void *field);
struct error *step_key_steps(const json_t *json, void *field);

/* @field is the whole struct step, since "pid" is a number or a task. */
struct error *step_key_pid(const json_t *json, void *field);
