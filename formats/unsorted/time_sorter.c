#include "formats/unsorted/time_sorter.h"

#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/radix_sort.h"
#include "base/scratch.h"

#define WINDOW_BYTES (64 << 10)

/* The item's bytes follow it. */
struct item_head {
	int64_t time;
	uint64_t size;
};

/* A sorted stretch of the file. */
struct run {
	uint64_t offset, end; /* of what is not yet in the window */
	struct buffer window;
	size_t position;
	struct item_head head; /* of the item at `position` */
};

struct time_sorter {
	size_t memory, used, taken;
	struct arena arena;
	VEC(struct keyed_item) items;

	int fd;
	uint64_t written;
	VEC(struct run) runs;
	VEC(struct run *) heap;
	bool top_is_taken;
};

struct time_sorter *time_sorter_new(size_t memory)
{
	struct time_sorter *sorter = xmalloc(sizeof(*sorter));
	*sorter = (struct time_sorter){ .memory = memory, .fd = -1 };
	return sorter;
}

void time_sorter_free(struct time_sorter *sorter)
{
	if (!sorter)
		return;
	if (sorter->fd >= 0)
		close(sorter->fd);
	vec_each(run, &sorter->runs)
		vec_free(&run->window);
	vec_free(&sorter->runs);
	vec_free(&sorter->heap);
	vec_free(&sorter->items);
	arena_free(&sorter->arena);
	free(sorter);
}

static struct error *write_out(struct time_sorter *sorter, struct buffer *bytes)
{
	TRY(scratch_append(sorter->fd, bytes->items, bytes->count));
	sorter->written += bytes->count;
	bytes->count = 0;
	return NULL;
}

static struct error *write_run(struct time_sorter *sorter)
{
	if (sorter->fd < 0)
		TRY(scratch_open(&sorter->fd));
	uint64_t start = sorter->written;
	SCOPED(vec_free) struct buffer bytes = { 0 };
	radix_sort(sorter->items.items, sorter->items.count);
	vec_each(item, &sorter->items) {
		const struct item_head *head = item->item;
		buffer_append(&bytes, head, sizeof(*head) + head->size);
		if (bytes.count >= WINDOW_BYTES)
			TRY(write_out(sorter, &bytes));
	}
	TRY(write_out(sorter, &bytes));
	vec_push(&sorter->runs, (struct run){ .offset = start, .end = sorter->written });
	sorter->items.count = sorter->used = 0;
	arena_reset(&sorter->arena);
	return NULL;
}

struct error *time_sorter_add(struct time_sorter *sorter, int64_t time, struct bytes item)
{
	if (sorter->used > sorter->memory)
		TRY(write_run(sorter));
	struct item_head *head = arena_alloc(&sorter->arena, sizeof(*head) + item.size);
	*head = (struct item_head){ .time = time, .size = item.size };
	memcpy(head + 1, item.data, item.size);
	vec_push(&sorter->items,
		 (struct keyed_item){ .key = (uint64_t)time - (uint64_t)INT64_MIN, .item = head });
	sorter->used += sizeof(*head) + item.size + sizeof(struct keyed_item);
	return NULL;
}

static struct error *fill_window(const struct time_sorter *sorter, struct run *run, size_t wanted)
{
	size_t left = run->window.count - run->position;
	if (left >= wanted)
		return NULL;
	size_t more = MIN(MAX(wanted, WINDOW_BYTES), run->end - run->offset);
	vec_reserve(&run->window, left + more);
	memmove(run->window.items, run->window.items + run->position, left);
	TRY(scratch_read(sorter->fd, run->offset, run->window.items + left, more));
	run->offset += more;
	run->window.count = left + more;
	run->position = 0;
	return NULL;
}

static struct error *load_item(const struct time_sorter *sorter, struct run *run)
{
	TRY(fill_window(sorter, run, sizeof(run->head)));
	memcpy(&run->head, run->window.items + run->position, sizeof(run->head));
	run->position += sizeof(run->head);
	return fill_window(sorter, run, run->head.size);
}

static bool comes_before(const struct run *a, const struct run *b)
{
	return a->head.time != b->head.time ? a->head.time < b->head.time : a < b;
}

static void sift_down(struct time_sorter *sorter, size_t at)
{
	struct run **heap = sorter->heap.items;
	for (size_t child; (child = 2 * at + 1) < sorter->heap.count; at = child) {
		if (child + 1 < sorter->heap.count && comes_before(heap[child + 1], heap[child]))
			child++;
		if (comes_before(heap[at], heap[child]))
			return;
		struct run *later = heap[at];
		heap[at] = heap[child];
		heap[child] = later;
	}
}

struct error *time_sorter_finish(struct time_sorter *sorter)
{
	if (!sorter->runs.count) {
		radix_sort(sorter->items.items, sorter->items.count);
		return NULL;
	}
	TRY(write_run(sorter));
	vec_free(&sorter->items);
	arena_free(&sorter->arena);
	vec_each(run, &sorter->runs) {
		TRY(load_item(sorter, run));
		vec_push(&sorter->heap, run);
	}
	for (size_t i = sorter->heap.count; i > 0; i--)
		sift_down(sorter, i - 1);
	return NULL;
}

static struct error *drop_top(struct time_sorter *sorter)
{
	struct run *run = sorter->heap.items[0];
	run->position += run->head.size;
	if (run->position < run->window.count || run->offset < run->end)
		TRY(load_item(sorter, run));
	else
		sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
	sift_down(sorter, 0);
	sorter->top_is_taken = false;
	return NULL;
}

struct error *time_sorter_take(struct time_sorter *sorter, int64_t last, int64_t *time,
			       struct bytes *item)
{
	*item = (struct bytes){ 0 };
	if (sorter->taken < sorter->items.count) {
		const struct item_head *head = sorter->items.items[sorter->taken].item;
		if (head->time <= last) {
			*time = head->time;
			*item = (struct bytes){ (const uint8_t *)(head + 1), head->size };
			sorter->taken++;
		}
		return NULL;
	}
	if (sorter->top_is_taken)
		TRY(drop_top(sorter));
	const struct run *run = sorter->heap.count ? sorter->heap.items[0] : NULL;
	if (run && run->head.time <= last) {
		*time = run->head.time;
		*item = (struct bytes){ (const uint8_t *)run->window.items + run->position,
					run->head.size };
		sorter->top_is_taken = true;
	}
	return NULL;
}
