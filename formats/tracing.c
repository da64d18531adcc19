#include "formats/tracing.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/text.h"
#include "formats/print_format.h"

#define MAX_FORMAT_BYTES (1 << 20)
/* How many bytes of `print fmt` are read for labels in all. After that, values stay numbers. */
#define MAX_LABEL_WORK (32 << 20)
#define LEAST_LABEL_WORK 256

static bool number_after(const char *text, const char *label, uint32_t *out)
{
	const char *found = strstr(text, label);
	if (!found)
		return false;
	char *end;
	found += strlen(label);
	unsigned long long value = strtoull(found, &end, 10);
	*out = (uint32_t)value;
	return end != found && value <= UINT32_MAX;
}

/* Goes by how the kernel prints the field, as in "ptr=%p" or "gpuaddr=0x%llx". */
static enum field_type printed_type(const char *print_format, const char *name, bool is_signed)
{
	enum field_type plain = is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
	SCOPED(free_at) char *label = xasprintf("%s=", name);
	const char *found = strstr(print_format, label);
	while (found && found > print_format && (isalnum((uint8_t)found[-1]) || found[-1] == '_'))
		found = strstr(found + 1, label);
	if (!found)
		return plain;
	found += strlen(label);
	found += text_starts_with(found, "0x") ? 2 : 0;
	if (*found++ != '%')
		return plain;
	found += strspn(found, "#0123456789lLzh");
	if (found[0] == 'p' && found[1] && strchr("sSfF", found[1]))
		return FIELD_CODE;
	return *found == 'p' || *found == 'x' ? FIELD_POINTER : plain;
}

static enum field_type scalar_type(const char *c_type, const char *name, const char *print_format,
				   bool is_signed)
{
	if (field_names_code(name))
		return FIELD_CODE;
	enum field_type printed = printed_type(print_format, name, is_signed);
	if (printed != FIELD_CODE && (strchr(c_type, '*') || text_starts_with(name, "__probe_")))
		return FIELD_POINTER;
	return printed;
}

/* Takes apart "field:char usage[16];  offset:28;  size:16;  signed:0;", changing `line`. */
static bool parse_field(struct arena *arena, char *line, const char *print_format,
			struct tracepoint_field *field)
{
	char *c_type = strchr(line, ':') + 1, *end = strchr(c_type, ';');
	uint32_t is_signed = 0;
	if (!end || !number_after(end, "offset:", &field->offset) ||
	    !number_after(end, "size:", &field->size))
		return false;
	number_after(end, "signed:", &is_signed);
	*end = '\0';

	bool is_array = strchr(c_type, '[');
	if (end > c_type && end[-1] == ']' && is_array)
		end = strrchr(c_type, '[');
	char *name = end;
	while (name > c_type && (isalnum((uint8_t)name[-1]) || name[-1] == '_'))
		name--;
	if (name == end || end - name > NAME_MAX)
		return false;
	field->name = arena_text(arena, name, (size_t)(end - name));
	*name = '\0';

	field->storage = strstr(c_type, "__data_loc")  ? STORED_DATA_LOC
			 : strstr(c_type, "__rel_loc") ? STORED_REL_LOC
			 : field->size                 ? STORED_INLINE
						       : STORED_TO_END;
	if (field->storage == STORED_INLINE && !is_array && field->size <= 8)
		field->type = scalar_type(c_type, field->name, print_format, is_signed);
	else if (strstr(c_type, "char") && !strstr(c_type, "unsigned") && !strchr(c_type, '*'))
		field->type = FIELD_TEXT;
	else
		field->type = FIELD_BYTES;
	return true;
}

static bool may_read_for_labels(struct tracing *tracing, const char *text)
{
	if (tracing->label_work > MAX_LABEL_WORK)
		return false;
	tracing->label_work += LEAST_LABEL_WORK + strlen(text);
	return true;
}

static void find_labellers(struct tracing *tracing, const char *print_format,
			   struct tracepoint_field *fields, size_t count)
{
	if (!strstr(print_format, "__print_"))
		return;
	for (size_t i = 0; i < count && may_read_for_labels(tracing, print_format); i++) {
		if (fields[i].type == FIELD_TEXT || fields[i].type == FIELD_BYTES)
			continue;
		fields[i].labeller =
			print_format_labeller(&tracing->arena, print_format, fields[i].name);
		fields[i].number = tracing->labellers++;
	}
}

struct error *tracing_add_format(struct tracing *tracing, const char *system, struct bytes format)
{
	if (format.size > MAX_FORMAT_BYTES)
		return error_new("a format is larger than the limit of %d bytes", MAX_FORMAT_BYTES);
	SCOPED(free_at) char *text = xstrndup((const char *)format.data, format.size);
	SCOPED(vec_free) VEC(struct tracepoint_field) fields = { 0 };
	const char *print_format = strstr(text, "\nprint fmt:"), *name = NULL;
	uint32_t id = 0;
	bool has_id = false;
	char *rest = text;
	for (char *line; (!print_format || rest < print_format) && (line = strsep(&rest, "\n"));) {
		struct tracepoint_field field = { 0 };
		line += strspn(line, " \t");
		for (size_t end = strlen(line); end && isspace((uint8_t)line[end - 1]);)
			line[--end] = '\0';
		if (text_starts_with(line, "name: "))
			name = line + strlen("name: ");
		else if (text_starts_with(line, "ID:"))
			has_id = number_after(line, "ID:", &id);
		else if (!text_starts_with(line, "field:") &&
			 !text_starts_with(line, "field special:"))
			continue;
		else if (fields.count == MAX_FIELDS)
			return error_new("a format has more than the limit of %d fields",
					 MAX_FIELDS);
		else if (!parse_field(&tracing->arena, line, print_format ? print_format + 1 : "",
				      &field))
			return error_new("the format of %s:%s has a damaged field", system,
					 name ? name : "");
		else if (!text_starts_with(field.name, "common_"))
			vec_push(&fields, field);
	}
	if (!name || !has_id)
		return error_new("a format of system '%s' lacks its name or ID", system);

	/* Both are directories in tracefs. */
	if (strlen(system) > NAME_MAX || strlen(name) > NAME_MAX)
		return error_new("a tracepoint's name is longer than the limit of %d bytes",
				 NAME_MAX);
	if (print_format)
		find_labellers(tracing, print_format + 1, fields.items, fields.count);
	SCOPED(free_at) char *full_name = xasprintf("%s:%s", system, name);
	struct tracepoint tracepoint = {
		.id = id,
		.name = arena_text(&tracing->arena, full_name, strlen(full_name)),
		.fields = arena_copy(&tracing->arena, fields.items,
				     fields.count * sizeof(*fields.items)),
		.field_count = fields.count,
	};
	vec_push(&tracing->tracepoints,
		 arena_copy(&tracing->arena, &tracepoint, sizeof(tracepoint)));
	uint32_t *first = idmap_at(&tracing->by_id, id, 0);
	*first = *first ? *first : (uint32_t)tracing->tracepoints.count;
	return NULL;
}

static struct error *read_system(struct tracing *tracing, struct cursor *c, const char *system)
{
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		struct bytes format = cursor_bytes(c, cursor_u64(c));
		if (!c->failed)
			TRY(tracing_add_format(tracing, system, format));
	}
	return NULL;
}

struct error *tracing_read_data(struct tracing *tracing, struct bytes data)
{
	if (!bytes_start_with(data, TRACING_MAGIC, strlen(TRACING_MAGIC)))
		return error_new("tracing data does not begin with its magic number");
	struct cursor c = cursor_over(data, false);
	cursor_skip(&c, strlen(TRACING_MAGIC));
	cursor_string(&c); /* version */
	c.big_endian = cursor_u8(&c);
	tracing->long_size = cursor_u8(&c);
	tracing->page_size = cursor_u32(&c);
	for (int header = 0; header < 2; header++) { /* of a page, and of an event */
		cursor_string(&c);
		cursor_skip(&c, cursor_u64(&c));
	}
	TRY(error_wrap(read_system(tracing, &c, "ftrace"), "tracing data"));
	for (uint32_t count = cursor_u32(&c); count && !c.failed; count--)
		TRY(error_wrap(read_system(tracing, &c, cursor_string(&c)), "tracing data"));
	return c.failed ? error_new("tracing data is cut off") : NULL;
}

static struct error *read_format_file(struct tracing *tracing, const char *system, const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	SCOPED(input_close_at) struct input *input = NULL;
	SCOPED(vec_free) struct buffer text = { 0 };
	TRY(input_open(path, &input));
	TRY(input_read_all(input, MAX_FORMAT_BYTES, &text));
	return tracing_add_format(
		tracing, system, (struct bytes){ (const uint8_t *)buffer_text(&text), text.count });
}

/* Formats are in SYSTEM/EVENT/format. With no `system`, `directory` holds the systems. */
static struct error *read_folder(struct tracing *tracing, const char *directory, const char *system)
{
	DIR *folder = opendir(directory);
	if (!folder)
		return system ? NULL : error_errno("%s", directory);
	struct error *error = NULL;
	for (const struct dirent *entry; !error && (entry = readdir(folder));) {
		if (entry->d_name[0] == '.')
			continue;
		SCOPED(free_at) char *path =
			xasprintf("%s/%s%s", directory, entry->d_name, system ? "/format" : "");
		error = system ? error_wrap(read_format_file(tracing, system, path), "%s", path)
			       : read_folder(tracing, path, entry->d_name);
	}
	closedir(folder);
	return error;
}

struct error *tracing_read_directory(struct tracing *tracing, const char *directory)
{
	SCOPED(free_at) char *events = xasprintf("%s/events", directory);
	struct stat status;
	size_t known = tracing->tracepoints.count;
	TRY(read_folder(tracing, stat(events, &status) == 0 ? events : directory, NULL));
	if (tracing->tracepoints.count == known)
		return error_new("%s holds no SYSTEM/EVENT/format files", directory);
	return NULL;
}

void tracing_free(struct tracing *tracing)
{
	arena_free(&tracing->arena);
	vec_free(&tracing->tracepoints);
	idmap_free(&tracing->by_id);
	idmap_free(&tracing->label_index);
	vec_free(&tracing->labels);
}

const struct tracepoint *tracing_find(const struct tracing *tracing, uint64_t id)
{
	uint32_t found = idmap_get(&tracing->by_id, id, 0);
	return found ? tracing->tracepoints.items[found - 1] : NULL;
}

static struct bytes field_bytes(const struct tracepoint_field *field, struct cursor *raw)
{
	if (field->storage == STORED_INLINE)
		return cursor_bytes(raw, field->size);
	if (field->storage == STORED_TO_END)
		return cursor_bytes(raw, cursor_left(raw));
	uint32_t place = cursor_u32(raw);
	cursor_seek(raw, (place & 0xffff) + (field->storage == STORED_REL_LOC ? raw->position : 0));
	return cursor_bytes(raw, place >> 16);
}

static const char *label_of(struct tracing *tracing, const struct tracepoint_field *field,
			    uint64_t value)
{
	uint32_t known = idmap_get(&tracing->label_index, value, field->number);
	if (known)
		return tracing->labels.items[known - 1];
	if (!may_read_for_labels(tracing, field->labeller))
		return NULL;
	SCOPED(vec_free) struct buffer text = { 0 };
	bool has_label = print_format_label(field->labeller, value, &text) && text.count;
	tracing->label_work += text.count;
	vec_push(&tracing->labels,
		 has_label ? arena_text(&tracing->arena, text.items, text.count) : NULL);
	*idmap_at(&tracing->label_index, value, field->number) = (uint32_t)tracing->labels.count;
	return *vec_last(&tracing->labels);
}

void tracepoint_decode_common(struct cursor raw, struct sample_record *sample)
{
	enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
	cursor_skip(&raw, 2); /* common_type */
	uint8_t flags = cursor_u8(&raw);
	cursor_skip(&raw, 1); /* common_preempt_count */
	sample->kernel_tid = (int32_t)cursor_u32(&raw);
	sample->has_kernel_tid = !raw.failed && sample->kernel_tid >= 0;
	if (!raw.failed)
		sample->context = flags & (HARDIRQ | NMI) ? CONTEXT_HARDIRQ
				  : flags & SOFTIRQ       ? CONTEXT_SOFTIRQ
							  : CONTEXT_TASK;
}

size_t tracepoint_decode(struct tracing *tracing, const struct tracepoint *tracepoint,
			 struct cursor raw, struct field_value *values)
{
	struct field_value *value = values;
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];
		struct cursor c = raw;
		cursor_seek(&c, field->offset);
		uint64_t number = 0;
		struct bytes data = { 0 };
		if (field->type == FIELD_TEXT || field->type == FIELD_BYTES)
			data = field_bytes(field, &c);
		else
			number = cursor_uint(&c, field->size);
		if (c.failed)
			continue;
		if (field->type == FIELD_TEXT)
			data.size = strnlen((const char *)data.data, data.size);
		if (field->type == FIELD_SIGNED && field->size)
			number = (uint64_t)sign_extend(number, 8 * field->size);
		*value++ = (struct field_value){
			.name = field->name,
			.type = field->type,
			.number = number,
			.data = data,
			.label = field->labeller ? label_of(tracing, field, number) : NULL,
		};
	}
	return (size_t)(value - values);
}
