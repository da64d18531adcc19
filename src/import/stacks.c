#include "import/stacks.h"

#include "base/bounds.h"
#include "store/writer.h"

#define QUEUE_LENGTH 16
#define PREFETCH_STEPS 2

struct queued_stack {
	size_t first_step, step_count;
	uint32_t *id;
};

struct stacks {
	struct db_writer *writer;
	struct idmap index; /* by path */
	struct queued_stack queue[QUEUE_LENGTH];
	size_t queued;
	VEC(struct stack_step) steps; /* of those in the queue */
};

struct stacks *stacks_new(struct db_writer *writer)
{
	struct stacks *stacks = xmalloc(sizeof(*stacks));
	*stacks = (struct stacks){ .writer = writer };
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	idmap_free(&stacks->index);
	vec_free(&stacks->steps);
	free(stacks);
}

struct error *stacks_check_depth(size_t depth)
{
	if (depth <= MAX_STACK_DEPTH)
		return NULL;
	return error_new("a stack of %zu frames is past the limit of %d", depth, MAX_STACK_DEPTH);
}

static void prefetch_stack(const struct stacks *stacks, const struct stack_step *step)
{
	idmap_prefetch(&stacks->index, step->path.lanes[0], (uint32_t)step->path.lanes[1]);
}

static uint32_t find_stack(const struct stacks *stacks, const struct stack_step *step)
{
	return idmap_get(&stacks->index, step->path.lanes[0], (uint32_t)step->path.lanes[1]);
}

/* Most new stacks are new only near the leaf, so the search starts there. */
static struct error *find_or_add(struct stacks *stacks, const struct queued_stack *queued)
{
	const struct stack_step *steps = stacks->steps.items + queued->first_step;
	size_t known = queued->step_count;
	uint32_t stack = 0;
	for (; known && !(stack = find_stack(stacks, &steps[known - 1])); known--) {
		if (known > PREFETCH_STEPS)
			prefetch_stack(stacks, &steps[known - 1 - PREFETCH_STEPS]);
	}
	for (const struct stack_step *step = steps + known; known++ < queued->step_count; step++) {
		TRY(db_write_stack(stacks->writer, &stack, step->location));
		*idmap_at(&stacks->index, step->path.lanes[0], (uint32_t)step->path.lanes[1]) =
			stack;
	}
	*queued->id = stack;
	return NULL;
}

struct error *stacks_flush(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->queued; i++)
		TRY(find_or_add(stacks, &stacks->queue[i]));
	stacks->queued = stacks->steps.count = 0;
	return NULL;
}

struct error *stacks_intern(struct stacks *stacks, struct stack_tail tail, uint32_t *id)
{
	if (stacks->queued == QUEUE_LENGTH)
		TRY(stacks_flush(stacks));
	for (size_t i = 1; i <= MIN(tail.count, PREFETCH_STEPS); i++)
		prefetch_stack(stacks, &tail.steps[tail.count - i]);
	struct queued_stack *queued = &stacks->queue[stacks->queued++];
	queued->first_step = stacks->steps.count;
	queued->step_count = tail.count;
	queued->id = id;
	stacks->steps.count += tail.count;
	vec_reserve(&stacks->steps, stacks->steps.count);
	memcpy(stacks->steps.items + queued->first_step, tail.steps,
	       tail.count * sizeof(*tail.steps));
	return NULL;
}
