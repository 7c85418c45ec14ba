#include "lib/guest/kernel_log.h"

#include "lib/guest/init.h"

#define LINE_LIMIT 1024

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Skips the time, and the caller that CONFIG_PRINTK_CALLER adds: "[    1.234567][    T1] ". */
static const char *message_of(const char *line)
{
	while (*line == '[' && strchr(line, ']'))
		line = strchr(line, ']') + 1;
	return line + (*line == ' ');
}

static bool is_stuck_task(const char *message)
{
	return starts_with(message, "INFO: task ") && strstr(message, " blocked ");
}

static bool is_report(const char *message)
{
	static const char *const starts[] = {
		"WARNING: ",
		"BUG: ",
		"Oops: ",
		"UBSAN: ",
		"kernel BUG at ",
		"watchdog: BUG: ",
		"Internal error: ",
		"Kernel panic ",
		"general protection fault",
		"Unable to handle kernel ",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (starts_with(message, starts[i]))
			return true;
	return is_stuck_task(message);
}

static void quote(struct kernel_log *log, const char *line)
{
	struct strings *quoted = &log->quoted;

	if (quoted->count == KERNEL_LOG_QUOTED_LINES && !log->blamed) {
		free(quoted->items[0]);
		memmove(quoted->items, quoted->items + 1, quoted->count-- * sizeof(*quoted->items));
	}
	if (quoted->count < KERNEL_LOG_QUOTED_LINES)
		strings_add(quoted, mem_strdup(line));
}

static void end_line(struct kernel_log *log)
{
	AUTO_FREE char *line = buffer_take_string(&log->line);
	const char *message = message_of(line);

	if (!strcmp(message, GUEST_ANNOUNCEMENT INIT_LAST_ANNOUNCEMENT)) {
		log->is_over = true;
		return;
	}
	if (starts_with(message, GUEST_ANNOUNCEMENT)) {
		free(log->running);
		log->running = mem_strdup(message + strlen(GUEST_ANNOUNCEMENT));
		return;
	}
	if (log->running && !log->blamed && is_report(message)) {
		log->blamed = mem_strdup(log->running);
		strings_free(&log->quoted);
	}
	log->is_stuck |= log->running && is_stuck_task(message);
	if (*line)
		quote(log, line);
}

void kernel_log_add(struct kernel_log *log, struct bytes bytes)
{
	for (const u8 *byte = bytes.data; byte < bytes.data + bytes.size; byte++) {
		if (*byte == '\n')
			end_line(log);
		else if (*byte && *byte != '\r' && buffer_size(&log->line) < LINE_LIMIT)
			buffer_add(&log->line, byte, 1);
	}
}

char *kernel_log_quote(struct kernel_log *log)
{
	char *text = mem_strdup("");

	end_line(log);
	for (size_t i = 0; i < log->quoted.count; i++)
		mem_append(&text, "\n  %s", log->quoted.items[i]);
	return text;
}

void kernel_log_free(struct kernel_log *log)
{
	free(log->running);
	free(log->blamed);
	buffer_free(&log->line);
	strings_free(&log->quoted);
}
