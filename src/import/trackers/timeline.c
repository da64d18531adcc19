#include "import/trackers/timeline.h"

#include "base/vocabulary.h"

/* Each CPU counts a thread's period apart, so a few periods may be owed either way. More than that
 * is drift, as when only user time is sampled. */
#define MAX_CREDIT_PERIODS 4
#define MAX_DEBT (INT64_C(1) << 61)

static void account_running(struct timeline *timeline, int64_t time)
{
	int64_t since = MAX(timeline->open.is.start, timeline->accounted_until);
	if (timeline->open.is.state != THREAD_RUNNING || time <= since)
		return;
	timeline->credit = MAX(timeline->credit - MIN(time - since, MAX_DEBT), -MAX_DEBT);
	timeline->accounted_until = time;
}

void timeline_change(struct timeline *timeline, int64_t time, enum interval_ending ending,
		     enum thread_state state, int32_t cpu)
{
	struct draft_interval *open = &timeline->open;
	time = MAX(time, open->is.start);
	account_running(timeline, time);
	open->is.end = time;
	open->is.ending = ending;
	open->is.life = timeline->life;
	open->is.thread = timeline->thread;
	if (open->is.state == THREAD_RUNNABLE && state == THREAD_RUNNING && cpu != NO_ID)
		open->is.cpu = cpu;
	/* A switch record may lack the CPU, which the running that follows then shows. */
	struct draft_interval *last = timeline->closed.count ? vec_last(&timeline->closed) : NULL;
	if (open->is.state == THREAD_RUNNING && open->is.cpu != NO_ID && last &&
	    last->is.state == THREAD_RUNNABLE && last->is.ending == ENDED_SWITCH_IN)
		last->is.cpu = open->is.cpu;
	vec_push(&timeline->closed, *open);
	timeline->unsettled++;

	/* A thread that is woken stays where it stopped until it runs. */
	bool stays = ending >= WOKEN_BY_THREAD;
	*open = (struct draft_interval){
		.is = { .start = time,
			.state = state,
			.cpu = cpu,
			.stack = stays ? open->is.stack : 0 },
		.stack_is_late = stays && open->stack_is_late,
	};
}

void timeline_settle(struct timeline *timeline, int64_t time, int64_t period)
{
	size_t first = timeline->closed.count - MIN(timeline->unsettled, timeline->closed.count);
	struct draft_interval *intervals = timeline->closed.items;
	int64_t loose = 0;
	bool has_gap = false;
	for (size_t i = first; i < timeline->closed.count; i++) {
		loose += intervals[i].is_loose ? intervals[i].is.end - intervals[i].is.start : 0;
		has_gap |= intervals[i].is.state == THREAD_UNKNOWN;
	}
	account_running(timeline, time);
	timeline->credit += period;
	int64_t ran = MIN(MAX(timeline->credit, 0), loose);
	for (size_t i = first; ran && i < timeline->closed.count; i++) {
		int64_t length = intervals[i].is.end - intervals[i].is.start;
		if (intervals[i].is_loose)
			intervals[i].running_share = MIN(
				length, (int64_t)((double)ran / (double)loose * (double)length));
	}
	int64_t most = has_gap ? 0 : MAX_CREDIT_PERIODS * period;
	timeline->credit = MIN(MAX(timeline->credit - ran, -most), most);
	timeline->unsettled = 0;
}

struct draft_interval *timeline_at(struct timeline *timeline, size_t index)
{
	if (index < timeline->closed.count)
		return &timeline->closed.items[index];
	return index == timeline->closed.count ? &timeline->open : NULL;
}

void timeline_drop(struct timeline *timeline, size_t count)
{
	if (!count)
		return;
	struct draft_interval *all = timeline->closed.items;
	size_t kept = timeline->closed.count -= count;
	timeline->has_been_drained = true;
	if (kept > timeline->closed.capacity / 8) {
		memmove(all, all + count, kept * sizeof(*all));
		return;
	}
	/* A thread that was busy once does not keep that much memory. */
	timeline->closed.items =
		kept ? memcpy(xmalloc(kept * sizeof(*all)), all + count, kept * sizeof(*all))
		     : NULL;
	timeline->closed.capacity = kept;
	free(all);
}
