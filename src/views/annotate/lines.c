/* The source view: the rows summed by line, with the lines between them. */
#include "views/annotate/state.h"

/* The lines of one function in one file. */
struct group {
	bool is_inlined;
	double weight;
};

struct summed_line {
	struct annotated_line line;
	uint32_t group, dso;
	struct group order; /* its group's, once that is complete */
	/* So that recursion counts once. */
	const struct annotated_row *last_row;
	const struct call_path *last_path;
};

struct summing {
	VEC(struct summed_line) lines;
	VEC(struct group) groups;
	struct idmap line_index, group_index;
	struct strpool names;
};

static uint32_t name_id(struct summing *summing, const char *name)
{
	return name ? strpool_id(&summing->names, name, strlen(name)) : 0;
}

static struct summed_line *line_of(struct summing *summing, const struct annotated_place *place)
{
	uint32_t *group = idmap_at(&summing->group_index, name_id(summing, place->function),
				   name_id(summing, place->file));
	if (!*group) {
		vec_push(&summing->groups, (struct group){ .is_inlined = true });
		*group = (uint32_t)summing->groups.count;
	}
	summing->groups.items[*group - 1].is_inlined &= place->caller || !place->file;
	uint32_t *id = idmap_at(&summing->line_index, place->line, *group);
	if (!*id) {
		struct annotated_line line = { .function = place->function,
					       .file = place->file,
					       .line = place->line,
					       .source = place->source,
					       .has_code = true };
		vec_push(&summing->lines, (struct summed_line){ .line = line,
								.group = *group - 1,
								.dso = place->dso });
		*id = (uint32_t)summing->lines.count;
	}
	return &summing->lines.items[*id - 1];
}

static const struct annotated_place nowhere = { 0 };

static void add_total(void *summing, struct annotated_row *row, const struct call_path *path)
{
	for (const struct annotated_place *place = row->place ? row->place : &nowhere; place;
	     place = place->caller) {
		struct summed_line *line = line_of(summing, place);
		if (line->last_path != path)
			cost_add(&line->line.total, &path->cost);
		line->last_path = path;
	}
}

static void add_row(struct summing *summing, const struct annotated_row *row)
{
	struct summed_line *own = line_of(summing, row->place ? row->place : &nowhere);
	cost_add(&own->line.cost, &row->cost);
	summing->groups.items[own->group].weight += row->cost.weight;
	own->last_row = row;
	for (const struct annotated_place *call = row->place ? row->place->caller : NULL; call;
	     call = call->caller) {
		struct summed_line *caller = line_of(summing, call);
		if (caller->last_row == row)
			continue;
		caller->last_row = row;
		cost_add(&caller->line.inlined, &row->cost);
		summing->groups.items[caller->group].weight += row->cost.weight;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct summed_line *a = left, *b = right;
	if (a->group == b->group)
		return COMPARE(a->line.line, b->line.line);
	if (a->order.is_inlined != b->order.is_inlined)
		return COMPARE(a->order.is_inlined, b->order.is_inlined);
	int order = COMPARE(b->order.weight, a->order.weight);
	return order ? order : COMPARE(a->group, b->group);
}

static void add_lines_between(struct annotator *annotator, const struct annotated_line *from,
			      const struct annotated_line *to)
{
	if (!from->source || !to->source || to->line - from->line > MAX_LINES_BETWEEN + 1)
		return;
	for (uint32_t line = from->line + 1; line < to->line; line++)
		vec_push(&annotator->annotation->lines,
			 (struct annotated_line){
				 .function = from->function,
				 .file = from->file,
				 .line = line,
				 .source = source_line(annotator, from->file, line) });
}

void annotator_add_line_view(struct annotator *annotator)
{
	struct annotation *annotation = annotator->annotation;
	struct summing summing = { 0 };
	bool has_places = false;
	vec_each(row, &annotation->rows) {
		has_places |= row->place != NULL;
		if (row->place || row->cost.samples != 0)
			add_row(&summing, row);
	}
	annotator_each_passed_row(annotator, add_total, &summing);
	vec_each(line, &summing.lines)
		line->order = summing.groups.items[line->group];
	vec_sort(&summing.lines, compare_lines);
	for (size_t i = 0; has_places && i < summing.lines.count; i++) {
		struct summed_line *line = &summing.lines.items[i];
		if (i && line->group == line[-1].group) {
			line->line.function = line[-1].line.function;
			line->line.file = line[-1].line.file;
			annotator->dso = line->dso;
			add_lines_between(annotator, &line[-1].line, &line->line);
		}
		vec_push(&annotation->lines, line->line);
	}
	vec_free(&summing.lines);
	vec_free(&summing.groups);
	idmap_free(&summing.line_index);
	idmap_free(&summing.group_index);
	strpool_free(&summing.names);
}
