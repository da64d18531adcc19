#include "import/trackers/state_writer.h"

void state_writer_free(struct state_writer *writer)
{
	idmap_free(&writer->late_index);
	vec_free(&writer->late_stacks);
}

uint32_t state_writer_expect_stack(struct state_writer *writer, uint32_t late_stack)
{
	vec_push(&writer->late_stacks, -1);
	return *idmap_at(&writer->late_index, late_stack, 0) = (uint32_t)writer->late_stacks.count;
}

void state_writer_supply_stack(struct state_writer *writer, uint32_t late_stack, uint32_t stack)
{
	uint32_t number = idmap_remove(&writer->late_index, late_stack, 0);
	if (number)
		writer->late_stacks.items[number - 1] = stack;
}

/* False if it has yet to come. */
static bool resolve_stack(const struct state_writer *writer, bool is_late, uint32_t *stack)
{
	int64_t found = is_late ? writer->late_stacks.items[*stack - 1] : *stack;
	*stack = (uint32_t)MAX(found, 0);
	return found >= 0;
}

static struct error *put(struct state_writer *writer, struct track *track,
			 const struct thread_interval *interval)
{
	/* An interval with no length is kept only for the switch or the delay that it counts. */
	bool counts = interval->state == THREAD_UNKNOWN ? interval->ending == ENDED_SWITCH_OUT
							: interval->ending != ENDED_UNSEEN;
	if (interval->start == interval->end && !counts)
		return NULL;
	TRY(db_write_interval(writer->database, interval));
	return off_cpu_add(&writer->off_cpu, &track->wait, interval);
}

/* A waiting thread may have run on any CPU whose records are missing. One that is running can only
 * be stopped on its own. */
static int64_t known_until(struct state_writer *writer, const struct draft_interval *draft,
			   const struct thread_interval *interval)
{
	int64_t end = interval->end;
	if (draft->is_loose && end > interval->start) {
		*(writer->has_cpu_clock ? &writer->estimated_waits : &writer->unknown_waits) += 1;
		end = writer->has_cpu_clock ? MAX(end - draft->running_share, interval->start)
					    : interval->start;
	}
	int32_t cpu = interval->state == THREAD_RUNNING ? interval->cpu : NO_ID;
	return losses_whole_until(writer->losses, cpu, interval->start, end);
}

static struct error *finish(struct state_writer *writer, struct track *track,
			    const struct draft_interval *draft, struct thread_interval known)
{
	if (known.end < writer->run_start)
		return NULL;
	known.start = MAX(known.start, writer->run_start);
	if (known.state == THREAD_UNKNOWN)
		return put(writer, track, &known);
	struct thread_interval unknown = {
		.start = known_until(writer, draft, &known),
		.end = known.end,
		.life = known.life,
		.thread = known.thread,
		.ending = known.ending == ENDED_SWITCH_OUT ? ENDED_SWITCH_OUT : ENDED_UNSEEN,
		.cpu = NO_ID,
	};
	if (unknown.start == known.end)
		return put(writer, track, &known);
	known.end = unknown.start;
	known.ending = ENDED_UNSEEN;
	known.waker = known.waker_stack = 0;
	TRY(put(writer, track, &known));
	return put(writer, track, &unknown);
}

struct error *state_writer_drain(struct state_writer *writer, struct track *track, int64_t time)
{
	struct timeline *timeline = &track->timeline;
	size_t count = 0, next_named = 0;
	for (; count < timeline->closed.count; count++) {
		const struct draft_interval *draft = &timeline->closed.items[count];
		struct thread_interval interval = draft->is;
		bool has_stack = resolve_stack(writer, draft->stack_is_late, &interval.stack);
		bool has_waker_stack =
			resolve_stack(writer, draft->waker_stack_is_late, &interval.waker_stack);
		if (time != INT64_MAX && (interval.end >= time || !has_stack || !has_waker_stack))
			break;
		/* What came before the thread's first row goes under that row. */
		next_named = MAX(next_named, count);
		while (next_named < timeline->closed.count &&
		       !timeline->closed.items[next_named].is.thread)
			next_named++;
		bool is_closed = next_named < timeline->closed.count;
		interval.thread =
			is_closed ? timeline->closed.items[next_named].is.thread : timeline->thread;
		interval.life =
			is_closed ? timeline->closed.items[next_named].is.life : timeline->life;
		TRY(finish(writer, track, draft, interval));
	}
	timeline_drop(timeline, count);
	return track->is_over && !timeline->closed.count
		       ? off_cpu_end_wait(&writer->off_cpu, &track->wait)
		       : NULL;
}
