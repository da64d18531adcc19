/* A flame graph of the outstanding bytes, in which colour shows what is growing. */
#include "views/flame/flame.h"
#include "views/leaks/render.h"

/* What is measured of each node: the weight that has each trend, and then the rate of growth. */
enum { GROWTH = TREND_GONE, MEASURES };

struct verdicts {
	double measures[MEASURES];
	bool is_sure;
};

struct drawing {
	struct call_tree tree;
	VEC(struct verdicts) verdicts; /* by node */
	const struct leaks *first;     /* whose units the graph has */
};

/* The objects of one trend and kind of interrupt, and what is measured of them. */
struct layer {
	enum interrupt_kind interrupt;
	size_t measure;
	bool is_sure;
};

static void drawing_free(struct drawing *drawing)
{
	call_tree_free(&drawing->tree);
	vec_free(&drawing->verdicts);
}

static uint32_t add_root(struct call_tree *tree, uint32_t parent, const char *name)
{
	struct call_label label = { .name = name, .dso = "", .kind = CALL_TASK };
	return call_tree_child(tree, parent, call_tree_label(tree, label));
}

static void graft(struct drawing *drawing, uint32_t root, const struct call_tree *branch,
		  struct layer layer)
{
	struct call_tree *tree = &drawing->tree;
	SCOPED(free_at) uint32_t *places = xcalloc(branch->nodes.count, sizeof(*places));
	places[0] = root;
	for (uint32_t id = 0; id < branch->nodes.count; id++) {
		const struct call_node *node = &branch->nodes.items[id];
		if (id)
			places[id] =
				call_tree_child(tree, places[node->parent],
						call_tree_label(tree, *call_label_of(branch, id)));
		vec_extend_to(&drawing->verdicts, tree->nodes.count);
		drawing->verdicts.items[places[id]].measures[layer.measure] += node->self.weight;
		drawing->verdicts.items[places[id]].is_sure |= layer.is_sure;
		if (layer.measure == GROWTH)
			continue;
		cost_add(&tree->nodes.items[places[id]].self, &node->self);
		tree->nodes.items[places[id]].is_leaf |= node->is_leaf;
	}
}

/* A row's growth is shared among its objects as its weight is. */
static void add_objects(struct profile *profile, const struct leak_report *report,
			const struct leak_row *row, struct layer layer)
{
	const struct leaks *leaks = report->leaks;
	struct amount whole = row->classes.outstanding;
	double factor = layer.measure != GROWTH ? 1
			: leaks->plan.size      ? row->bytes_per_second / MAX(whole.bytes, 1)
						: row->count_per_second / whole.count;
	for (size_t i = 0; i < row->object_count; i++) {
		const struct allocation *is = leaks->objects.items[row->first_object + i].is;
		double weight = leaks->plan.size ? (double)is->size : 1;
		if (is->interrupt == layer.interrupt)
			vec_push(&profile->entries,
				 (struct profile_entry){
					 .thread = is->thread,
					 .node = report->whole_stacks ? is->node : is->caller,
					 .cpu = NO_ID,
					 .cost = { .samples = 1, .weight = weight * factor } });
	}
}

/* Each process has a root, and so has each kind of interrupt. */
static void add_layer(struct drawing *drawing, uint32_t root, const struct leak_report *report,
		      struct layer layer)
{
	const struct leaks *leaks = report->leaks;
	struct profile profile = { .catalog = leaks->selection.catalog,
				   .view = &leaks->selection.view };
	vec_each(row, &leaks->rows) {
		bool is_growing = row->trend == TREND_GROWING;
		if ((layer.measure == GROWTH ? is_growing : row->trend == layer.measure) &&
		    layer.is_sure == (is_growing && row->is_sure))
			add_objects(&profile, report, row, layer);
	}
	if (!profile.entries.count)
		return;
	SCOPED(call_tree_free) struct call_tree branch;
	call_tree_build(
		&branch, &profile,
		(struct call_tree_options){ .root = layer.interrupt ? ROOT_NONE : ROOT_PROCESS });
	vec_free(&profile.entries);
	if (layer.interrupt)
		root = add_root(&drawing->tree, root, leak_interrupt_label(layer.interrupt));
	graft(drawing, root, &branch, layer);
}

static void add_family(struct drawing *drawing, uint32_t root, const struct leak_report *report)
{
	for (struct layer layer = { 0 }; layer.interrupt <= INTERRUPT_HARD; layer.interrupt++) {
		for (layer.measure = 0; layer.measure < MEASURES; layer.measure++) {
			layer.is_sure = false;
			add_layer(drawing, root, report, layer);
			layer.is_sure = true;
			add_layer(drawing, root, report, layer);
		}
	}
}

/* Also makes each node's verdicts those of its subtree. The caller owns the result. */
static struct flame_change *colour_nodes(struct drawing *drawing)
{
	const struct call_tree *tree = &drawing->tree;
	struct flame_change *changes = xcalloc(tree->nodes.count, sizeof(*changes));
	vec_extend_to(&drawing->verdicts, tree->nodes.count);
	for (size_t id = tree->nodes.count; id--;) {
		const struct call_node *node = &tree->nodes.items[id];
		const struct verdicts *own = &drawing->verdicts.items[id];
		struct verdicts *above = &drawing->verdicts.items[node->parent];
		double growing = own->measures[TREND_GROWING];
		changes[id] = (struct flame_change){ .change = growing / MAX(node->total.weight, 1),
						     .is_significant = growing > 0 };
		above->is_sure |= own->is_sure;
		for (size_t i = 0; id && i < MEASURES; i++)
			above->measures[i] += own->measures[i];
	}
	return changes;
}

static void describe_node(const void *context, uint32_t node, struct buffer *out)
{
	static const char *const words[MEASURES] = {
		[TREND_UNKNOWN] = "no verdict",        [TREND_GROWING] = "may be growing",
		[TREND_LEVELLED_OFF] = "levelled off", [TREND_ONE_OFF] = "one-off",
		[TREND_IN_FLIGHT] = "in flight",       [TREND_FREES_MISSED] = "frees missed",
		[TREND_LEFT_AT_EXIT] = "left at exit",
	};
	const struct drawing *drawing = context;
	const struct verdicts *verdicts = &drawing->verdicts.items[node];
	struct leak_row rate = { .bytes_per_second = verdicts->measures[GROWTH],
				 .count_per_second = verdicts->measures[GROWTH] };
	const char *separator = "";
	for (size_t trend = 0; trend < GROWTH; trend++) {
		bool is_growing = trend == TREND_GROWING;
		if (verdicts->measures[trend] == 0)
			continue;
		buffer_printf(out, "%s%s: %s", separator,
			      is_growing && verdicts->is_sure ? "steady growth" : words[trend],
			      format_number(verdicts->measures[trend],
					    drawing->first->plan.size ? STYLE_BYTES : STYLE_COUNT)
				      .text);
		if (is_growing)
			buffer_printf(out, ", %s", leak_format_growth(drawing->first, &rate).text);
		separator = "\n";
	}
}

static void add_heading(struct buffer *subtitle, const struct leak_report *report)
{
	SCOPED(free_at) char *heading = leak_heading(report);
	buffer_join(subtitle, "\n", heading);
	size_t growing;
	const struct leak_row *worst = leak_worst_growth(report->leaks, &growing);
	if (!worst)
		return;
	SCOPED(free_at) char *name = leak_row_name(report->leaks, worst);
	buffer_printf(subtitle, ". %s: %s, %s", worst->is_sure ? "Steady growth" : "May be growing",
		      name, leak_format_growth(report->leaks, worst).text);
}

void leak_write_flame(FILE *stream, struct leak_report report, const struct leak_families *families)
{
	SCOPED(drawing_free) struct drawing drawing = { .first = families->found.items[0] };
	SCOPED(vec_free) struct buffer subtitle = { 0 };
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	bool has_several = families->found.count > 1;
	call_tree_start(&drawing.tree);
	vec_each(leaks, &families->found) {
		report.leaks = *leaks;
		const char *family = report.leaks->plan.preset->name;
		add_heading(&subtitle, &report);
		vec_each(text, &report.leaks->warnings)
			warnings_add(&warnings, "%s%s%s", has_several ? family : "",
				     has_several ? ": " : "", *text);
		if (!report.leaks->objects.count)
			continue;
		add_family(&drawing, has_several ? add_root(&drawing.tree, 0, family) : 0, &report);
	}
	if (has_several)
		buffer_join(&subtitle, "\n",
			    "One family may hold another's memory, as pages hold slabs.");
	call_tree_finish(&drawing.tree);
	SCOPED(free_at) struct flame_change *changes = colour_nodes(&drawing);
	struct flame_diff colours = { .changes = changes,
				      .describe = describe_node,
				      .context = &drawing,
				      .more = "The part that is growing:",
				      .same = "none",
				      .keeps_costs = true };
	flame_write(stream,
		    &(struct flame){ .tree = &drawing.tree,
				     .diff = drawing.first->has_times ? &colours : NULL,
				     .unit = report.leaks->plan.size ? UNIT_BYTES : UNIT_COUNT,
				     .counted = "allocation",
				     .title = "Outstanding allocations",
				     .subtitle = buffer_text(&subtitle),
				     .warnings = &warnings });
}
