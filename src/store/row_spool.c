/* A row is its number of cells, the cells, and then the bytes of each text and blob. */
#include "store/row_spool.h"

#include <unistd.h>

#include "base/scratch.h"

/* Small, since thousands of tables may each hold this much in memory. */
#define CHUNK_BYTES 4096

struct error *row_spool_add(struct row_spool *spool, struct spooled_rows *rows,
			    const struct cell *cells, size_t count)
{
	struct buffer *latest = &rows->latest;
	buffer_append(latest, &count, sizeof(count));
	buffer_append(latest, cells, count * sizeof(*cells));
	for (size_t i = 0; i < count; i++) {
		if (cells[i].type >= CELL_TEXT)
			buffer_append(latest, cells[i].data, cells[i].size);
	}
	if (latest->count < CHUNK_BYTES)
		return NULL;

	if (!spool->is_open)
		TRY(scratch_open(&spool->fd));
	spool->is_open = true;
	TRY(scratch_append(spool->fd, latest->items, latest->count));
	vec_push(&rows->chunks, (struct spooled_chunk){ spool->size, latest->count });
	spool->size += latest->count;
	vec_free(latest);
	return NULL;
}

static struct error *replay_chunk(const char *chunk, size_t size, struct table_writer *table,
				  size_t column_count)
{
	SCOPED(free_at) struct cell *cells = xcalloc(column_count, sizeof(*cells));
	for (size_t at = 0, count; at < size;) {
		memcpy(&count, chunk + at, sizeof(count));
		at += sizeof(count);
		/* Rows only ever get wider, so the cells beyond are still NULL. */
		memcpy(cells, chunk + at, count * sizeof(*cells));
		at += count * sizeof(*cells);
		for (size_t i = 0; i < count; i++) {
			if (cells[i].type >= CELL_TEXT) {
				cells[i].data = chunk + at;
				at += cells[i].size;
			}
		}
		TRY(table_writer_add(table, cells));
	}
	return NULL;
}

struct error *row_spool_replay(const struct row_spool *spool, const struct spooled_rows *rows,
			       struct table_writer *table, size_t column_count)
{
	vec_each(chunk, &rows->chunks) {
		SCOPED(free_at) char *bytes = xmalloc(chunk->size);
		TRY(scratch_read(spool->fd, chunk->offset, bytes, chunk->size));
		TRY(replay_chunk(bytes, chunk->size, table, column_count));
	}
	return replay_chunk(rows->latest.items, rows->latest.count, table, column_count);
}

void spooled_rows_free(struct spooled_rows *rows)
{
	vec_free(&rows->chunks);
	vec_free(&rows->latest);
}

void row_spool_close(struct row_spool *spool)
{
	if (spool->is_open)
		close(spool->fd);
}
