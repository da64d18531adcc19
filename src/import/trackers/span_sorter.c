#include "import/trackers/span_sorter.h"

#include <unistd.h>

#include "base/radix_sort.h"
#include "base/scratch.h"

#define PART_SPANS 65536
/* Read or written at once. */
#define CHUNK_SPANS 64

struct sorted_part {
	uint64_t next, end; /* positions in the file, counted in spans, of those not yet loaded */
	struct span_draft *chunk;
	size_t taken, loaded;
};

static int compare_drafts(const struct span_draft *a, const struct span_draft *b)
{
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	if (!a->end_order != !b->end_order)
		return a->end_order ? -1 : 1;
	return !a->end_order && a->end != b->end ? COMPARE(b->end, a->end)
						 : COMPARE(a->order, b->order);
}

static int compare_items(const void *a, const void *b)
{
	return compare_drafts(((const struct keyed_item *)a)->item,
			      ((const struct keyed_item *)b)->item);
}

/* The caller owns the array. */
static struct keyed_item *sort_held(const struct span_sorter *sorter)
{
	size_t count = sorter->held.count;
	struct keyed_item *items = xcalloc(count + 1, sizeof(*items));
	for (size_t i = 0; i < count; i++)
		items[i] = (struct keyed_item){ .key = (uint64_t)sorter->held.items[i].start,
						.item = &sorter->held.items[i] };
	radix_sort(items, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && items[end].key == items[first].key)
			end++;
		if (end - first > 1)
			sort_items(items + first, end - first, sizeof(*items), compare_items);
	}
	return items;
}

static struct error *write_part(struct span_sorter *sorter)
{
	enum { WRITTEN_SPANS = 16 * CHUNK_SPANS };
	if (!sorter->parts.count)
		TRY(scratch_open(&sorter->file));
	uint64_t first = sorter->parts.count ? vec_last(&sorter->parts)->end : 0;
	size_t count = sorter->held.count;
	vec_push(&sorter->parts, (struct sorted_part){ .next = first, .end = first + count });
	SCOPED(free_at) struct keyed_item *items = sort_held(sorter);
	SCOPED(free_at) struct span_draft *chunk = xcalloc(WRITTEN_SPANS, sizeof(*chunk));
	for (size_t done = 0; done < count; done += WRITTEN_SPANS) {
		size_t size = MIN(count - done, WRITTEN_SPANS);
		for (size_t i = 0; i < size; i++)
			chunk[i] = *(const struct span_draft *)items[done + i].item;
		TRY(scratch_append(sorter->file, chunk, size * sizeof(*chunk)));
	}
	sorter->held.count = 0;
	return NULL;
}

struct error *span_sorter_add(struct span_sorter *sorter, const struct span_draft *draft)
{
	vec_push(&sorter->held, *draft);
	return sorter->held.count == PART_SPANS ? write_part(sorter) : NULL;
}

/* Leaves `loaded` at 0 after the part's last span. */
static struct error *load_chunk(const struct span_sorter *sorter, struct sorted_part *part)
{
	if (!part->chunk)
		part->chunk = xcalloc(CHUNK_SPANS, sizeof(*part->chunk));
	part->taken = 0;
	part->loaded = (size_t)MIN(part->end - part->next, CHUNK_SPANS);
	TRY(scratch_read(sorter->file, part->next * sizeof(*part->chunk), part->chunk,
			 part->loaded * sizeof(*part->chunk)));
	part->next += part->loaded;
	return NULL;
}

static bool comes_before(const struct sorted_part *a, const struct sorted_part *b)
{
	return a->loaded &&
	       (!b->loaded || compare_drafts(&a->chunk[a->taken], &b->chunk[b->taken]) < 0);
}

/* The parts are a heap, by their next spans. */
static void sift_down(struct sorted_part *parts, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_before(&parts[child + 1], &parts[child]);
		if (!comes_before(&parts[child], &parts[at]))
			return;
		struct sorted_part parent = parts[at];
		parts[at] = parts[child];
		parts[child] = parent;
	}
}

static struct error *merge_parts(struct span_sorter *sorter, span_draft_handler handle,
				 void *context)
{
	struct sorted_part *parts = sorter->parts.items;
	size_t count = sorter->parts.count;
	for (size_t i = count; i--;) {
		TRY(load_chunk(sorter, &parts[i]));
		sift_down(parts, count, i);
	}
	while (parts->loaded) {
		TRY(handle(context, &parts->chunk[parts->taken++]));
		if (parts->taken == parts->loaded)
			TRY(load_chunk(sorter, parts));
		sift_down(parts, count, 0);
	}
	return NULL;
}

struct error *span_sorter_read(struct span_sorter *sorter, span_draft_handler handle, void *context)
{
	if (sorter->parts.count) {
		TRY(write_part(sorter));
		return merge_parts(sorter, handle, context);
	}
	SCOPED(free_at) struct keyed_item *items = sort_held(sorter);
	for (size_t i = 0; i < sorter->held.count; i++)
		TRY(handle(context, items[i].item));
	return NULL;
}

void span_sorter_free(struct span_sorter *sorter)
{
	if (sorter->parts.count)
		close(sorter->file);
	vec_each(part, &sorter->parts)
		free(part->chunk);
	vec_free(&sorter->parts);
	vec_free(&sorter->held);
}
