#include "views/annotate/layout.h"

/* A listing of up to this many rows is shown whole. */
#define SHORT_LISTING 100
/* In a longer one, the hottest rows are those that make up this share, but no more than so many. */
#define HOT_SHARE 0.9
#define MOST_HOT_ROWS 24
#define CONTEXT_ROWS 4
/* A loop of up to this many rows is shown whole if it is hot. */
#define SHORT_LOOP 40
#define SHORTEST_GAP 4
#define LONGEST_ARROW 2000

struct ranked {
	size_t index;
	double rank;
};

struct ranking {
	struct ranked *items;
	size_t count, capacity;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->index, b->index);
}

static void show(bool *shown, size_t first, size_t last)
{
	memset(shown + first, true, last - first + 1);
}

/* Keeps only the hottest in `hot`, and shows those with `context` rows on each side. */
static bool *choose(struct ranking *hot, size_t count, size_t limit, size_t context)
{
	bool *shown = xcalloc(count + 1, sizeof(*shown));
	bool is_automatic = limit == AUTOMATIC_LIMIT;
	if (!limit || (is_automatic && count <= SHORT_LISTING)) {
		show(shown, 0, count);
		hot->count = 0;
		return shown;
	}
	vec_sort(hot, compare_ranked);
	double whole = 0, sum = 0;
	vec_each(row, hot)
		whole += row->rank;
	size_t kept = 0, most = MIN(is_automatic ? MOST_HOT_ROWS : limit, hot->count);
	for (; kept < most && (!is_automatic || sum <= HOT_SHARE * whole); kept++) {
		size_t index = hot->items[kept].index;
		sum += hot->items[kept].rank;
		show(shown, index - MIN(index, context), MIN(index + context, count));
	}
	hot->count = kept;
	return shown;
}

static void close_short_gaps(bool *shown, size_t count)
{
	for (size_t start = 0, end = 0; start < count; start = ++end) {
		while (end < count && !shown[end])
			end++;
		if (end - start < SHORTEST_GAP)
			show(shown, start, end);
	}
}

static void show_loops_around(const struct annotation *annotation, size_t hot, bool *shown)
{
	for (size_t i = hot; i < MIN(hot + SHORT_LOOP, annotation->rows.count); i++) {
		size_t start = annotation->rows.items[i].target_row;
		if (start <= hot && i - start < SHORT_LOOP)
			show(shown, start, i);
	}
}

bool *layout_choose_rows(const struct annotation *annotation, size_t limit)
{
	SCOPED(vec_free) struct ranking hot = { 0 };
	for (size_t i = 0; i < annotation->rows.count; i++) {
		const struct cost *cost = &annotation->rows.items[i].total;
		if (cost->samples != 0)
			vec_push(&hot, (struct ranked){ .index = i, .rank = cost->weight });
	}
	/* Sampled addresses without code are no context for each other. */
	bool *shown =
		choose(&hot, annotation->rows.count, limit, annotation->isa ? CONTEXT_ROWS : 0);
	vec_each(row, &hot)
		show_loops_around(annotation, row->index, shown);
	if (annotation->isa)
		close_short_gaps(shown, annotation->rows.count);
	return shown;
}

bool *layout_choose_lines(const struct annotation *annotation, size_t limit)
{
	SCOPED(vec_free) struct ranking hot = { 0 };
	const struct annotated_line *lines = annotation->lines.items;
	size_t count = annotation->lines.count;
	for (size_t i = 0; i < count; i++) {
		if (lines[i].total.samples != 0)
			vec_push(&hot,
				 (struct ranked){ .index = i, .rank = lines[i].total.weight });
	}
	bool *shown = choose(&hot, count, limit, 0);
	vec_each(row, &hot) {
		size_t last = MIN(row->index + CONTEXT_ROWS - 1, count - 1);
		for (size_t i = row->index - MIN(row->index, CONTEXT_ROWS - 1); i <= last; i++)
			shown[i] |= lines[i].source &&
				    annotation_lines_share_group(&lines[i], &lines[row->index]);
	}
	return shown;
}

static void draw_arrow(struct arrow_row *rows, size_t lane, size_t from, size_t to)
{
	size_t first = MIN(from, to), last = MAX(from, to);
	for (size_t i = first; i <= last; i++) {
		rows[i].destinations[lane] = (uint32_t)to;
		rows[i].lanes[lane] |= (i > first ? STROKE_UP : 0) | (i < last ? STROKE_DOWN : 0) |
				       (i == first || i == last ? STROKE_RIGHT : 0) |
				       (to < from ? STROKE_OF_LOOP : 0);
	}
	rows[from].has_arrow = rows[to].is_target = true;
}

/* Jumps to one place share a lane. */
static bool can_draw(const struct arrow_row *rows, size_t lane, size_t from, size_t to)
{
	for (size_t i = MIN(from, to); i <= MAX(from, to); i++) {
		if (rows[i].lanes[lane] && rows[i].destinations[lane] != to)
			return false;
	}
	return true;
}

struct arrow_row *layout_arrows(const struct annotation *annotation, const bool *shown,
				size_t *lanes)
{
	size_t count = annotation->rows.count, used = 0;
	struct arrow_row *rows = xcalloc(count + 1, sizeof(*rows));
	SCOPED(vec_free) struct ranking jumps = { 0 };
	for (size_t from = 0; from < count; from++) {
		size_t to = annotation->rows.items[from].target_row,
		       span = MAX(from, to) - MIN(from, to);
		if (to != NO_ROW && to != from && span <= LONGEST_ARROW && shown[from] && shown[to])
			vec_push(&jumps, (struct ranked){ .index = from,
							  .rank = (to < from ? LONGEST_ARROW : 0) -
								  (double)span });
	}
	vec_sort(&jumps, compare_ranked);
	vec_each(jump, &jumps) {
		size_t from = jump->index, to = annotation->rows.items[from].target_row, lane = 0;
		while (lane < *lanes && !can_draw(rows, lane, from, to))
			lane++;
		if (lane < *lanes) {
			draw_arrow(rows, lane, from, to);
			used = MAX(used, lane + 1);
		}
	}
	*lanes = used;
	return rows;
}
