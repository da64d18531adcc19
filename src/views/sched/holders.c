#include "views/sched/holders.h"

static struct error *add_life(struct interval_reader *reader, uint32_t life,
			      const struct thread_interval *wait, struct cpu_holders *holders)
{
	struct interval_cursor cursor = interval_cursor_at(reader, life, wait->start, wait->end);
	struct cpu_holder holder = { 0 };
	for (;;) {
		struct thread_interval interval;
		bool has_interval;
		TRY(interval_cursor_next(&cursor, &interval, &has_interval));
		if (!has_interval)
			break;
		if (interval.state != THREAD_RUNNING || interval.cpu != wait->cpu)
			continue;
		int64_t overlap = MIN(interval.end, wait->end) - MAX(interval.start, wait->start);
		overlap = MIN(MAX(overlap, 0), holders->rest);
		holders->rest -= overlap;
		holder.running += overlap;
		holder.thread = interval.thread;
	}
	if (holder.running)
		vec_push(&holders->threads, holder);
	return NULL;
}

static int compare_holders(const void *left, const void *right)
{
	const struct cpu_holder *a = left, *b = right;
	return a->running != b->running ? COMPARE(b->running, a->running)
					: COMPARE(a->thread, b->thread);
}

struct error *cpu_holders_find(const struct catalog *catalog, struct interval_reader *reader,
			       const struct ranked_piece *waits, size_t count,
			       struct cpu_holders *out)
{
	for (size_t i = 0; i < count; i++)
		out[i].rest = waits[i].is.end - waits[i].is.start;
	/* Thread by thread, so that each one's blocks are still in the reader's cache. */
	for (uint32_t life = 1; life < catalog->threads.count; life++) {
		if (catalog->threads.items[life].life != life)
			continue;
		uint32_t run = catalog_process_of(catalog, life)->run;
		for (size_t i = 0; i < count; i++) {
			if (waits[i].run == run && waits[i].is.cpu != NO_ID)
				TRY(add_life(reader, life, &waits[i].is, &out[i]));
		}
	}
	for (size_t i = 0; i < count; i++)
		vec_sort(&out[i].threads, compare_holders);
	return NULL;
}
