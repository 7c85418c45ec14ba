#include "lib/process/privileges.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool privileges_set_limits(const struct privileges *privileges)
{
	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
		u64 limit = privileges->limits[resource];

		if (privileges->limited & BIT(resource) &&
		    setrlimit(resource, &(struct rlimit){ limit, limit }))
			return false;
	}
	return true;
}

bool privileges_become_user(const struct privileges *privileges, const struct user *user)
{
	const struct passwd *entry = getpwuid(user->uid);

	if (entry ? initgroups(entry->pw_name, user->gid) : setgroups(0, NULL))
		return false;
	if (privileges->has_capabilities && prctl(PR_SET_KEEPCAPS, 1))
		return false;
	if (setgid(user->gid) || setuid(user->uid))
		return false;
	return !access(".", X_OK) || !chdir("/");
}

/* Ambient capabilities survive an exec. SECBIT_NOROOT stops the exec from giving root the rest. */
bool privileges_set_capabilities(const struct privileges *privileges)
{
	u32 low = (u32)privileges->capabilities, high = privileges->capabilities >> 32;
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[] = { { low, low, low }, { high, high, high } };

	if (!privileges->has_capabilities)
		return true;
	if (!geteuid() && prctl(PR_SET_SECUREBITS, SECBIT_NOROOT))
		return false;
	if (syscall(SYS_capset, &header, sets))
		return false;
	for (unsigned long bit = 0; bit < 64; bit++)
		if (privileges->capabilities & BIT(bit) &&
		    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, bit, 0L, 0L))
			return false;
	return true;
}
