#include "store/block_packer.h"

#include <xxhash.h>

#include "base/cursor.h"
#include "base/strpool.h"
#include "base/vocabulary.h"
#include "store/table_writer.h"
#include "store/tables.h"

/* Past this, values that were stored are forgotten, and are stored anew if they come again. */
#define KNOWN_VALUE_BYTES (4 << 20)
#define BYTES_PER_KNOWN_VALUE 48
/* A word holds the digits of the numbers below its limit. */
#define WORD sizeof(uint64_t)
#define WORD_LIMIT UINT64_C(10000000000000000)
#define QUARTER_LIMIT 10000
#define RECENT_TEXTS 256

struct open_table {
	const struct db_table *table;
	struct table_writer *writer;
};

struct block_packer {
	sqlite3 *sql;
	VEC(struct open_table) tables;

	struct strpool known_values; /* each is its type and its bytes */
	size_t known_bytes;
	int64_t forgotten_values;
	struct buffer key;

	uint16_t decimals[QUARTER_LIMIT]; /* the four digits of each number */
	int64_t numbers[BLOCK_ROWS];
	uint8_t digits[MAX_TABLE_COLUMNS][(size_t)BLOCK_ROWS * MAX_PACKED_WIDTH + WORD];
};

struct block_packer *block_packer_new(sqlite3 *sql)
{
	struct block_packer *packer = xcalloc(1, sizeof(*packer));
	packer->sql = sql;
	for (unsigned i = 1; i < QUARTER_LIMIT; i++)
		packer->decimals[i] = (uint16_t)(packer->decimals[i / 10] << 4 | i % 10);
	return packer;
}

void block_packer_free(struct block_packer *packer)
{
	vec_each(table, &packer->tables)
		table_writer_free(table->writer);
	vec_free(&packer->tables);
	strpool_free(&packer->known_values);
	vec_free(&packer->key);
	free(packer);
}

static struct error *writer_of(struct block_packer *packer, const struct db_table *table,
			       struct table_writer **out)
{
	vec_each(known, &packer->tables) {
		*out = known->writer;
		if (known->table == table)
			return NULL;
	}
	struct error *error = table_writer_new(packer->sql, table, out);
	vec_push(&packer->tables, (struct open_table){ .table = table, .writer = *out });
	return error;
}

static struct error *store_value(struct block_packer *packer, struct cell cell, int64_t *id)
{
	struct strpool *known = &packer->known_values;
	if (packer->known_bytes > KNOWN_VALUE_BYTES) {
		packer->forgotten_values += (int64_t)known->strings.count;
		packer->known_bytes = 0;
		strpool_free(known);
		*known = (struct strpool){ 0 };
	}
	packer->key.count = 0;
	vec_push(&packer->key, (char)cell.type);
	if (cell.type >= CELL_TEXT)
		buffer_append(&packer->key, cell.data, cell.size);
	else
		buffer_append(&packer->key, &cell.integer, sizeof(cell.integer));
	size_t count = known->strings.count;
	*id = packer->forgotten_values + strpool_id(known, packer->key.items, packer->key.count);
	if (known->strings.count == count)
		return NULL;
	packer->known_bytes += packer->key.count + BYTES_PER_KNOWN_VALUE;
	struct table_writer *writer;
	TRY(writer_of(packer, &value_table, &writer));
	return table_writer_add(writer, &cell);
}

/* A text mostly comes again within its block, which is quicker to find out than its id. */
static struct error *store_values(struct block_packer *packer, const struct open_block *block,
				  const struct db_column *column)
{
	struct cell cells[BLOCK_ROWS];
	uint16_t recent[RECENT_TEXTS] = { 0 }; /* rows, from 1 */
	for (size_t i = 0; i < block->row_count; i++) {
		const char *row = block->rows + i * block->table->row_size;
		struct cell cell = column->type == AS_CELL
					   ? *(const struct cell *)(row + column->offset)
					   : db_column_cell(column, row);
		if (cell.type >= CELL_TEXT) {
			cell.data = block->texts + cell.integer;
			uint16_t *slot = &recent[XXH3_64bits(cell.data, cell.size) % RECENT_TEXTS];
			const struct cell *known = *slot ? &cells[*slot - 1] : NULL;
			if (known && known->type == cell.type && known->size == cell.size &&
			    memcmp(known->data, cell.data, cell.size) == 0) {
				packer->numbers[i] = packer->numbers[*slot - 1];
				continue;
			}
			cells[i] = cell;
			*slot = (uint16_t)(i + 1);
		}
		packer->numbers[i] = 0;
		if (cell.type != CELL_NULL)
			TRY(store_value(packer, cell, &packer->numbers[i]));
	}
	return NULL;
}

struct extent {
	int64_t least, greatest;
};

static inline void widen(struct extent *extent, int64_t number)
{
	extent->least = MIN(extent->least, number);
	extent->greatest = MAX(extent->greatest, number);
}

static struct extent extent_of(const int64_t *numbers, size_t count)
{
	struct extent extent = { .least = INT64_MAX, .greatest = INT64_MIN };
	for (size_t i = 0; i < count; i++)
		widen(&extent, numbers[i]);
	return extent;
}

/* Most columns have one value throughout a block, and this is the quickest way to tell. */
static inline bool is_constant(const char *first, size_t size, size_t stride, size_t count)
{
	const char *end = first + count * stride;
#pragma GCC unroll 4
	for (const char *member = first; member != end; member += stride) {
		if (memcmp(member, first, size) != 0)
			return false;
	}
	return true;
}

static bool has_one_value(const struct open_block *block, const struct db_column *column)
{
	const char *first = block->rows + column->offset;
	size_t stride = block->table->row_size, count = block->row_count;
	if (column->type == AS_CELL)
		return is_constant(first, sizeof(struct cell), stride, count);
	if (column->type == AS_64_BITS || column->type == AS_TIME || column->type == AS_AMOUNT)
		return is_constant(first, sizeof(uint64_t), stride, count);
	return is_constant(first, sizeof(uint32_t), stride, count);
}

/* False unless they are all integers. If they are all the same, only the first is set. */
static bool gather_numbers(const struct open_block *block, const struct db_column *column,
			   int64_t *numbers, struct extent *out)
{
	const char *member = block->rows + column->offset;
	size_t stride = block->table->row_size;
	size_t count = has_one_value(block, column) ? 1 : block->row_count;
	struct extent extent = { .least = INT64_MAX, .greatest = INT64_MIN };
	switch (column->type) {
	case AS_TASK_ID:
		for (size_t i = 0; i < count; i++, member += stride)
			widen(&extent, numbers[i] = *(const int32_t *)member);
		break;
	case AS_64_BITS:
	case AS_TIME:
		for (size_t i = 0; i < count; i++, member += stride)
			widen(&extent, numbers[i] = *(const int64_t *)member);
		break;
	case AS_AMOUNT:
		for (size_t i = 0; i < count; i++, member += stride) {
			struct cell cell = real_cell(*(const double *)member);
			if (cell.type != CELL_INTEGER)
				return false;
			widen(&extent, numbers[i] = cell.integer);
		}
		break;
	case AS_CELL:
		for (size_t i = 0; i < count; i++, member += stride) {
			const struct cell *cell = (const struct cell *)member;
			if (cell->type != CELL_INTEGER)
				return false;
			widen(&extent, numbers[i] = cell->integer);
		}
		break;
	default:
		for (size_t i = 0; i < count; i++, member += stride)
			widen(&extent, numbers[i] = *(const uint32_t *)member);
	}
	*out = extent;
	return true;
}

static uint64_t spread_of(struct extent extent)
{
	return (uint64_t)extent.greatest - (uint64_t)extent.least;
}

static inline uint64_t eight_digits(const uint16_t *decimals, uint32_t number)
{
	return (uint64_t)decimals[number / QUARTER_LIMIT] << 16 | decimals[number % QUARTER_LIMIT];
}

static inline uint64_t sixteen_digits(const uint16_t *decimals, uint64_t number)
{
	enum { HALF_LIMIT = QUARTER_LIMIT * QUARTER_LIMIT };
	return eight_digits(decimals, (uint32_t)(number / HALF_LIMIT)) << 32 |
	       eight_digits(decimals, (uint32_t)(number % HALF_LIMIT));
}

/* Writes eight bytes, of which the first `width` count. */
static inline void put_digits(uint8_t *out, uint64_t digits, size_t width)
{
	digits <<= 8 * (WORD - width);
	digits = load_u64((const uint8_t *)&digits, true);
	memcpy(out, &digits, WORD);
}

/* Most columns are narrow, so those have loops of their own. */
static void write_digits(const struct block_packer *packer, size_t count, uint64_t base,
			 size_t width, uint8_t *out)
{
	const uint16_t *decimals = packer->decimals;
	const uint64_t *next = (const uint64_t *)packer->numbers, *end = next + count;
	for (; width == 1 && next < end; next++)
		*out++ = (uint8_t)decimals[*next - base];
	for (; width == 2 && next < end; next++, out += width)
		put_digits(out, decimals[*next - base], width);
	for (; width <= 4 && next < end; next++, out += width)
		put_digits(out, eight_digits(decimals, (uint32_t)(*next - base)), width);
	for (; width <= WORD && next < end; next++, out += width)
		put_digits(out, sixteen_digits(decimals, *next - base), width);
	for (; next < end; next++, out += width) {
		put_digits(out, decimals[(*next - base) / WORD_LIMIT], width - WORD);
		put_digits(out + width - WORD,
			   sixteen_digits(decimals, (*next - base) % WORD_LIMIT), WORD);
	}
}

static void pack_numbers(const struct block_packer *packer, size_t count, struct extent extent,
			 uint8_t *digits, struct cell out[PACKED_PARTS])
{
	size_t width = 0;
	for (uint64_t rest = spread_of(extent); rest; rest /= 100)
		width++;
	if (width)
		write_digits(packer, count, (uint64_t)extent.least, width, digits);
	out[PACKED_BASE] = integer_cell(extent.least);
	out[PACKED_WIDTH] = integer_cell((int64_t)width);
	out[PACKED_DIGITS] = blob_cell(digits, count * width);
}

static void note_in_entry(struct block_entry *entry, const struct db_column *column,
			  const int64_t *numbers, struct extent extent)
{
	if (column->type == AS_TIME) {
		entry->start_time = MIN(entry->start_time, extent.least);
		entry->end_time = MAX(entry->end_time, extent.greatest);
	}
	if (!column->is_key)
		return;
	entry->key = spread_of(extent) ? 0 : (uint32_t)extent.least;
	uint64_t mask = 0;
	for (size_t i = 0; i < (spread_of(extent) ? entry->row_count : 1); i++)
		mask |= block_key_bit((uint32_t)numbers[i]);
	entry->key_mask |= mask;
}

struct error *block_packer_write(struct block_packer *packer, const struct open_block *block)
{
	struct cell row[MAX_STORED_COLUMNS];
	struct block_entry entry = { .row_count = (uint32_t)block->row_count,
				     .start_time = INT64_MAX,
				     .end_time = INT64_MIN };
	int64_t indirect = 0, *numbers = packer->numbers;
	each_column(column, block->table) {
		size_t index = (size_t)(column - block->table->columns);
		struct extent extent = { 0 };
		bool is_direct = gather_numbers(block, column, numbers, &extent);
		note_in_entry(&entry, column, numbers, extent);
		if (!is_direct || spread_of(extent) > INT64_MAX) {
			indirect |= INT64_C(1) << index;
			TRY(store_values(packer, block, column));
			extent = extent_of(numbers, block->row_count);
		}
		pack_numbers(packer, block->row_count, extent, packer->digits[index],
			     &row[BLOCK_FIRST_COLUMN + PACKED_PARTS * index]);
	}
	row[BLOCK_ROW_COUNT] = integer_cell(entry.row_count);
	bool has_times = entry.start_time <= entry.end_time;
	row[BLOCK_START_TIME] = integer_cell(has_times ? entry.start_time : NO_TIME);
	row[BLOCK_END_TIME] = integer_cell(has_times ? entry.end_time : NO_TIME);
	row[BLOCK_KEY] = integer_cell(entry.key);
	row[BLOCK_KEY_MASK] = integer_cell((int64_t)entry.key_mask);
	row[BLOCK_INDIRECT] = integer_cell(indirect);

	struct table_writer *writer;
	TRY(writer_of(packer, block->table, &writer));
	return table_writer_add_at(writer, block->id, row + 1);
}

struct error *block_packer_finish(struct block_packer *packer)
{
	vec_each(table, &packer->tables)
		TRY(table_writer_finish(table->writer));
	return NULL;
}
