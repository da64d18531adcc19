/*
 * Writes the rows of packed tables. Blocks are packed and inserted in the order in which they end,
 * on a thread of their own if asked, so that the caller only copies its rows. The file is the same
 * either way.
 */
#pragma once

#include "store/block.h"
#include "store/table.h"

struct block_queue;

/* With more than two `jobs` it has a thread. With two, a third would only displace the busiest. */
struct block_queue *block_queue_new(sqlite3 *sql, unsigned jobs);
void block_queue_free(struct block_queue *queue);
/* For any thread that has time to spare: writes some blocks. False if none are waiting. */
bool block_queue_help(struct block_queue *queue);
/* Waits for the blocks that have ended. Only then, and until the next row, may the caller use
 * `sql`. */
struct error *block_queue_drain(struct block_queue *queue);
/* Follows the last block of the last table. */
struct error *block_queue_finish(struct block_queue *queue);

/* One sequence of rows. Set the first members as needed, and leave the rest zero. */
struct block_writer {
	struct block_queue *queue;
	const struct db_table *table;
	uint32_t sequence;
	/* If set, it is shown each block's rows on the queue's thread. */
	void (*observe)(void *context, const void *rows, size_t count);
	void *context;

	int64_t row_count; /* so far; a row's number counts from 1 */
	size_t open_rows;
	struct buffer rows, texts; /* `rows` leaves its count at 0 */
};

/* A block ends by itself when it is full. The last one must be ended with this. */
struct error *block_writer_end_block(struct block_writer *writer);
void block_writer_free(struct block_writer *writer);

/* Room for the table's struct, which is `size` bytes. Fill it in, and then end the row. */
static inline void *block_writer_next_row(struct block_writer *writer, size_t size)
{
	vec_reserve(&writer->rows, (writer->open_rows + 1) * size);
	return writer->rows.items + writer->open_rows * size;
}

/* Copies the text or blob of a cell of that row, and makes the cell refer to the copy. */
void block_writer_hold(struct block_writer *writer, struct cell *cell);

/* A failure may be that of an earlier row. */
static inline struct error *block_writer_end_row(struct block_writer *writer)
{
	writer->row_count++;
	return ++writer->open_rows == BLOCK_ROWS ? block_writer_end_block(writer) : NULL;
}

/* Adds a whole row, which has no cell with text. */
static inline struct error *block_writer_add(struct block_writer *writer, const void *row,
					     size_t size)
{
	memcpy(block_writer_next_row(writer, size), row, size);
	return block_writer_end_row(writer);
}
