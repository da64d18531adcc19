#include "query/span_filter.h"

#include "query/span_scan.h"

/* A span's time, for its thread or, if that is the idle task, also for its CPU. */
struct owned_window {
	uint32_t owner;
	struct time_window window;
};

struct owned_windows {
	struct owned_window *items;
	size_t count, capacity;
};

struct gathering {
	const struct selection *selection;
	struct owned_windows of_lives, of_cpus;
};

static void gathering_free(struct gathering *gathering)
{
	vec_free(&gathering->of_lives);
	vec_free(&gathering->of_cpus);
}

static struct error *gather(void *context, const struct named_span *span)
{
	struct gathering *gathering = context;
	const struct thread *thread =
		&gathering->selection->catalog->threads.items[span->is.thread];
	struct time_window window = span_kept_part(gathering->selection, span);
	if (span->is.status != SPAN_FINISHED)
		return NULL;
	vec_push(&gathering->of_lives,
		 (struct owned_window){ .owner = thread->life, .window = window });
	if (!thread->tid && span->is.cpu >= 0 && span->is.cpu <= UINT16_MAX)
		vec_push(
			&gathering->of_cpus,
			(struct owned_window){ .owner = (uint32_t)span->is.cpu, .window = window });
	return NULL;
}

static int compare_windows(const void *left, const void *right)
{
	const struct owned_window *a = left, *b = right;
	return a->owner != b->owner ? COMPARE(a->owner, b->owner)
				    : COMPARE(a->window.from, b->window.from);
}

/* Joins those that overlap, and gives each owner its list. */
static void add_windows(struct selection *selection, struct owned_windows *windows,
			struct window_lists *lists)
{
	vec_sort(windows, compare_windows);
	vec_each(each, windows) {
		vec_extend_to(lists, (size_t)each->owner + 1);
		struct window_list *list = &lists->items[each->owner];
		if (list->count && each->window.from <= vec_last(&selection->windows)->to) {
			vec_last(&selection->windows)->to =
				MAX(vec_last(&selection->windows)->to, each->window.to);
		} else if (each->window.from < each->window.to) {
			list->first = list->count++ ? list->first : selection->windows.count;
			vec_push(&selection->windows, each->window);
		}
	}
}

struct error *span_filter_narrow(struct selection *selection)
{
	const struct catalog *catalog = selection->catalog;
	SCOPED(span_scanner_free) struct span_scanner scanner = span_scanner_of(selection);
	SCOPED(gathering_free) struct gathering gathering = { .selection = selection };
	TRY(span_scan(&scanner, gather, &gathering));
	if (!gathering.of_lives.count && !selection->filter.may_match_nothing)
		return span_scan_empty_error(&scanner);
	selection->span_count = gathering.of_lives.count;

	SCOPED(vec_free) struct window_lists of_lives = { 0 };
	vec_reserve(&selection->windows, 1);
	vec_extend_to(&of_lives, catalog->threads.count);
	add_windows(selection, &gathering.of_lives, &of_lives);
	add_windows(selection, &gathering.of_cpus, &selection->idle_windows);
	vec_extend_to(&selection->thread_windows, catalog->threads.count);
	for (size_t id = 1; id < catalog->threads.count; id++)
		selection->thread_windows.items[id] =
			of_lives.items[catalog->threads.items[id].life];
	return NULL;
}
