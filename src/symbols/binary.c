#include "symbols/binary.h"

#include <inttypes.h>

#include "base/read_set.h"
#include "symbols/dwarf/split.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/symbols.h"
#include "symbols/go/lines.h"

struct binary {
	struct elf_file *file;
	VEC(struct elf_file *) files; /* that one, then its debug files */
	struct elf_file *supplement;
	struct elf_file *embedded; /* the symbol table borrows its names */
	struct symtab *symtab;     /* NULL until needed */
	struct isa_marks marks;
	struct source_lines *lines; /* NULL until needed */
	struct split_units split;
	struct go_table *go_table;
	bool has_sought_go_table;
	struct arena go_lines;
	uint64_t archive_offset;
};

/* Only files that are used count as inputs: a search looks into many more. */
static struct elf_file *used(struct elf_file *file)
{
	SCOPED(free_at) char *path = xstrdup(file->path);
	char *member = strstr(path, "!/");
	if (member && file->image.count)
		*member = '\0';
	read_set_add(path);
	return file;
}

struct binary *binary_of_file(struct elf_file *file)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	binary->file = file;
	vec_push(&binary->files, used(file));
	return binary;
}

struct error *binary_open(const char *path, struct binary **out)
{
	struct elf_file *file;
	TRY(error_wrap(elf_file_open(path, NULL, &file), "%s", path));
	*out = binary_of_file(file);
	return NULL;
}

void binary_add_debug_file(struct binary *binary, struct elf_file *file)
{
	vec_push(&binary->files, used(file));
}

void binary_set_supplement(struct binary *binary, struct elf_file *file)
{
	binary->supplement = used(file);
}

void binary_seek_split_units_in(struct binary *binary, struct tree *tree)
{
	vec_push(&binary->split.trees, tree);
}

size_t binary_missing_split_units(const struct binary *binary)
{
	return binary->split.missing;
}

void binary_set_archive_offset(struct binary *binary, uint64_t offset)
{
	binary->archive_offset = offset;
}

uint64_t binary_archive_offset(const struct binary *binary)
{
	return binary->archive_offset;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	vec_each(file, &binary->files)
		elf_file_close(*file);
	vec_free(&binary->files);
	elf_file_close(binary->supplement);
	elf_file_close(binary->embedded);
	symtab_free(binary->symtab);
	source_lines_free(binary->lines);
	split_units_free(&binary->split);
	go_table_close(binary->go_table);
	arena_free(&binary->go_lines);
	vec_free(&binary->marks);
	free(binary);
}

struct elf_file *binary_file(const struct binary *binary)
{
	return binary->file;
}

const struct elf_file *binary_part(const struct binary *binary, size_t index)
{
	if (index < binary->files.count)
		return binary->files.items[index];
	return index == binary->files.count ? binary->supplement : NULL;
}

struct elf_file *binary_names_file(const struct binary *binary)
{
	/* A debug file is sought only for what the binary lacks, so its table is no smaller. */
	for (size_t i = binary->files.count; i--;) {
		if (elf_section_of_type(binary->files.items[i], SHT_SYMTAB))
			return binary->files.items[i];
	}
	return binary->file;
}

struct elf_file *binary_dwarf_file(const struct binary *binary)
{
	vec_each(file, &binary->files) {
		if (elf_section_named(*file, ".debug_info"))
			return *file;
	}
	return NULL;
}

const struct go_table *binary_go_table(struct binary *binary)
{
	if (!binary->has_sought_go_table)
		binary->go_table = go_table_open(binary->file);
	binary->has_sought_go_table = true;
	return binary->go_table;
}

bool binary_has_lines(struct binary *binary)
{
	return binary_dwarf_file(binary) || binary_go_table(binary);
}

/* A program that a C linker made starts in C, and Go's table lacks its C functions. */
static bool is_linked_by_go(struct binary *binary)
{
	const struct go_table *table = binary_go_table(binary);
	return table && go_function_at(table, binary->file->entry, &(struct go_function){ 0 });
}

bool binary_has_full_symbols(struct binary *binary)
{
	return elf_section_of_type(binary_names_file(binary), SHT_SYMTAB) ||
	       elf_section_named(binary->file, ".gnu_debugdata") || is_linked_by_go(binary);
}

const struct arch *binary_arch(const struct binary *binary)
{
	return binary->file->arch;
}

bool binary_is_big_endian(const struct binary *binary)
{
	return binary->file->big_endian;
}

uint64_t binary_entry(const struct binary *binary)
{
	return binary->file->entry;
}

bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	offset -= binary->archive_offset;
	vec_each(segment, &binary->file->segments) {
		if (segment->type == PT_LOAD && offset / OFFSET_IN_IMAGE == 1) {
			*address = segment->address - segment->offset + (offset - OFFSET_IN_IMAGE);
			return true;
		}
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

static bool region_of_section(struct elf_file *file, struct elf_section *section,
			      struct region *out)
{
	*out = (struct region){ .address = section->address,
				.bytes = elf_section_bytes(file, section) };
	return out->bytes.size;
}

static bool region_of_segment(struct elf_file *file, struct elf_segment *segment,
			      struct region *out)
{
	*out = (struct region){ .address = segment->address,
				.bytes = elf_segment_bytes(file, segment) };
	return out->bytes.size;
}

static struct elf_segment *segment_at(const struct elf_file *file, uint64_t address)
{
	vec_each(segment, &file->segments) {
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	}
	return NULL;
}

bool binary_region_at(struct binary *binary, uint64_t address, struct region *out)
{
	struct elf_file *file = binary->file;
	if (file->type == ET_REL) {
		vec_each(section, &file->sections) {
			if ((section->flags & SHF_ALLOC) &&
			    address - section->address < section->size)
				return region_of_section(file, section, out);
		}
	}
	struct elf_segment *segment = segment_at(file, address);
	return segment && (segment->cached.data || elf_file_has_code(file)) &&
	       region_of_segment(file, segment, out);
}

bool binary_region_part(struct binary *binary, uint64_t address, uint64_t start, uint64_t end,
			struct buffer *space, struct region *out)
{
	const struct elf_segment *segment = segment_at(binary->file, address);
	if (!segment || !elf_file_has_code(binary->file) || address < start || address >= end)
		return false;
	start = MAX(start, segment->address);
	uint64_t offset = start - segment->address;
	size_t size = MIN(end - start, segment->file_size - offset);
	vec_reserve(space, size);
	*out = (struct region){ .address = start,
				.bytes = { .data = (const uint8_t *)space->items, .size = size } };
	return elf_file_read(binary->file, segment->offset + offset, space->items, size);
}

bool binary_has_code_at(const struct binary *binary, uint64_t address)
{
	const struct elf_segment *segment = segment_at(binary->file, address);
	return segment && (segment->flags & PF_X);
}

bool binary_section(struct binary *binary, const char *name, struct region *out)
{
	vec_each(file, &binary->files) {
		struct elf_section *section = elf_section_named(*file, name);
		if (section && region_of_section(*file, section, out))
			return true;
	}
	return false;
}

bool binary_segment(struct binary *binary, uint32_t type, struct region *out)
{
	struct elf_segment *segment = elf_segment_of_type(binary->file, type);
	return segment && elf_file_has_code(binary->file) &&
	       region_of_segment(binary->file, segment, out);
}

static void add_table(struct binary *binary, struct elf_symbol_table table)
{
	elf_add_symbols(&table, binary->symtab, &binary->marks);
}

static void add_omissions(uint64_t *counts, const struct elf_file *file)
{
	for (size_t kind = 0; file && kind < OMISSION_KINDS; kind++)
		counts[kind] += file->omitted[kind];
}

uint64_t binary_list_omissions(const struct binary *binary, struct buffer *out)
{
	static const char *const names[OMISSION_KINDS][2] = {
		[OMITTED_HEADER] = { "header", "headers" },
		[OMITTED_SECTION] = { "section", "sections" },
		[OMITTED_SYMBOL] = { "symbol", "symbols" },
		[OMITTED_DEBUG_ENTRY] = { "DWARF entry", "DWARF entries" },
		[OMITTED_GO_INLINING] = { "Go inline tree", "Go inline trees" },
		[OMITTED_CODE] = { "piece of code", "pieces of code" },
	};
	uint64_t counts[OMISSION_KINDS] = { 0 }, total = 0;
	vec_each(file, &binary->files)
		add_omissions(counts, *file);
	add_omissions(counts, binary->supplement);
	if (binary->lines)
		counts[OMITTED_DEBUG_ENTRY] += source_lines_omitted(binary->lines);
	for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
		if (counts[kind])
			buffer_printf(out, "%s%" PRIu64 " %s", total ? ", " : "", counts[kind],
				      names[kind][counts[kind] > 1]);
		total += counts[kind];
	}
	return total;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that are not exported. */
static void add_embedded_symbols(struct binary *binary)
{
	struct elf_section *section = elf_section_named(binary->file, ".gnu_debugdata");
	if (!section)
		return;
	error_free(elf_file_from_compressed(section->name, elf_section_bytes(binary->file, section),
					    &binary->embedded));
	if (!binary->embedded) {
		elf_omit_section(binary->file, section);
		return;
	}
	add_table(binary, elf_full_symbols(binary->embedded));
	add_omissions(binary->file->omitted, binary->embedded);
}

static int compare_marks(const void *left, const void *right)
{
	const struct isa_mark *a = left, *b = right;
	/* Where code and data share an address, the data is empty. */
	return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->isa, b->isa);
}

const struct symtab *binary_symtab(struct binary *binary)
{
	if (binary->symtab)
		return binary->symtab;
	binary->symtab = symtab_new();
	struct elf_symbol_table full = elf_full_symbols(binary_names_file(binary));
	add_table(binary, full);
	if (!full.count)
		add_embedded_symbols(binary);
	if (!full.count && binary_go_table(binary))
		go_table_add_symbols(binary->go_table, binary->symtab);
	add_table(binary, elf_dynamic_symbols(binary->file));
	symtab_finish(binary->symtab);
	plt_add_symbols(binary->file, binary->symtab);
	vec_sort(&binary->marks, compare_marks);
	return binary->symtab;
}

const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address)
{
	return symtab_find(binary_symtab(binary), address);
}

static size_t count_marks_up_to(const struct isa_marks *marks, uint64_t address)
{
	return count_while(i, marks->count, marks->items[i].address <= address);
}

enum isa binary_isa_at(struct binary *binary, uint64_t address, uint64_t *until)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	const struct symbol *next = symtab_after(binary->symtab, address);
	size_t marks = count_marks_up_to(&binary->marks, address);
	*until = next ? next->address : UINT64_MAX;
	if (symbol)
		*until = MIN(*until, symbol->address + symbol->size);
	if (marks < binary->marks.count)
		*until = MIN(*until, binary->marks.items[marks].address);

	/* A function that starts after the last mark knows better. */
	const struct isa_mark *mark = marks ? &binary->marks.items[marks - 1] : NULL;
	if (symbol && symbol->isa && (!mark || mark->address < symbol->address))
		return symbol->isa;
	return mark ? mark->isa : arch_file_isa(binary->file->arch, binary->file->flags);
}

void binary_load_dwarf(struct binary *binary, unsigned jobs)
{
	struct elf_file *file = binary->lines ? NULL : binary_dwarf_file(binary);
	if (!file)
		return;
	binary->split.faults = file->faults;
	vec_each(part, &binary->files)
		vec_push(&binary->split.neighbours, (*part)->path);
	binary->lines = source_lines_new(file, binary->supplement, &binary->split, jobs);
}

void binary_find_sources(struct binary *binary, struct source_query *queries, size_t count,
			 unsigned jobs)
{
	binary_load_dwarf(binary, jobs);
	const struct arch_elf *traits = &binary->file->arch->elf;
	SCOPED(free_at) struct source_query *in_dwarf = xcalloc(count, sizeof(*in_dwarf));
	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = traits->dwarf_has_mode_bit
						      ? binary_symbol_at(binary, queries[i].address)
						      : NULL;
		in_dwarf[i].address =
			queries[i].address | (symbol && symbol->isa == traits->compact_isa);
		in_dwarf[i].end = queries[i].end;
	}
	if (binary->lines)
		source_lines_find(binary->lines, in_dwarf, count, jobs);
	for (size_t i = 0; i < count; i++) {
		for (size_t row = 0; row < in_dwarf[i].later_count; row++)
			in_dwarf[i].later[row].address &= ~(uint64_t)traits->dwarf_has_mode_bit;
		in_dwarf[i].address = queries[i].address;
		queries[i] = in_dwarf[i];
	}
	if (binary_go_table(binary))
		go_lines_find(binary->go_table, queries, count, &binary->go_lines);
}
