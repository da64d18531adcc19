#include "formats/ftrace/calls.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"

/* With tracing_thresh the kernel records only exits, each of which is a whole call. So many with
 * no entry among them are that, and not the ends of calls that began before the trace. */
#define MAX_LONE_EXITS 1024

struct open_call {
	uint32_t name, depth;
	int64_t start;
};

struct call_stack {
	VEC(struct open_call) open;
	/* Nothing later on this thread began before this. It is finer than text's microseconds,
	 * and all there is to go by where text has no times. */
	int64_t clock;
};

struct lone_exit {
	struct call call;
	uint32_t name;
};

/* Each CPU has its own idle task. */
static struct call_stack *stack_of(struct calls *calls, const struct call *call)
{
	uint32_t id = idmap_number(&calls->thread_index, (uint32_t)call->tid,
				   call->tid > 0 ? 0 : (uint32_t)call->cpu);
	vec_extend_to(&calls->threads, id);
	return &calls->threads.items[id - 1];
}

/* Calls deeper than this one have lost their exits. Returns the innermost of the rest, or NULL. */
static struct open_call *unwind_to(struct call_stack *stack, uint32_t depth)
{
	while (stack->open.count && vec_last(&stack->open)->depth > depth)
		stack->open.count--;
	return stack->open.count ? vec_last(&stack->open) : NULL;
}

static struct open_call *entry_of(struct calls *calls, struct call_stack *stack,
				  const struct call *exit)
{
	struct open_call *open = unwind_to(stack, exit->depth);
	if (!open || open->depth != exit->depth)
		return NULL;
	return str_empty(exit->function) ||
			       str_is(exit->function, strpool_text(&calls->names, open->name))
		       ? open
		       : NULL;
}

void calls_name_exit(struct calls *calls, struct call *exit)
{
	const struct open_call *open = entry_of(calls, stack_of(calls, exit), exit);
	if (open)
		exit->function = str_of(strpool_text(&calls->names, open->name));
}

static struct error *deliver(const struct calls *calls, const struct call *call, uint32_t name,
			     enum span_edge edge, int64_t time)
{
	struct span_record span = { .edge = edge,
				    .source = SPAN_FUNCTION,
				    .cpu = call->cpu,
				    .process = NO_ID,
				    .name = calls->span_names.items[name - 1],
				    .duration = edge == SPAN_BEGIN ? 0 : MAX(call->duration, 0) };
	return sink_emit(calls->sink, &(struct record){ .type = RECORD_SPAN_EDGE,
							.time = time,
							.pid = call->pid,
							.tid = call->tid,
							.span = span });
}

static int64_t end_of(int64_t start, int64_t duration)
{
	return MIN(start + MIN(MAX(duration, 0), LATEST_TIME), LATEST_TIME);
}

static struct error *deliver_lone_exits(struct calls *calls)
{
	calls->has_only_exits = true;
	vec_each(exit, &calls->lone_exits) {
		const struct call *call = &exit->call;
		struct call_stack *stack = stack_of(calls, call);
		int64_t start = MAX(call->time - call->duration, 0);
		if (call->time == NO_TIME) {
			start = stack->clock;
			stack->clock = end_of(start, call->duration);
		}
		TRY(deliver(calls, call, exit->name, SPAN_WHOLE, start));
	}
	calls->lone_exits.count = 0;
	return NULL;
}

static uint32_t name_of(struct calls *calls, const struct call *call)
{
	struct str function = call->function;
	uint32_t id = strpool_id(&calls->names, function.at, str_size(function));
	if (id > calls->span_names.count)
		vec_push(&calls->span_names,
			 str_copy(&calls->names.arena, str_take_word(&function)));
	return id;
}

static struct error *add_exit(struct calls *calls, struct call_stack *stack,
			      const struct call *call)
{
	const struct open_call *open = entry_of(calls, stack, call);
	if (open) {
		stack->open.count--;
		stack->clock = MAX(stack->clock, end_of(open->start, call->duration));
		return deliver(calls, call, open->name, SPAN_END, stack->clock);
	}
	if (calls->has_entries || str_empty(call->function) || call->duration == NO_DURATION) {
		calls->unmatched++;
		return NULL;
	}
	vec_push(&calls->lone_exits,
		 (struct lone_exit){ .call = *call, .name = name_of(calls, call) });
	return calls->has_only_exits || calls->lone_exits.count == MAX_LONE_EXITS
		       ? deliver_lone_exits(calls)
		       : NULL;
}

struct error *calls_add(struct calls *calls, const struct call *call)
{
	struct call_stack *stack = stack_of(calls, call);
	stack->clock = MAX(stack->clock, MIN(call->time, LATEST_TIME));
	calls->timeless += call->time == NO_TIME;
	if (call->edge == CALL_EXIT)
		return add_exit(calls, stack, call);
	calls->has_entries = true;
	calls->unmatched += calls->lone_exits.count;
	calls->lone_exits.count = 0;
	if (call->edge == CALL_LEAF && call->duration == NO_DURATION) {
		calls->untimed++;
		return NULL;
	}
	unwind_to(stack, call->depth);
	if (stack->open.count == MAX_STACK_DEPTH)
		return error_new("a thread has more open calls than the limit of %d",
				 MAX_STACK_DEPTH);
	struct open_call open = { .name = name_of(calls, call),
				  .depth = call->depth,
				  .start = stack->clock };
	vec_push(&stack->open, open);
	TRY(deliver(calls, call, open.name, SPAN_BEGIN, open.start));
	return call->edge == CALL_LEAF ? add_exit(calls, stack, call) : NULL;
}

struct error *calls_finish(struct calls *calls)
{
	TRY(deliver_lone_exits(calls));
	TRY(sink_note(calls->sink, NOTE_RETURNS_WITHOUT_CALL, calls->unmatched,
		      "%" PRIu64 " function return%s no call in the trace, and so no span",
		      calls->unmatched, calls->unmatched == 1 ? " has" : "s have"));
	TRY(sink_note(calls->sink, NOTE_CALLS_UNTIMED, calls->untimed,
		      "%" PRIu64 " call%s with no traced callee had no duration, and so no span; "
		      "turn on the trace option funcgraph-duration",
		      calls->untimed, plural((double)calls->untimed)));
	return sink_note(
		calls->sink, NOTE_TIMES_MISSING, calls->timeless,
		"the text has durations but no times, so each thread's calls are laid end to "
		"end; turn on the trace option funcgraph-abstime");
}

void calls_free(struct calls *calls)
{
	vec_each(stack, &calls->threads)
		vec_free(&stack->open);
	vec_free(&calls->threads);
	vec_free(&calls->lone_exits);
	idmap_free(&calls->thread_index);
	vec_free(&calls->span_names);
	strpool_free(&calls->names);
}
