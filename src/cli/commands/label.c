#include <unistd.h>

#include "base/text.h"
#include "cli/adding.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "cli/replacing.h"
#include "store/upgrade.h"
#include "views/labels/values.h"

static const struct option run_option = {
	.name = "run",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "only the Nth run",
};
static const struct option where_option = {
	.name = "where",
	.type = OPTION_LIST,
	.placeholder = "KEY=VALUE",
	.help = "only the runs that have this label; if repeated, all of them",
};

static const struct option *const options[] = { &run_option, &where_option, NULL };
static const struct option *const output_options[] = { &format_option, &limit_option, NULL };

#define DEFAULT_ROWS 30

static struct error *save(const struct database *database)
{
	SCOPED(db_writer_close) struct db_writer writer = { 0 };
	TRY(db_writer_copy(&writer, database->name, database));
	TRY(db_upgrade(&writer));
	TRY(error_wrap(database_check_in_place(database), "%s", database->name));
	return db_writer_commit(&writer, database->catalog, false);
}

static struct error *put_runs(const struct arguments *arguments, struct catalog *catalog,
			      const bool *chosen, size_t count)
{
	static const struct column columns[] = {
		{ .key = "run", .heading = "Run", .style = STYLE_PLAIN },
		{ .key = "labels", .heading = "Labels", .style = STYLE_WRAPPED },
	};
	SCOPED(run_labels_free) struct labelled_runs runs = run_labels_load(catalog);
	SCOPED(destination_close) struct destination destination = { .may_hold_facts = true };
	SCOPED(arena_free) struct arena arena = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	size_t shown = destination_rows_to_show(arguments, count, DEFAULT_ROWS);
	output_begin_table(destination.output, &table);
	for (size_t run = 1, left = shown; left; run++) {
		if (chosen[run])
			output_row(destination.output,
				   (struct value[]){ unsigned_value(run),
						     labels_value(&arena, &runs.items[run]) });
		left -= chosen[run];
	}
	output_end_table(destination.output);
	destination_note_hidden_rows(destination.output, shown, count);
	return destination_finish(&destination);
}

static struct error *run(const struct arguments *arguments)
{
	struct name_list labels = { .items = arguments->operands.items,
				    .count = arguments->operands.count };
	const char *path = DEFAULT_DATABASE;
	if (labels.count && (!strchr(labels.items[0], '=') || !access(labels.items[0], F_OK))) {
		path = *labels.items++;
		labels.count--;
	}
	TRY(run_labels_check(labels));
	TRY(run_labels_check(option_list(arguments, &where_option)));
	if (option_given(arguments, &run_option) && !option_count(arguments, &run_option, 0))
		return error_usage("runs are numbered from 1");
	SCOPED(adding_unlock) int lock __attribute__((unused)) =
		labels.count ? adding_lock(path) : -1;
	SCOPED(database_close_at) struct database *database = NULL;
	TRY(labels.count ? database_open(path, path, &database)
			 : sources_open_database(arguments, path, &database));
	struct filter filter = { .run_number = (uint32_t)MIN(
					 option_count(arguments, &run_option, 0), UINT32_MAX),
				 .labels = option_list(arguments, &where_option) };
	SCOPED(selection_free) struct selection selection = { 0 };
	TRY(filter_select(&filter, database, &selection));
	struct catalog *catalog = database->catalog;
	SCOPED(free_at) bool *chosen = xcalloc(catalog->runs.count, sizeof(*chosen));
	for (uint32_t id = 1; id < catalog->runs.count; id++)
		chosen[id] = run_set_has(selection.runs, id);
	size_t count = run_set_count(selection.runs, catalog);
	if (labels.count) {
		/* A selection adds markers to its catalog, so the file is opened afresh. */
		SCOPED(database_close_at) struct database *fresh = NULL;
		TRY(replacing_check_writable(arguments, path));
		TRY(database_open(path, path, &fresh));
		TRY(error_wrap(database_check_in_place(database), "%s", path));
		run_labels_set(fresh->catalog, chosen, labels);
		TRY(save(fresh));
		run_labels_set(catalog, chosen, labels);
	}
	return put_runs(arguments, catalog, chosen, count);
}

const struct command label_command = {
	.name = "label",
	.operands = "[DB] [KEY=VALUE...]",
	.max_operands = SIZE_MAX,
	.summary = "set or list the labels of a database's runs",
	.description = "Gives the runs of DB (default: " DEFAULT_DATABASE
		       ") these labels, and lists all that they\n"
		       "have. KEY= takes one away. Queries choose runs by label with --where.",
	.examples = "pdb label perf.db firmware=2.1 device=ap-17\n"
		    "pdb label --run 1 firmware=2.0",
	.groups = { { .title = "Runs", .options = options },
		    { .title = "Output", .options = output_options } },
	.run = run,
};
