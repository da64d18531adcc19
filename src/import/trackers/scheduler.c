#include "import/trackers/scheduler.h"

/* After sched_switch, the thread that leaves is current for a little longer, and can be sampled. */
#define SWITCH_NANOSECONDS 100000
/* A wakeup this shortly before its thread leaves the CPU was too late to keep it there. */
#define RACE_NANOSECONDS 50000
/* The CPUs' clocks differ by far less. A record that is older than this came out of order. */
#define DISORDER_NANOSECONDS 1000000
/* How many intervals back a switch that came out of order is matched with its records. */
#define MAX_LOOK_BACK 256

void scheduler_free(struct scheduler *scheduler)
{
	tracks_free(&scheduler->tracks);
	losses_free(&scheduler->losses);
	idmap_free(&scheduler->cpu_index.all);
	vec_free(&scheduler->running);
}

static struct thread_interval *now(struct track *track)
{
	return &track->timeline.open.is;
}

static void end_track(struct track *track, int64_t time, enum interval_ending ending)
{
	if (!track->is_over)
		timeline_change(&track->timeline, time, ending, THREAD_UNKNOWN, NO_ID);
	track->is_over = true;
}

void scheduler_end_track(const struct scheduler *scheduler, struct track *track, int64_t time)
{
	if (thread_state_is_wait(now(track)->state) && !scheduler_sees_returns(scheduler))
		track->timeline.open.is_loose = scheduler->unseen_returns;
	/* A recorded thread's last switch comes after it has stopped being recorded. */
	bool may_have_exited = scheduler_may_be_of_tasks(scheduler) && !scheduler->has_task_records;
	if (may_have_exited && !track->is_over && now(track)->state == THREAD_RUNNING)
		timeline_change(&track->timeline, track->last_running, ENDED_UNSEEN, THREAD_UNKNOWN,
				NO_ID);
	end_track(track, track->has_exited ? track->last_running : time, ENDED_UNSEEN);
}

static bool has_history(const struct track *track)
{
	return track->timeline.closed.count || track->timeline.has_been_drained;
}

/* Its id has been given to a new thread. */
static void replace_track(struct scheduler *scheduler, struct track *track)
{
	end_track(track, track->last_running, ENDED_UNSEEN);
	tracks_retire(&scheduler->tracks, track);
}

static struct track *own_track(struct scheduler *scheduler, const struct batch_entry *entry,
			       int32_t kernel_tid)
{
	struct track *track = tracks_of_record(&scheduler->tracks, entry->record.tid, kernel_tid);
	if (track && entry->record.tid > 0 && entry->record.pid != NO_ID)
		track->pid = entry->record.pid;
	if (track && entry->record.tid > 0 && entry->task.thread) {
		track->timeline.thread = entry->task.thread;
		track->timeline.life = entry->task.life;
	}
	return track;
}

/* A thread that is woken or switched in is alive, so a dead one's id has been reused. */
static struct track *live_track(struct scheduler *scheduler, const struct named_task *task,
				bool is_new)
{
	struct track *track = tracks_of_named(&scheduler->tracks, task);
	if (!track)
		return NULL;
	if (!track->is_over && !(is_new && has_history(track)))
		return track;
	replace_track(scheduler, track);
	track = tracks_of_named(&scheduler->tracks, task);
	now(track)->start = scheduler->last_switch;
	return track;
}

/* It was running, and must have left the CPU unseen. */
static void lose_sight(struct track *track)
{
	if (track->has_exited)
		end_track(track, track->last_running, ENDED_UNSEEN);
	else
		timeline_change(&track->timeline, track->last_running, ENDED_UNSEEN, THREAD_UNKNOWN,
				NO_ID);
}

static bool overlaps_loss(const struct scheduler *scheduler, struct track *track, int64_t time)
{
	int32_t cpu = now(track)->state == THREAD_RUNNING ? now(track)->cpu : NO_ID;
	return losses_whole_until(&scheduler->losses, cpu, now(track)->start, time) < time;
}

/* It was waiting, and must have come back unseen. Where a loss explains that, the part of the wait
 * before the loss stands. */
static void doubt_wait(struct scheduler *scheduler, struct track *track, int64_t time)
{
	if (overlaps_loss(scheduler, track, time))
		return;
	if (scheduler_sees_returns(scheduler)) {
		track->timeline.open = (struct draft_interval){ .is = { .start = now(track)->start,
									.cpu = NO_ID } };
	} else {
		track->timeline.open.is_loose = true;
		scheduler->unseen_returns++;
	}
}

/* `track`, or with NULL the idle task, is on the CPU, so no other thread is. */
static void occupy(struct scheduler *scheduler, int32_t cpu, struct track *track)
{
	if (cpu == NO_ID)
		return;
	uint32_t id = cpu_index_number(&scheduler->cpu_index, cpu);
	if (id > scheduler->running.count)
		vec_push(&scheduler->running, NULL);
	struct track **slot = &scheduler->running.items[id - 1], *other = *slot;
	if (other && other != track && !other->is_over && now(other)->state == THREAD_RUNNING &&
	    now(other)->cpu == cpu)
		lose_sight(other);
	*slot = track;
}

static void wake(struct track *track, int64_t time, const struct draft_interval *by)
{
	now(track)->waker = by->is.waker;
	now(track)->waker_stack = by->is.waker_stack;
	track->timeline.open.waker_stack_is_late = by->waker_stack_is_late;
	timeline_change(&track->timeline, time, by->is.ending, THREAD_RUNNABLE, NO_ID);
	track->early.by.is.ending = ENDED_UNSEEN;
}

static bool has_early_wakeup(struct track *track)
{
	return track->early.by.is.ending != ENDED_UNSEEN && now(track)->state >= THREAD_SLEEPING;
}

static void switch_in(struct scheduler *scheduler, struct track *track, int64_t time, int32_t cpu)
{
	occupy(scheduler, cpu, track);
	if (track && !track->is_over && now(track)->state == THREAD_RUNNING)
		timeline_change(&track->timeline, track->last_running, ENDED_UNSEEN, THREAD_UNKNOWN,
				NO_ID);
	if (!track || track->is_over)
		return;
	if (has_early_wakeup(track) && now(track)->start - track->early.time <= RACE_NANOSECONDS)
		wake(track, now(track)->start, &track->early.by);
	timeline_change(&track->timeline, time, ENDED_SWITCH_IN, THREAD_RUNNING, cpu);
	track->last_running = time;
	track->early.by.is.ending = ENDED_UNSEEN;
	track->expects_switch_out = false;
}

static void switch_out(struct scheduler *scheduler, struct track *track, int64_t time,
		       const struct switch_record *change, struct stack_reference stack)
{
	occupy(scheduler, change->cpu, track);
	if (!track || track->is_over)
		return;
	struct thread_interval *open = now(track);
	if (thread_state_is_wait(open->state))
		doubt_wait(scheduler, track, time);
	else if (open->state == THREAD_RUNNING && open->cpu == NO_ID)
		open->cpu = change->cpu;
	else if (open->state == THREAD_RUNNING && change->cpu != NO_ID && open->cpu != change->cpu)
		timeline_change(&track->timeline, track->last_running, ENDED_UNSEEN, THREAD_UNKNOWN,
				NO_ID);
	track->last_running = time;
	track->expects_switch_in = false;
	track->expects_switch_out = change->kind != SWITCH_OUT;
	if (change->is_last) {
		end_track(track, time, ENDED_SWITCH_OUT);
		return;
	}
	scheduler->stateless_waits += !change->state;
	timeline_change(&track->timeline, time, ENDED_SWITCH_OUT,
			change->state ? change->state : THREAD_SLEEPING, change->cpu);
	open->stack = stack.id;
	track->timeline.open.stack_is_late = stack.is_late;
}

static void accept_switch_record(struct scheduler *scheduler, const struct batch_entry *entry)
{
	const struct switch_record *change = &entry->record.context_switch;
	scheduler->has_switch_records = true;
	struct track *track = own_track(scheduler, entry, NO_ID);
	if (!track)
		return;
	if (change->kind == SWITCH_IN && track->expects_switch_in &&
	    now(track)->state == THREAD_RUNNING) {
		track->expects_switch_in = false;
	} else if (change->kind == SWITCH_IN) {
		switch_in(scheduler, track, entry->record.time, change->cpu);
	} else if (track->expects_switch_out) {
		track->expects_switch_out = false;
		/* The tracepoint may have had no fields. */
		if (change->state == THREAD_RUNNABLE && now(track)->state == THREAD_SLEEPING)
			now(track)->state = THREAD_RUNNABLE;
	} else {
		switch_out(scheduler, track, entry->record.time, change,
			   (struct stack_reference){ 0 });
	}
}

/* perf script prints a sample whose call chain was deferred once the thread is back, after the
 * recorder's own records of the wait. */
static void describe_past_wait(struct scheduler *scheduler, struct track *track,
			       const struct record *record, struct stack_reference stack)
{
	struct timeline *timeline = &track->timeline;
	size_t index = timeline->closed.count;
	for (int i = 0; index && i < MAX_LOOK_BACK &&
			timeline_at(timeline, index - 1)->is.start > record->time;
	     i++)
		index--;
	struct draft_interval *wait = timeline_at(timeline, index);
	if (!index || wait->is.start - record->time > DISORDER_NANOSECONDS ||
	    timeline_at(timeline, index - 1)->is.ending != ENDED_SWITCH_OUT ||
	    !thread_state_is_wait(wait->is.state))
		return;
	if (wait->is.state == THREAD_SLEEPING && record->context_switch.state) {
		wait->is.state = record->context_switch.state;
		scheduler->stateless_waits -= scheduler->stateless_waits > 0;
	}
	for (; wait && thread_state_is_wait(wait->is.state) && !wait->is.stack;
	     wait = timeline_at(timeline, ++index)) {
		wait->is.stack = stack.id;
		wait->stack_is_late = stack.is_late;
	}
}

static void accept_tracepoint(struct scheduler *scheduler, const struct batch_entry *entry,
			      struct stack_reference stack)
{
	const struct record *record = &entry->record;
	const struct switch_record *change = &record->context_switch;
	if (change->kind == SWITCH_SAMPLED && !scheduler->is_thinned) {
		scheduler->is_thinned = true;
		scheduler->thinned_since = scheduler->last_switch;
	}
	struct track *track = own_track(scheduler, entry, change->origin.kernel_tid);
	scheduler->is_system_wide |= record->tid == 0;
	if (track && scheduler->has_switch_records && record->time < track->last_running) {
		describe_past_wait(scheduler, track, record, stack);
		return;
	}
	if (scheduler->last_switch - record->time > DISORDER_NANOSECONDS)
		losses_add_window(&scheduler->losses, record->time, scheduler->last_switch);
	switch_out(scheduler, track, record->time, change, stack);
	struct track *next = live_track(scheduler, &change->next, false);
	switch_in(scheduler, next, record->time, change->cpu);
	if (next)
		next->expects_switch_in = true;
}

void scheduler_switch(struct scheduler *scheduler, const struct batch_entry *entry,
		      struct stack_reference stack)
{
	const struct record *record = &entry->record;
	if (record->context_switch.kind <= SWITCH_OUT)
		accept_switch_record(scheduler, entry);
	else
		accept_tracepoint(scheduler, entry, stack);
	losses_saw_record(&scheduler->losses, record->context_switch.cpu, record->time);
	scheduler->last_switch = MAX(scheduler->last_switch, record->time);
}

static enum interval_ending ending_of(const struct record *record)
{
	const struct wakeup_record *wakeup = &record->wakeup;
	if (wakeup->context == CONTEXT_HARDIRQ)
		return WOKEN_BY_HARDIRQ;
	if (wakeup->context == CONTEXT_SOFTIRQ)
		return WOKEN_BY_SOFTIRQ;
	if (record->tid == 0 && wakeup->origin.kernel_tid <= 0)
		return WOKEN_BY_IDLE;
	return wakeup->context == CONTEXT_TASK ? WOKEN_BY_THREAD : WOKEN_BY_THREAD_OR_INTERRUPT;
}

/* A thread that is runnable after one wakeup must run before it can be woken again. */
static bool was_woken(const struct track *track)
{
	return track->timeline.closed.count &&
	       vec_last(&track->timeline.closed)->is.ending >= WOKEN_BY_THREAD;
}

void scheduler_wakeup(struct scheduler *scheduler, const struct batch_entry *entry,
		      struct stack_reference stack)
{
	const struct record *record = &entry->record;
	const struct wakeup_record *wakeup = &record->wakeup;
	const struct track *waker = own_track(scheduler, entry, wakeup->origin.kernel_tid);
	struct draft_interval by = {
		.is = { .ending = ending_of(record),
			.waker = waker ? waker->timeline.thread : 0,
			.waker_stack = stack.id },
		.waker_stack_is_late = stack.is_late,
	};
	/* It came out of order, after what it led to. */
	if (record->time < tracks_of_named(&scheduler->tracks, &wakeup->woken)->last_running -
				   (wakeup->kind == WAKEUP_OF_NEW_TASK ? 0 : RACE_NANOSECONDS))
		return;
	struct track *track =
		live_track(scheduler, &wakeup->woken, wakeup->kind == WAKEUP_OF_NEW_TASK);
	struct thread_interval *open = now(track);
	if (wakeup->kind == WAKEUP_BEGUN && was_woken(track))
		doubt_wait(scheduler, track, record->time);
	if (wakeup->kind == WAKEUP_OF_NEW_TASK) {
		*open = (struct thread_interval){ .start = record->time,
						  .state = THREAD_RUNNABLE,
						  .cpu = NO_ID };
	} else if (open->state == THREAD_RUNNING) {
		/* Either it will not sleep after all, or it is already on its way out. */
		bool may_race = wakeup->kind == WAKEUP_BEGUN && track != waker &&
				record->time >= open->start;
		track->early = may_race ? (struct early_wakeup){ .time = record->time, .by = by }
					: (struct early_wakeup){ 0 };
	} else if (wakeup->kind == WAKEUP_DONE && has_early_wakeup(track)) {
		wake(track, open->start, &track->early.by);
	} else if (open->state != THREAD_RUNNABLE) {
		wake(track, record->time, &by);
	}
}

void scheduler_state(struct scheduler *scheduler, const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	const struct state_record *stated = &record->state;
	const struct track *waker = tracks_of_record(&scheduler->tracks, stated->waker, NO_ID);
	struct track *track = own_track(scheduler, entry, NO_ID);
	if (!track || track->is_over)
		return;
	if (!has_history(track))
		now(track)->start = record->time - stated->duration;
	timeline_change(&track->timeline, record->time - stated->duration, ENDED_UNSEEN,
			stated->state, stated->cpu);
	now(track)->waker = waker ? waker->timeline.thread : 0;
	timeline_change(&track->timeline, record->time, stated->ending, THREAD_UNKNOWN, NO_ID);
	/* Nothing is made up for the time after a thread's last interval. */
	track->has_exited = true;
	track->last_running = record->time;
	scheduler->last_switch = MAX(scheduler->last_switch, record->time);
}

/* False if the sample says nothing new of a thread that is thought to be waiting. */
static bool ends_wait(const struct scheduler *scheduler, struct track *track, int64_t time,
		      bool is_clock)
{
	bool is_after_switch = time - track->last_running > SWITCH_NANOSECONDS;
	if (scheduler_sees_returns(scheduler))
		return is_after_switch && overlaps_loss(scheduler, track, time);
	return is_after_switch || is_clock;
}

static void see_running(struct scheduler *scheduler, struct track *track, int64_t time, int32_t cpu,
			bool is_clock)
{
	enum thread_state state = now(track)->state;
	if (track->is_over || time < now(track)->start ||
	    (thread_state_is_wait(state) && !ends_wait(scheduler, track, time, is_clock)))
		return;
	if (thread_state_is_wait(state))
		doubt_wait(scheduler, track, time);
	if (state != THREAD_RUNNING || overlaps_loss(scheduler, track, time)) {
		timeline_change(&track->timeline, time, ENDED_UNSEEN, THREAD_RUNNING, cpu);
		track->expects_switch_out = false;
		occupy(scheduler, cpu, track);
	} else if (now(track)->cpu == NO_ID) {
		now(track)->cpu = cpu;
	}
	track->last_running = time;
	track->early.by.is.ending = ENDED_UNSEEN;
}

void scheduler_sample(struct scheduler *scheduler, const struct batch_entry *entry, int64_t period)
{
	const struct record *record = &entry->record;
	const struct sample_record *sample = &record->sample;
	losses_saw_record(&scheduler->losses, sample->cpu, record->time);
	if (entry->event->is_of_switch)
		return;
	struct track *track =
		own_track(scheduler, entry, sample->has_kernel_tid ? sample->kernel_tid : NO_ID);
	if (!track)
		return;
	see_running(scheduler, track, record->time, sample->cpu, period);
	if (period && !scheduler_sees_returns(scheduler))
		timeline_settle(&track->timeline, record->time, period);
}

void scheduler_task(struct scheduler *scheduler, const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	if (record->tid <= 0)
		return;
	scheduler->has_task_records = true;
	bool is_birth =
		record->type == RECORD_FORK && record->time != NO_TIME && !record->fork.existed;
	struct track *track = tracks_of_record(&scheduler->tracks, record->tid, NO_ID);
	if (is_birth && (has_history(track) || track->named.kernel_tid != NO_ID))
		replace_track(scheduler, track);
	track = own_track(scheduler, entry, NO_ID);
	/* perf follows the whole system's forks before it turns its events on. */
	bool is_early = scheduler->is_system_wide && !scheduler->last_switch;
	if (is_birth)
		*now(track) = (struct thread_interval){ .start = record->time,
							.state = is_early ? THREAD_UNKNOWN
									  : THREAD_RUNNABLE,
							.cpu = NO_ID };
	if (record->type == RECORD_FORK)
		track->creator_tid = record->fork.parent_tid;
	if (record->type != RECORD_EXIT || record->time == NO_TIME || track->is_over)
		return;
	tracks_tell_creator(&scheduler->tracks, track);
	if (thread_state_is_wait(now(track)->state)) {
		doubt_wait(scheduler, track, record->time);
		timeline_change(&track->timeline, record->time, ENDED_UNSEEN, THREAD_RUNNING,
				NO_ID);
	}
	see_running(scheduler, track, record->time, NO_ID, false);
	track->has_exited = true;
}
