/*
 * A wait begins with a sched_switch sample that has a stack. It ends when the thread is switched
 * in, or else at its next sample, and becomes a sample of the event "off-cpu" at its start.
 */
#include <inttypes.h>

#include "base/text.h"
#include "import/state.h"

struct error *off_cpu_resume(struct importer *importer, struct task *task, int64_t time)
{
	static const struct event_record off_cpu_event = { OFF_CPU_NAME, UNIT_NANOSECONDS,
							   .derived = true,
							   .call_graph = CALL_GRAPH_CHAIN };
	if (!task || !task->wait.stack || time < task->wait.since)
		return NULL;
	struct off_cpu *off_cpu = &importer->off_cpu;
	struct wait wait = task->wait;
	task->wait.stack = 0;
	off_cpu->ended++;
	if (!off_cpu->event.id)
		TRY(import_find_event(importer, &off_cpu_event, &off_cpu->event));
	struct sample_row row = {
		off_cpu->event.id,          wait.thread, wait.stack, wait.cpu, wait.since, 1,
		(double)(time - wait.since)
	};
	return import_sample_row(importer, &off_cpu->event, &row);
}

static struct task *task_switched_to(const struct importer *importer,
				     const struct sample_record *sample)
{
	for (size_t i = 0; i < sample->field_count; i++) {
		if (text_equal(sample->fields[i].name, "next_pid") && !sample->fields[i].data.data)
			return tasks_find(&importer->tasks, (int32_t)sample->fields[i].number);
	}
	return NULL;
}

struct error *off_cpu_sample(struct importer *importer, struct task *task,
			     const struct capture_event *event, const struct record *record,
			     uint32_t stack)
{
	if (event->derived || event->marks_switch || record->time < 0)
		return NULL;
	if (task->wait.stack) {
		importer->off_cpu.ended_by_next_switch += event->leaves_cpu;
		TRY(off_cpu_resume(importer, task, record->time));
	}
	if (!event->leaves_cpu)
		return NULL;
	TRY(off_cpu_resume(importer, task_switched_to(importer, &record->sample), record->time));
	/* The idle task does not wait for anything, and one that has exited is not coming back. */
	bool has_stack = record->sample.depth > 1 || event->has_dumps;
	if (has_stack && task->tid > 0 && !task->exited) {
		task->wait = (struct wait){ record->time, task->row, stack, record->sample.cpu };
		importer->off_cpu.begun++;
	}
	return NULL;
}

void off_cpu_end_run(struct importer *importer)
{
	const struct off_cpu *off_cpu = &importer->off_cpu;
	uint64_t open = off_cpu->begun - off_cpu->ended, loose = off_cpu->ended_by_next_switch;
	uint32_t run = last_id(&importer->catalog->runs);
	catalog_add_note(importer->catalog,
			 (struct note){ .run = run,
					.id = NOTE_WAITS_LEFT_OUT,
					.count = open,
					.subject = OFF_CPU_NAME },
			 "off-cpu leaves out %" PRIu64 " wait%s that outlasted the recording", open,
			 plural((double)open));
	catalog_add_note(
		importer->catalog,
		(struct note){ .run = run,
			       .id = NOTE_WAITS_WITHOUT_END,
			       .count = loose,
			       .subject = OFF_CPU_NAME },
		"off-cpu may include running time: %" PRIu64 " of %" PRIu64
		" waits have no recorded end but the next switch; record with --switch-events",
		loose, off_cpu->ended);
}
