/* Lays each root's samples out in time order. */
#include "views/flame/excerpt.h"

/* A frame that the next slice may yet continue. */
struct open_frame {
	struct call_node node;
	struct flame_place place;
	struct flame_siblings children;
};

struct slice_sample {
	uint32_t node;
	struct cost cost;
	size_t next, end; /* of its labels that are still to be placed, in chart.labels */
};

/* The samples of one root. */
struct lane {
	VEC(struct open_frame) frames; /* from the root to the leaf */
	VEC(struct slice_sample) slice;
	double slice_weight, slice_from, slice_to;
};

struct chart {
	struct flame_excerpt *out;
	struct call_labeller labeller;
	double least;
	VEC(struct lane) lanes; /* by the root's label; the first is for stacks without one */
	VEC(uint32_t) labels;
};

static void close_frame(struct chart *chart, struct open_frame *frame, struct open_frame *parent)
{
	frame->node.first_child = frame->children.first;
	flame_excerpt_add(chart->out, &parent->children, frame->node, frame->place);
}

/* `depth` is at least 1. */
static void close_down_to(struct chart *chart, struct lane *lane, size_t depth)
{
	for (; lane->frames.count > depth; lane->frames.count--)
		close_frame(chart, vec_last(&lane->frames), vec_last(&lane->frames) - 1);
}

/* Lists each sample's labels, leaf first, so that they are placed from the end. */
static void list_labels(struct chart *chart, struct lane *lane, uint32_t root)
{
	const struct stack_node *nodes = chart->labeller.profile->view->nodes.items;
	chart->labels.count = 0;
	vec_each(sample, &lane->slice) {
		sample->end = chart->labels.count;
		for (uint32_t node = sample->node; node; node = nodes[node].parent)
			vec_push(&chart->labels,
				 call_label_of_frame(&chart->labeller, nodes[node].frame));
		vec_push(&chart->labels, root);
		sample->next = chart->labels.count;
	}
}

static uint32_t next_label(const struct chart *chart, const struct slice_sample *sample)
{
	return chart->labels.items[sample->next - 1];
}

/* The next label that more than half of the slice has, or LEFT_OUT_LABEL. Boyer and Moore's vote
 * finds the only one that can. */
static uint32_t find_majority(const struct chart *chart, const struct lane *lane)
{
	uint32_t leader = LEFT_OUT_LABEL;
	double lead = 0, weight = 0;
	vec_each(sample, &lane->slice) {
		lead += next_label(chart, sample) == leader ? sample->cost.weight
							    : -sample->cost.weight;
		if (lead < 0) {
			leader = next_label(chart, sample);
			lead = -lead;
		}
	}
	vec_each(sample, &lane->slice)
		weight += next_label(chart, sample) == leader ? sample->cost.weight : 0;
	return weight > lane->slice_weight / 2 ? leader : LEFT_OUT_LABEL;
}

/* Widens a frame by the slice, and returns the weight of the samples that go on above it. Only
 * those stay in the slice. */
static double extend_frame(struct chart *chart, struct lane *lane, size_t depth, uint32_t label)
{
	if (depth < lane->frames.count && lane->frames.items[depth].node.label != label)
		close_down_to(chart, lane, depth);
	if (depth == lane->frames.count) {
		double offset =
			depth ? vec_last(&lane->frames)->place.width - lane->slice_weight : 0;
		vec_push(&lane->frames,
			 (struct open_frame){
				 .node.label = label,
				 .place = { MAX(offset, 0), .from = lane->slice_from } });
	}
	struct open_frame *frame = &lane->frames.items[depth];
	frame->place.width += lane->slice_weight;
	frame->place.to = lane->slice_to;
	size_t kept = 0;
	double onward = 0;
	vec_each(sample, &lane->slice) {
		if (next_label(chart, sample) != label) {
			chart->out->is_condensed = true;
			continue;
		}
		cost_add(&frame->node.total, &sample->cost);
		if (--sample->next == sample->end) {
			cost_add(&frame->node.self, &sample->cost);
			continue;
		}
		onward += sample->cost.weight;
		lane->slice.items[kept++] = *sample;
	}
	lane->slice.count = kept;
	return onward;
}

static void place_slice(struct chart *chart, struct lane *lane, uint32_t root)
{
	list_labels(chart, lane, root);
	size_t depth = 0;
	for (uint32_t label = root;
	     extend_frame(chart, lane, depth++, label) > lane->slice_weight / 2;)
		label = find_majority(chart, lane);
	close_down_to(chart, lane, depth);
	chart->out->is_condensed |= lane->slice.count > 0;
	lane->slice.count = 0;
	lane->slice_weight = 0;
}

static struct lane *lane_of(struct chart *chart, uint32_t root)
{
	while (chart->lanes.count <= root)
		vec_push(&chart->lanes, (struct lane){ 0 });
	return &chart->lanes.items[root];
}

static struct error *chart_sample(void *context, const struct sample *sample)
{
	struct chart *chart = context;
	if (sample->time == NO_TIME)
		return error_new("--chart needs the time of each sample, which this input lacks");
	if (sample->weight < 0)
		return error_new("a sample has a negative weight, which no width can show");
	struct sample_origin origin = { .thread = sample->thread,
					.traits = sample_traits(&chart->labeller.profile->selection,
								sample),
					.cpu = sample->cpu };
	uint32_t root = call_label_of_root(&chart->labeller, origin, sample->node);
	struct lane *lane = lane_of(chart, root);
	const struct run *run = &chart->labeller.profile->catalog->runs.items[sample->run];
	lane->slice_to = run_seconds(run, sample->time);
	if (!lane->slice.count)
		lane->slice_from = lane->slice_to;
	vec_push(&lane->slice, (struct slice_sample){ .node = sample->node,
						      .cost = { sample->count, sample->weight } });
	lane->slice_weight += sample->weight;
	if (lane->slice_weight > 0 && lane->slice_weight >= chart->least)
		place_slice(chart, lane, root);
	return NULL;
}

/* NULL if the label is not that of a root. */
static struct open_frame *end_lane(struct chart *chart, uint32_t root)
{
	struct lane *lane = lane_of(chart, root);
	if (lane->slice.count)
		place_slice(chart, lane, root);
	close_down_to(chart, lane, 1);
	return lane->frames.items;
}

/* Roots stand side by side in the tree's order, after the stacks that have none. */
static void join_lanes(struct chart *chart, const struct call_tree *tree)
{
	const struct call_node *nodes = tree->nodes.items;
	struct open_frame *rootless = end_lane(chart, 0), whole = { 0 };
	if (rootless)
		whole = *rootless;
	for (uint32_t id = nodes->first_child; id; id = nodes[id].next_sibling) {
		struct open_frame *root = end_lane(chart, nodes[id].label);
		if (!root)
			continue;
		root->place.offset = whole.place.width;
		whole.place.width += root->place.width;
		close_frame(chart, root, &whole);
	}
	chart->out->nodes.items[0] = (struct call_node){ .first_child = whole.children.first,
							 .self = nodes->self,
							 .total = nodes->total };
}

struct error *flame_chart(struct flame_excerpt *out, struct call_tree *tree,
			  const struct profile *profile, struct call_tree_options options,
			  double least)
{
	struct chart chart = { .out = out, .labeller = { tree, profile, options }, .least = least };
	flame_excerpt_start(out);
	struct error *error = profile_each_sample(profile, chart_sample, &chart);
	join_lanes(&chart, tree);
	flame_excerpt_finish(out);
	vec_each(lane, &chart.lanes) {
		vec_free(&lane->frames);
		vec_free(&lane->slice);
	}
	vec_free(&chart.lanes);
	vec_free(&chart.labels);
	call_labeller_free(&chart.labeller);
	return error;
}
