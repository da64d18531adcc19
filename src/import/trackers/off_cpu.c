#include "import/trackers/off_cpu.h"

#include <inttypes.h>

#include "base/text.h"

/* A thread has left the CPU. */
struct wait {
	int64_t since;
	struct task_view task;
	uint32_t stack; /* 0 once it is over */
	int32_t cpu;
};

struct off_cpu {
	struct tracker_output output;
	struct capture_event event; /* id is 0 until the first wait ends */
	struct idmap wait_index;    /* by tid */
	VEC(struct wait) waits;
	uint64_t begun, ended, ended_by_next_switch;
};

struct off_cpu *off_cpu_new(struct tracker_output output)
{
	struct off_cpu *off_cpu = xmalloc(sizeof(*off_cpu));
	*off_cpu = (struct off_cpu){ .output = output };
	return off_cpu;
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	idmap_free(&off_cpu->wait_index);
	vec_free(&off_cpu->waits);
	free(off_cpu);
}

/* NULL unless the thread is waiting. */
static struct wait *find_wait(const struct off_cpu *off_cpu, int32_t tid)
{
	uint32_t id = idmap_get(&off_cpu->wait_index, (uint32_t)tid, 0);
	return id && off_cpu->waits.items[id - 1].stack ? &off_cpu->waits.items[id - 1] : NULL;
}

static void begin_wait(struct off_cpu *off_cpu, const struct batch_entry *entry)
{
	uint32_t *id = idmap_at(&off_cpu->wait_index, (uint32_t)entry->record.tid, 0);
	if (!*id) {
		vec_extend_to(&off_cpu->waits, off_cpu->waits.count + 1);
		*id = (uint32_t)off_cpu->waits.count;
	}
	off_cpu->waits.items[*id - 1] = (struct wait){ .since = entry->record.time,
						       .task = entry->task,
						       .stack = entry->stack,
						       .cpu = entry->record.sample.cpu };
	off_cpu->begun++;
}

static struct error *end_wait(struct off_cpu *off_cpu, struct wait *wait, int64_t time)
{
	static const struct event_record off_cpu_event = { .name = OFF_CPU_NAME,
							   .unit = UNIT_NANOSECONDS,
							   .derived = true,
							   .call_graph = CALL_GRAPH_CHAIN };
	if (!wait || time < wait->since)
		return NULL;
	if (!off_cpu->event.id)
		TRY(events_find(off_cpu->output.events, &off_cpu_event, &off_cpu->event));
	struct sample_row row = { .event = off_cpu->event.id,
				  .thread = wait->task.thread,
				  .stack = wait->stack,
				  .cpu = wait->cpu,
				  .time = wait->since,
				  .count = 1,
				  .weight = (double)(time - wait->since) };
	wait->stack = 0;
	off_cpu->ended++;
	return samples_add_row(off_cpu->output.samples, &off_cpu->event, &row);
}

static struct wait *wait_of_next_thread(const struct off_cpu *off_cpu,
					const struct sample_record *sample)
{
	for (size_t i = 0; i < sample->field_count; i++) {
		if (text_equal(sample->fields[i].name, "next_pid") && !sample->fields[i].data.data)
			return find_wait(off_cpu, (int32_t)sample->fields[i].number);
	}
	return NULL;
}

static struct error *accept_sample(struct off_cpu *off_cpu, const struct batch_entry *entry,
				   struct wait *wait)
{
	const struct record *record = &entry->record;
	const struct capture_event *event = entry->event;
	if (event->derived || event->marks_switch || record->time < 0)
		return NULL;
	off_cpu->ended_by_next_switch += wait && event->leaves_cpu;
	TRY(end_wait(off_cpu, wait, record->time));
	if (!event->leaves_cpu)
		return NULL;
	TRY(end_wait(off_cpu, wait_of_next_thread(off_cpu, &record->sample), record->time));
	/* The idle task does not wait for anything, and one that has exited is not coming back. */
	bool has_stack = record->sample.depth > 1 || event->has_dumps;
	if (has_stack && record->tid > 0 && !entry->task.has_exited)
		begin_wait(off_cpu, entry);
	return NULL;
}

struct error *off_cpu_accept(struct off_cpu *off_cpu, const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	struct wait *wait = record->type > RECORD_MAP ? find_wait(off_cpu, record->tid) : NULL;
	if (wait &&
	    (wait->task.life != entry->task.life || wait->task.process != entry->task.process)) {
		wait->stack = 0;
		wait = NULL;
	}
	if (record->type == RECORD_SAMPLE)
		return accept_sample(off_cpu, entry, wait);
	return record->type == RECORD_SWITCH && record->context_switch.kind == SWITCH_IN
		       ? end_wait(off_cpu, wait, record->time)
		       : NULL;
}

void off_cpu_end_run(const struct off_cpu *off_cpu)
{
	uint64_t open = off_cpu->begun - off_cpu->ended, loose = off_cpu->ended_by_next_switch;
	uint32_t run = last_id(&off_cpu->output.catalog->runs);
	catalog_add_note(off_cpu->output.catalog,
			 (struct note){ .run = run,
					.id = NOTE_WAITS_LEFT_OUT,
					.count = open,
					.subject = OFF_CPU_NAME },
			 "off-cpu leaves out %" PRIu64 " wait%s that outlasted the recording", open,
			 plural((double)open));
	catalog_add_note(
		off_cpu->output.catalog,
		(struct note){ .run = run,
			       .id = NOTE_WAITS_WITHOUT_END,
			       .count = loose,
			       .subject = OFF_CPU_NAME },
		"off-cpu may include running time: %" PRIu64 " of %" PRIu64
		" waits have no recorded end but the next switch; record with --switch-events",
		loose, off_cpu->ended);
}
