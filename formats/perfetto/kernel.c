#include "formats/perfetto/kernel.h"

#include <assert.h>
#include <sched.h>

#include "base/text.h"
#include "formats/text/str.h"

enum role {
	ROLE_NONE,
	ROLE_SWITCH,
	ROLE_WAKEUP,
	ROLE_NEW_TASK,
	ROLE_RENAME,
	ROLE_EXIT,
	ROLE_ENTER_HARD,
	ROLE_LEAVE_HARD,
	ROLE_ENTER_SOFT,
	ROLE_LEAVE_SOFT,
};

static const struct {
	const char *event;
	enum role role;
} roles[] = {
	{ "sched_switch", ROLE_SWITCH },         { "sched_waking", ROLE_WAKEUP },
	{ "sched_wakeup", ROLE_WAKEUP },         { "sched_wakeup_new", ROLE_WAKEUP },
	{ "task_newtask", ROLE_NEW_TASK },       { "task_rename", ROLE_RENAME },
	{ "sched_process_exit", ROLE_EXIT },     { "irq_handler_entry", ROLE_ENTER_HARD },
	{ "irq_handler_exit", ROLE_LEAVE_HARD }, { "ipi_entry", ROLE_ENTER_HARD },
	{ "ipi_exit", ROLE_LEAVE_HARD },         { "local_timer_entry", ROLE_ENTER_HARD },
	{ "local_timer_exit", ROLE_LEAVE_HARD }, { "softirq_entry", ROLE_ENTER_SOFT },
	{ "softirq_exit", ROLE_LEAVE_SOFT },
};

struct followed_cpu {
	int32_t tid; /* or NO_ID */
	bool has_switched;
	/* Of the last switch's `next`. */
	const char *comm;
	uint64_t priority;
	bool in_hardirq, in_softirq;
};

static struct followed_cpu *cpu_of(struct kernel_follower *follower, int32_t cpu)
{
	uint32_t number = idmap_number(&follower->cpu_index, (uint32_t)cpu, 0);
	if (number > follower->cpus.count)
		vec_push(&follower->cpus, (struct followed_cpu){ .tid = NO_ID });
	return &follower->cpus.items[number - 1];
}

static struct field_value find_field(const struct record *record, const char *name)
{
	for (size_t i = 0; i < record->sample.field_count; i++) {
		const struct field_value *field = &record->sample.fields[i];
		assert(field->name);
		if (text_equal(field->name, name))
			return *field;
	}
	return (struct field_value){ 0 };
}

static int32_t id_field(const struct record *record, const char *name)
{
	struct field_value field = find_field(record, name);
	return field.name && field.number <= INT32_MAX ? (int32_t)field.number : NO_ID;
}

/* Returns the name. Each CPU's idle task has its own, though they share one id. */
static const char *name_task(struct kernel_follower *follower, const struct record *record,
			     int32_t tid, const char *field)
{
	struct bytes text = find_field(record, field).data;
	const char *comm = text.data ? task_table_name(follower->tasks, text) : NULL;
	if (tid > 0 && comm)
		task_table_now(follower->tasks, tid, record->time)->comm = comm;
	return comm;
}

/* The letters of prev_state's bits, from the lowest. The bit after them is for "+". */
static const char *state_alphabet(const char *release)
{
	struct str text = str_of(release ? release : "");
	int32_t major, minor;
	if (!str_take_id(&text, &major) || !str_take(&text, ".") || !str_take_id(&text, &minor) ||
	    major > 4 || (major == 4 && minor >= 14))
		return "SDTtXZPI";
	if (major == 4 && minor >= 2)
		return minor >= 8 ? "SDTtXZxKWPNn" : "SDTtXZxKWPN";
	return major == 4 || (major == 3 && minor >= 9) ? "SDTtXZxKWP" : "SDTtXZxKW";
}

/* As the kernel prints it. NULL if the bits are of a kernel that the trace does not name. */
static const char *state_letters(struct kernel_follower *follower, uint64_t bits)
{
	const char *alphabet = state_alphabet(follower->release);
	if (!follower->release && (bits & (bits - 1)))
		return NULL;
	follower->letters.count = 0;
	for (; *alphabet; alphabet++, bits >>= 1) {
		if (bits & 1)
			buffer_join(&follower->letters, "|", (char[]){ *alphabet, '\0' });
	}
	if (!follower->letters.count)
		buffer_puts(&follower->letters, "R");
	if (bits)
		buffer_puts(&follower->letters, "+");
	return buffer_text(&follower->letters);
}

static void follow_switch(struct kernel_follower *follower, struct followed_cpu *cpu,
			  struct record *record)
{
	follower->fields.count = 0;
	if (id_field(record, "prev_pid") == NO_ID && record->tid != NO_ID) {
		const char *comm = task_table_now(follower->tasks, record->tid, record->time)->comm;
		comm = record->tid ? comm : cpu->comm;
		if (comm)
			vec_push(&follower->fields,
				 (struct field_value){
					 "prev_comm", FIELD_TEXT,
					 .data = { (const uint8_t *)comm, strlen(comm) } });
		vec_push(&follower->fields,
			 (struct field_value){ "prev_pid", FIELD_SIGNED, (uint64_t)record->tid });
		if (cpu->has_switched)
			vec_push(&follower->fields,
				 (struct field_value){ "prev_prio", FIELD_SIGNED, cpu->priority });
	} else {
		name_task(follower, record, id_field(record, "prev_pid"), "prev_comm");
	}
	bool has_letters = false;
	for (size_t i = 0; i < record->sample.field_count; i++) {
		struct field_value field = record->sample.fields[i];
		if (!has_letters && !field.data.data && text_equal(field.name, "prev_state"))
			has_letters = (field.label = state_letters(follower, field.number));
		vec_push(&follower->fields, field);
	}
	record->sample.fields = follower->fields.items;
	record->sample.field_count = follower->fields.count;
	int32_t next = id_field(record, "next_pid");
	*cpu = (struct followed_cpu){ .tid = next,
				      .has_switched = true,
				      .comm = name_task(follower, record, next, "next_comm"),
				      .priority = find_field(record, "next_prio").number };
}

static struct error *follow_birth(struct kernel_follower *follower, const struct record *record)
{
	int32_t tid = id_field(record, "pid");
	if (tid <= 0 || record->tid == NO_ID)
		return NULL;
	int32_t parent = task_table_now(follower->tasks, record->tid, record->time)->pid;
	struct task_fact *child = task_table_now(follower->tasks, tid, record->time);
	if (child->pid == NO_ID && find_field(record, "clone_flags").number & CLONE_THREAD)
		child->pid = parent;
	struct record fork = { RECORD_FORK, record->time, child->pid, tid,
			       .fork = { .parent_pid = child->pid == tid ? parent : child->pid,
					 .parent_tid = record->tid } };
	name_task(follower, record, tid, "comm");
	return sink_emit(follower->sink, &fork);
}

static struct error *follow_sample(struct kernel_follower *follower, struct record record)
{
	enum role role = follower->roles.items[record.sample.event];
	struct followed_cpu *cpu = cpu_of(follower, record.sample.cpu);
	if (record.tid == NO_ID)
		record.tid = cpu->tid;
	else if (!cpu->has_switched)
		cpu->tid = record.tid;
	cpu->in_hardirq |= role == ROLE_ENTER_HARD;
	cpu->in_softirq |= role == ROLE_ENTER_SOFT;
	if (role == ROLE_SWITCH)
		follow_switch(follower, cpu, &record);
	else if (role == ROLE_WAKEUP || role == ROLE_EXIT)
		name_task(follower, &record, id_field(&record, "pid"), "comm");
	if (!record.sample.context && (cpu->in_hardirq || cpu->in_softirq))
		record.sample.context = cpu->in_hardirq ? CONTEXT_HARDIRQ : CONTEXT_SOFTIRQ;
	cpu->in_hardirq &= role != ROLE_LEAVE_HARD;
	cpu->in_softirq &= role != ROLE_LEAVE_SOFT;
	TRY(sink_emit(follower->sink, &record));
	if (role == ROLE_RENAME) {
		/* Kernels from 6.14 on leave the pid out. */
		int32_t tid = id_field(&record, "pid");
		name_task(follower, &record, tid == NO_ID ? record.tid : tid, "newcomm");
	}
	if (role == ROLE_EXIT && record.tid > 0)
		return sink_emit(follower->sink,
				 &(struct record){ RECORD_EXIT, record.time, NO_ID, record.tid });
	return role == ROLE_NEW_TASK ? follow_birth(follower, &record) : NULL;
}

static struct error *accept_record(void *context, const struct record *record)
{
	struct kernel_follower *follower = context;
	if (record->type == RECORD_LOSS)
		*cpu_of(follower, record->loss.cpu) = (struct followed_cpu){ .tid = NO_ID };
	if (record->type == RECORD_SAMPLE && !record->sample.may_be_off_cpu)
		return follow_sample(follower, *record);
	return sink_emit(follower->sink, record);
}

struct record_sink kernel_follower_sink(struct kernel_follower *follower)
{
	const struct held_records *held = follower->held;
	vec_extend_to(&follower->roles, held->event_count);
	vec_each(event, &held->events) {
		for (size_t i = 0; i < COUNT_OF(roles); i++) {
			if (text_equal(event->is.name, roles[i].event))
				follower->roles.items[event->delivered_as] = (uint8_t)roles[i].role;
		}
	}
	return (struct record_sink){ .accept = accept_record, .context = follower };
}

void kernel_follower_free(struct kernel_follower *follower)
{
	vec_free(&follower->roles);
	idmap_free(&follower->cpu_index);
	vec_free(&follower->cpus);
	vec_free(&follower->fields);
	vec_free(&follower->letters);
}
