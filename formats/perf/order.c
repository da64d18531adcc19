#include "formats/perf/order.h"

#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/scratch.h"

#define SPILL_BUFFER_BYTES (64 << 10)
#define PREFETCH_DISTANCE 6
#define PREFETCH_BYTES 512

/* Precedes a record's body in the temporary file. */
struct held {
	uint64_t time, offset;
	uint32_t type;
	uint16_t misc, size;
};

struct entry {
	struct held held;
	const void *body;
};

/* The memory of one pass's records. */
struct pass {
	VEC(struct entry) entries; /* in the order of the file */
	struct arena arena;
	VEC(struct buffer) input_buffers;
	size_t bytes;
};

/* Entries that came in order already: usually one CPU's share of a pass. */
struct stretch {
	uint64_t time;   /* of `next` */
	uint64_t number; /* its place in the file */
	const struct entry *next, *end;
};

/* A sorted part of the temporary file. */
struct batch {
	uint64_t next, end; /* what has not been read yet */
	struct buffer window;
	size_t position;
	struct held head; /* the record at `position` */
};

struct perf_order {
	perf_record_handler deliver;
	void *context;
	size_t memory_limit;

	VEC(struct stretch) stretches; /* a heap, with the next record at its top */
	uint64_t stretch_count;
	/* A pass's records are all gone by the end of the next, so two take turns. */
	struct pass passes[2];
	unsigned turn;
	struct input *input;
	struct input_keeper keeper;
	VEC(struct buffer) spare_buffers;
	uint64_t newest, newest_before_pass;

	int fd;
	uint64_t spilled_bytes;
	VEC(struct batch) batches; /* oldest first; none is empty */
};

static void keep_buffer(void *context, struct buffer *buffer)
{
	struct perf_order *order = context;
	struct pass *pass = &order->passes[order->turn];
	vec_push(&pass->input_buffers, *buffer);
	pass->bytes += buffer->count;
	*buffer = order->spare_buffers.count
			  ? order->spare_buffers.items[--order->spare_buffers.count]
			  : (struct buffer){ 0 };
}

static void clear_pass(struct perf_order *order, struct pass *pass)
{
	arena_reset(&pass->arena);
	vec_each(buffer, &pass->input_buffers)
		vec_push(&order->spare_buffers, *buffer);
	pass->entries.count = pass->input_buffers.count = pass->bytes = 0;
}

void perf_order_set_input(struct perf_order *order, struct input *input)
{
	if (order->input)
		input_set_keeper(order->input, NULL);
	order->input = input;
	if (input)
		input_set_keeper(input, &order->keeper);
}

struct perf_order *perf_order_new(size_t memory_limit, perf_record_handler deliver, void *context)
{
	struct perf_order *order = xmalloc(sizeof(*order));
	*order = (struct perf_order){ .deliver = deliver,
				      .context = context,
				      .memory_limit = memory_limit,
				      .keeper = { .exchange = keep_buffer, .context = order },
				      .fd = -1 };
	return order;
}

void perf_order_free(struct perf_order *order)
{
	if (!order)
		return;
	vec_free(&order->stretches);
	for (size_t i = 0; i < COUNT_OF(order->passes); i++) {
		clear_pass(order, &order->passes[i]);
		vec_free(&order->passes[i].entries);
		arena_free(&order->passes[i].arena);
		vec_free(&order->passes[i].input_buffers);
	}
	vec_each(buffer, &order->spare_buffers)
		vec_free(buffer);
	vec_free(&order->spare_buffers);
	vec_each(batch, &order->batches)
		vec_free(&batch->window);
	vec_free(&order->batches);
	if (order->fd >= 0)
		close(order->fd);
	free(order);
}

static bool is_earlier(const struct stretch *a, const struct stretch *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static inline void sift_down(struct perf_order *order, size_t at)
{
	struct stretch *heap = order->stretches.items;
	for (size_t child; (child = 2 * at + 1) < order->stretches.count; at = child) {
		child += child + 1 < order->stretches.count &&
			 is_earlier(&heap[child + 1], &heap[child]);
		if (!is_earlier(&heap[child], &heap[at]))
			return;
		struct stretch parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* The current pass can take no more entries after this. */
static void add_stretches(struct perf_order *order)
{
	const struct pass *pass = &order->passes[order->turn];
	const struct entry *entries = pass->entries.items;
	for (size_t start = 0, end = 1; start < pass->entries.count; start = end++) {
		while (end < pass->entries.count &&
		       entries[end - 1].held.time <= entries[end].held.time)
			end++;
		vec_push(&order->stretches, (struct stretch){ .time = entries[start].held.time,
							      .number = order->stretch_count++,
							      .next = entries + start,
							      .end = entries + end });
	}
	for (size_t at = order->stretches.count / 2; at--;)
		sift_down(order, at);
}

/* A record has usually left the CPU's cache by the time that its turn comes. */
static inline void prefetch_record(const struct entry *entry)
{
	for (size_t offset = 0; offset < MIN(entry->held.size, PREFETCH_BYTES);
	     offset += CACHE_LINE_BYTES)
		prefetch((const char *)entry->body + offset);
}

/* NULL if there is none up to that time. */
static inline const struct entry *take_oldest(struct perf_order *order, uint64_t limit)
{
	struct stretch *top = order->stretches.items;
	if (!order->stretches.count || top->time > limit)
		return NULL;
	const struct entry *entry = top->next++;
	if (top->end - entry > PREFETCH_DISTANCE)
		prefetch_record(entry + PREFETCH_DISTANCE);
	if (top->next < top->end)
		top->time = top->next->held.time;
	else
		*top = order->stretches.items[--order->stretches.count];
	sift_down(order, 0);
	return entry;
}

static struct error *fill_window(struct perf_order *order, struct batch *batch, size_t wanted)
{
	size_t kept = batch->window.count - batch->position;
	if (kept >= wanted)
		return NULL;
	size_t size = MIN(MAX(wanted, SPILL_BUFFER_BYTES), batch->end - batch->next);
	vec_reserve(&batch->window, kept + size);
	memmove(batch->window.items, batch->window.items + batch->position, kept);
	TRY(scratch_read(order->fd, batch->next, batch->window.items + kept, size));
	batch->next += size;
	batch->window.count = kept + size;
	batch->position = 0;
	return NULL;
}

static struct error *load_head(struct perf_order *order, struct batch *batch)
{
	TRY(fill_window(order, batch, sizeof(batch->head)));
	memcpy(&batch->head, batch->window.items + batch->position, sizeof(batch->head));
	return fill_window(order, batch, sizeof(batch->head) + batch->head.size);
}

static struct error *spill(struct perf_order *order)
{
	if (order->fd < 0)
		TRY(scratch_open(&order->fd));
	add_stretches(order);
	SCOPED(vec_free) struct buffer pending = { 0 };
	uint64_t start = order->spilled_bytes;
	for (const struct entry *entry; (entry = take_oldest(order, UINT64_MAX));) {
		buffer_append(&pending, &entry->held, sizeof(entry->held));
		buffer_append(&pending, entry->body, entry->held.size);
		if (pending.count >= SPILL_BUFFER_BYTES || !order->stretches.count) {
			TRY(scratch_append(order->fd, pending.items, pending.count));
			order->spilled_bytes += pending.count;
			pending.count = 0;
		}
	}
	clear_pass(order, &order->passes[0]);
	clear_pass(order, &order->passes[1]);
	vec_push(&order->batches, (struct batch){ .next = start, .end = order->spilled_bytes });
	return load_head(order, vec_last(&order->batches));
}

struct error *perf_order_add(struct perf_order *order, uint64_t time,
			     const struct perf_record *record)
{
	struct pass *pass = &order->passes[order->turn];
	bool is_kept = order->input && input_keep(order->input, record->body);
	const void *body = is_kept ? record->body.data
				   : arena_copy(&pass->arena, record->body.data, record->body.size);
	vec_reserve(&pass->entries, pass->entries.count + 1);
	pass->entries.items[pass->entries.count++] =
		(struct entry){ .held = { .time = time,
					  .offset = record->offset,
					  .type = record->type,
					  .misc = record->misc,
					  .size = (uint16_t)record->body.size },
				.body = body };
	order->newest = MAX(order->newest, time);
	pass->bytes += sizeof(struct entry) + (is_kept ? 0 : record->body.size);
	return order->passes[0].bytes + order->passes[1].bytes > order->memory_limit ? spill(order)
										     : NULL;
}

static struct error *deliver(struct perf_order *order, const struct held *held, const void *body)
{
	struct perf_record record = { .type = held->type,
				      .misc = held->misc,
				      .body = { body, held->size },
				      .offset = held->offset };
	return order->deliver(order->context, &record);
}

static struct error *deliver_batches(struct perf_order *order, uint64_t limit)
{
	while (order->batches.count) {
		struct batch *oldest = order->batches.items;
		vec_each(batch, &order->batches) {
			if (batch->head.time < oldest->head.time)
				oldest = batch;
		}
		if (oldest->head.time > limit)
			break;
		oldest->position += sizeof(oldest->head);
		TRY(deliver(order, &oldest->head, oldest->window.items + oldest->position));
		oldest->position += oldest->head.size;
		if (oldest->position < oldest->window.count || oldest->next < oldest->end) {
			TRY(load_head(order, oldest));
			continue;
		}
		vec_free(&oldest->window);
		memmove(oldest, oldest + 1,
			(size_t)(vec_last(&order->batches) - oldest) * sizeof(*oldest));
		order->batches.count--;
	}
	return NULL;
}

static struct error *deliver_up_to(struct perf_order *order, uint64_t limit)
{
	add_stretches(order);
	for (const struct entry *entry; (entry = take_oldest(order, limit));) {
		if (order->batches.count)
			TRY(deliver_batches(order, entry->held.time));
		TRY(deliver(order, &entry->held, entry->body));
	}
	return deliver_batches(order, limit);
}

struct error *perf_order_end_pass(struct perf_order *order)
{
	TRY(deliver_up_to(order, order->newest_before_pass));
	order->newest_before_pass = order->newest;
	order->turn ^= 1;
	clear_pass(order, &order->passes[order->turn]);
	return NULL;
}

struct error *perf_order_finish(struct perf_order *order)
{
	return deliver_up_to(order, UINT64_MAX);
}
