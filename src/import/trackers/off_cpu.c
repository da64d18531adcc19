#include "import/trackers/off_cpu.h"

struct error *off_cpu_begin(struct off_cpu *off_cpu)
{
	static const struct event_record event = { .name = OFF_CPU_NAME,
						   .unit = UNIT_NANOSECONDS,
						   .derived = true,
						   .call_graph = CALL_GRAPH_CHAIN };
	return off_cpu->event.id ? NULL
				 : events_find(off_cpu->output.events, &event, &off_cpu->event);
}

struct error *off_cpu_end_wait(struct off_cpu *off_cpu, struct off_cpu_wait *wait)
{
	struct thread_interval whole = wait->so_far;
	wait->so_far.thread = 0;
	if (!whole.thread || !off_cpu->event.id || whole.start == whole.end)
		return NULL;
	off_cpu->waits++;
	off_cpu->waits_without_stack += !whole.stack;
	if (!whole.stack && !off_cpu->empty_stack)
		TRY(interner_empty_stack(off_cpu->output.interner, &off_cpu->empty_stack));
	return samples_add_row(
		off_cpu->output.samples, &off_cpu->event,
		&(struct sample_row){ .event = off_cpu->event.id,
				      .thread = whole.thread,
				      .stack = whole.stack ? whole.stack : off_cpu->empty_stack,
				      .cpu = whole.cpu,
				      .time = whole.start,
				      .count = 1,
				      .weight = (double)(whole.end - whole.start) });
}

struct error *off_cpu_add(struct off_cpu *off_cpu, struct off_cpu_wait *wait,
			  const struct thread_interval *interval)
{
	bool is_waiting = thread_state_is_wait(interval->state);
	if (!is_waiting || wait->follows_switch)
		TRY(off_cpu_end_wait(off_cpu, wait));
	if (is_waiting && wait->follows_switch)
		wait->so_far = *interval;
	wait->so_far.end = interval->end;
	wait->follows_switch = interval->ending == ENDED_SWITCH_OUT;
	return NULL;
}
