#include "views/outliers/outliers.h"

#include <math.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "output/fit.h"
#include "views/labels/values.h"

#define DEFAULT_ROWS 5
#define MOST_DEFAULT_ROWS 30
#define SHOWN_FUNCTIONS 3
#define NAME_COLUMNS 60

struct row_writer {
	struct output *output;
	const struct catalog *catalog;
	struct labelled_runs labels;
	const char **paths; /* by run */
	struct arena arena;
};

static void row_writer_free(struct row_writer *writer)
{
	run_labels_free(&writer->labels);
	free(writer->paths);
	arena_free(&writer->arena);
}

/* The labels in which it differs from some other run, or else its file. The caller owns it. */
static char *name_of(const struct row_writer *writer, uint32_t run)
{
	struct buffer text = { 0 };
	vec_each(label, &writer->labels.items[run]) {
		bool is_common = true;
		for (size_t other = 1; is_common && other < writer->labels.count; other++)
			is_common = run_labels_find(&writer->labels.items[other], label->key) ==
				    label->value;
		if (!is_common)
			buffer_printf(&text, "%s%s=%s", text.count ? " " : "", label->key,
				      label->value);
	}
	if (!text.count && writer->paths[run])
		buffer_puts(&text, path_base_name(writer->paths[run]));
	return buffer_take(&text);
}

static struct value function_value(struct row_writer *writer, const struct odd_function *odd)
{
	struct value members[] = {
		keyed("function",
		      text_value(function_name(&writer->catalog->functions.items[odd->function]))),
		keyed("dso", text_value(catalog_dso_of(writer->catalog, odd->function)->name)),
		keyed("share", number_value(100 * odd->share)),
		keyed("typical_share", number_value(100 * odd->typical)),
	};
	return object_value(arena_copy(&writer->arena, members, sizeof(members)),
			    COUNT_OF(members));
}

static struct value function_text(struct row_writer *writer, const struct odd_function *odd)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	fit_name(&text, function_name(&writer->catalog->functions.items[odd->function]),
		 NAME_COLUMNS);
	buffer_printf(&text, ": %.1f%%, typically %.1f%%", 100 * odd->share, 100 * odd->typical);
	return text_value(arena_text(&writer->arena, text.items, text.count));
}

static void put_row(struct row_writer *writer, const struct odd_run *run)
{
	struct value functions[OUTLIER_FUNCTIONS], texts[OUTLIER_FUNCTIONS];
	size_t count = 0;
	arena_reset(&writer->arena);
	for (; count < OUTLIER_FUNCTIONS && run->functions[count].function; count++) {
		functions[count] = function_value(writer, &run->functions[count]);
		texts[count] = function_text(writer, &run->functions[count]);
	}
	bool is_for_people = !output_is_for_programs(output_format_of(writer->output));
	SCOPED(free_at) char *name = is_for_people ? name_of(writer, run->run) : NULL;
	output_row(writer->output,
		   (struct value[]){ unsigned_value(run->run), number_value(100 * run->distance),
				     number_value(100 * run->noise), number_value(run->samples),
				     bool_value(run->is_outlier),
				     coloured(run->is_outlier ? RED : DIM,
					      text_value(run->is_outlier ? "outlier" : "usual")),
				     text_value(name), text_value(writer->paths[run->run]),
				     labels_value(&writer->arena, &writer->labels.items[run->run]),
				     list_value(functions, count),
				     list_value(texts, MIN(count, SHOWN_FUNCTIONS)) });
}

static struct error *run(const struct arguments *arguments)
{
	static const struct column columns[] = {
		{ .key = "run", .heading = "Run", .style = STYLE_PLAIN },
		{ .key = "distance", .heading = "Distance", .style = STYLE_PERCENT },
		{ .key = "noise", .heading = "Noise", .style = STYLE_PERCENT },
		{ .key = "samples", .heading = "Samples", .style = STYLE_COUNT },
		{ .key = "outlier" },
		{ .heading = "Verdict" },
		{ .heading = "Which" },
		{ .key = "path" },
		{ .key = "labels" },
		{ .key = "functions" },
		{ .heading = "Functions", .style = STYLE_DETAIL },
	};
	struct profile_request request;
	SCOPED(query_close) struct query query = { .destination.may_hold_facts = true };
	SCOPED(vec_free) struct odd_runs runs = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	request.filter.view.naming.joins_unnamed = true;
	TRY(query_load(&query, arguments, arguments_operand(arguments, 0), &request));
	TRY(outliers_find(query.profile, &runs));
	TRY(destination_open_tables(&query.destination, arguments));
	struct catalog *catalog = query.database->catalog;
	SCOPED(row_writer_free) struct row_writer writer = {
		.output = query.destination.output,
		.catalog = catalog,
		.labels = run_labels_load(catalog),
		.paths = xcalloc(catalog->runs.count, sizeof(*writer.paths)),
	};
	each_row(fact, &catalog->facts) {
		if (text_equal(fact->key, FACT_PATH))
			writer.paths[fact->run] = fact->value;
	}
	size_t outliers = 0;
	vec_each(odd, &runs)
		outliers += odd->is_outlier;
	query_put_heading(writer.output, query.profile);
	output_line(
		writer.output, PLAIN,
		"%zu outlier%s. Distance is how much of a run would have to move for it to be typical",
		outliers, plural((double)outliers));
	output_value(writer.output, "outliers", unsigned_value(outliers));
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	size_t shown = destination_rows_to_show(
		arguments, runs.count, MIN(MAX(outliers, DEFAULT_ROWS), MOST_DEFAULT_ROWS));
	output_begin_table(writer.output, &table);
	for (size_t i = 0; i < shown; i++)
		put_row(&writer, &runs.items[i]);
	output_end_table(writer.output);
	destination_note_hidden_rows(writer.output, shown, runs.count);
	return destination_finish(&query.destination);
}

const struct command outliers_command = {
	.name = "outliers",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "name the runs whose profile is least like the others'",
	.description = "Ranks the runs of DB (default: " DEFAULT_DATABASE
		       ") by how far their functions' shares\n"
		       "are from the typical ones, and names the functions that set each apart.",
	.examples = "pdb outliers all.db\n"
		    "pdb outliers all.db --where firmware=2.1",
	.groups = { FILTER_OPTIONS, TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
