#include "store/block_reader.h"

#include <math.h>

#include "store/catalog_tables.h"
#include "store/database.h"
#include "store/tables.h"

static struct error *add_entry(void *index, const struct cell *row)
{
	int64_t row_count = cell_integer_or(row[BLOCK_ROW_COUNT], 0);
	vec_push((struct block_index *)index,
		 (struct block_entry){
			 .id = row[BLOCK_ID].integer,
			 .row_count =
				 row_count > 0 && row_count <= BLOCK_ROWS ? (uint32_t)row_count : 0,
			 .key = (uint32_t)cell_integer_or(row[BLOCK_KEY], 0),
			 .key_mask = (uint64_t)cell_integer_or(row[BLOCK_KEY_MASK], 0),
			 .start_time = cell_integer_or(row[BLOCK_START_TIME], NO_TIME),
			 .end_time = cell_integer_or(row[BLOCK_END_TIME], NO_TIME),
		 });
	return NULL;
}

static int by_id(const void *a, const void *b)
{
	return COMPARE(((const struct block_entry *)a)->id, ((const struct block_entry *)b)->id);
}

struct error *block_index_load(struct block_index *index, const struct database *database,
			       const struct db_table *table)
{
	TRY(table_read_list(database, table, add_entry, index));
	vec_sort(index, by_id);
	int64_t next = 1;
	vec_each(entry, index) {
		if (entry->id != next || !entry->row_count)
			return sql_damaged(table->name, "some rows are missing");
		next += entry->row_count;
	}
	return NULL;
}

size_t block_index_find(const struct block_index *index, int64_t row)
{
	return count_while(i, index->count, index->items[i].id + index->items[i].row_count <= row);
}

static void free_texts(struct block *block)
{
	vec_each(text, &block->texts)
		free(*text);
	block->texts.count = 0;
}

void block_free(struct block *block)
{
	free_texts(block);
	vec_free(&block->texts);
	vec_free(&block->rows);
}

void block_reader_init(struct block_reader *reader, const struct database *database,
		       const struct db_table *table)
{
	*reader =
		(struct block_reader){ .blocks = { .database = database, .table = table },
				       .values = { .database = database, .table = &value_table } };
}

void block_reader_close(struct block_reader *reader)
{
	table_lookup_close(&reader->blocks);
	table_lookup_close(&reader->values);
}

/* Sixteen digits at once: each step joins every pair of neighbours. */
static inline uint64_t from_decimal(uint64_t digits)
{
	digits -= (digits >> 4 & UINT64_C(0x0f0f0f0f0f0f0f0f)) * (0x10 - 10);
	digits -= (digits >> 8 & UINT64_C(0x00ff00ff00ff00ff)) * (0x100 - 100);
	digits -= (digits >> 16 & UINT64_C(0x0000ffff0000ffff)) * (0x10000 - 10000);
	return digits - (digits >> 32) * (UINT64_C(0x100000000) - 100000000);
}

/* False if the parts do not fit together. *is_constant says that only the first number is set. */
static bool unpack_numbers(const struct cell *parts, size_t count, int64_t *numbers,
			   bool *is_constant)
{
	enum { WORD = sizeof(uint64_t) };
	uint64_t base = (uint64_t)cell_integer_or(parts[PACKED_BASE], 0);
	uint64_t width = (uint64_t)cell_integer_or(parts[PACKED_WIDTH], 0);
	struct bytes digits = cell_as_bytes(parts[PACKED_DIGITS]);
	if (width > MAX_PACKED_WIDTH || digits.size != count * width)
		return false;
	*numbers = (int64_t)base;
	if ((*is_constant = !width))
		return true;
	/* Most columns are ids and enums, with one pair of digits. */
	if (width == 1) {
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++)
			numbers[i] = (int64_t)(base + digits.data[i] -
					       (uint64_t)(digits.data[i] >> 4) * (0x10 - 10));
		return true;
	}
	/* Whole words are read, so the last needs room after it. */
	uint8_t padded[BLOCK_ROWS * MAX_PACKED_WIDTH + WORD];
	memcpy(padded, digits.data, digits.size);
	memset(padded + digits.size, 0, WORD);
	size_t low = MIN(width, WORD), high = width - low;
	for (size_t i = 0; i < count; i++) {
		uint64_t word = load_u64(padded + i * width + high, true) >> 8 * (WORD - low);
		numbers[i] = (int64_t)(base + from_decimal(word));
	}
	for (size_t i = 0; high && i < count; i++) {
		uint64_t word = load_u64(padded + i * width, true) >> 8 * (WORD - high);
		numbers[i] = (int64_t)((uint64_t)numbers[i] +
				       from_decimal(word) * UINT64_C(10000000000000000));
	}
	return true;
}

/* The numbers that a column may have. */
struct bounds {
	int64_t least, greatest;
};

static struct bounds bounds_of(const struct database *database, const struct db_column *column)
{
	struct bounds bounds = { .least = INT64_MIN, .greatest = INT64_MAX };
	switch (column->type) {
	case AS_ID:
	case AS_OPTIONAL_ID:
		bounds.least = column->type == AS_ID && column->since <= database->version;
		bounds.greatest =
			(int64_t)catalog_rows_at(database->catalog, column->target).count - 1;
		return bounds;
	case AS_STACK:
	case AS_OPTIONAL_STACK:
		return (struct bounds){ .least = column->type == AS_STACK,
					.greatest = database->stacks->last_id };
	case AS_ENUM:
		bounds.least = bounds.greatest = 0;
		while (column->names[bounds.greatest + 1])
			bounds.greatest++;
		return bounds;
	case AS_TIME:
		bounds.least = NO_TIME;
		return bounds;
	default:
		return bounds;
	}
}

/* Sets one member of `count` rows. False if a number is out of bounds. */
static bool set_numbers(char *member, size_t stride, enum db_type type, struct bounds bounds,
			const int64_t *numbers, size_t count)
{
	bool fits = true;
	uint64_t least = (uint64_t)bounds.least, spread = (uint64_t)bounds.greatest - least;
	switch (type) {
	case AS_AMOUNT:
		for (size_t i = 0; i < count; i++, member += stride)
			*(double *)member = (double)numbers[i];
		break;
	case AS_CELL:
		for (size_t i = 0; i < count; i++, member += stride)
			*(struct cell *)member = integer_cell(numbers[i]);
		break;
	case AS_64_BITS:
	case AS_TIME:
		for (size_t i = 0; i < count; i++, member += stride) {
			fits &= (uint64_t)numbers[i] - least <= spread;
			*(int64_t *)member = numbers[i];
		}
		break;
	default:
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++, member += stride) {
			fits &= (uint64_t)numbers[i] - least <= spread;
			*(uint32_t *)member = (uint32_t)numbers[i];
		}
	}
	return fits && bounds.least <= bounds.greatest;
}

static inline void repeat_member(char *first, size_t size, size_t stride, size_t count)
{
	char value[sizeof(struct cell)];
	memcpy(value, first, size);
#pragma GCC unroll 4
	for (size_t i = 1; i < count; i++)
		memcpy(first + i * stride, value, size);
}

/* Gives all rows the first one's value. */
static void repeat_first(const struct db_table *table, const struct db_column *column,
			 struct block *block)
{
	char *first = block->rows.items + column->offset;
	/* Each call is compiled for its size. */
	if (column->type == AS_CELL)
		repeat_member(first, sizeof(struct cell), table->row_size, block->row_count);
	else if (column->type == AS_64_BITS || column->type == AS_TIME || column->type == AS_AMOUNT)
		repeat_member(first, sizeof(uint64_t), table->row_size, block->row_count);
	else
		repeat_member(first, sizeof(uint32_t), table->row_size, block->row_count);
}

static struct error *impossible(const struct block_reader *reader, const struct db_column *column)
{
	SCOPED(free_at) char *problem = xasprintf("a row has an impossible %s", column->name);
	return sql_damaged(reader->blocks.table->name, problem);
}

static struct error *load_value(struct block_reader *reader, int64_t id, struct block *block,
				struct cell *out)
{
	*out = (struct cell){ 0 };
	if (!id)
		return NULL;
	TRY(table_lookup_row(&reader->values, id));
	*out = reader->values.row[1];
	if (out->type < CELL_TEXT)
		return NULL;
	char *copy = memcpy(xmalloc((size_t)out->size + 1), out->data, out->size);
	copy[out->size] = '\0';
	vec_push(&block->texts, copy);
	out->data = copy;
	return NULL;
}

/* False if the column cannot hold it. */
static bool set_value(char *member, enum db_type type, struct bounds bounds, struct cell value)
{
	if (type == AS_CELL) {
		*(struct cell *)member = value;
		return true;
	}
	if (type == AS_AMOUNT) {
		*(double *)member = cell_as_real(value);
		return isfinite(*(double *)member);
	}
	int64_t number = cell_integer_or(value, NO_TIME);
	return set_numbers(member, 0, type, bounds, &number, 1);
}

static struct error *set_values(struct block_reader *reader, const struct db_column *column,
				const int64_t *ids, size_t count, struct block *block)
{
	SCOPED(idmap_free) struct idmap seen = { 0 };
	struct cell values[BLOCK_ROWS];
	struct bounds bounds = bounds_of(reader->blocks.database, column);
	char *member = block->rows.items + column->offset;
	for (size_t i = 0; i < count; i++, member += reader->blocks.table->row_size) {
		uint32_t *first = idmap_at(&seen, (uint64_t)ids[i], 0);
		if (!*first) {
			*first = (uint32_t)i + 1;
			TRY(load_value(reader, ids[i], block, &values[i]));
		}
		if (!set_value(member, column->type, bounds, values[*first - 1]))
			return impossible(reader, column);
	}
	return NULL;
}

static struct error *unpack_block(struct block_reader *reader, struct block *block)
{
	const struct db_table *table = reader->blocks.table;
	const struct cell *row = reader->blocks.row, *parts = row + BLOCK_FIRST_COLUMN;
	uint64_t indirect = (uint64_t)cell_integer_or(row[BLOCK_INDIRECT], 0);
	int64_t numbers[BLOCK_ROWS];
	vec_reserve(&block->rows, block->row_count * table->row_size);
	each_column(column, table) {
		bool is_constant;
		if (!unpack_numbers(parts, block->row_count, numbers, &is_constant))
			return impossible(reader, column);
		size_t count = is_constant ? MIN(block->row_count, 1) : block->row_count;
		if (indirect & 1)
			TRY(set_values(reader, column, numbers, count, block));
		else if (!set_numbers(block->rows.items + column->offset, table->row_size,
				      column->type, bounds_of(reader->blocks.database, column),
				      numbers, count))
			return impossible(reader, column);
		if (count < block->row_count)
			repeat_first(table, column, block);
		parts += PACKED_PARTS;
		indirect >>= 1;
	}
	return NULL;
}

struct error *block_reader_load(struct block_reader *reader, int64_t id, size_t row_count,
				struct block *block)
{
	if (block->id != id || !id) {
		block->id = 0;
		free_texts(block);
		TRY(table_lookup_row(&reader->blocks, id));
		uint64_t stored = (uint64_t)cell_integer_or(reader->blocks.row[BLOCK_ROW_COUNT], 0);
		block->row_count = stored <= BLOCK_ROWS ? (size_t)stored : 0;
		TRY(unpack_block(reader, block));
		block->id = id;
	}
	return block->row_count >= row_count
		       ? NULL
		       : sql_damaged(reader->blocks.table->name, "some rows are missing");
}
