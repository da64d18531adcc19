#include "store/catalog_copy.h"

#include "base/text.h"
#include "store/packing.h"
#include "store/tables.h"

#define BLOCK_BYTES (64 << 10)

enum { ID, NAME, ROWS };

static struct error *end_block(struct catalog_copier *copier)
{
	struct buffer *block = &copier->block;
	if (!block->count)
		return NULL;
	struct cell cells[] = { text_cell(copier->table->name),
				blob_cell(block->items, block->count) };
	block->count = 0;
	return table_writer_add(copier->blocks, cells);
}

struct error *catalog_copy_add(struct catalog_copier *copier, const struct db_table *table,
			       const struct cell *cells)
{
	if (table != copier->table || copier->block.count >= BLOCK_BYTES)
		TRY(end_block(copier));
	copier->table = table;
	each_column(column, table) {
		struct cell cell = *cells++;
		if (column->type == AS_AMOUNT)
			pack_amount(&copier->block, cell_as_real(cell));
		else
			buffer_append_uleb(&copier->block, (uint64_t)cell_integer_or(cell, 0));
	}
	return NULL;
}

struct error *catalog_copy_finish(struct catalog_copier *copier)
{
	TRY(end_block(copier));
	return table_writer_finish(copier->blocks);
}

void catalog_copier_free(struct catalog_copier *copier)
{
	table_writer_free(copier->blocks);
	vec_free(&copier->block);
}

struct reader {
	const struct db_table *table;
	table_row_handler handle;
	void *context;
	struct table_lookup blocks;
	int64_t row_count;
};

static struct error *read_block(void *context, const struct cell *listed)
{
	struct reader *reader = context;
	const char *name = cell_as_text(listed[NAME]);
	if (!name || !text_equal(name, reader->table->name))
		return NULL;
	TRY(table_lookup_row(&reader->blocks, listed[ID].integer));
	struct cursor block = cursor_over(cell_as_bytes(reader->blocks.row[ROWS]), false);
	while (cursor_left(&block)) {
		struct cell cells[1 + MAX_TABLE_COLUMNS], *next = cells;
		*next++ = integer_cell(++reader->row_count);
		each_column(column, reader->table) {
			if (column->type == AS_AMOUNT)
				*next++ = (struct cell){ .type = CELL_REAL,
							 .real = unpack_amount(&block) };
			else
				*next++ = optional_cell((int64_t)cursor_uleb(&block), 0);
		}
		if (block.failed)
			return sql_damaged(catalog_copy_table.name, "a row is cut off");
		TRY(reader->handle(reader->context, cells));
	}
	return NULL;
}

struct error *catalog_copy_read(const struct database *database, const struct db_table *table,
				table_row_handler handle, void *context)
{
	struct reader reader = { .table = table,
				 .handle = handle,
				 .context = context,
				 .blocks = { .database = database, .table = &catalog_copy_table } };
	struct error *error = table_read_list(database, &catalog_copy_table, read_block, &reader);
	table_lookup_close(&reader.blocks);
	return error;
}
