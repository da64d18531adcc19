#include "views/why/history.h"

#include "base/text.h"
#include "query/sample_scan.h"

struct loader {
	struct history *history;
	const struct catalog *catalog;
};

static struct error *load_life(struct history *history, struct interval_reader *reader,
			       uint32_t life, struct time_window window)
{
	struct thread_interval interval;
	bool has_more;
	struct interval_cursor cursor = interval_cursor_at(reader, life, INT64_MIN, INT64_MAX);
	if (!history->has_states)
		TRY(interval_cursor_next(&cursor, &interval, &history->has_states));
	cursor = interval_cursor_at(reader, life, window.from, window.to);
	struct life_history *kept = &history->lives.items[life - history->first_life];
	/* Room that is taken at once gets huge pages, and fills several times as fast. */
	vec_reserve(&kept->intervals, interval_cursor_bound(&cursor));
	for (;;) {
		TRY(interval_cursor_next(&cursor, &interval, &has_more));
		if (!has_more)
			return NULL;
		history->has_waits |= thread_state_is_wait(interval.state);
		history->has_stacks |= interval.stack != 0;
		/* Trace Event JSON has wakers without the events. */
		history->has_wakeups |= interval.ending >= WOKEN_BY_THREAD;
		if (interval.end > interval.start)
			vec_push(&kept->intervals, interval);
	}
}

static bool records_wakeups(const struct catalog *catalog, uint32_t run)
{
	each_row(row, &catalog->run_events) {
		if (row->run == run && strstr(catalog->events.items[row->event].name, "sched_wak"))
			return true;
	}
	return false;
}

static struct error *add_sample(void *context, const struct sample *sample, bool *stop)
{
	const struct loader *loader = context;
	uint32_t life = loader->catalog->threads.items[sample->thread].life;
	*stop = false;
	if (sample->time != NO_TIME && history_of_life(loader->history, life))
		vec_push(&loader->history->lives.items[life - loader->history->first_life].samples,
			 (struct cpu_sample){ .time = sample->time, .node = sample->node });
	return NULL;
}

static struct error *load_samples(struct loader *loader, const struct selection *selection,
				  uint32_t run, const struct event_set *clock)
{
	SCOPED(free_at) bool *events = xcalloc(selection->catalog->events.count, sizeof(bool));
	vec_each(event, &clock->events)
		events[*event] = true;
	return scan_samples(selection, &(struct sample_scan){ .events = events,
							      .run = run,
							      .in_time_order = true,
							      .with_rejected = true,
							      .visit = add_sample,
							      .context = loader });
}

static bool is_clock(const struct event_set *set)
{
	static const char *const clocks[] = { "cpu-clock*", "task-clock*", "cycles*", "cpu-cycles*",
					      NULL };
	return text_matches_any(clocks, set->parsed.quantity);
}

const struct event_set *history_clock_of_run(const struct event_sets *sets, uint32_t run)
{
	each_row(row, &sets->catalog->run_events) {
		const struct event_set *whole = event_sets_whole(sets, row->event);
		if (row->run == run && row->samples != 0 && is_clock(whole))
			return whole;
	}
	return NULL;
}

struct error *history_load(struct history *history, const struct selection *selection,
			   struct interval_reader *reader, uint32_t run,
			   const struct event_set *clock)
{
	const struct catalog *catalog = selection->catalog;
	struct loader loader = { .history = history, .catalog = catalog };
	*history = (struct history){ .end_time = catalog->runs.items[run].end_time,
				     .has_wakeups = records_wakeups(catalog, run) };
	each_row(note, &catalog->notes)
		history->has_losses |= note->run == run && note->kind == NOTE_LOST;
	for (uint32_t id = 1; id < catalog->threads.count; id++) {
		if (catalog->threads.items[id].life != id ||
		    catalog_process_of(catalog, id)->run != run)
			continue;
		history->first_life = history->first_life ? history->first_life : id;
		vec_extend_to(&history->lives, id - history->first_life + 1);
		TRY(load_life(history, reader, id, selection_run_window(selection, run)));
	}
	return clock && history->has_states ? load_samples(&loader, selection, run, clock) : NULL;
}

void history_free(struct history *history)
{
	vec_each(life, &history->lives) {
		vec_free(&life->intervals);
		vec_free(&life->samples);
	}
	vec_each(cpu, &history->cpus)
		free(cpu->items);
	vec_free(&history->lives);
	vec_free(&history->cpus);
	idmap_free(&history->cpu_index);
}

const struct life_history *history_of_life(const struct history *history, uint32_t life)
{
	size_t index = life - history->first_life;
	return life >= history->first_life && index < history->lives.count &&
			       history->lives.items[index].intervals.count
		       ? &history->lives.items[index]
		       : NULL;
}

static void index_cpus(struct history *history)
{
	vec_each(life, &history->lives) {
		vec_each(interval, &life->intervals) {
			if (interval->state != THREAD_RUNNING || interval->cpu == NO_ID)
				continue;
			uint32_t id = idmap_number(&history->cpu_index, (uint32_t)interval->cpu, 0);
			vec_extend_to(&history->cpus, id);
			vec_push(&history->cpus.items[id - 1],
				 (struct keyed_item){ .key = (uint64_t)MAX(interval->end, 0),
						      .item = interval });
		}
	}
	vec_each(cpu, &history->cpus)
		radix_sort(cpu->items, cpu->count);
	history->has_cpus = true;
}

struct cpu_history *history_of_cpu(struct history *history, int32_t cpu)
{
	if (!history->has_cpus)
		index_cpus(history);
	uint32_t id = idmap_get(&history->cpu_index, (uint32_t)cpu, 0);
	return id ? &history->cpus.items[id - 1] : NULL;
}

size_t history_find_interval(const struct life_history *life, int64_t time)
{
	return count_while(i, life->intervals.count, life->intervals.items[i].end <= time);
}

size_t history_find_sample(const struct life_history *life, int64_t time)
{
	return count_while(i, life->samples.count, life->samples.items[i].time < time);
}

/* A thread's waits are gone through in order, so the answer is mostly near the last one. */
size_t history_find_on_cpu(struct cpu_history *cpu, int64_t time)
{
	size_t low = cpu->last_found, high = low;
	for (size_t step = 1; low && (int64_t)cpu->items[low - 1].key > time; step *= 2)
		low -= MIN(step, low);
	for (size_t step = 1; high < cpu->count && (int64_t)cpu->items[high].key <= time; step *= 2)
		high += MIN(step, cpu->count - high);
	cpu->last_found =
		low + count_while(i, high - low, (int64_t)cpu->items[low + i].key <= time);
	return cpu->last_found;
}
