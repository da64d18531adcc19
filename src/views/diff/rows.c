#include "views/diff/rows.h"

#include "base/text.h"
#include "names/shown.h"
#include "names/stable.h"
#include "views/diff/measure.h"

struct builder {
	struct diff *diff;
	struct idmap index, places;
};

/* The index of the row with this key. Later spellings replace earlier ones. */
static uint32_t row_for(struct builder *builder, uint64_t key, bool is_task, struct diff_row row)
{
	struct diff *diff = builder->diff;
	uint32_t *id = idmap_at(&builder->index, key, is_task);
	if (!*id) {
		vec_push(&diff->rows, row);
		*id = (uint32_t)diff->rows.count;
	}
	struct diff_row *known = &diff->rows.items[*id - 1];
	if (row.group.function && !text_equal(known->group.function, row.group.function)) {
		SCOPED(free_at) char *stable = name_stable(row.group.function);
		row.group.function = strpool_intern(&diff->match.names, stable);
	}
	if (row.group.dso && text_equal(row.group.dso, UNKNOWN_NAME)) {
		row.group.dso = known->group.dso;
		row.binary = known->binary;
	}
	row.is_numbered |= known->is_numbered;
	*known = row;
	return *id - 1;
}

static uint32_t row_of_frame(struct builder *builder, enum side side, const struct frame *frame)
{
	struct match *match = &builder->diff->match;
	const struct match_side *keys = &match->sides[side];
	const struct grouping *grouping = builder->diff->options.grouping;
	const struct catalog *catalog = keys->profile->catalog;
	uint32_t dso = catalog->functions.items[frame->function].dso;
	enum dso_kind kind = catalog->dsos.items[dso].kind;
	struct diff_row row = { .group = group_of_frame(grouping, &keys->profile->selection, frame),
				.binary = keys->binaries[dso],
				.is_kernel = dso_kind_is_kernel(kind) };
	if (kind == DSO_JIT && row.binary && row.group.dso)
		row.group.dso = strpool_text(&match->names, row.binary);
	uint32_t place = idmap_number(&builder->places, row.group.line, 0), owner = 0;
	bool has_text = false;
	for (size_t i = 0; i < grouping->key_count; i++) {
		const char *text = row.group.values[i].text;
		enum key_source source = grouping->keys[i].kind->source;
		uint32_t name = !text                        ? 0
				: source == KEY_OF_FILE      ? match_file(match, side, text)
				: source == KEY_OF_DIRECTORY ? match_directory(match, side, text)
							     : match_name(match, text);
		place = source ? idmap_number(&builder->places, name, place) : place;
		has_text |= name != 0;
	}
	/* As in top, code that lacks the text stays apart, by function or by binary. */
	row.is_numbered = grouping->parts & GROUP_FUNCTION && keys->is_numbered[frame->function];
	if (grouping->parts & GROUP_FUNCTION)
		owner = row.function = keys->functions[frame->function];
	else if (grouping->parts & GROUP_DSO && !(has_text && match->ignores_binaries))
		owner = row.binary;
	return row_for(builder, pack_ids(place, owner), false, row);
}

static uint32_t row_of_task(struct builder *builder, enum side side,
			    const struct profile_entry *entry)
{
	struct diff *diff = builder->diff;
	const struct grouping *grouping = diff->options.grouping;
	struct group group = group_of_task(grouping, &diff->sides[side].profile->selection,
					   origin_of_entry(entry));
	uint32_t key = idmap_number(&builder->places, (uint32_t)group.cpu, 0);
	for (size_t i = 0; i < grouping->key_count; i++) {
		const char **text = &group.values[i].text;
		uint32_t name = grouping->keys[i].kind->source == KEY_OF_TASK
					? match_task(&diff->match, side, *text)
				: *text ? match_name(&diff->match, *text)
					: 0;
		*text = name ? strpool_text(&diff->match.names, name) : NULL;
		key = idmap_number(&builder->places, name, key);
	}
	group.pid = group.tid = NO_ID;
	return row_for(builder, key, true, (struct diff_row){ .group = group });
}

static uint32_t *rows_of_entries(struct builder *builder, enum side side)
{
	const struct profile *profile = builder->diff->sides[side].profile;
	uint32_t *rows = xcalloc(profile->entries.count, sizeof(*rows));
	for (size_t i = 0; i < profile->entries.count; i++)
		rows[i] = row_of_task(builder, side, &profile->entries.items[i]);
	return rows;
}

/* Only nodes on some stack of the profile get a row. */
static uint32_t *rows_of_nodes(struct builder *builder, enum side side)
{
	const struct profile *profile = builder->diff->sides[side].profile;
	const struct stack_view *view = profile->view;
	uint32_t *rows = xcalloc(view->nodes.count, sizeof(*rows));
	SCOPED(free_at) bool *is_used = xcalloc(view->nodes.count, sizeof(*is_used));
	SCOPED(free_at) uint32_t *ids = xcalloc(profile->catalog->frames.count, sizeof(*ids));
	vec_each(entry, &profile->entries)
		is_used[entry->node] = true;
	for (uint32_t node = last_id(&view->nodes); node; node--) {
		if (!is_used[node])
			continue;
		is_used[view->nodes.items[node].parent] = true;
		uint32_t *id = &ids[view->nodes.items[node].frame];
		if (!*id)
			*id = row_of_frame(builder, side, node_frame(view, node)) + 1;
		rows[node] = *id - 1;
	}
	return rows;
}

struct row_costs {
	struct diff *diff;
	enum side side;
	struct cost_matrix *self, *total;
};

static void add_row_cost(void *context, uint32_t run, uint32_t index, const struct key_cost *cost)
{
	const struct row_costs *costs = context;
	struct diff_row *row = &costs->diff->rows.items[index];
	double runs = (double)costs->diff->sides[costs->side].runs.count;
	row->self.samples[costs->side] += cost->self.samples / runs;
	row->total.samples[costs->side] += cost->total.samples / runs;
	row->is_on[costs->side] = true;
	row->has_callees |= cost->total.samples > cost->self.samples * (1 + 1e-9);
	diff_matrix_add(costs->diff, costs->self, index, costs->side, run, &cost->self);
	diff_matrix_add(costs->diff, costs->total, index, costs->side, run, &cost->total);
}

static struct run_cost_request request_of(const struct diff *diff, enum side side)
{
	return (struct run_cost_request){ .node_keys = diff->sides[side].node_keys,
					  .entry_keys = diff->sides[side].entry_keys,
					  .key_count = diff->key_count,
					  .pairs = diff->pairs };
}

static void ignore_cost(void *context, uint32_t run, uint32_t index, const struct key_cost *cost)
{
	(void)context, (void)run, (void)index, (void)cost;
}

/* Replaces the rows of frames and of tasks with one for each pair of them that occurs. */
static void pair_rows(struct diff *diff)
{
	diff->pairs = xcalloc(1, sizeof(*diff->pairs));
	each_side(side) {
		struct run_cost_request request = request_of(diff, side);
		request.visit = ignore_cost;
		costs_by_run(diff->sides[side].profile, &request);
	}
	SCOPED(free_at) struct diff_row *halves = diff->rows.items;
	memset(&diff->rows, 0, sizeof(diff->rows));
	vec_extend_to(&diff->rows, diff->pairs->count);
	for (size_t i = 0; i < diff->pairs->capacity; i++) {
		const struct idmap_slot *pair = &diff->pairs->slots[i];
		if (!pair->id)
			continue;
		struct diff_row *row = &diff->rows.items[pair->id - 1];
		*row = halves[pair->subkey];
		row->group =
			group_join(diff->options.grouping, &row->group, &halves[pair->key].group);
	}
}

/* They must differ from those of the other side too. */
static void choose_shown_names(struct diff *diff)
{
	if (!(diff->options.grouping->parts & GROUP_FUNCTION))
		return;
	SCOPED(free_at) struct shown_name *names = xcalloc(diff->rows.count, sizeof(*names));
	for (size_t i = 0; i < diff->rows.count; i++) {
		const struct group *group = &diff->rows.items[i].group;
		names[i].full = group->function;
		names[i].file = function_row_telling_file(group_function_row(group));
	}
	shown_names_choose(names, diff->rows.count,
			   diff->options.is_of_causes ||
				   diff->sides[AFTER].profile->view->options.naming.full_names,
			   &diff->match.names);
	for (size_t i = 0; i < diff->rows.count; i++)
		diff->rows.items[i].group.shown = names[i].shown;
}

void diff_gather_rows(struct diff *diff, struct cost_matrix *self, struct cost_matrix *total)
{
	const struct grouping *grouping = diff->options.grouping;
	struct builder builder = { .diff = diff };
	each_side(side) {
		struct diff_side *source = &diff->sides[side];
		if (grouping->is_of_frames)
			source->node_keys = rows_of_nodes(&builder, side);
		if (grouping->is_of_tasks)
			source->entry_keys = rows_of_entries(&builder, side);
		else
			source->node_rows = source->node_keys;
	}
	idmap_free(&builder.index);
	idmap_free(&builder.places);
	diff->key_count = diff->rows.count + 1;
	if (grouping->is_of_frames && grouping->is_of_tasks)
		pair_rows(diff);
	choose_shown_names(diff);
	*self = diff_matrix_new(diff, diff->rows.count);
	*total = diff_matrix_new(diff, diff->rows.count);
	each_side(side) {
		struct row_costs costs = {
			.diff = diff, .side = side, .self = self, .total = total
		};
		struct run_cost_request request = request_of(diff, side);
		request.visit = add_row_cost;
		request.context = &costs;
		costs_by_run(diff->sides[side].profile, &request);
	}
	cost_matrix_finish(self);
	cost_matrix_finish(total);
}

static bool lacks_name(const struct diff_row *row, const struct grouping *grouping)
{
	return (grouping->parts & GROUP_FUNCTION && !grouping->is_of_source &&
		name_is_placeholder(row->group.function)) ||
	       group_is_unknown(grouping, &row->group);
}

/* The shares of one binary that have no name. */
struct unnamed {
	double self[SIDE_COUNT], total[SIDE_COUNT];
};

/* Whether the side that lacks the row has enough more without a name to be hiding it. */
static bool may_be_hidden(const struct diff_row *row, const struct unnamed *own,
			  const struct unnamed *anywhere)
{
	enum side has = row->is_on[BEFORE] ? BEFORE : AFTER, lacks = other_side(has);
	if (row->is_on[lacks])
		return false;
	double surplus =
		own->self[lacks] - own->self[has] + anywhere->self[lacks] - anywhere->self[has];
	if (row->self.shares[has] > 0)
		return surplus >= row->self.shares[has] / 2;
	return own->total[lacks] + anywhere->total[lacks] >= row->total.shares[has] / 2;
}

size_t diff_mark_unnamed(struct diff *diff)
{
	/* Slot 0 is for what could be in any binary. */
	SCOPED(free_at) struct unnamed *binaries =
		xcalloc(diff->match.names.strings.count + 1, sizeof(*binaries));
	struct unnamed nothing = { 0 };
	vec_each(row, &diff->rows) {
		row->is_unnamed = lacks_name(row, diff->options.grouping);
		if (diff->match.ignores_binaries ||
		    (row->group.dso && text_equal(row->group.dso, UNKNOWN_NAME)))
			row->binary = 0;
		each_side(side) {
			binaries[row->binary].self[side] +=
				row->is_unnamed * row->self.shares[side];
			binaries[row->binary].total[side] +=
				row->is_unnamed * row->total.shares[side];
		}
	}
	size_t hidden = 0;
	vec_each(row, &diff->rows) {
		if (row->is_unnamed ||
		    !may_be_hidden(row, row->binary ? &binaries[row->binary] : &nothing, binaries))
			continue;
		row->is_unnamed = true;
		hidden++;
	}
	return hidden;
}
