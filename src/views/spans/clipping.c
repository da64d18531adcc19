#include "views/spans/clipping.h"

struct clipping {
	const struct selection *selection;
	struct named_spans *spans;
	/* By nest and depth. At most one span there crosses each edge. */
	struct idmap at_start, at_end;
};

static void clipping_free(struct clipping *clipping)
{
	idmap_free(&clipping->at_start);
	idmap_free(&clipping->at_end);
}

static uint64_t nest_of(const struct catalog *catalog, const struct named_span *span)
{
	const struct thread *thread = &catalog->threads.items[span->is.thread];
	const struct span_name *name = &catalog->span_names.items[span->is.name];
	uint64_t owner = pack_ids(thread->life, thread->tid > 0 ? 0 : (uint32_t)span->is.cpu);
	if (span->is_asynchronous)
		owner = hash_pair(hash_pair(span->is.key,
					    (uintptr_t)(name->track ? name->track : name->name)),
				  thread->process);
	return hash_pair(owner, (uintptr_t)span->source);
}

static struct error *take_from_outer(void *context, const struct named_span *span)
{
	struct clipping *clipping = context;
	uint64_t nest = nest_of(clipping->selection->catalog, span);
	uint32_t ids[] = { idmap_get(&clipping->at_start, nest, span->is.depth),
			   idmap_get(&clipping->at_end, nest, span->is.depth) };
	struct time_window part = span_kept_part(clipping->selection, span);
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		struct span *outer = ids[i] ? &clipping->spans->items[ids[i] - 1].is : NULL;
		if (outer && span->is.start >= outer->start && span->is.start < outer->end)
			outer->self =
				MAX(outer->self - MAX(MIN(part.to, outer->end) - part.from, 0), 0);
	}
	return NULL;
}

struct error *clipping_find_self(const struct selection *selection, struct named_spans *spans)
{
	if (!spans->count)
		return NULL;
	SCOPED(clipping_free) struct clipping clipping = { .selection = selection, .spans = spans };
	vec_each(span, spans) {
		struct time_window part = span_kept_part(selection, span);
		span->is.self = part.to - part.from;
		*idmap_at(part.from > span->is.start ? &clipping.at_start : &clipping.at_end,
			  nest_of(selection->catalog, span), span->is.depth + 1) =
			row_id(spans, span) + 1;
	}
	const struct span_choice *choice = &selection->filter.spans;
	SCOPED(span_scanner_free) struct span_scanner all = {
		.selection = selection,
		.choice = { .begin = choice->begin, .end = choice->end, .key = choice->key }
	};
	return span_scan(&all, take_from_outer, &clipping);
}
