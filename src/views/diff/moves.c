/*
 * A row is firm if both sides have it and its name surely means the same code in both. The cost of
 * any other row is credited to its nearest firm caller, its anchor. Where some of an anchor's parts
 * rose and others fell, as much as the smaller sum has only moved.
 */
#include "views/diff/moves.h"

#include <math.h>

#include "views/diff/frequency.h"
#include "views/diff/measure.h"

#define NO_CALLER "[no caller]"
/* A row has moved if so much of its change is offset. */
#define MOSTLY 0.5
/* With fewer, a row that is no finding may well be on one side by chance. */
#define FEWEST_SAMPLES 10

/* Where a node of the view stands among the firm ones. Node 0 is above them all. */
struct standing {
	uint32_t firm;  /* the nearest firm node, itself included */
	uint32_t above; /* of a firm node: the nearest one of another row */
	bool has_gap;   /* frames may be missing between it and the firm node above */
	double cost;    /* of its subtree */
};

/* The cost that a row has under one anchor. */
struct part {
	uint32_t row, anchor;
	double costs[SIDE_COUNT], variance;
	double gap_change; /* of the cost whose stacks may lack the true caller */
	bool is_nested;    /* it is in the total of another part */
};

struct balance {
	double rises, falls, before, variance;
};

struct tally {
	VEC(struct part) parts;
	struct idmap index;
	struct balance *balances; /* by anchor */
	double *offsets;          /* by row: how much of its change has only moved */
};

enum { DIRECT = 1, INDIRECT = 2 };

struct mover {
	struct diff *diff;
	uint32_t root; /* the anchor of what has no firm caller; one past the rows */
	struct standing *standings[SIDE_COUNT];
	struct idmap calls[SIDE_COUNT]; /* from a firm row and its firm caller, or that one's */
	uint32_t *adopters;             /* by row: 1 more than the anchor of all its cost, or 0 */
	uint32_t *anchors[SIDE_COUNT];  /* by entry */
};

static bool is_firm(const struct diff_row *row)
{
	return row->is_on[BEFORE] && row->is_on[AFTER] && !row->is_unnamed && !row->is_numbered;
}

static uint32_t row_at(const struct mover *mover, enum side side, uint32_t node)
{
	return node ? mover->diff->sides[side].node_rows[node] : mover->root;
}

static double change_of(const double costs[SIDE_COUNT])
{
	return costs[AFTER] - costs[BEFORE];
}

static double row_change(const struct diff *diff, const struct diff_row *row, bool total)
{
	return change_of(diff_compared(diff, diff_row_measure(row, total)));
}

static void place_nodes(struct mover *mover, enum side side)
{
	const struct diff *diff = mover->diff;
	const struct profile *profile = diff->sides[side].profile;
	const struct stack_view *view = profile->view;
	struct standing *all = mover->standings[side] = xcalloc(view->nodes.count, sizeof(*all));
	vec_each(entry, &profile->entries)
		all[entry->node].cost += entry->cost.weight * diff_scale_of(diff, side);
	for (uint32_t node = last_id(&view->nodes); node; node--)
		all[view->nodes.items[node].parent].cost += all[node].cost;
	for (uint32_t node = 1; node < view->nodes.count; node++) {
		uint32_t parent = view->nodes.items[node].parent, row = row_at(mover, side, node);
		struct standing *own = &all[node];
		if (own->cost == 0)
			continue;
		own->firm = all[parent].firm;
		own->has_gap = !parent || function_is_marker(node_function(view, parent)) ||
			       (own->firm != parent && all[parent].has_gap);
		if (!is_firm(&diff->rows.items[row]))
			continue;
		own->above =
			row_at(mover, side, own->firm) == row ? all[own->firm].above : own->firm;
		own->firm = node;
		*idmap_at(&mover->calls[side], row, row_at(mover, side, own->above)) |= DIRECT;
		*idmap_at(&mover->calls[side], row, row_at(mover, side, all[own->above].above)) |=
			INDIRECT;
	}
}

/* A firm row is its own anchor, except where only this side calls it from there: the other side
 * may have inlined that one call. */
static uint32_t anchor_of(const struct mover *mover, enum side side, uint32_t node)
{
	const struct standing *all = mover->standings[side];
	uint32_t row = row_at(mover, side, node);
	if (node && mover->adopters[row])
		return mover->adopters[row] - 1;
	if (all[node].firm != node || !all[node].above)
		return row_at(mover, side, all[node].firm);
	const struct idmap *calls = &mover->calls[other_side(side)];
	uint32_t caller = row_at(mover, side, all[node].above);
	uint32_t next = row_at(mover, side, all[all[node].above].above);
	bool is_on_both = idmap_get(calls, row, caller) || (idmap_get(calls, row, next) & DIRECT);
	return is_on_both || mover->diff->stacks_differ ? row : caller;
}

static struct part *part_at(struct tally *tally, uint32_t row, uint32_t anchor, bool is_nested)
{
	uint32_t id = idmap_number(&tally->index, pack_ids(row, anchor), is_nested);
	if (id > tally->parts.count)
		vec_push(&tally->parts,
			 (struct part){ .row = row, .anchor = anchor, .is_nested = is_nested });
	return &tally->parts.items[id - 1];
}

static void tally_free(struct tally *tally)
{
	vec_free(&tally->parts);
	idmap_free(&tally->index);
	free(tally->balances);
	free(tally->offsets);
}

/* The share of a part's change that those of the other sign offset. */
static double offset_share(const struct tally *tally, const struct part *part)
{
	const struct balance *balance = &tally->balances[part->anchor];
	double same = change_of(part->costs) > 0 ? balance->rises : balance->falls;
	return same > 0 ? fmin(balance->rises, balance->falls) / same : 0;
}

static void strike_balances(const struct mover *mover, struct tally *tally)
{
	tally->balances = xcalloc(mover->root + 1, sizeof(*tally->balances));
	tally->offsets = xcalloc(mover->root, sizeof(*tally->offsets));
	vec_each(part, &tally->parts) {
		struct balance *balance = &tally->balances[part->anchor];
		if (part->is_nested)
			continue;
		balance->rises += fmax(change_of(part->costs), 0);
		balance->falls += fmax(-change_of(part->costs), 0);
		balance->before += part->costs[BEFORE];
		balance->variance += part->variance;
	}
	vec_each(part, &tally->parts)
		tally->offsets[part->row] += change_of(part->costs) * offset_share(tally, part);
}

/* No edit moves code between the kernel and a program. */
static bool can_move(const struct mover *mover, uint32_t row, uint32_t anchor)
{
	const struct diff_row *rows = mover->diff->rows.items;
	return row != mover->root && !rows[row].is_unnamed &&
	       (anchor == mover->root || rows[row].is_kernel == rows[anchor].is_kernel);
}

static struct tally tally_own_costs(struct mover *mover)
{
	struct tally tally = { 0 };
	each_side(side) {
		const struct profile *profile = mover->diff->sides[side].profile;
		double scale = diff_scale_of(mover->diff, side);
		for (size_t i = 0; i < profile->entries.count; i++) {
			const struct profile_entry *entry = &profile->entries.items[i];
			uint32_t row = row_at(mover, side, entry->node);
			uint32_t anchor = anchor_of(mover, side, entry->node);
			bool counts = entry->cost.weight > 0 && can_move(mover, row, anchor);
			mover->anchors[side][i] = counts ? anchor : mover->root + 1;
			if (!counts)
				continue;
			struct part *part = part_at(&tally, row, anchor, false);
			part->costs[side] += entry->cost.weight * scale;
			if (!mover->diff->sides[side].counts_unknown)
				part->variance += entry->cost.weight_squares * scale * scale;
			if (row != anchor && mover->standings[side][entry->node].has_gap)
				part->gap_change +=
					(side == AFTER ? scale : -scale) * entry->cost.weight;
		}
	}
	strike_balances(mover, &tally);
	return tally;
}

/* The totals of the rows that are not firm, beside the own costs of their anchors. */
static struct tally tally_totals(const struct mover *mover, const struct tally *own)
{
	struct tally tally = { 0 };
	vec_each(part, &own->parts) {
		if (part->row == part->anchor)
			*part_at(&tally, part->row, part->anchor, false) = *part;
	}
	each_side(side) {
		const struct stack_view *view = mover->diff->sides[side].profile->view;
		const struct standing *all = mover->standings[side];
		SCOPED(free_at) bool *is_covered = xcalloc(view->nodes.count, sizeof(*is_covered));
		for (uint32_t node = 1; node < view->nodes.count; node++) {
			uint32_t parent = view->nodes.items[node].parent;
			uint32_t row = row_at(mover, side, node);
			uint32_t anchor = row_at(mover, side, all[node].firm);
			if (all[node].cost == 0 || all[node].firm == node)
				continue;
			is_covered[node] = is_covered[parent] || can_move(mover, row, anchor);
			if (can_move(mover, row, anchor) && row != row_at(mover, side, parent))
				part_at(&tally, row, anchor, is_covered[parent])->costs[side] +=
					all[node].cost;
		}
	}
	strike_balances(mover, &tally);
	return tally;
}

static bool is_offset(const struct diff *diff, const struct tally *tally, uint32_t row, bool total)
{
	double change = row_change(diff, &diff->rows.items[row], total);
	return change != 0 && tally->offsets[row] / change >= MOSTLY;
}

static bool is_notable(const struct diff_row *row, bool total)
{
	const struct diff_measure *measure = diff_row_measure(row, total);
	return verdict_is_finding(measure->change.verdict) ||
	       (!is_firm(row) && measure->change.verdict != VERDICT_SAME &&
		fabs(change_of(measure->samples)) >=
			fmax(FEWEST_SAMPLES,
			     MOSTLY * fmax(measure->samples[BEFORE], measure->samples[AFTER])));
}

static bool are_near(const struct mover *mover, uint32_t a, uint32_t b)
{
	bool is_near = a == b;
	each_side(side)
		is_near |= idmap_get(&mover->calls[side], a, b) ||
			   idmap_get(&mover->calls[side], b, a);
	return is_near;
}

/* A function that a stack may have skipped above `lost`, and whose own cost makes up for it. */
static const struct part *find_counterpart(const struct mover *mover, const struct tally *tally,
					   const struct part *lost,
					   const struct part *const *candidates, size_t count)
{
	const struct diff *diff = mover->diff;
	const struct part *best = NULL;
	double least = log(1 / MOSTLY);
	for (size_t i = 0; i < count; i++) {
		const struct part *part = candidates[i];
		const struct diff_row *row = &diff->rows.items[part->row];
		double ratio = -row_change(diff, row, false) / change_of(lost->costs);
		if (!(ratio > 0) || fabs(log(ratio)) > least || part->row == lost->row ||
		    row->binary != diff->rows.items[lost->row].binary ||
		    mover->adopters[part->row] || is_offset(diff, tally, part->row, false) ||
		    !are_near(mover, part->anchor, lost->anchor))
			continue;
		best = part;
		least = fabs(log(ratio));
	}
	return best;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct part *a = *(const struct part *const *)left;
	const struct part *b = *(const struct part *const *)right;
	int order = COMPARE(fabs(change_of(b->costs)), fabs(change_of(a->costs)));
	return order ? order : COMPARE(a, b);
}

/* Frame pointers skip the caller of a function that sets up no frame, and samples without stacks
 * have no callers at all. Puts such a caller under the same anchor, and returns whether it did. */
static bool adopt_skipped_callers(struct mover *mover, const struct tally *tally)
{
	enum { MOST_CANDIDATES = 1000 };
	const struct diff *diff = mover->diff;
	SCOPED(vec_free) VEC(const struct part *) largest = { 0 };
	vec_each(part, &tally->parts)
		vec_push(&largest, part);
	vec_sort(&largest, compare_sizes);
	largest.count = MIN(largest.count, MOST_CANDIDATES);
	bool has_adopted = false;
	vec_each(at, &largest) {
		const struct part *lost = *at;
		const struct diff_row *row = &diff->rows.items[lost->row];
		if (is_firm(row) || !is_notable(row, false) || mover->adopters[lost->row] ||
		    is_offset(diff, tally, lost->row, false) ||
		    !(lost->gap_change / row_change(diff, row, false) >= MOSTLY))
			continue;
		const struct part *found =
			find_counterpart(mover, tally, lost, largest.items, largest.count);
		if (!found)
			continue;
		mover->adopters[lost->row] = mover->adopters[found->row] = lost->anchor + 1;
		has_adopted = true;
	}
	return has_adopted;
}

/* A small function may have come out of a large one whose noise hides the loss. */
static void withhold_within_noise(struct diff *diff, const struct tally *tally)
{
	double runs = (double)MIN(diff->sides[BEFORE].runs.count, diff->sides[AFTER].runs.count);
	vec_each(part, &tally->parts) {
		struct diff_row *row = &diff->rows.items[part->row];
		const struct balance *balance = &tally->balances[part->anchor];
		double drift =
			diff->basis == BASIS_ASSUMED ? diff->options.noise * balance->before : 0;
		double noise = sqrt(balance->variance + 2 * drift * drift / runs);
		if (row->is_on[BEFORE] || row->self.change.verdict != VERDICT_SLOWER ||
		    change_of(part->costs) < MOSTLY * row_change(diff, row, false) ||
		    balance->before < balance->rises || balance->rises - balance->falls > 2 * noise)
			continue;
		if (row->total.change.verdict == VERDICT_SLOWER)
			diff_withhold_verdict(&row->total.change);
		diff_withhold_verdict(&row->self.change);
	}
}

static void mark_rows(struct mover *mover, const struct tally *own, const struct tally *totals)
{
	struct diff *diff = mover->diff;
	for (uint32_t id = 0; id < mover->root; id++) {
		struct diff_row *row = &diff->rows.items[id];
		bool has_moved = is_notable(row, false) && is_offset(diff, own, id, false);
		double total = row_change(diff, row, true);
		bool is_mostly_own =
			fabs(total - row_change(diff, row, false)) <= MOSTLY * fabs(total);
		if ((has_moved && !row->has_callees) ||
		    (is_notable(row, true) &&
		     ((has_moved && is_mostly_own) ||
		      (!is_firm(row) && row->has_callees && is_offset(diff, totals, id, true)))))
			diff_set_moved(&row->total.change);
		if (has_moved)
			diff_set_moved(&row->self.change);
	}
	/* A stack that skipped the caller of an adopted row may have skipped its anchor. */
	for (uint32_t id = 0; id < mover->root; id++) {
		uint32_t anchor = mover->adopters[id] - 1;
		if (anchor >= mover->root ||
		    diff->rows.items[id].self.change.verdict != VERDICT_MOVED)
			continue;
		const double *costs = diff_compared(diff, &diff->rows.items[id].self);
		struct diff_row *caller = &diff->rows.items[anchor];
		if (verdict_is_finding(caller->total.change.verdict) &&
		    MOSTLY * fabs(row_change(diff, caller, true)) <=
			    fmax(costs[BEFORE], costs[AFTER]))
			diff_set_moved(&caller->total.change);
	}
}

struct anchor_costs {
	const struct diff *diff;
	enum side side;
	const uint32_t *places; /* by anchor: 1 more than its index among the moves, or 0 */
	struct cost_matrix *matrix;
};

static void add_anchor_cost(void *context, uint32_t run, uint32_t anchor,
			    const struct key_cost *cost)
{
	const struct anchor_costs *costs = context;
	if (costs->places[anchor])
		diff_matrix_add(costs->diff, costs->matrix, costs->places[anchor] - 1, costs->side,
				run, &cost->self);
}

/* Lists the anchors that hold a good part of what moved. The caller owns the result. */
static uint32_t *list_anchors(const struct mover *mover, const struct tally *tally)
{
	const double least_share = 0.1;
	struct diff *diff = mover->diff;
	uint32_t *places = xcalloc(mover->root + 2, sizeof(*places));
	vec_each(part, &tally->parts) {
		struct diff_row *row = &diff->rows.items[part->row];
		double share = change_of(part->costs) / row_change(diff, row, false);
		if (row->self.change.verdict != VERDICT_MOVED || share < least_share)
			continue;
		if (!places[part->anchor]) {
			struct diff_row move = { .is_on = { true, true } };
			move.group = part->anchor == mover->root
					     ? (struct group){ .function = NO_CALLER,
							       .dso = "",
							       .pid = NO_ID,
							       .tid = NO_ID,
							       .cpu = NO_ID }
					     : diff->rows.items[part->anchor].group;
			vec_push(&diff->moves, move);
			places[part->anchor] = (uint32_t)diff->moves.count;
		}
		if (!row->move || share >= MOSTLY)
			row->move = places[part->anchor];
	}
	return places;
}

static void judge_anchors(const struct mover *mover, const struct tally *tally)
{
	struct diff *diff = mover->diff;
	SCOPED(free_at) uint32_t *places = list_anchors(mover, tally);
	if (!diff->moves.count)
		return;
	SCOPED(cost_matrix_free) struct cost_matrix matrix =
		diff_matrix_new(diff, diff->moves.count);
	each_side(side) {
		struct anchor_costs costs = {
			.diff = diff, .side = side, .places = places, .matrix = &matrix
		};
		costs_by_run(diff->sides[side].profile,
			     &(struct run_cost_request){ .entry_keys = mover->anchors[side],
							 .key_count = mover->root + 2,
							 .visit = add_anchor_cost,
							 .context = &costs });
	}
	cost_matrix_finish(&matrix);
	for (size_t i = 0; i < diff->moves.count; i++)
		diff->moves.items[i].self = diff_measure_of(diff, &matrix, i);
	diff_matrix_normalize(diff, &matrix);
	SCOPED(free_at) struct change *changes =
		diff_test_rows(diff, &diff->model, &matrix, RISK_OF_TOTALS);
	for (size_t i = 0; i < diff->moves.count; i++) {
		diff_widen_change(&changes[i], diff->frequency_factor, diff->options.min_change);
		diff->moves.items[i].self.change = changes[i];
	}
}

/* For the flame graph, whose nodes are not the rows. */
static void list_moved_functions(struct diff *diff)
{
	diff->moved_functions = xcalloc(diff->match.function_keys.count + 1, sizeof(bool));
	vec_each(row, &diff->rows)
		diff->moved_functions[row->function] |= row->total.change.verdict == VERDICT_MOVED;
}

static bool may_have_moves(const struct diff *diff)
{
	const struct grouping *grouping = diff->options.grouping;
	if (!diff->sides[BEFORE].node_rows || diff->options.is_of_causes ||
	    !(grouping->parts & GROUP_FUNCTION || grouping->is_of_source) ||
	    diff->basis == BASIS_IDENTICAL)
		return false;
	vec_each(row, &diff->rows) {
		if (is_notable(row, false) || is_notable(row, true))
			return true;
	}
	return false;
}

void diff_find_moves(struct diff *diff)
{
	if (!may_have_moves(diff))
		return;
	struct mover mover = { .diff = diff, .root = (uint32_t)diff->rows.count };
	mover.adopters = xcalloc(mover.root, sizeof(*mover.adopters));
	each_side(side) {
		place_nodes(&mover, side);
		mover.anchors[side] =
			xcalloc(diff->sides[side].profile->entries.count, sizeof(uint32_t));
	}
	SCOPED(tally_free) struct tally own = tally_own_costs(&mover);
	if (adopt_skipped_callers(&mover, &own)) {
		tally_free(&own);
		own = tally_own_costs(&mover);
	}
	SCOPED(tally_free) struct tally totals = tally_totals(&mover, &own);
	mark_rows(&mover, &own, &totals);
	withhold_within_noise(diff, &own);
	judge_anchors(&mover, &own);
	list_moved_functions(diff);
	each_side(side) {
		free(mover.standings[side]);
		free(mover.anchors[side]);
		idmap_free(&mover.calls[side]);
	}
	free(mover.adopters);
}
