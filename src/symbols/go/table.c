/* The layouts are those of runtime/symtab.go and runtime/runtime2.go in Go's source. */
#include "symbols/go/table.h"

/* Names of generic functions spell out their types, and can be very long. */
#define MAX_NAME_BYTES 65536

enum { PCDATA_INLINED_CALLS = 2, FUNCDATA_INLINE_TREE = 3, FLAG_TOP_FRAME = 1 };

static struct cursor cursor_at(const struct go_table *table, struct bytes bytes, uint64_t offset)
{
	struct cursor c = cursor_over(bytes, table->module.file->big_endian);
	cursor_skip(&c, offset);
	return c;
}

static struct bytes part_at(const struct go_table *table, uint64_t offset)
{
	struct cursor c = cursor_at(table, table->module.table, offset);
	return cursor_bytes(&c, cursor_left(&c));
}

/* Go 1.18 put offsets in place of addresses. */
static size_t address_size(const struct go_table *table)
{
	return table->module.version >= GO_1_18 ? 4 : elf_word_size(table->module.file);
}

/* The index has a start and a description's offset for each function, and then the last's end. */
static uint64_t index_cell(const struct go_table *table, size_t cell)
{
	struct cursor c = cursor_at(table, table->index, cell * address_size(table));
	return cursor_uint(&c, address_size(table));
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
	return table->module.text + index_cell(table, 2 * index);
}

static bool read_header(struct go_table *table)
{
	const struct go_module *module = &table->module;
	size_t word = elf_word_size(module->file);
	struct cursor c = cursor_at(table, module->table, 6);
	table->quantum = cursor_u8(&c);
	if (cursor_u8(&c) != word || !table->quantum)
		return false;
	uint64_t count = cursor_uint(&c, word);
	if (module->version == GO_1_2) {
		table->functions = table->names = table->files = table->series = module->table;
	} else {
		cursor_skip(&c, module->version == GO_1_16 ? word : 2 * word);
		table->names = part_at(table, cursor_uint(&c, word));
		table->units = part_at(table, cursor_uint(&c, word));
		table->files = part_at(table, cursor_uint(&c, word));
		table->series = part_at(table, cursor_uint(&c, word));
		table->functions = part_at(table, cursor_uint(&c, word));
		c = cursor_at(table, table->functions, 0);
	}
	if (count > cursor_left(&c))
		return false;
	table->count = (size_t)count;
	table->index = cursor_array(&c, 2 * count + 1, address_size(table));
	if (module->version == GO_1_2)
		table->units = part_at(table, cursor_u32(&c));
	return !c.failed;
}

/* The work on a function grows with its size, so together they must fit in the file. */
static bool has_sound_index(const struct go_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		if (start_of(table, i) > start_of(table, i + 1))
			return false;
	}
	uint64_t end = start_of(table, table->count);
	/* These differ if a C linker has moved parts of the code apart. */
	return end - start_of(table, 0) <= table->module.file->size &&
	       (table->module.version < GO_1_18 || end == table->module.text_end);
}

struct go_table *go_table_open(struct elf_file *file)
{
	struct go_table *table = xcalloc(1, sizeof(*table));
	if (go_module_find(file, &table->module)) {
		if (read_header(table) && has_sound_index(table))
			return table;
		file->omitted[OMITTED_SECTION]++;
	}
	go_table_close(table);
	return NULL;
}

void go_table_close(struct go_table *table)
{
	if (table)
		go_module_free(&table->module);
	free(table);
}

static const char *text_at(const struct go_table *table, struct bytes texts, uint64_t offset)
{
	struct cursor c = cursor_at(table, texts, offset);
	c = cursor_slice(&c, MIN(cursor_left(&c), MAX_NAME_BYTES));
	const char *text = cursor_string(&c);
	return *text ? text : NULL;
}

const char *go_function_name(const struct go_table *table, uint64_t offset)
{
	bool is_inside_another = table->module.version >= GO_1_16 && offset &&
				 offset < table->names.size && table->names.data[offset - 1];
	return is_inside_another ? NULL : text_at(table, table->names, offset);
}

const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t number)
{
	struct cursor c =
		cursor_at(table, table->units, 4 * ((uint64_t)function->unit + (uint32_t)number));
	uint32_t offset = cursor_u32(&c);
	return number < 0 || c.failed ? NULL : text_at(table, table->files, offset);
}

/* `c` is at the two arrays that end a description. */
static void read_inlining(const struct go_table *table, struct cursor c, uint32_t series_count,
			  uint8_t data_count, struct go_function *out)
{
	struct cursor series = cursor_slice(&c, 4 * (uint64_t)series_count);
	cursor_skip(&series, 4 * (uint64_t)PCDATA_INLINED_CALLS);
	out->inlined_calls = cursor_u32(&series);

	size_t width = address_size(table);
	cursor_skip(&c, c.position % width);
	cursor_skip(&c, width * FUNCDATA_INLINE_TREE);
	uint64_t tree = cursor_uint(&c, width);
	if (data_count > FUNCDATA_INLINE_TREE && !c.failed && tree != UINT32_MAX)
		out->inline_tree = table->module.function_data + tree;
}

static bool read_function(const struct go_table *table, size_t index, struct go_function *out)
{
	*out = (struct go_function){ .start = start_of(table, index),
				     .end = start_of(table, index + 1) };
	struct cursor c = cursor_at(table, table->functions, index_cell(table, 2 * index + 1));
	if (table->module.text + cursor_uint(&c, address_size(table)) != out->start)
		return false;
	out->name = go_function_name(table, cursor_u32(&c));
	cursor_skip(&c, 8); /* about arguments and deferred calls */
	out->frame_sizes = cursor_u32(&c);
	out->files = cursor_u32(&c);
	out->lines = cursor_u32(&c);
	/* What follows changed several times before Go 1.16, under one magic number. */
	if (table->module.version >= GO_1_16) {
		uint32_t series_count = cursor_u32(&c);
		out->unit = cursor_u32(&c);
		cursor_skip(&c, table->module.version >= GO_1_20 ? 5 : 1); /* first line and role */
		out->is_outermost = cursor_u8(&c) & FLAG_TOP_FRAME;
		cursor_skip(&c, 1);
		uint8_t data_count = cursor_u8(&c);
		read_inlining(table, c, series_count, data_count, out);
	}
	return out->name && !c.failed;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out)
{
	size_t before = count_while(i, table->count, start_of(table, i) <= address);
	return before && read_function(table, before - 1, out) && address < out->end;
}

struct go_series go_series_of(const struct go_table *table, const struct go_function *function,
			      uint32_t offset)
{
	return (struct go_series){ .c = cursor_at(table, table->series,
						  offset ? offset : UINT64_MAX),
				   .quantum = table->quantum,
				   .start = function->start,
				   .limit = function->end,
				   .end = function->start,
				   .value = -1 };
}

/* Each step is a change of the value, in zigzag form, and the length for which that holds. */
bool go_series_next(struct go_series *series)
{
	uint32_t change = (uint32_t)cursor_uleb(&series->c);
	if (!change && series->end != series->start)
		return false;
	uint64_t length = (uint64_t)(uint32_t)cursor_uleb(&series->c) * series->quantum;
	if (!length || length > series->limit - series->end)
		return false;
	series->value = (int32_t)((uint32_t)series->value + (change >> 1 ^ -(change & 1)));
	series->end += length;
	return true;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *size)
{
	struct go_series series = go_series_of(table, function, function->frame_sizes);
	while (go_series_next(&series)) {
		*size = series.value;
		if (address < series.end)
			return *size >= 0;
	}
	return false;
}

/* C functions that Go's own linker took in have no series, and reach up to the next function. */
static uint64_t size_of(const struct go_table *table, const struct go_function *function)
{
	struct go_series series = go_series_of(table, function, function->frame_sizes);
	while (go_series_next(&series))
		continue;
	return (series.end > function->start ? series.end : function->end) - function->start;
}

void go_table_add_symbols(const struct go_table *table, struct symtab *symtab)
{
	struct elf_file *file = table->module.file;
	for (size_t i = 0; i < table->count; i++) {
		struct go_function function;
		if (!read_function(table, i, &function) ||
		    !elf_file_afford(file, strlen(function.name))) {
			file->omitted[OMITTED_SYMBOL]++;
			continue;
		}
		struct symbol symbol = { .address = function.start,
					 .size = size_of(table, &function),
					 .name = function.name };
		/* Go's compiler uses no compact instruction set, but a C compiler may. */
		if (function.frame_sizes)
			symbol.isa = arch_symbol_isa(
				file->arch, (struct symbol_marks){ .file_flags = file->flags,
								   .type = STT_FUNC });
		if (symbol.size)
			symtab_add(symtab, symbol);
	}
}
