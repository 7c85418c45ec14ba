#include "lib/probe/probe.h"

#include <string.h>

#include "lib/base/buffer.h"

void probe_arg_free(struct probe_arg *arg)
{
	free(arg->name);
	free(arg->written);
	free(arg->fetch);
	free(arg->type);
	free(arg->conversion);
	free(arg->table);
	*arg = (struct probe_arg){ 0 };
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	for (size_t i = 0; i < probe->arg_count; i++)
		probe_arg_free(&probe->args[i]);
	free(probe->args);
	points_free(&probe->points);
	free(probe->definition);
	free(probe);
}

void probe_warn(struct warnings *warnings, struct error *warning)
{
	bool is_new = warnings;

	for (const struct error *old = is_new ? warnings->first : NULL; old && is_new;
	     old = old->next)
		is_new = strcmp(old->message, warning->message);
	if (is_new)
		warnings_put(warnings, warning);
	else
		error_free(warning);
}

struct format_text {
	const struct trace_format *kernel_format;
	struct buffer fields, conversions, values;
	u32 offset;
	const char *mismatch; /* a field that the kernel's format lacks, or sizes differently */
};

static void add_field(struct format_text *text, const struct probe_arg *arg)
{
	const struct trace_field *real =
		text->kernel_format ? trace_format_field(text->kernel_format, arg->name) : NULL;
	bool is_array = strchr(arg->type, '[') && strncmp(arg->type, "__data_loc", 10);
	int length = (int)(is_array ? strcspn(arg->type, "[") : strlen(arg->type));

	if (real)
		text->offset = real->offset;
	if (text->kernel_format && (!real || real->size != arg->size))
		text->mismatch = arg->name;
	buffer_printf(&text->fields, "\tfield:%.*s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
		      length, arg->type, arg->name, arg->type + length, text->offset, arg->width,
		      arg->is_signed);
	text->offset += arg->size;
}

static void add_shown_field(struct format_text *text, const struct probe_arg *arg)
{
	add_field(text, arg);
	if (!arg->conversion)
		return;
	buffer_printf(&text->conversions, "%s%s=%s", buffer_size(&text->conversions) ? " " : "",
		      arg->name, arg->table ? "%s" : arg->conversion);
	if (arg->table)
		buffer_printf(&text->values, ", __print_symbolic(REC->%s, %s)", arg->name,
			      arg->table);
	else if (!strcmp(arg->conversion, "%s"))
		buffer_printf(&text->values, ", __get_str(%s)", arg->name);
	else
		buffer_printf(&text->values, ", REC->%s", arg->name);
}

static void add_address(struct format_text *text, char *name)
{
	u32 size = arch_host()->long_size;

	add_shown_field(text,
			&(struct probe_arg){ name, .type = "unsigned long", .conversion = "%p",
					     .size = size, .width = size });
}

static void add_common_fields(struct format_text *text)
{
	static const struct probe_arg common[] = {
		{ "common_type", .type = "unsigned short", .size = 2, .width = 2 },
		{ "common_flags", .type = "unsigned char", .size = 1, .width = 1 },
		{ "common_preempt_count", .type = "unsigned char", .size = 1, .width = 1 },
		{ "common_pid", .type = "int", .size = 4, .width = 4, .is_signed = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		add_field(text, &common[i]);
	buffer_puts(&text->fields, "\n");
}

struct error *probe_format(const struct probe *probe, bool on_return,
			   const struct trace_format *kernel_format, struct trace_format **format)
{
	struct format_text text = { kernel_format };

	add_common_fields(&text);
	add_address(&text, on_return ? "__probe_func" : "__probe_ip");
	if (on_return)
		add_address(&text, "__probe_ret_ip");
	for (size_t i = 0; i < probe->arg_count; i++)
		add_shown_field(&text, &probe->args[i]);

	AUTO_FREE char *fields = buffer_take_string(&text.fields);
	AUTO_FREE char *conversions = buffer_take_string(&text.conversions);
	AUTO_FREE char *values = buffer_take_string(&text.values);
	AUTO_FREE char *whole =
		mem_printf("name: %s\nID: %llu\nformat:\n%s\nprint fmt: \"%s\"%s\n",
			   kernel_format ? kernel_format->name : "probe",
			   kernel_format ? kernel_format->id : 0, fields, conversions, values);

	if (text.mismatch)
		return error_new(ERROR_SYSTEM, "the kernel does not store %s as perf2json expects",
				 text.mismatch);
	return trace_format_parse(kernel_format ? kernel_format->system : PROBE_GROUP_PREFIX, whole,
				  arch_host(), format);
}
