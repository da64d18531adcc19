#include "formats/perf/stat.h"

#include <math.h>

#define CONFIG_AGGREGATION 0
#define AGGREGATE_NONE 0
#define ROUND_FINAL 1

void stat_records_read_config(struct stat_records *stat, struct cursor *body)
{
	for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
		uint64_t tag = cursor_u64(body), value = cursor_u64(body);
		stat->is_by_cpu |= tag == CONFIG_AGGREGATION && value == AGGREGATE_NONE;
	}
}

static double growth(uint64_t now, uint64_t before)
{
	return now > before ? (double)(now - before) : 0;
}

void stat_records_read_count(struct stat_records *stat, const struct perf_attrs *attrs,
			     struct cursor *body)
{
	uint64_t id = cursor_u64(body);
	uint32_t cpu = cursor_u32(body), thread = cursor_u32(body);
	struct stat_reading now;
	now.value = cursor_u64(body);
	now.enabled = cursor_u64(body);
	now.running = cursor_u64(body);
	const struct perf_attr *attr = perf_attrs_find(attrs, id);
	if (!attr || body->failed)
		return;
	struct stat_series key = { .attr = (uint32_t)(attr - attrs->list.items),
				   .cpu = stat->is_by_cpu ? MAX((int32_t)cpu, NO_ID) : NO_ID };
	uint32_t counter = idmap_number(&stat->counter_index, pack_ids(cpu, thread), key.attr);
	uint32_t index = idmap_number(&stat->round_index, (uint32_t)key.cpu, key.attr);
	if (index > stat->round.count)
		vec_push(&stat->round, key);
	vec_extend_to(&stat->totals, counter + 1);
	struct stat_reading *before = &stat->totals.items[counter];
	struct stat_series *series = &stat->round.items[index - 1];
	double enabled = growth(now.enabled, before->enabled);
	double running = growth(now.running, before->running);
	/* As perf does, make up for the time that other events had the counter. */
	if (running > 0)
		series->value +=
			round(growth(now.value, before->value) * MAX(enabled / running, 1));
	series->enabled += enabled;
	series->running += running;
	*before = now;
}

void stat_records_read_round(struct stat_records *stat, struct cursor *body)
{
	bool is_final = cursor_u64(body) == ROUND_FINAL;
	int64_t time = (int64_t)cursor_u64(body);
	time = MAX(time, stat->time);
	/* After intervals, a final round would be their total. */
	vec_each(series, &stat->round) {
		if (!is_final || !stat->time)
			vec_push(&stat->points, (struct stat_point){ .series = *series,
								     .time = time,
								     .interval = time - stat->time,
								     .is_final = is_final });
	}
	stat->time = time;
	stat->round.count = 0;
	idmap_free(&stat->round_index);
}

static struct error *deliver(const struct record_sink *sink, const struct stat_point *point,
			     struct counter_record counter)
{
	counter.source = SOURCE_PERF_STAT;
	counter.kind = COUNTER_COUNT;
	counter.origin = SINCE_OWN_START;
	counter.interval = point->interval;
	return sink_emit(sink, &(struct record){ .type = RECORD_COUNTER,
						 .time = point->is_final ? NO_TIME : point->time,
						 .pid = NO_ID,
						 .tid = NO_ID,
						 .counter = counter });
}

struct error *stat_records_deliver(const struct stat_records *stat, const struct perf_attrs *attrs,
				   const struct record_sink *sink)
{
	vec_each(point, &stat->points) {
		const struct stat_series *series = &point->series;
		const struct perf_attr *attr = &attrs->list.items[series->attr];
		bool is_scaled = attr->scale > 0 && attr->scale < 1e100;
		if (point->is_final != stat->points.items->is_final)
			continue;
		TRY(deliver(
			sink, point,
			(struct counter_record){
				.name = attr->name,
				.unit = attr->unit,
				.scope = series->cpu == NO_ID ? COUNTER_OF_WHOLE : COUNTER_OF_CPU,
				.instance = MAX(series->cpu, 0),
				.is_absent = series->running == 0,
				.value = series->value * (is_scaled ? attr->scale : 1),
				.counted = series->running /
					   MAX(series->enabled, MAX(series->running, 1)) }));
	}
	const struct stat_point *first = stat->points.items;
	if (!stat->points.count || !first->is_final)
		return NULL;
	return deliver(sink, first,
		       (struct counter_record){ .name = "time elapsed",
						.unit = "seconds",
						.value = (double)first->time / 1e9 });
}

void stat_records_free(struct stat_records *stat)
{
	idmap_free(&stat->counter_index);
	idmap_free(&stat->round_index);
	vec_free(&stat->totals);
	vec_free(&stat->round);
	vec_free(&stat->points);
}
