#include "store/block_packer.h"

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

struct open_table {
	const struct db_table *table;
	struct table_writer *writer;
};

struct block_packer {
	sqlite3 *sql;
	VEC(struct open_table) tables;
	int64_t row_numbers;

	struct strpool known_values; /* each is its type and its bytes */
	size_t known_bytes;
	int64_t forgotten_values;
	struct buffer key;

	int64_t numbers[BLOCK_ROWS];
	uint8_t digits[MAX_TABLE_COLUMNS][(size_t)BLOCK_ROWS * MAX_PACKED_WIDTH + WORD];
};

struct block_packer *block_packer_new(sqlite3 *sql)
{
	struct block_packer *packer = xcalloc(1, sizeof(*packer));
	packer->sql = sql;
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

static struct error *store_values(struct block_packer *packer, const struct open_block *block,
				  const struct db_column *column)
{
	for (size_t i = 0; i < block->row_count; i++) {
		struct cell cell = db_column_cell(column, block->rows + i * block->table->row_size);
		if (cell.type >= CELL_TEXT)
			cell.data = block->texts + cell.integer;
		packer->numbers[i] = 0;
		if (cell.type != CELL_NULL)
			TRY(store_value(packer, cell, &packer->numbers[i]));
	}
	return NULL;
}

/* False unless they are all integers. */
static bool gather_numbers(const struct open_block *block, const struct db_column *column,
			   int64_t *numbers)
{
	const char *member = block->rows + column->offset;
	size_t stride = block->table->row_size, count = block->row_count;
	switch (column->type) {
	case AS_TASK_ID:
		for (size_t i = 0; i < count; i++, member += stride)
			numbers[i] = *(const int32_t *)member;
		return true;
	case AS_64_BITS:
	case AS_TIME:
		for (size_t i = 0; i < count; i++, member += stride)
			numbers[i] = *(const int64_t *)member;
		return true;
	case AS_AMOUNT:
	case AS_CELL:
		for (size_t i = 0; i < count; i++, member += stride) {
			struct cell cell = column->type == AS_CELL
						   ? *(const struct cell *)member
						   : real_cell(*(const double *)member);
			if (cell.type != CELL_INTEGER)
				return false;
			numbers[i] = cell.integer;
		}
		return true;
	default:
		for (size_t i = 0; i < count; i++, member += stride)
			numbers[i] = *(const uint32_t *)member;
		return true;
	}
}

struct extent {
	int64_t least, greatest;
};

static struct extent extent_of(const int64_t *numbers, size_t count)
{
	struct extent extent = { .least = INT64_MAX, .greatest = INT64_MIN };
	for (size_t i = 0; i < count; i++) {
		extent.least = MIN(extent.least, numbers[i]);
		extent.greatest = MAX(extent.greatest, numbers[i]);
	}
	return extent;
}

static uint64_t spread_of(struct extent extent)
{
	return (uint64_t)extent.greatest - (uint64_t)extent.least;
}

/* Eight digits at once: each step splits every lane in two. Dividing by 100 and by 10 is
 * multiplying and shifting, which is exact for lanes this small. */
static inline uint32_t to_decimal(uint32_t number)
{
	uint64_t fours = (uint64_t)(number / 10000) << 32 | number % 10000;
	uint64_t hundreds = fours * 5243 >> 19 & UINT64_C(0x0000007f0000007f);
	uint64_t pairs = hundreds << 16 | (fours - 100 * hundreds);
	pairs += (pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f)) * (16 - 10);
	pairs = (pairs | pairs >> 8) & UINT64_C(0x0000ffff0000ffff);
	return (uint32_t)(pairs | pairs >> 16);
}

/* Writes eight bytes, of which the first `width` count. */
static inline void put_digits(uint8_t *out, uint64_t number, size_t width)
{
	enum { HALF = 100000000 };
	uint64_t digits = width <= 4 ? to_decimal((uint32_t)number)
				     : (uint64_t)to_decimal((uint32_t)(number / HALF)) << 32 |
					       to_decimal((uint32_t)(number % HALF));
	digits <<= 8 * (WORD - width);
	digits = load_u64((const uint8_t *)&digits, true);
	memcpy(out, &digits, WORD);
}

static void pack_numbers(const int64_t *numbers, size_t count, struct extent extent,
			 uint8_t *digits, struct cell out[PACKED_PARTS])
{
	size_t width = 0;
	for (uint64_t rest = spread_of(extent); rest; rest /= 100)
		width++;
	for (size_t i = 0; width && i < count; i++) {
		uint64_t rest = (uint64_t)numbers[i] - (uint64_t)extent.least;
		if (width <= WORD) {
			put_digits(digits + i * width, rest, width);
			continue;
		}
		put_digits(digits + i * width, rest / WORD_LIMIT, width - WORD);
		put_digits(digits + (i + 1) * width - WORD, rest % WORD_LIMIT, WORD);
	}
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
	for (size_t i = 0; i < entry->row_count; i++)
		entry->key_mask |= block_key_bit((uint32_t)numbers[i]);
}

static struct error *number_rows(struct block_packer *packer, int64_t last)
{
	struct table_writer *writer;
	TRY(writer_of(packer, &row_number_table, &writer));
	for (; packer->row_numbers < last; packer->row_numbers++)
		TRY(table_writer_add(writer, NULL));
	return NULL;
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
		bool is_direct = gather_numbers(block, column, numbers);
		struct extent extent = extent_of(numbers, block->row_count);
		note_in_entry(&entry, column, numbers, extent);
		if (!is_direct || spread_of(extent) > INT64_MAX) {
			indirect |= INT64_C(1) << index;
			TRY(store_values(packer, block, column));
			extent = extent_of(numbers, block->row_count);
		}
		pack_numbers(numbers, block->row_count, extent, packer->digits[index],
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
	TRY(table_writer_add_at(writer, block->id, row + 1));
	return number_rows(packer, (block->id & MAX_SEQUENCE_ROWS) + entry.row_count - 1);
}

struct error *block_packer_finish(struct block_packer *packer)
{
	vec_each(table, &packer->tables)
		TRY(table_writer_finish(table->writer));
	return NULL;
}
