#include "lib/probe/definition.h"

#include "lib/base/buffer.h"

/* How many calls a kretprobe can follow at once. This is the kernel's limit; its default is 10. */
#define MAXACTIVE 4096

bool probe_definition_takes(const char *text)
{
	for (const char *c = text; *c; c++)
		if (*c <= ' ' || *c > '~' || strchr("#;%()\"'\\", *c) ||
		    (*c == ':' && *text == '/'))
			return false;
	return *text && strlen(text) < 256;
}

char *probe_definition(const struct event *event, const char *name, const char *place)
{
	const struct attr *attr = &event->attr;
	struct buffer line = { 0 };

	if (event->probe == PROBE_KERNEL && probe_is_return(event))
		buffer_printf(&line, "r%d:%s ", MAXACTIVE, name);
	else
		buffer_printf(&line, "%c:%s ", probe_is_return(event) ? 'r' : 'p', name);

	if (!place)
		buffer_printf(&line, "0x%llx", attr->config2);
	else if (event->probe == PROBE_USER)
		buffer_printf(&line, "%s:0x%llx", place, attr->config2);
	else
		buffer_printf(&line, attr->config2 ? "%s+0x%llx" : "%s", place, attr->config2);

	/* The upper half of a uprobe's config is the file offset of its semaphore. */
	if (event->probe == PROBE_USER && attr->config >> 32)
		buffer_printf(&line, "(0x%llx)", attr->config >> 32);
	for (size_t i = 0; i < event->spec->arg_count; i++)
		buffer_printf(&line, " %s=%s", event->spec->args[i].name,
			      event->spec->args[i].fetch);
	return buffer_take_string(&line);
}

struct format_text {
	const struct trace_format *kernels;
	struct buffer fields, conversions, values;
	u32 offset;
	const char *mismatch; /* a field that the kernel lacks, or has in another size */
};

static void add_field(struct format_text *text, const struct probe_arg *arg)
{
	const struct trace_field *real =
		text->kernels ? trace_format_field(text->kernels, arg->name) : NULL;
	bool is_array = strchr(arg->type, '[') && strncmp(arg->type, "__data_loc", 10);
	int length = (int)(is_array ? strcspn(arg->type, "[") : strlen(arg->type));

	if (real)
		text->offset = real->offset;
	if (text->kernels && (!real || real->size != arg->size))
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
			   const struct trace_format *kernels, struct trace_format **format)
{
	struct format_text text = { kernels };

	add_common_fields(&text);
	add_address(&text, on_return ? "__probe_func" : "__probe_ip");
	if (on_return)
		add_address(&text, "__probe_ret_ip");
	for (size_t i = 0; i < probe->arg_count; i++)
		add_shown_field(&text, &probe->args[i]);

	AUTO_FREE char *fields = buffer_take_string(&text.fields);
	AUTO_FREE char *conversions = buffer_take_string(&text.conversions);
	AUTO_FREE char *values = buffer_take_string(&text.values);
	AUTO_FREE char *whole = mem_printf("name: %s\nID: %llu\nformat:\n%s\nprint fmt: \"%s\"%s\n",
					   kernels ? kernels->name : "probe",
					   kernels ? kernels->id : 0, fields, conversions, values);

	if (text.mismatch)
		return error_new(ERROR_SYSTEM, "the kernel does not store %s as perf2json expects",
				 text.mismatch);
	return trace_format_parse(kernels ? kernels->system : PROBE_GROUP_PREFIX, whole,
				  arch_host(), format);
}

/* Only tracefs counts the hits that a kprobe misses, and gives a kretprobe room for many calls. */
bool probe_wants_definition(const struct event *event)
{
	if (!event->spec || !event->probe)
		return false;
	return event->probe == PROBE_KERNEL || event->spec->arg_count ||
	       (event->attr.flags & ATTR_INHERIT && target_is_task(event->target));
}

bool probe_redirect(const struct event *event, struct attr *attr)
{
	if (!event->spec || !event->spec->definition)
		return false;
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = event->spec->id;
	attr->config1 = attr->config2 = 0;
	return true;
}
