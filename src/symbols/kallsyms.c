#include "symbols/kallsyms.h"

#include "base/text.h"
#include "symbols/words.h"

/* No function is this long: a greater distance to the next symbol is a hole. */
#define MAX_FUNCTION_BYTES (1 << 20)
/* pdb steps back from a return address by one byte, and simpleperf by up to two. */
#define MAX_STEP_BACK 2

/* "ADDRESS TYPE NAME [MODULE]" */
struct line {
	uint64_t address;
	char type;
	struct bytes name, module;
};

static bool next_line(struct bytes *text, struct line *out)
{
	while (text->size) {
		struct bytes rest = take_line(text);
		if (!parse_hex(take_word(&rest), &out->address))
			continue;
		struct bytes type = take_word(&rest);
		out->name = take_word(&rest);
		struct bytes module = take_word(&rest);
		if (type.size != 1 || !out->name.size)
			continue;
		out->type = (char)type.data[0];
		bool bracketed = module.size > 2 && module.data[0] == '[';
		out->module =
			(struct bytes){ module.data + bracketed, bracketed ? module.size - 2 : 0 };
		return true;
	}
	return false;
}

static bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && bytes_start_with(a, b.data, b.size);
}

static bool is_named(const struct line *line, const char *name)
{
	return bytes_equal(line->name, (struct bytes){ (const uint8_t *)name, strlen(name) });
}

uint64_t kallsyms_address_of(struct bytes text, const char *name)
{
	/* Far quicker than parsing each line that comes before. */
	const uint8_t *first = text.size ? memmem(text.data, text.size, name, strlen(name)) : NULL;
	if (!first)
		return 0;
	const uint8_t *line_break = memrchr(text.data, '\n', (size_t)(first - text.data));
	take_bytes(&text, line_break ? (size_t)(line_break - text.data) : 0);
	for (struct line line; next_line(&text, &line);) {
		if (!line.module.size && is_named(&line, name))
			return line.address;
	}
	return 0;
}

bool kallsyms_has_symbols(struct bytes text)
{
	struct line line;
	return next_line(&text, &line);
}

/* Mapping symbols and the assembler's own labels lie inside functions. */
static bool is_inner_label(const struct line *line)
{
	return line->name.data[0] == '$' || bytes_start_with(line->name, ".L", 2);
}

static bool starts_code(const struct line *line)
{
	return line->type && strchr("TtWw", line->type) && !is_named(line, "_etext") &&
	       !is_named(line, "_einittext");
}

static bool name_ends_with(const struct line *line, const char *suffix)
{
	size_t size = strlen(suffix);
	return line->name.size >= size &&
	       memcmp(line->name.data + line->name.size - size, suffix, size) == 0;
}

/* Such as __irqentry_text_end, which shares its address with whatever function comes next. */
static bool bounds_section(const struct line *line)
{
	return line->name.data[0] == '_' &&
	       (name_ends_with(line, "_text_start") || name_ends_with(line, "_text_end") ||
		bytes_start_with(line->name, "__begin_", 8) || is_named(line, "_text") ||
		is_named(line, "_stext") || is_named(line, "_sinittext"));
}

/* Of several names for one address, the symbol table keeps the last. */
static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	int order = COMPARE(bounds_section(b), bounds_section(a));
	return order ? order : COMPARE(a->name.data, b->name.data);
}

static const char *terminated(struct buffer *buffer, struct bytes text)
{
	buffer->count = 0;
	buffer_append(buffer, text.data, text.size);
	return buffer_text(buffer);
}

/* Whether the code at `line` may be taken to run all the way to `next`. */
static bool reaches(const struct line *line, const struct line *next)
{
	uint64_t distance = next->address - line->address;
	return distance <= (bytes_equal(line->module, next->module)
				    ? MAX_FUNCTION_BYTES
				    : symbol_size_at_most(line->address));
}

void symtab_add_kallsyms(struct symtab *symtab, struct bytes text)
{
	SCOPED(vec_free) VEC(struct line) lines = { 0 };
	for (struct line line; next_line(&text, &line);) {
		if (line.address && !is_inner_label(&line))
			vec_push(&lines, line);
	}
	vec_sort(&lines, compare_lines);

	SCOPED(vec_free) struct buffer name = { 0 };
	SCOPED(vec_free) struct buffer module = { 0 };
	vec_each(line, &lines) {
		if (!starts_code(line)) {
			symtab_add_boundary(symtab, line->address);
			continue;
		}
		struct symbol symbol = {
			.address = line->address,
			.name = terminated(&name, line->name),
			.binding = line->type == 'T'   ? BINDING_GLOBAL
				   : line->type == 't' ? BINDING_LOCAL
						       : BINDING_WEAK,
			.module = line->module.size ? terminated(&module, line->module) : NULL,
		};
		symtab_add(symtab, symbol);
		if (line == vec_last(&lines) || !reaches(line, line + 1))
			symtab_add_boundary(symtab,
					    line->address + symbol_size_at_most(line->address));
	}
}

/* The entry code and the tracers put these in place of a return address, and then jump. */
static bool is_return_label(const char *name)
{
	name += strspn(name, "_");
	return text_starts_with(name, "ret_") || text_starts_with(name, "sys_trace_return") ||
	       text_equal(name, "return_to_handler") || text_equal(name, "kretprobe_trampoline") ||
	       text_equal(name, "arch_rethook_trampoline");
}

const struct symbol *kallsyms_find(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *next = symtab_after(symtab, address);
	if (next && next->address - address <= MAX_STEP_BACK && is_return_label(next->name))
		return next;
	/* simpleperf records the name of the padding before such a label, and not the label's. */
	const struct symbol *found = symtab_find(symtab, address);
	bool is_padding = found && text_ends_with(found->name, "_text_end") &&
			  found->address + found->size - address <= MAX_STEP_BACK;
	return is_padding ? NULL : found;
}
