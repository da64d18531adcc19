#include <math.h>

#include "cli/commands.h"
#include "cli/query.h"
#include "output/table_row.h"
#include "views/top/group_columns.h"
#include "views/tree/outline.h"

#define DEFAULT_MIN_PERCENT 0.5
/* Forks that are drawn: off a terminal, and for each column of one. */
#define MOST_LEVELS 64
#define COLUMNS_PER_LEVEL 10

static const struct option reverse_option = {
	.name = "reverse",
	.type = OPTION_FLAG,
	.help = "start from the leaves, and list each function's callers below it",
};
static const struct option min_option = {
	.name = "min",
	.type = OPTION_NUMBER,
	.placeholder = "PERCENT",
	.help = "leave out the branches with less of the whole (default: 0.5)",
};

static const struct option *const options[] = { &reverse_option, &min_option, NULL };

static void build_line(struct table_row *line, const struct branches *tree,
		       const struct branch *branch, const struct group *group, const char *outlined)
{
	double whole = tree->profile->sum.weight;
	table_row_reset(line);
	table_row_add(line, (struct column){ "depth" }, unsigned_value(branch->depth));
	table_row_add(line, (struct column){ NULL, "Total", STYLE_PERCENT },
		      share_value(branch->total.weight, whole));
	table_row_add(line,
		      (struct column){ NULL, tree->is_reversed ? NULL : "Self", STYLE_PERCENT },
		      branch->self.samples != 0 ? share_value(branch->self.weight, whole)
						: (struct value){ 0 });
	table_row_add(line, (struct column){ NULL, "Samples", STYLE_COUNT },
		      number_value(branch->total.samples));
	table_row_add(line, (struct column){ NULL, "Binary" },
		      coloured(DIM, text_value(group->dso)));
	table_row_add(line, (struct column){ NULL, "Function" }, text_value(outlined));
	group_columns_add(line, GROUPING_BY_FUNCTION, group, 0, false);
	table_row_add(line, (struct column){ "self_samples" }, number_value(branch->self.samples));
	table_row_add(line, (struct column){ "self_weight" }, number_value(branch->self.weight));
	table_row_add(line, (struct column){ "total_samples" },
		      number_value(branch->total.samples));
	table_row_add(line, (struct column){ "total_weight" }, number_value(branch->total.weight));
	group_columns_add_file(line, GROUPING_BY_FUNCTION, group);
}

static void put_rows(struct output *output, const struct branches *tree,
		     const struct outline *outline, size_t count)
{
	size_t width = output_width_of(output);
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	SCOPED(vec_free) struct buffer outlined = { 0 };
	build_line(&header, tree, tree->all.items, &(struct group){ 0 }, NULL);
	struct table table = { "rows", NULL, header.columns, header.count, .is_main = true };
	output_begin_table(output, &table);
	for (size_t i = 0; i < count; i++) {
		uint32_t branch = outline->items[i].branch;
		struct group group = branch_group(tree, branch);
		outlined.count = 0;
		outline_append_guides(&outlined, outline, i,
				      width ? width / COLUMNS_PER_LEVEL : MOST_LEVELS);
		buffer_puts(&outlined, group_shown_function(&group));
		build_line(&line, tree, &tree->all.items[branch], &group, buffer_text(&outlined));
		output_row(output, line.values);
	}
	output_end_table(output);
}

static struct error *run(const struct arguments *arguments)
{
	double least = option_number(arguments, &min_option, DEFAULT_MIN_PERCENT);
	if (least > 100)
		return error_usage("--min is a percentage, from 0 to 100");
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	request.filter.view.may_be_coarse = true;
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
	SCOPED(branches_free) struct branches tree;
	branches_init(&tree, query.profile, option_given(arguments, &reverse_option));
	SCOPED(vec_free) struct outline outline = outline_of(
		&tree, (struct outline_limits){ .least_weight = fabs(query.profile->sum.weight) *
								least / 100 });

	TRY(destination_open_tables(&query.destination, arguments));
	struct output *output = query.destination.output;
	query_put_heading(output, query.profile);
	output_line(output, DIM, "Below a function %s",
		    tree.is_reversed ? "are its callers" : "is what it calls");
	size_t shown = destination_rows_to_show(arguments, outline.count, 0);
	put_rows(output, &tree, &outline, shown);
	destination_note_hidden_rows(output, shown, outline.count);
	if (shown == outline.count && outline.count < tree.all.count - 1)
		output_line(output, DIM, "Branches under %g%% are left out; --min changes that.",
			    least);
	return destination_finish(&query.destination);
}

const struct command tree_command = {
	.name = "tree",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "print the call tree, from the roots or from the leaves",
	.description =
		"Prints each chain of calls with its share of the whole, the heaviest first. Lines\n"
		"join the functions that share a caller, and an only callee stands right below\n"
		"its caller. DB (default: " DEFAULT_DATABASE ") may also be a capture.",
	.examples = "pdb tree --min 5\n"
		    "pdb tree --reverse --focus crc32_frame",
	.groups = { { "Options", options }, FILTER_OPTIONS, TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
