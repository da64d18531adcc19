#include "tests/support/simulated_machine.h"

#include <inttypes.h>

#include "tests/support/unit.h"

#define HOST_IDS 5000

unsigned machine_below(struct machine *machine, unsigned limit)
{
	return (unsigned)(next_random(&machine->seed) >> 33) % limit;
}

static enum thread_state state_of(const struct machine *machine, int32_t tid)
{
	return vec_last(&machine->truth[tid])->state;
}

static void enter(struct machine *machine, int32_t tid, enum thread_state state)
{
	if (tid)
		vec_push(&machine->truth[tid],
			 (struct stretch){ .start = machine->time, .state = state });
}

static int32_t kernel_tid(const struct machine *machine, int32_t tid)
{
	return tid && machine->recording.in_namespace ? tid + HOST_IDS : tid;
}

/* Begins a line in the name of the CPU's current task, unless it goes unrecorded. */
static bool begin_line(struct machine *machine, int cpu, const char *flags)
{
	int32_t tid = machine->current[cpu];
	if (machine->steps_to_lose[cpu] > 1 || (machine->recording.is_of_tasks && !tid))
		return false;
	if (machine->steps_to_lose[cpu])
		buffer_printf(&machine->text, "CPU:%d [LOST 1 EVENTS]\n", cpu);
	machine->steps_to_lose[cpu] = 0;
	buffer_printf(&machine->text,
		      machine->recording.is_of_tasks ? "t %d [%03d] " : "t-%d [%03d] ", tid, cpu);
	buffer_printf(&machine->text, "%s%" PRId64 ".%09" PRId64 ": ",
		      machine->recording.is_of_tasks ? "" : flags, machine->time / 1000000000,
		      machine->time % 1000000000);
	return true;
}

static void switch_to(struct machine *machine, int cpu, int32_t next, enum thread_state state)
{
	static const char *const letters[] = {
		[THREAD_RUNNABLE] = "R+", [THREAD_SLEEPING] = "S", [THREAD_UNINTERRUPTIBLE] = "D"
	};
	int32_t previous = machine->current[cpu];
	bool has_records = machine->recording.is_of_tasks;
	if (begin_line(machine, cpu, "d..2 "))
		buffer_printf(
			&machine->text,
			"%ssched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=t next_pid=%d next_prio=120\n",
			has_records ? "sched:" : "", kernel_tid(machine, previous), letters[state],
			kernel_tid(machine, next));
	if (has_records && begin_line(machine, cpu, ""))
		buffer_puts(&machine->text, "PERF_RECORD_SWITCH OUT\n");
	machine->current[cpu] = next;
	if (has_records && begin_line(machine, cpu, ""))
		buffer_puts(&machine->text, "PERF_RECORD_SWITCH IN\n");
	enter(machine, previous, state);
	enter(machine, next, THREAD_RUNNING);
}

static void wake(struct machine *machine, int cpu, int32_t tid)
{
	/* A recording of tasks would not have the others, so there threads do all the waking. */
	bool is_interrupt = !machine->recording.is_of_tasks && !machine_below(machine, 3);
	if (machine->recording.is_of_tasks && !machine->current[cpu])
		return;
	if (begin_line(machine, cpu, is_interrupt ? "d.h2 " : "d..2 "))
		buffer_printf(
			&machine->text, "%ssched_waking: comm=t pid=%d prio=120 target_cpu=000\n",
			machine->recording.is_of_tasks ? "sched:" : "", kernel_tid(machine, tid));
	vec_last(&machine->truth[tid])->waker = is_interrupt ? 0 : machine->current[cpu];
	enter(machine, tid, THREAD_RUNNABLE);
}

static void step(struct machine *machine)
{
	int cpu = (int)machine_below(machine, CPUS);
	int32_t tid = 1 + (int32_t)machine_below(machine, THREADS);
	machine->time += 1000 + machine_below(machine, 1000000);
	machine->steps_to_lose[cpu] -= machine->steps_to_lose[cpu] > 1;
	if (machine->recording.loses && !machine_below(machine, 300))
		machine->steps_to_lose[cpu] = 2 + (int)machine_below(machine, 20);
	/* Thread 1 never sleeps, so that there is always one to wake the others. */
	enum thread_state leaving = machine->current[cpu] <= 1
					    ? THREAD_RUNNABLE
					    : THREAD_RUNNABLE + machine_below(machine, 3);
	if (state_of(machine, tid) == THREAD_RUNNABLE)
		switch_to(machine, cpu, tid, leaving);
	else if (state_of(machine, tid) != THREAD_RUNNING)
		wake(machine, cpu, tid);
	else if (machine->current[cpu] && leaving != THREAD_RUNNABLE)
		switch_to(machine, cpu, 0, leaving);
}

struct machine machine_simulate(struct recording recording, uint64_t seed)
{
	struct machine machine = { .recording = recording, .seed = seed, .time = 1000000000 };
	for (int32_t tid = 1; tid <= THREADS; tid++)
		enter(&machine, tid, tid % 2 ? THREAD_RUNNABLE : THREAD_SLEEPING);
	for (int i = 0; i < recording.steps; i++)
		step(&machine);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (machine.steps_to_lose[cpu])
			buffer_printf(&machine.text, "CPU:%d [LOST 1 EVENTS]\n", cpu);
	}
	return machine;
}

void machine_free(struct machine *machine)
{
	for (int32_t tid = 1; tid <= THREADS; tid++)
		vec_free(&machine->truth[tid]);
}
