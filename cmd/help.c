#include "cmd/help.h"

#include "lib/request/strace_flags.h"

#define WIDTH 80
#define SUMMARY_COLUMN 45
#define DOC_COLUMN 28

/* Writes @head, then the words of @text in lines that start at @column. */
static void write_wrapped(struct buffer *w, const char *head, size_t column, const char *text)
{
	size_t at = strlen(head);

	buffer_puts(w, head);
	if (at && at + 2 > column)
		at = WIDTH;
	for (size_t length; *text; text += length + !!text[length]) {
		length = strcspn(text, " ");
		if (at + 1 + length > WIDTH) {
			buffer_puts(w, "\n");
			at = 0;
		}

		size_t gap = at > column ? 1 : column - at;

		buffer_printf(w, "%*s%.*s", (int)gap, "", (int)length, text);
		at += gap + length;
	}
	buffer_puts(w, "\n");
}

static void write_usage(struct buffer *w, const char *name, const char *usage, const char *summary)
{
	AUTO_FREE char *head =
		mem_printf("  perf2json %s%s%s", name, *name && *usage ? " " : "", usage);

	write_wrapped(w, head, SUMMARY_COLUMN, summary);
}

static void write_flag(struct buffer *w, char letter, const char *flag, const char *doc)
{
	AUTO_FREE char *head =
		letter ? mem_printf("  -%c, --%s", letter, flag) : mem_printf("      --%s", flag);

	write_wrapped(w, head, DOC_COLUMN, doc);
}

static void write_strace_flags(struct buffer *w)
{
	buffer_puts(w, "\nAs in strace, whose -f, -t and -T are always on:\n");
	write_flag(w, 'e', "event CALLS", "Only these: openat, read*, !write, %file, %net...");
	for (const struct strace_flag *flag = strace_flags; flag->names; flag++) {
		if (!flag->doc)
			continue;

		const char *longer = strstr(flag->names, "--") + 2;
		AUTO_FREE char *name = mem_strndup(longer, strcspn(longer, " "));

		write_flag(w, flag->names[strlen(" -")], name, flag->doc);
	}
}

static void write_option(struct buffer *w, const struct key *key, bool is_trace)
{
	const char *argument = key_flag_argument(key);
	AUTO_FREE char *flag = key_flag_name(key);
	char letter = key->flag.letter;

	if (is_trace && letter == 'e')
		return;
	if (is_trace && strace_flags_find((char[]){ '-', letter, '\0' }))
		letter = '\0';
	if (argument)
		mem_append(&flag, *argument == '[' ? "%s" : " %s", argument);
	write_flag(w, letter, flag, key->doc);
}

static void write_options(struct buffer *w, const struct subcommand *chosen)
{
	const char *heading = NULL;

	if (chosen->mode == MODE_TRACE)
		write_strace_flags(w);
	for (const struct key *key = option_keys; key->name; key++) {
		if (!(key->flag.subcommands & chosen->options))
			continue;
		if (heading != options_heading(key)) {
			heading = options_heading(key);
			buffer_printf(w, "\n%s:\n", heading);
		}
		write_option(w, key, chosen->mode == MODE_TRACE);
	}
}

/* A line that starts with a space continues the command before it. */
static void write_examples(struct buffer *w, const char *lines)
{
	buffer_puts(w, "\nExamples:\n");
	for (size_t length; *lines; lines += length) {
		length = strcspn(lines, "\n") + 1;
		buffer_printf(w, "  %s%.*s", *lines == ' ' ? "" : "$ ", (int)length, lines);
	}
}

void help_write(struct buffer *w, const struct subcommand *chosen)
{
	buffer_puts(w, "Usage:\n");
	if (chosen == subcommands) {
		for (const struct subcommand *s = subcommands; s->name; s++)
			write_usage(w, s->name, s->usage, s->summary);
		write_usage(w, "help", "[SUBCOMMAND]", "List a subcommand's options.");
		write_usage(w, "version", "", "Print the version.");
	} else {
		write_usage(w, chosen->name, chosen->usage, "");
	}
	buffer_puts(w, "\n");
	write_wrapped(w, "", 0, chosen->doc);
	write_options(w, chosen);
	write_examples(w, chosen->examples);
	buffer_puts(w, "\nThe manual: man perf2json\n");
}
