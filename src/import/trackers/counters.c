#include "import/trackers/counters.h"

#include <inttypes.h>
#include <math.h>

#include "base/bounds.h"
#include "store/counter_writer.h"

struct open_series {
	uint32_t counter;  /* in the catalog */
	uint64_t restarts; /* as of its last point */
	int64_t last_time;
	VEC(struct counter_point) unwritten;
};

struct counter_tracker {
	struct catalog *catalog;
	struct db_writer *writer;
	struct strpool keys; /* numbers the series */
	struct buffer key;
	VEC(struct open_series) series;
	uint64_t restarts, impossible_points, late_points;
	int64_t restart_time;
	bool has_times;
	enum time_origin origin;
};

struct counter_tracker *counter_tracker_new(struct tracker_output output)
{
	struct counter_tracker *tracker = xmalloc(sizeof(*tracker));
	*tracker = (struct counter_tracker){ .catalog = output.catalog, .writer = output.writer };
	return tracker;
}

void counter_tracker_free(struct counter_tracker *tracker)
{
	vec_each(series, &tracker->series)
		vec_free(&series->unwritten);
	vec_free(&tracker->series);
	vec_free(&tracker->key);
	strpool_free(&tracker->keys);
	free(tracker);
}

static bool has_number(enum counter_scope scope)
{
	return scope != COUNTER_OF_WHOLE && scope != COUNTER_OF_DEVICE;
}

static struct error *find_series(struct counter_tracker *tracker, const struct record *record,
				 struct open_series **out)
{
	const struct counter_record *counter = &record->counter;
	struct catalog *catalog = tracker->catalog;
	int32_t instance = has_number(counter->scope) ? counter->instance : NO_ID;
	int32_t numbers[] = { instance, (int32_t)(counter->kind << 8 | counter->scope << 1 |
						  (record->time == NO_TIME)) };
	const char *texts[] = { counter->name, counter->unit, counter->source,
				counter->instance_name };
	tracker->key.count = 0;
	buffer_append(&tracker->key, numbers, sizeof(numbers));
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buffer_append(&tracker->key, texts[i] ? texts[i] : "",
			      texts[i] ? strlen(texts[i]) + 1 : 1);
	uint32_t number = strpool_id(&tracker->keys, tracker->key.items, tracker->key.count);
	if (number > tracker->series.count) {
		if (catalog->counters.count > MAX_COUNTERS)
			return error_new("more than the limit of %d counters", MAX_COUNTERS);
		vec_push(&catalog->counters,
			 (struct counter){
				 .run = last_id(&catalog->runs),
				 .name = catalog_text(catalog, counter->name),
				 .unit = catalog_text(catalog, counter->unit),
				 .source = catalog_text(catalog, counter->source),
				 .kind = counter->kind,
				 .scope = counter->scope,
				 .instance = instance,
				 .instance_name = catalog_text(catalog, counter->instance_name),
				 .has_times = record->time != NO_TIME,
				 .origin = counter->origin,
				 .end_time = NO_TIME,
			 });
		vec_push(&tracker->series,
			 (struct open_series){ .counter = last_id(&catalog->counters) });
	}
	*out = &tracker->series.items[number - 1];
	return NULL;
}

static struct error *flush(struct counter_tracker *tracker, struct open_series *series)
{
	size_t count = series->unwritten.count;
	series->unwritten.count = 0;
	return db_write_points(tracker->writer, series->counter, series->unwritten.items, count);
}

static struct error *widen_run(struct counter_tracker *tracker, enum time_origin origin,
			       const struct counter_point *point)
{
	struct run *run = vec_last(&tracker->catalog->runs);
	if (tracker->has_times && origin != tracker->origin)
		return error_new("times that count from %s and from %s cannot be in one run",
				 time_origin_names[tracker->origin], time_origin_names[origin]);
	tracker->has_times = true;
	tracker->origin = origin;
	int64_t start = origin == SINCE_OWN_START ? 0 : MAX(point->time - point->interval, 0);
	run->start_time = run->start_time == NO_TIME ? start : MIN(run->start_time, start);
	run->end_time = MAX(run->end_time, point->time);
	return NULL;
}

static bool is_possible(const struct record *record)
{
	const struct counter_record *counter = &record->counter;
	return fabs(counter->value) <= MAX_COUNTER_VALUE && counter->spread >= 0 &&
	       counter->spread <= MAX_COUNTER_VALUE && record->time >= NO_TIME &&
	       record->time < MAX_COUNTER_TIME && counter->interval >= 0 &&
	       counter->interval < MAX_COUNTER_TIME;
}

static struct error *add_point(struct counter_tracker *tracker, struct open_series *series,
			       const struct record *record)
{
	const struct counter_record *given = &record->counter;
	struct counter *counter = &tracker->catalog->counters.items[series->counter];
	bool has_interval = given->kind == COUNTER_COUNT || given->kind == COUNTER_RATE;
	struct counter_point point = {
		.time = record->time,
		.interval = has_interval ? given->interval : 0,
		.value = given->value,
		.spread = given->spread,
		.counted = fmin(fmax(given->counted, 0), 1),
		.repeats = given->repeats,
		.after_restart = counter->point_count && series->restarts != tracker->restarts,
	};
	if (counter->has_times && counter->point_count) {
		/* The clocks of a trace's CPUs may differ a little. A log's has been set back. */
		if (point.time < series->last_time && given->origin != SINCE_CAPTURE_CLOCK) {
			tracker->late_points++;
			return NULL;
		}
		point.time = MAX(point.time, series->last_time);
		if (has_interval && !point.interval && !point.after_restart)
			point.interval = point.time - series->last_time;
	}
	if (counter->has_times)
		TRY(widen_run(tracker, given->origin, &point));
	series->last_time = point.time;
	series->restarts = tracker->restarts;
	counter->point_count++;
	vec_push(&series->unwritten, point);
	return series->unwritten.count == BLOCK_ROWS ? flush(tracker, series) : NULL;
}

struct error *counter_tracker_accept(struct counter_tracker *tracker,
				     const struct batch_entry *entry)
{
	const struct record *record = &entry->record;
	if (record->type != RECORD_COUNTER)
		return NULL;
	struct open_series *series;
	TRY(find_series(tracker, record, &series));
	tracker->restarts += record->counter.after_restart &&
			     (!tracker->restarts || record->time != tracker->restart_time);
	if (record->counter.after_restart)
		tracker->restart_time = record->time;
	if (record->counter.is_absent)
		return NULL;
	if (is_possible(record))
		return add_point(tracker, series, record);
	tracker->impossible_points++;
	return NULL;
}

/* A trace gives only the pid. The last process to have it is the program that it ran. */
static void name_processes(struct counter_tracker *tracker)
{
	struct catalog *catalog = tracker->catalog;
	SCOPED(idmap_free) struct idmap by_pid = { 0 };
	for (uint32_t id = last_id(&catalog->processes);
	     catalog->processes.items[id].run == last_id(&catalog->runs); id--) {
		uint32_t *last = idmap_at(&by_pid, (uint32_t)catalog->processes.items[id].pid, 0);
		*last = MAX(*last, id);
	}
	vec_each(series, &tracker->series) {
		struct counter *counter = &catalog->counters.items[series->counter];
		uint32_t id = idmap_get(&by_pid, (uint32_t)counter->instance, 0);
		if (counter->scope != COUNTER_OF_PROCESS || counter->instance_name || !id)
			continue;
		const struct process *process = &catalog->processes.items[id];
		counter->instance_name = process->name;
		counter->end_time = process->ended_by_exec ? NO_TIME : process->end_time;
	}
}

struct error *counter_tracker_end_run(struct counter_tracker *tracker)
{
	name_processes(tracker);
	vec_each(series, &tracker->series)
		TRY(flush(tracker, series));
	struct note note = { .run = last_id(&tracker->catalog->runs),
			     .id = NOTE_POINTS_SKIPPED,
			     .count = tracker->impossible_points };
	catalog_add_note(tracker->catalog, note,
			 "%" PRIu64
			 " points of counters were skipped for an impossible value or time",
			 note.count);
	note.count = tracker->late_points;
	catalog_add_note(tracker->catalog, note,
			 "%" PRIu64
			 " points of counters were skipped because the log's clock went back",
			 note.count);
	return NULL;
}
