#include "formats/unsorted/task_table.h"

#include <inttypes.h>

#include "base/text.h"

/* A name is compared for each sample. */
#define MAX_TASK_NAME_BYTES 1024

struct ordered_fact {
	struct task_fact fact;
	size_t order;
};

/* The sum of the facts from one birth of an id to the next. */
struct task_life {
	struct task_fact known;
	bool has_successor; /* which is the next in the array */
};

const char *task_table_name(struct task_table *table, struct bytes name)
{
	size_t size = strnlen((const char *)name.data, MIN(name.size, MAX_TASK_NAME_BYTES));
	return size ? strpool_text(&table->names, strpool_id(&table->names, name.data, size))
		    : NULL;
}

static const char *own_name(struct task_table *table, const char *name)
{
	return name ? task_table_name(table, (struct bytes){ (const uint8_t *)name, strlen(name) })
		    : NULL;
}

void task_table_add(struct task_table *table, struct task_fact fact)
{
	if (fact.id == NO_ID)
		return;
	fact.name = own_name(table, fact.name);
	fact.comm = own_name(table, fact.comm);
	fact.process_name = own_name(table, fact.process_name);
	vec_push(&table->facts, (struct ordered_fact){ fact, table->facts.count });
}

int32_t task_table_make_up_id(struct task_table *table)
{
	return FIRST_MADE_UP_ID + table->made_up++ % (FIRST_MADE_UP_ID - 1);
}

int32_t task_table_claim(struct task_table *table, int32_t pid, int32_t tid)
{
	if (pid == NO_ID || tid == NO_ID)
		return tid;
	uint32_t *claim = idmap_at(&table->claims, (uint32_t)tid, (uint32_t)pid);
	if (!*claim) {
		uint32_t *is_owned = idmap_at(&table->owners, (uint32_t)tid, 0);
		int32_t id = *is_owned ? task_table_make_up_id(table) : tid;
		table->renumbered += *is_owned;
		*is_owned = true;
		*claim = (uint32_t)id + 1;
		task_table_add(table, (struct task_fact){ .id = id, .pid = pid });
	}
	return (int32_t)(*claim - 1);
}

static int compare_facts(const void *left, const void *right)
{
	const struct ordered_fact *a = left, *b = right;
	if (a->fact.id != b->fact.id)
		return COMPARE(a->fact.id, b->fact.id);
	return a->fact.time != b->fact.time ? COMPARE(a->fact.time, b->fact.time)
					    : COMPARE(a->order, b->order);
}

static void add_life(struct task_table *table, int32_t id, int64_t time)
{
	vec_push(&table->lives,
		 (struct task_life){ .known = { .id = id, .time = time, .pid = NO_ID } });
}

struct task_fact *task_table_now(struct task_table *table, int32_t id, int64_t time)
{
	uint32_t *number = idmap_at(&table->current, (uint32_t)id, 0);
	if (!*number) {
		add_life(table, id, 0);
		*number = (uint32_t)table->lives.count;
	}
	struct task_life *life = &table->lives.items[*number - 1];
	for (; life->has_successor && life[1].known.time <= time; life++)
		++*number;
	return &life->known;
}

static void apply_fact(struct task_table *table, const struct task_fact *fact)
{
	struct task_life *life = table->lives.count ? vec_last(&table->lives) : NULL;
	bool is_known = life && life->known.id == fact->id;
	/* Facts without a time are of the first task that is known to have had the id. */
	if (!is_known || (fact->is_birth && life->known.time)) {
		if (is_known)
			life->has_successor = true;
		else
			*idmap_at(&table->current, (uint32_t)fact->id, 0) =
				(uint32_t)table->lives.count + 1;
		add_life(table, fact->id, fact->time);
	}
	struct task_fact *known = &vec_last(&table->lives)->known;
	known->time = known->time ? known->time : fact->time;
	known->is_birth |= fact->is_birth;
	known->pid = fact->pid != NO_ID ? fact->pid : known->pid;
	known->name = fact->name ? fact->name : known->name;
	known->comm = fact->comm ? fact->comm : known->comm;
	known->process_name = fact->process_name ? fact->process_name : known->process_name;
}

static const char *name_of(const struct task_fact *task)
{
	return task->name ? task->name : task->comm;
}

static struct error *name_record(void *context, const struct record *record)
{
	struct task_table *table = context;
	if (record->type < RECORD_MAP || record->tid == NO_ID)
		return sink_emit(table->sink, record);
	struct record named = *record;
	const struct task_fact *task = task_table_now(table, record->tid, record->time);
	if (named.pid == NO_ID)
		named.pid = task->pid;
	if (record->type == RECORD_SAMPLE) {
		if (task->name || !named.sample.comm)
			named.sample.comm = name_of(task);
		if (named.pid != NO_ID)
			named.sample.process_name =
				task_table_now(table, named.pid, record->time)->process_name;
	}
	return sink_emit(table->sink, &named);
}

struct error *task_table_finish(struct task_table *table, const struct record_sink *sink,
				struct record_sink *naming)
{
	table->sink = sink;
	*naming = (struct record_sink){ .accept = name_record, .context = table };
	vec_sort(&table->facts, compare_facts);
	vec_each(ordered, &table->facts)
		apply_fact(table, &ordered->fact);
	vec_free(&table->facts);
	vec_each(life, &table->lives) {
		const struct task_fact *task = &life->known;
		if (name_of(task) && !task->is_birth)
			TRY(sink_emit(sink, &(struct record){ .type = RECORD_COMM,
							      .time = NO_TIME,
							      .pid = task->pid,
							      .tid = task->id,
							      .comm.name = name_of(task) }));
	}
	return sink_note(sink, NOTE_THREADS_RENUMBERED, table->renumbered,
			 "%" PRIu64 " thread%s the number of a thread in another process, and got "
			 "a new one from %d up",
			 table->renumbered, table->renumbered == 1 ? " had" : "s had",
			 FIRST_MADE_UP_ID);
}

void task_table_free(struct task_table *table)
{
	strpool_free(&table->names);
	vec_free(&table->facts);
	vec_free(&table->lives);
	idmap_free(&table->current);
	idmap_free(&table->owners);
	idmap_free(&table->claims);
}
