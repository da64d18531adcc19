#include "store/block_writer.h"

#include "base/pipeline.h"
#include "store/block_packer.h"

/* The queue's thread may fall this far behind, and catch up while symbols are being loaded. */
#define QUEUE_BYTES (8 << 20)
#define QUEUE_LENGTH 512
#define PREFETCH_BYTES 256

struct block_queue {
	struct block_packer *packer;
	struct pipeline *pipeline;
	size_t byte_limit;
	struct queued_block {
		struct block_writer state; /* as it was when the block ended, with its buffers */
		size_t bytes;
	} blocks[QUEUE_LENGTH];
	size_t submitted, written, queued_bytes; /* as far as the caller's thread knows */
};

static struct error *write_block(void *context, size_t item)
{
	struct block_queue *queue = context;
	struct block_writer *block = &queue->blocks[item % QUEUE_LENGTH].state;
	if (block->observe)
		block->observe(block->context, block->rows.items, block->open_rows);
	int64_t first_row = block->row_count - (int64_t)block->open_rows + 1;
	TRY(block_packer_write(queue->packer,
			       &(struct open_block){ .table = block->table,
						     .id = block_row_id(block->sequence, first_row),
						     .rows = block->rows.items,
						     .row_count = block->open_rows,
						     .texts = block->texts.items }));
	block_writer_free(block);
	return NULL;
}

struct block_queue *block_queue_new(sqlite3 *sql, bool threaded)
{
	struct block_queue *queue = xcalloc(1, sizeof(*queue));
	queue->packer = block_packer_new(sql);
	queue->byte_limit = threaded ? QUEUE_BYTES : 0;
	queue->pipeline =
		pipeline_new(threaded ? 2 : 1,
			     (struct pipeline_steps){ .finish = write_block, .context = queue });
	return queue;
}

void block_queue_free(struct block_queue *queue)
{
	if (!queue)
		return;
	pipeline_free(queue->pipeline);
	block_packer_free(queue->packer);
	for (size_t i = 0; i < QUEUE_LENGTH; i++)
		block_writer_free(&queue->blocks[i].state);
	free(queue);
}

/* Waits until at most so many blocks, and bytes, are unwritten. */
static struct error *shorten(struct block_queue *queue, size_t blocks, size_t bytes)
{
	while (queue->submitted - queue->written > blocks || queue->queued_bytes > bytes) {
		TRY(pipeline_wait(queue->pipeline, queue->written + 1));
		queue->queued_bytes -= queue->blocks[queue->written++ % QUEUE_LENGTH].bytes;
	}
	return NULL;
}

struct error *block_queue_drain(struct block_queue *queue)
{
	return shorten(queue, 0, 0);
}

struct error *block_queue_finish(struct block_queue *queue)
{
	TRY(block_queue_drain(queue));
	return block_packer_finish(queue->packer);
}

struct error *block_writer_end_block(struct block_writer *writer)
{
	struct block_queue *queue = writer->queue;
	if (!writer->open_rows)
		return NULL;
	TRY(shorten(queue, QUEUE_LENGTH - 1, queue->byte_limit));
	size_t bytes = writer->rows.capacity + writer->texts.capacity, size = writer->rows.count;
	queue->blocks[queue->submitted++ % QUEUE_LENGTH] =
		(struct queued_block){ .state = *writer, .bytes = bytes };
	queue->queued_bytes += bytes;
	pipeline_submit(queue->pipeline);
	writer->open_rows = 0;
	writer->rows = writer->texts = (struct buffer){ 0 };
	vec_reserve(&writer->rows, size + 1);
	return NULL;
}

struct cell block_writer_hold(struct block_writer *writer, struct cell cell)
{
	if (cell.type < CELL_TEXT)
		return cell;
	int64_t offset = (int64_t)writer->texts.count;
	vec_reserve(&writer->texts, 1);
	buffer_append(&writer->texts, cell.data, cell.size);
	cell.integer = offset;
	return cell;
}

struct error *block_writer_add(struct block_writer *writer, const void *row)
{
	buffer_append(&writer->rows, row, writer->table->row_size);
	/* The queue's thread had this memory last. */
	prefetch(writer->rows.items +
		 MIN(writer->rows.count + PREFETCH_BYTES, writer->rows.capacity));
	writer->row_count++;
	return ++writer->open_rows == BLOCK_ROWS ? block_writer_end_block(writer) : NULL;
}

void block_writer_free(struct block_writer *writer)
{
	vec_free(&writer->rows);
	vec_free(&writer->texts);
}
