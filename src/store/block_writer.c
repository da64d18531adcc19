#include "store/block_writer.h"

#include "base/pipeline.h"
#include "store/block_packer.h"

/* Waking the queue's thread costs about as much as packing a block, so it gets several at once. */
#define GROUP_BLOCKS 32
#define GROUP_TEXT_BYTES (512 << 10)
/* It may fall so many groups behind, and catch up while symbols are being loaded. */
#define QUEUE_GROUPS 10

struct group {
	/* Each writer as it was when its block ended. Its rows' memory stays for a later block. */
	struct block_writer blocks[GROUP_BLOCKS];
	size_t count, text_bytes;
};

struct block_queue {
	struct block_packer *packer;
	struct pipeline *pipeline;
	struct group groups[QUEUE_GROUPS];
	size_t length;    /* how many of them are used */
	size_t submitted; /* and so the number of the group that is being filled */
};

static struct error *write_block(struct block_queue *queue, struct block_writer *block)
{
	if (block->observe)
		block->observe(block->context, block->rows.items, block->open_rows);
	int64_t first_row = block->row_count - (int64_t)block->open_rows + 1;
	TRY(block_packer_write(queue->packer,
			       &(struct open_block){ .table = block->table,
						     .id = block_row_id(block->sequence, first_row),
						     .rows = block->rows.items,
						     .row_count = block->open_rows,
						     .texts = block->texts.items }));
	vec_free(&block->texts);
	return NULL;
}

static struct error *write_group(void *context, size_t item)
{
	struct block_queue *queue = context;
	struct group *group = &queue->groups[item % queue->length];
	for (size_t i = 0; i < group->count; i++)
		TRY(write_block(queue, &group->blocks[i]));
	group->count = group->text_bytes = 0;
	return NULL;
}

struct block_queue *block_queue_new(sqlite3 *sql, unsigned jobs)
{
	struct block_queue *queue = xcalloc(1, sizeof(*queue));
	queue->packer = block_packer_new(sql);
	queue->length = jobs > 1 ? QUEUE_GROUPS : 1;
	queue->pipeline =
		pipeline_new(jobs > 2 ? 2 : 1,
			     (struct pipeline_steps){ .finish = write_group, .context = queue });
	return queue;
}

static void free_groups(struct block_queue *queue)
{
	for (size_t group = 0; group < queue->length; group++) {
		for (size_t i = 0; i < GROUP_BLOCKS; i++)
			block_writer_free(&queue->groups[group].blocks[i]);
	}
}

void block_queue_free(struct block_queue *queue)
{
	if (!queue)
		return;
	pipeline_free(queue->pipeline);
	block_packer_free(queue->packer);
	free_groups(queue);
	free(queue);
}

bool block_queue_help(struct block_queue *queue)
{
	return pipeline_help(queue->pipeline);
}

static void submit(struct block_queue *queue)
{
	queue->submitted++;
	pipeline_submit(queue->pipeline);
}

/* Waits until the group that is being filled is no longer being written. */
static struct error *open_group(struct block_queue *queue, struct group **out)
{
	*out = &queue->groups[queue->submitted % queue->length];
	return queue->submitted < queue->length
		       ? NULL
		       : pipeline_wait(queue->pipeline, queue->submitted - queue->length + 1);
}

struct error *block_queue_drain(struct block_queue *queue)
{
	struct group *group;
	TRY(open_group(queue, &group));
	if (group->count)
		submit(queue);
	TRY(pipeline_wait(queue->pipeline, queue->submitted));
	free_groups(queue);
	return NULL;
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
	struct group *group;
	TRY(open_group(queue, &group));
	struct block_writer *block = &group->blocks[group->count++];
	struct buffer spare = block->rows;
	*block = *writer;
	writer->open_rows = 0;
	writer->rows = spare;
	writer->texts = (struct buffer){ 0 };
	if (block->texts.count)
		vec_reserve(&writer->texts,
			    MIN(block->texts.count, GROUP_TEXT_BYTES / GROUP_BLOCKS));
	group->text_bytes += block->texts.capacity;
	if (group->count == GROUP_BLOCKS || group->text_bytes >= GROUP_TEXT_BYTES)
		submit(queue);
	return NULL;
}

void block_writer_hold(struct block_writer *writer, struct cell *cell)
{
	int64_t offset = (int64_t)writer->texts.count;
	buffer_append(&writer->texts, cell->data, cell->size);
	cell->integer = offset;
}

void block_writer_free(struct block_writer *writer)
{
	vec_free(&writer->rows);
	vec_free(&writer->texts);
}
