#include "formats/perf/order.h"

#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/scratch.h"

#define SPILL_BUFFER_BYTES (64 << 10)
#define PREFETCH_DISTANCE 4
#define PREFETCH_BYTES 512
#define CACHE_LINE_BYTES 64

/* Precedes a record's body in the temporary file. */
struct held {
	uint64_t time, offset;
	uint32_t type;
	uint16_t misc, size;
};

struct entry {
	uint64_t time;
	const struct held *held;
	const void *body;
};

/* The memory of one pass's records. */
struct pass {
	struct arena arena;
	VEC(struct buffer) input_buffers;
	size_t bytes;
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

	VEC(struct entry) entries, sorting_space;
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
	pass->input_buffers.count = pass->bytes = 0;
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
	vec_free(&order->entries);
	vec_free(&order->sorting_space);
	for (size_t i = 0; i < COUNT_OF(order->passes); i++) {
		clear_pass(order, &order->passes[i]);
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

static size_t ascending_end(const struct entry *entries, size_t start, size_t count)
{
	while (start + 1 < count && entries[start].time <= entries[start + 1].time)
		start++;
	return MIN(start + 1, count);
}

/* A merge sort of the stretches that are in order already: usually one for each CPU. */
static void sort_entries(struct perf_order *order)
{
	size_t count = order->entries.count;
	vec_reserve(&order->sorting_space, count);
	struct entry *from = order->entries.items, *to = order->sorting_space.items;
	while (ascending_end(from, 0, count) < count) {
		for (size_t out = 0; out < count;) {
			size_t left = out, middle = ascending_end(from, left, count);
			size_t right = middle, end = ascending_end(from, middle, count);
			while (out < end) {
				bool take_left =
					right == end ||
					(left < middle && from[left].time <= from[right].time);
				to[out++] = from[take_left ? left++ : right++];
			}
		}
		memcpy(from, to, count * sizeof(*from));
	}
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
	sort_entries(order);
	SCOPED(vec_free) struct buffer pending = { 0 };
	uint64_t start = order->spilled_bytes;
	vec_each(entry, &order->entries) {
		buffer_append(&pending, entry->held, sizeof(struct held));
		buffer_append(&pending, entry->body, entry->held->size);
		if (pending.count >= SPILL_BUFFER_BYTES || entry == vec_last(&order->entries)) {
			TRY(scratch_append(order->fd, pending.items, pending.count));
			order->spilled_bytes += pending.count;
			pending.count = 0;
		}
	}
	order->entries.count = 0;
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
	size_t size = sizeof(struct held) + (is_kept ? 0 : record->body.size);
	struct held *held = arena_alloc(&pass->arena, size);
	*held = (struct held){ .time = time,
			       .offset = record->offset,
			       .type = record->type,
			       .misc = record->misc,
			       .size = (uint16_t)record->body.size };
	const void *body = is_kept ? record->body.data
				   : memcpy(held + 1, record->body.data, record->body.size);
	vec_push(&order->entries, (struct entry){ .time = time, .held = held, .body = body });
	order->newest = MAX(order->newest, time);
	pass->bytes += size;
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

/* A record has usually left the CPU's cache by the time that its turn comes. */
static void prefetch_record(const struct entry *entry)
{
	prefetch(entry->held);
	for (size_t offset = 0; offset < PREFETCH_BYTES; offset += CACHE_LINE_BYTES)
		prefetch((const char *)entry->body + offset);
}

static struct error *deliver_up_to(struct perf_order *order, uint64_t limit)
{
	sort_entries(order);
	size_t done = 0;
	for (; done < order->entries.count && order->entries.items[done].time <= limit; done++) {
		const struct held *held = order->entries.items[done].held;
		if (done + PREFETCH_DISTANCE < order->entries.count)
			prefetch_record(&order->entries.items[done + PREFETCH_DISTANCE]);
		TRY(deliver_batches(order, held->time));
		TRY(deliver(order, held, order->entries.items[done].body));
	}
	order->entries.count -= done;
	if (done)
		memmove(order->entries.items, order->entries.items + done,
			order->entries.count * sizeof(struct entry));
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
