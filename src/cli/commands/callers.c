#include "views/callers/callers.h"
#include "cli/commands.h"
#include "cli/query.h"

#define DEFAULT_ROWS 20

struct listing {
	const struct arguments *arguments;
	const struct profile *profile;
	struct output *output;
	struct cost total; /* of the function */
};

static void put_rows(const struct listing *listing, const struct top_rows *rows,
		     const char *relation)
{
	for (size_t i = 0;
	     i < destination_rows_to_show(listing->arguments, rows->count, DEFAULT_ROWS); i++) {
		const struct top_row *row = &rows->items[i];
		output_row(listing->output,
			   (struct value[]){
				   text_value(relation),
				   share_value(row->total.weight, listing->total.weight),
				   share_value(row->total.weight, listing->profile->sum.weight),
				   number_value(row->total.samples),
				   number_value(row->total.weight),
				   text_value(row->group.function),
				   text_value(group_shown_function(&row->group)),
				   coloured(DIM, text_value(row->group.dso)),
				   text_value(group_function_row(&row->group).file),
			   });
	}
}

static void put_tables(const struct listing *listing, const struct callers *callers)
{
	const struct profile *profile = listing->profile;
	struct column columns[] = {
		{ NULL },
		{ NULL, "Of it", STYLE_PERCENT },
		{ NULL, "Of all", STYLE_PERCENT },
		{ "samples", "Samples", STYLE_COUNT },
		{ "weight",
		  profile->sum.weight != profile->sum.samples ? weight_heading(profile->unit)
							      : NULL,
		  style_of_unit(profile->unit) },
		{ "function" },
		{ NULL, "Function", STYLE_NAME },
		{ "dso", "Binary" },
		{ "file" },
	};
	const struct {
		const char *key, *relation, *title, *when_empty;
		const struct top_rows *rows;
	} parts[] = {
		{ "callers", "caller", "Called by", "No caller was recorded", &callers->callers },
		{ "callees", "callee", "Calls", "No sample was taken in a callee",
		  &callers->callees },
	};
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		size_t count = parts[i].rows->count;
		struct table table = { .key = parts[i].key,
				       .title = parts[i].title,
				       .columns = columns,
				       .column_count = COUNT_OF(columns),
				       .is_hidden = !count };
		output_begin_table(listing->output, &table);
		put_rows(listing, parts[i].rows, parts[i].relation);
		output_end_table(listing->output);
		destination_note_hidden_rows(
			listing->output,
			destination_rows_to_show(listing->arguments, count, DEFAULT_ROWS), count);
		if (!count) {
			output_line(listing->output, PLAIN, "%s", "");
			output_line(listing->output, DIM, "%s.", parts[i].when_empty);
		}
	}

	/* CSV has room for one table only. */
	columns[0].key = "relation";
	struct table both = { .key = NULL,
			      .title = NULL,
			      .columns = columns,
			      .column_count = COUNT_OF(columns),
			      .is_main = true,
			      .is_hidden = true };
	output_begin_table(listing->output, &both);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		put_rows(listing, parts[i].rows, parts[i].relation);
	output_end_table(listing->output);
}

static void put_function(const struct listing *listing, const struct top_row *function)
{
	struct output *output = listing->output;
	double whole = listing->profile->sum.weight;
	output_line(output, PLAIN, "%s", "");
	output_line(output, BOLD, "%s in %s", group_shown_function(&function->group),
		    function->group.dso);
	output_line(output, PLAIN, "  total %s, self %s",
		    format_number(share_value(function->total.weight, whole).number, STYLE_PERCENT)
			    .text,
		    format_number(share_value(function->self.weight, whole).number, STYLE_PERCENT)
			    .text);
	output_value(output, "function", text_value(function->group.function));
	output_value(output, "dso", text_value(function->group.dso));
	output_value(output, "file", text_value(group_function_row(&function->group).file));
	output_value(output, "self_samples", number_value(function->self.samples));
	output_value(output, "self_weight", number_value(function->self.weight));
	output_value(output, "total_samples", number_value(function->total.samples));
	output_value(output, "total_weight", number_value(function->total.weight));
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(callers_free) struct callers callers = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	request.filter.view.may_be_coarse = true;
	TRY(query_load(&query, arguments, arguments_operand(arguments, 1), &request));
	TRY(callers_find(query.profile, arguments_operand(arguments, 0), &callers));

	TRY(destination_open_tables(&query.destination, arguments));
	struct listing listing = { .arguments = arguments,
				   .profile = query.profile,
				   .output = query.destination.output,
				   .total = callers.function.total };
	query_put_heading(listing.output, query.profile);
	put_function(&listing, &callers.function);
	put_tables(&listing, &callers);
	return destination_finish(&query.destination);
}

const struct command callers_command = {
	.name = "callers",
	.operands = "FUNCTION [DB]",
	.min_operands = 1,
	.max_operands = 2,
	.summary = "show who calls a function, and what it calls",
	.description =
		"Splits a function's total cost by direct caller and by direct callee. A unique\n"
		"part of its name is enough. A recursive function is among its own callers, so\n"
		"the rows may add up to more than the whole.",
	.examples = "pdb callers crc32_frame\n"
		    "pdb callers gpu_alloc --comm RenderThread",
	.groups = { FILTER_OPTIONS, TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
