#include "views/sched/summary.h"

#include "base/idmap.h"
#include "base/radix_sort.h"

const char *const sched_grouping_names[] = { "thread", "process", "cpu", NULL };
const char *const sched_order_names[] = { "running",  "runnable", "sleeping", "uninterruptible",
					  "switches", "delay",    NULL };
enum { ORDER_SWITCHES = THREAD_STATES - 1, ORDER_DELAY };

struct delays {
	int64_t *items;
	size_t count, capacity;
};

struct summing {
	struct sched_summary *summary;
	const struct catalog *catalog;
	enum sched_grouping grouping;
	VEC(uint32_t) first_programs; /* by process: the row that it had before any exec */
	struct idmap index;
	struct sched_row *last_row;
	uint32_t last_thread;
	VEC(struct delays) delays; /* by row */
	/* Of the interval that gave the last delay, which further windows may lengthen. */
	uint32_t delay_life;
	int64_t delay_start, delay_end;
	bool has_overflowed;
};

static void summing_free(struct summing *summing)
{
	vec_free(&summing->first_programs);
	idmap_free(&summing->index);
	vec_each(delays, &summing->delays)
		vec_free(delays);
	vec_free(&summing->delays);
}

static void join_programs(struct summing *summing)
{
	const struct catalog *catalog = summing->catalog;
	SCOPED(idmap_free) struct idmap latest = { 0 };
	vec_extend_to(&summing->first_programs, catalog->processes.count);
	uint32_t *firsts = summing->first_programs.items;
	for (uint32_t id = 1; id < catalog->processes.count; id++) {
		const struct process *process = &catalog->processes.items[id];
		uint32_t *before = idmap_at(&latest, (uint32_t)process->pid, process->run);
		firsts[id] = catalog->processes.items[*before].ended_by_exec ? firsts[*before] : id;
		*before = id;
	}
}

static struct sched_row *find_row(struct summing *summing, const struct thread_interval *interval)
{
	const struct catalog *catalog = summing->catalog;
	uint32_t process = catalog->threads.items[interval->thread].process;
	const struct process *owner = &catalog->processes.items[process];
	/* A thread whose process is not known stands for itself. */
	bool by_process = summing->grouping == SCHED_BY_PROCESS && owner->pid != NO_ID;
	uint64_t key = summing->grouping == SCHED_BY_CPU ? (uint32_t)interval->cpu
		       : by_process ? pack_ids(1, summing->first_programs.items[process])
				    : interval->life;
	uint32_t id = idmap_number(&summing->index, key, owner->run);
	if (id > summing->summary->rows.count) {
		vec_push(&summing->summary->rows,
			 (struct sched_row){ .run = owner->run, .cpu = interval->cpu });
		vec_extend_to(&summing->delays, id);
	}
	struct sched_row *row = &summing->summary->rows.items[id - 1];
	if (!by_process || process > catalog->threads.items[row->thread].process)
		row->thread = interval->thread;
	return row;
}

static struct sched_row *row_of(struct summing *summing, const struct thread_interval *interval)
{
	if (!summing->last_row || interval->thread != summing->last_thread ||
	    (summing->grouping == SCHED_BY_CPU && interval->cpu != summing->last_row->cpu))
		summing->last_row = find_row(summing, interval);
	summing->last_thread = interval->thread;
	return summing->last_row;
}

static void add_delay(struct summing *summing, struct delays *delays,
		      const struct state_piece *piece)
{
	const struct thread_interval *interval = piece->interval;
	bool goes_on = interval->life == summing->delay_life && delays->count &&
		       interval->start == summing->delay_start &&
		       interval->end == summing->delay_end && interval->start < interval->end;
	if (!goes_on)
		vec_push(delays, 0);
	*vec_last(delays) += piece->end - piece->start;
	summing->delay_life = interval->life;
	summing->delay_start = interval->start;
	summing->delay_end = interval->end;
}

static void add_piece(void *context, const struct state_piece *piece)
{
	struct summing *summing = context;
	struct sched_summary *summary = summing->summary;
	const struct thread_interval *interval = piece->interval;
	int64_t length = piece->end - piece->start, *whole = &summary->whole.times[interval->state];
	/* This sum bounds all the others. */
	summing->has_overflowed |= length > INT64_MAX / THREAD_STATES - *whole;
	if (summing->has_overflowed)
		return;
	struct sched_row *row = row_of(summing, interval);
	*whole += length;
	row->times[interval->state] += length;
	if (interval->ending >= WOKEN_BY_THREAD)
		summary->has_wakeups[catalog_process_of(summing->catalog, interval->life)->run] =
			true;
	if (interval->state >= THREAD_SLEEPING && interval->ending == ENDED_SWITCH_IN)
		summary->unwoken += length;
	if (interval->state != THREAD_RUNNABLE || interval->ending != ENDED_SWITCH_IN)
		return;
	piece_ranking_offer(&summary->worst, piece);
	add_delay(summing, &summing->delays.items[row - summary->rows.items], piece);
}

static void add_switch(void *context, const struct thread_interval *interval)
{
	struct summing *summing = context;
	row_of(summing, interval)->switches++;
	summing->summary->whole.switches++;
}

/* By nearest rank. */
static int64_t percentile(const struct keyed_item *sorted, size_t count, size_t percent)
{
	return (int64_t)sorted[(count * percent + 99) / 100 - 1].key;
}

static void describe_delays(struct summing *summing)
{
	SCOPED(vec_free) VEC(struct keyed_item) sorted = { 0 };
	vec_each(delays, &summing->delays) {
		if (!delays->count)
			continue;
		struct sched_row *row =
			&summing->summary->rows.items[delays - summing->delays.items];
		vec_reserve(&sorted, delays->count);
		for (sorted.count = 0; sorted.count < delays->count; sorted.count++)
			sorted.items[sorted.count] =
				(struct keyed_item){ .key = (uint64_t)delays->items[sorted.count] };
		radix_sort(sorted.items, sorted.count);
		row->delay.count = sorted.count;
		row->delay.p50 = percentile(sorted.items, sorted.count, 50);
		row->delay.p99 = percentile(sorted.items, sorted.count, 99);
		row->delay.max = percentile(sorted.items, sorted.count, 100);
	}
}

/* A wait may belong to no CPU. That is a row only in a capture that has no CPU numbers. */
static void drop_waits_without_cpu(struct sched_summary *summary)
{
	size_t kept = 0;
	vec_each(row, &summary->rows) {
		if (row->cpu != NO_ID || row->times[THREAD_RUNNING])
			summary->rows.items[kept++] = *row;
	}
	summary->rows.count = kept;
}

struct error *sched_summary_find(struct sched_summary *summary, const struct selection *selection,
				 struct interval_reader *reader, enum sched_grouping grouping)
{
	SCOPED(summing_free)
	struct summing summing = { .summary = summary,
				   .catalog = selection->catalog,
				   .grouping = grouping };
	summary->worst.compare = piece_compare_lengths;
	summary->has_wakeups = xcalloc(selection->catalog->runs.count, sizeof(bool));
	join_programs(&summing);
	TRY(state_scan_read(selection, reader,
			    &(struct state_scan){ .visit = add_piece,
						  .visit_switch = add_switch,
						  .context = &summing }));
	if (summing.has_overflowed)
		return error_new("its threads' times add up to more than the limit of 58 years");
	piece_ranking_settle(&summary->worst);
	describe_delays(&summing);
	if (grouping == SCHED_BY_CPU)
		drop_waits_without_cpu(summary);
	return NULL;
}

void sched_summary_free(struct sched_summary *summary)
{
	vec_free(&summary->rows);
	vec_free(&summary->worst.pieces);
	free(summary->has_wakeups);
}

static uint64_t measure_of(const struct sched_row *row, int order)
{
	if (order == ORDER_SWITCHES)
		return row->switches;
	return (uint64_t)(order == ORDER_DELAY ? row->delay.max
					       : row->times[THREAD_RUNNING + order]);
}

void sched_summary_sort(struct sched_summary *summary, int order)
{
	size_t count = summary->rows.count;
	SCOPED(free_at) struct keyed_item *ranks = xcalloc(count, sizeof(*ranks));
	SCOPED(free_at) struct sched_row *rows = xcalloc(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++) {
		rows[i] = summary->rows.items[i];
		ranks[i] = (struct keyed_item){ .key = ~measure_of(&rows[i], order),
						.item = &rows[i] };
	}
	radix_sort(ranks, count);
	for (size_t i = 0; i < count; i++)
		summary->rows.items[i] = *(const struct sched_row *)ranks[i].item;
}
