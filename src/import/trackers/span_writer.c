#include "import/trackers/span_writer.h"

#define SPANS_PER_LOOK 256

static struct error *store(struct span_writer *writer, const struct stacked_span *span)
{
	const struct span_draft *draft = &span->is;
	int64_t self = draft->status == SPAN_FINISHED ? draft->end - draft->start - span->inner : 0;
	return db_write_span(writer->database,
			     &(struct span){ .start = draft->start,
					     .end = draft->end,
					     .self = MAX(self, 0),
					     .key = draft->key,
					     .name = draft->label,
					     .thread = draft->thread,
					     .cpu = draft->cpu,
					     .depth = span->depth,
					     .status = (enum span_status)draft->status });
}

static struct error *store_top(struct span_writer *writer, uint64_t nest)
{
	struct stacked_span span = span_stacks_pop(&writer->open, nest);
	return store(writer, &span);
}

/* A source that measures spans more finely than its times show can end one before the start of
 * another that is in it, by less than this. */
#define TIME_ROUNDING 2000

static bool is_over(const struct span_draft *draft, int64_t time)
{
	return time - TIME_ROUNDING > draft->end;
}

static struct error *store_those_over(struct span_writer *writer, int64_t time, bool all)
{
	SCOPED(vec_free) struct stack_keys nests = span_stacks_keys(&writer->open);
	vec_each(nest, &nests) {
		for (const struct stacked_span *top;
		     (top = span_stacks_top(&writer->open, *nest)) &&
		     (all || is_over(&top->is, time));)
			TRY(store_top(writer, *nest));
	}
	writer->due = MAX(2 * writer->open.count + SPANS_PER_LOOK, writer->open.tops.capacity / 4);
	return NULL;
}

static bool holds(const struct span_draft *outer, const struct span_draft *inner)
{
	if (outer->end_order && inner->end_order)
		return outer->order < inner->order && inner->order < outer->end_order;
	return inner->start < outer->end;
}

struct error *span_writer_add(struct span_writer *writer, const struct span_draft *draft)
{
	if (!draft->nest)
		return store(writer, &(struct stacked_span){ .is = *draft });
	struct stacked_span *outer;
	while ((outer = span_stacks_top(&writer->open, draft->nest)) && !holds(&outer->is, draft))
		TRY(store_top(writer, draft->nest));
	struct span_draft inner = *draft;
	if (outer && outer->is.end_order && inner.end_order > outer->is.end_order) {
		/* One that never ended went no further than the one that it was in. */
		inner.end_order = outer->is.end_order;
		if (inner.status == SPAN_UNFINISHED)
			inner.end = MAX(MIN(inner.end, outer->is.end), inner.start);
	}
	if (outer) {
		bool ends_first = draft->end_order && draft->end_order <= outer->is.end_order;
		int64_t end = ends_first ? inner.end : MIN(inner.end, outer->is.end);
		int64_t room = outer->is.end - outer->is.start - outer->inner;
		outer->inner += MIN(MAX(end - inner.start, 0), room);
	}
	span_stacks_push(&writer->open, inner.nest, &inner);
	return writer->open.count >= writer->due ? store_those_over(writer, inner.start, false)
						 : NULL;
}

struct error *span_writer_finish(struct span_writer *writer)
{
	return store_those_over(writer, 0, true);
}

void span_writer_free(struct span_writer *writer)
{
	span_stacks_free(&writer->open);
}
