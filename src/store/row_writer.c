#include "store/row_writer.h"

#include "base/buffer.h"
#include "base/worker.h"
#include "store/inserter.h"

#define BATCH_STATEMENTS 32
#define BATCH_DATA_BYTES (1 << 20)
/* The writer may fall this far behind, and catch up while symbols are being loaded. */
#define QUEUE_BYTES (16 << 20)
#define QUEUE_LENGTH 512

struct batch {
	struct table_writer *table;
	size_t row_count, bytes;
	VEC(struct cell) cells; /* text and blobs are offsets into `data`, in `integer` */
	struct buffer data;     /* or else the rows, if they are structs */
};

struct table_writer {
	struct row_writer *writer;
	char *name;
	size_t column_count, batch_rows;
	struct row_type type;
	struct inserter inserter;
	struct batch filling;
};

struct row_writer {
	sqlite3 *sql;
	VEC(struct table_writer *) tables;
	size_t byte_limit;
	struct worker *worker;
	VEC(struct cell) converted; /* the worker's */
	struct batch queue[QUEUE_LENGTH];
	size_t submitted, written, queued_bytes; /* as far as this thread knows */
};

static void batch_free(struct batch *batch)
{
	vec_free(&batch->cells);
	vec_free(&batch->data);
}

static struct error *write_batch(void *context, size_t step)
{
	struct row_writer *writer = context;
	struct batch *batch = &writer->queue[step % QUEUE_LENGTH];
	struct table_writer *table = batch->table;
	const struct cell *cells = batch->cells.items;
	if (table->type.size) {
		vec_reserve(&writer->converted, batch->row_count * table->inserter.column_count);
		table->type.to_cells(table->type.context, batch->data.items, batch->row_count,
				     writer->converted.items);
		cells = writer->converted.items;
	}
	TRY(inserter_write(&table->inserter, cells, batch->row_count, batch->data.items));
	batch_free(batch);
	return NULL;
}

/* Waits until at most so many batches, and bytes, are unwritten. */
static struct error *shorten_queue(struct row_writer *writer, size_t batches, size_t bytes)
{
	while (writer->submitted - writer->written > batches || writer->queued_bytes > bytes) {
		TRY(worker_wait(writer->worker, writer->written + 1));
		writer->queued_bytes -= writer->queue[writer->written++ % QUEUE_LENGTH].bytes;
	}
	return NULL;
}

static struct error *submit(struct table_writer *table)
{
	struct row_writer *writer = table->writer;
	TRY(shorten_queue(writer, QUEUE_LENGTH - 1, writer->byte_limit));
	struct batch *batch = &writer->queue[writer->submitted % QUEUE_LENGTH];
	*batch = table->filling;
	batch->bytes = batch->cells.capacity * sizeof(struct cell) + batch->data.capacity;
	writer->queued_bytes += batch->bytes;
	table->filling = (struct batch){ table };
	vec_reserve(&table->filling.cells, batch->cells.count);
	vec_reserve(&table->filling.data, batch->data.count + 1);
	worker_allow(writer->worker, ++writer->submitted);
	return NULL;
}

static struct error *end_row(struct table_writer *table)
{
	struct batch *batch = &table->filling;
	bool is_full = ++batch->row_count == table->batch_rows;
	return is_full || batch->data.count >= BATCH_DATA_BYTES ? submit(table) : NULL;
}

struct error *table_writer_add(struct table_writer *table, const struct cell *cells)
{
	struct batch *batch = &table->filling;
	size_t count = table->column_count;
	vec_reserve(&batch->cells, batch->cells.count + count);
	struct cell *copy = batch->cells.items + batch->cells.count;
	batch->cells.count += count;
	for (size_t i = 0; i < count; i++) {
		copy[i] = cells[i];
		if (cells[i].type >= CELL_TEXT) {
			copy[i].integer = (int64_t)batch->data.count;
			buffer_append(&batch->data, cells[i].data, cells[i].size);
		}
	}
	return end_row(table);
}

void table_writer_set_type(struct table_writer *table, struct row_type type)
{
	table->type = type;
}

struct error *table_writer_add_struct(struct table_writer *table, const void *row)
{
	buffer_append(&table->filling.data, row, table->type.size);
	return end_row(table);
}

struct error *row_writer_drain(struct row_writer *writer)
{
	vec_each(table, &writer->tables) {
		if ((*table)->filling.row_count)
			TRY(submit(*table));
	}
	return shorten_queue(writer, 0, 0);
}

struct table_writer *table_writer_new(struct row_writer *writer, const char *name,
				      size_t column_count)
{
	struct table_writer *table = xmalloc(sizeof(*table));
	*table = (struct table_writer){ writer, xstrdup(name), .filling.table = table };
	table->inserter = (struct inserter){ writer->sql, table->name };
	table_writer_widen(table, column_count);
	vec_push(&writer->tables, table);
	return table;
}

void table_writer_widen(struct table_writer *table, size_t column_count)
{
	inserter_reset(&table->inserter);
	table->column_count = table->inserter.column_count = column_count;
	table->batch_rows = inserter_rows_per_statement(column_count) * BATCH_STATEMENTS;
}

struct row_writer *row_writer_new(sqlite3 *sql, bool threaded)
{
	struct row_writer *writer = xcalloc(1, sizeof(*writer));
	writer->sql = sql;
	writer->byte_limit = threaded ? QUEUE_BYTES : 0;
	writer->worker = worker_start(threaded, write_batch, writer);
	return writer;
}

void row_writer_free(struct row_writer *writer)
{
	if (!writer)
		return;
	worker_stop(writer->worker);
	vec_each(table, &writer->tables) {
		inserter_reset(&(*table)->inserter);
		batch_free(&(*table)->filling);
		free((*table)->name);
		free(*table);
	}
	vec_free(&writer->tables);
	vec_free(&writer->converted);
	for (size_t i = 0; i < QUEUE_LENGTH; i++)
		batch_free(&writer->queue[i]);
	free(writer);
}
