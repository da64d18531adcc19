#include "base/span_stacks.h"

struct stacked_span *span_stacks_top(const struct span_stacks *stacks, uint64_t stack)
{
	uint32_t top = idmap_get(&stacks->tops, stack, 0);
	return top ? &stacks->spans.items[top] : NULL;
}

struct stacked_span *span_stacks_below(const struct span_stacks *stacks,
				       const struct stacked_span *span)
{
	return span->below ? &stacks->spans.items[span->below] : NULL;
}

void span_stacks_push(struct span_stacks *stacks, uint64_t stack, const struct span_draft *draft)
{
	uint32_t id = stacks->first_free;
	if (id) {
		stacks->first_free = stacks->spans.items[id].below;
	} else {
		id = (uint32_t)MAX(stacks->spans.count, 1);
		vec_extend_to(&stacks->spans, (size_t)id + 1);
	}
	uint32_t *top = idmap_at(&stacks->tops, stack, 0);
	struct stacked_span *spans = stacks->spans.items;
	spans[id] = (struct stacked_span){ .is = *draft,
					   .below = *top,
					   .depth = *top ? spans[*top].depth + 1 : 0 };
	*top = id;
	stacks->count++;
}

struct stacked_span span_stacks_pop(struct span_stacks *stacks, uint64_t stack)
{
	uint32_t *top = idmap_at(&stacks->tops, stack, 0), id = *top;
	struct stacked_span span = stacks->spans.items[id];
	if (span.below)
		*top = span.below;
	else
		idmap_remove(&stacks->tops, stack, 0);
	stacks->spans.items[id].below = stacks->first_free;
	stacks->first_free = id;
	stacks->count--;
	return span;
}

struct stack_keys span_stacks_keys(const struct span_stacks *stacks)
{
	struct stack_keys keys = { 0 };
	for (size_t i = 0; i < stacks->tops.capacity; i++) {
		if (stacks->tops.slots[i].id)
			vec_push(&keys, stacks->tops.slots[i].key);
	}
	return keys;
}

void span_stacks_free(struct span_stacks *stacks)
{
	idmap_free(&stacks->tops);
	vec_free(&stacks->spans);
}
