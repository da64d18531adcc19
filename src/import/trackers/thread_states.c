#include "import/trackers/thread_states.h"

#include <inttypes.h>

#include "base/text.h"
#include "import/trackers/scheduler.h"
#include "import/trackers/state_writer.h"

/* Intervals are written after this many more switches and wakeups, or as many as there are threads.
 * Those since the time before stay, so that a loss which is reported late still reaches them. */
#define RECORDS_PER_DRAIN 32768
/* Of a thread that has no records of its own, and so was probably not being recorded. */
#define MAX_ROWLESS_INTERVALS 64
#define NANOSECONDS_PER_SECOND 1e9
#define LONGEST_PERIOD 1e15

struct thread_states {
	struct tracker_output output;
	struct scheduler scheduler;
	struct state_writer writer;
	int64_t first_time, last_time; /* of switches and exits */
	bool has_switches, has_stacks, is_of_tasks;
	bool has_tracepoint, has_traced_switches; /* sched_switch is recorded, and has fired */
	uint32_t last_stack;                      /* of the latest sample, or 0 if that had none */

	/* The event whose samples measure running time. */
	uint32_t clock;
	double clock_period; /* 0 if each sample's weight is its own */

	size_t records_since_drain;
	int64_t last_drain;
};

struct thread_states *thread_states_new(struct tracker_output output)
{
	struct thread_states *states = xmalloc(sizeof(*states));
	*states = (struct thread_states){ .output = output,
					  .writer = { .database = output.writer,
						      .losses = &states->scheduler.losses,
						      .off_cpu.output = output },
					  .first_time = INT64_MAX };
	return states;
}

void thread_states_free(struct thread_states *states)
{
	scheduler_free(&states->scheduler);
	state_writer_free(&states->writer);
	free(states);
}

static void consider_clock(struct thread_states *states, const struct batch_entry *entry)
{
	const struct event_record *event = &entry->record.event;
	bool is_clock = text_starts_with(event->name, "cpu-clock") ||
			text_starts_with(event->name, "task-clock");
	bool has_own_period = is_clock && event->unit == UNIT_NANOSECONDS;
	if (states->clock || event->derived ||
	    !(has_own_period || (event->frequency && (is_clock || strstr(event->name, "cycles")))))
		return;
	states->clock = entry->event->id;
	states->clock_period =
		has_own_period ? 0 : NANOSECONDS_PER_SECOND / (double)event->frequency;
	states->writer.has_cpu_clock = true;
}

static void accept_sample(struct thread_states *states, const struct batch_entry *entry)
{
	const struct sample_record *sample = &entry->record.sample;
	if (entry->event->derived || sample->may_be_off_cpu)
		return;
	/* A lone frame is the tracepoint's own. */
	states->last_stack = sample->depth > 1 || entry->event->has_dumps ? entry->stack : 0;
	if (sample->late_stack)
		state_writer_supply_stack(&states->writer, sample->late_stack, states->last_stack);
	double period = states->clock_period ? states->clock_period : sample->weight;
	if (entry->record.time != NO_TIME)
		scheduler_sample(&states->scheduler, entry,
				 entry->event->id == states->clock
					 ? (int64_t)MIN(period, LONGEST_PERIOD)
					 : 0);
}

static struct stack_reference stack_of(struct thread_states *states,
				       const struct tracepoint_origin *origin)
{
	if (!origin->late_stack)
		return (struct stack_reference){ .id = states->last_stack };
	return (struct stack_reference){ .id = state_writer_expect_stack(&states->writer,
									 origin->late_stack),
					 .is_late = true };
}

/* In a recording of the system, perf writes switch records while it is still setting up. */
static bool begins_with_samples(const struct thread_states *states)
{
	return states->scheduler.is_system_wide && states->has_tracepoint;
}

static void accept_switch(struct thread_states *states, const struct batch_entry *entry)
{
	const struct switch_record *change = &entry->record.context_switch;
	struct stack_reference stack = { 0 };
	if (change->kind >= SWITCH_TRACED) {
		stack = stack_of(states, &change->origin);
		if (!states->has_traced_switches && begins_with_samples(states))
			states->scheduler.stateless_waits = 0;
		states->has_traced_switches = true;
	}
	states->has_switches = true;
	states->has_stacks |= stack.id != 0;
	states->first_time = MIN(states->first_time, entry->record.time);
	scheduler_switch(&states->scheduler, entry, stack);
}

static struct error *drain(struct thread_states *states, int64_t time)
{
	const struct run *run = vec_last(&states->output.catalog->runs);
	if (run->start_time == NO_TIME && begins_with_samples(states) && time != INT64_MAX)
		return NULL;
	int64_t first_sample = run->start_time == NO_TIME ? states->first_time : run->start_time;
	states->writer.run_start =
		begins_with_samples(states) ? first_sample : MIN(first_sample, states->first_time);
	if (scheduler_is_blind(&states->scheduler))
		losses_add_window(&states->scheduler.losses, states->scheduler.thinned_since,
				  INT64_MAX);
	else if (states->has_stacks)
		TRY(off_cpu_begin(&states->writer.off_cpu));
	vec_each(each, &states->scheduler.tracks.all) {
		struct timeline *timeline = &(*each)->timeline;
		if (timeline->thread)
			TRY(state_writer_drain(&states->writer, *each, time));
		else if (timeline->closed.count > MAX_ROWLESS_INTERVALS)
			timeline_drop(timeline, timeline->closed.count);
	}
	return NULL;
}

static struct error *drain_if_due(struct thread_states *states, int64_t time)
{
	if (++states->records_since_drain <
	    MAX(RECORDS_PER_DRAIN, states->scheduler.tracks.all.count))
		return NULL;
	int64_t settled = states->last_drain;
	states->records_since_drain = 0;
	states->last_drain = MIN(MAX(time, settled), INT64_MAX - 1);
	return states->has_switches ? drain(states, settled) : NULL;
}

struct error *thread_states_accept(struct thread_states *states, const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	switch (record->type) {
	case RECORD_FACT:
		if (text_equal(record->fact.key, FACT_SCOPE)) {
			states->is_of_tasks = text_equal(record->fact.value, "tasks");
			states->scheduler.is_system_wide = !states->is_of_tasks;
		}
		return NULL;
	case RECORD_EVENT:
		consider_clock(states, entry);
		states->has_tracepoint |= entry->event->is_of_switch;
		return NULL;
	case RECORD_SAMPLE:
		accept_sample(states, entry);
		return NULL;
	case RECORD_EXIT:
		states->last_time = MAX(states->last_time, record->time);
		/* fall through */
	case RECORD_COMM:
	case RECORD_FORK:
		scheduler_task(&states->scheduler, entry);
		return NULL;
	case RECORD_LOSS:
		losses_add(&states->scheduler.losses, &record->loss, record->time);
		return NULL;
	case RECORD_SWITCH:
		if (record->time == NO_TIME)
			return NULL;
		accept_switch(states, entry);
		return drain_if_due(states, record->time);
	case RECORD_STATE:
		states->has_switches = states->has_tracepoint = true;
		states->first_time = MIN(states->first_time, record->time - record->state.duration);
		scheduler_state(&states->scheduler, entry);
		return drain_if_due(states, record->time);
	case RECORD_WAKEUP:
		scheduler_wakeup(&states->scheduler, entry,
				 stack_of(states, &record->wakeup.origin));
		return drain_if_due(states, record->time);
	default:
		return NULL;
	}
}

/* In a recording of the whole system, a thread that is only woken or switched in is as real as the
 * others. One outside the recorder's pid namespace has no id to be shown under. */
static void give_missing_rows(struct thread_states *states)
{
	const struct scheduler *scheduler = &states->scheduler;
	struct catalog *catalog = states->output.catalog;
	bool is_of_tasks = states->is_of_tasks && !scheduler->is_system_wide;
	if (scheduler->tracks.in_namespace || is_of_tasks || scheduler_may_be_of_tasks(scheduler))
		return;
	uint32_t run = last_id(&catalog->runs);
	SCOPED(idmap_free) struct idmap processes = { 0 };
	for (uint32_t id = last_id(&catalog->processes); catalog->processes.items[id].run == run;
	     id--) {
		uint32_t *latest =
			idmap_at(&processes, (uint32_t)catalog->processes.items[id].pid, 0);
		*latest = *latest ? *latest : id;
	}
	vec_each(each, &scheduler->tracks.all) {
		struct track *track = *each;
		if (track->timeline.thread || track->named.kernel_tid == NO_ID)
			continue;
		const char *name =
			*track->named.comm ? catalog_text(catalog, track->named.comm) : NULL;
		uint32_t *process = idmap_at(&processes, (uint32_t)track->pid, 0);
		if (!*process || track->pid == NO_ID) {
			vec_push(&catalog->processes, (struct process){ .run = run,
									.pid = track->pid,
									.name = name,
									.start_time = NO_TIME,
									.end_time = NO_TIME });
			*process = last_id(&catalog->processes);
		}
		track->timeline.thread = track->timeline.life = (uint32_t)catalog->threads.count;
		vec_push(&catalog->threads, (struct thread){ .process = *process,
							     .tid = track->named.kernel_tid,
							     .name = name,
							     .life = track->timeline.life });
	}
}

/* The kernel remembers few tasks' names, and prints <...> for the rest. Their switches have them.
 */
static void give_missing_names(const struct thread_states *states)
{
	struct catalog *catalog = states->output.catalog;
	vec_each(each, &states->scheduler.tracks.all) {
		const struct track *track = *each;
		struct thread *thread = &catalog->threads.items[track->timeline.thread];
		if (!track->timeline.thread || thread->name || !*track->named.comm)
			continue;
		thread->name = catalog_text(catalog, track->named.comm);
		struct process *process = &catalog->processes.items[thread->process];
		if (!process->name && (process->pid == NO_ID || process->pid == thread->tid))
			process->name = thread->name;
	}
}

static struct note note_of(const struct thread_states *states, enum note_id id, uint64_t count)
{
	return (struct note){ .run = last_id(&states->output.catalog->runs),
			      .id = id,
			      .count = count,
			      .subject = OFF_CPU_NAME };
}

#define EVERY_SWITCH                                                                               \
	"give the rate to the other event alone, as in -e cpu-clock/freq=99/ -e sched:sched_switch --switch-events"

static void note_threads_outside(const struct thread_states *states)
{
	const struct scheduler *scheduler = &states->scheduler;
	if (!scheduler->tracks.in_namespace || !scheduler->is_system_wide)
		return;
	struct note note = note_of(states, NOTE_THREADS_OUTSIDE, 0);
	note.subject = NULL;
	vec_each(track, &scheduler->tracks.all)
		note.count += !(*track)->timeline.thread && !(*track)->was_merged;
	catalog_add_note(
		states->output.catalog, note,
		"%" PRIu64
		" thread%s outside the recorder's pid namespace got no states; record from the host to see all",
		note.count, plural((double)note.count));
}

static void add_notes(const struct thread_states *states)
{
	const struct scheduler *scheduler = &states->scheduler;
	const struct state_writer *writer = &states->writer;
	const struct off_cpu *off_cpu = &writer->off_cpu;
	struct catalog *catalog = states->output.catalog;
	if (scheduler_is_blind(scheduler)) {
		catalog_add_note(
			catalog, note_of(states, NOTE_SWITCHES_SAMPLED, 1),
			"off-CPU time is unknown, as -F or -c left out switches; " EVERY_SWITCH);
		return;
	}
	catalog_add_note(
		catalog, note_of(states, NOTE_WAITS_WITHOUT_STACK, off_cpu->waits_without_stack),
		"%" PRIu64 " of %" PRIu64 " waits have their length but no stack%s",
		off_cpu->waits_without_stack, off_cpu->waits,
		scheduler->is_thinned ? ", as -F or -c left out switches; " EVERY_SWITCH : "");
	catalog_add_note(
		catalog, note_of(states, NOTE_WAITS_WITHOUT_END, writer->estimated_waits),
		"the length of %" PRIu64
		" wait%s with no recorded end is estimated from the CPU samples; record with --switch-events",
		writer->estimated_waits, plural((double)writer->estimated_waits));
	catalog_add_note(
		catalog, note_of(states, NOTE_WAITS_LEFT_OUT, writer->unknown_waits),
		"off-CPU time leaves out %" PRIu64
		" wait%s of unknown length, with no recorded end; record with --switch-events",
		writer->unknown_waits, plural((double)writer->unknown_waits));
	struct note stateless = note_of(states, NOTE_WAITS_WITHOUT_STATE,
					scheduler->is_thinned ? 0 : scheduler->stateless_waits);
	stateless.subject = NULL;
	catalog_add_note(
		catalog, stateless,
		"the capture does not say why %" PRIu64
		" wait%s began, so uninterruptible ones count as sleeping; the fields of sched:sched_switch tell",
		stateless.count, plural((double)stateless.count));
}

struct error *thread_states_end_run(struct thread_states *states)
{
	if (!states->has_switches)
		return NULL;
	struct run *run = vec_last(&states->output.catalog->runs);
	run->end_time = MAX(run->end_time, MAX(states->last_time, states->scheduler.last_switch));
	vec_each(track, &states->scheduler.tracks.all)
		scheduler_end_track(&states->scheduler, *track, run->end_time);
	give_missing_rows(states);
	give_missing_names(states);
	TRY(drain(states, INT64_MAX));
	run->start_time = states->writer.run_start;
	/* With no samples, the event is still there for the note that says why. */
	if (states->has_stacks)
		TRY(off_cpu_begin(&states->writer.off_cpu));
	add_notes(states);
	note_threads_outside(states);
	return NULL;
}
