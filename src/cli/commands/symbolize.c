#include "base/read_set.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/replacing.h"
#include "cli/sources.h"
#include "cli/summary.h"
#include "output/output.h"
#include "unwind/unwind.h"

static const struct option symbolize_output_option = {
	.name = "output",
	.type = OPTION_TEXT,
	.placeholder = "DB",
	.help = "write this database, and leave the first as it is",
	.letter = 'o',
};

static const struct option *const options[] = { &symbolize_output_option, &force_option, NULL };

static void warn_of_unwinding(const struct catalog *catalog)
{
	double cut_short = 0;
	each_row(tally, &catalog->unwind_tallies) {
		enum dso_status status = catalog->dsos.items[tally->dso].status;
		bool is_found = status == DSO_VERIFIED || status == DSO_UNVERIFIED ||
				status == DSO_STRIPPED;
		if (is_found &&
		    text_equal(tally->outcome, unwind_outcome_names[UNWIND_BINARY_MISSING]))
			cut_short += (double)tally->samples;
	}
	SCOPED(free_at) char *text = xasprintf(
		"%s stack%s stopped at a binary that has now been found; stack dumps are not "
		"stored, so import the capture again to unwind them",
		format_number(cut_short, STYLE_COUNT).text, plural(cut_short));
	if (cut_short > 0)
		print_warning(text);
}

static struct error *run(const struct arguments *arguments)
{
	const char *path = operand(arguments, 0) ? operand(arguments, 0) : DEFAULT_DATABASE;
	const char *output;
	TRY(output_database_from(arguments, path, &output));
	struct symbol_sources sources = symbol_sources_from(arguments);
	SCOPED(database_close_at) struct database *database = NULL;
	TRY(database_open(path, path, &database));
	if (replacing_is_same_name(output, path)) {
		output = path;
		TRY(replacing_check_writable(arguments, path));
	} else {
		read_set_add(path);
		TRY(replacing_check_database(arguments, output, NULL));
	}
	TRY(import_symbols(database, &sources, output));
	warn_of_unwinding(database->catalog);
	return print_summary(database->catalog, output, NULL);
}

const struct command symbolize_command = {
	.name = "symbolize",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "name a database's addresses, when binaries turn up later",
	.description = "Resolves the addresses in DB (default: " DEFAULT_DATABASE
		       ") again, with new sources of\n"
		       "symbols. No name is lost, and the file changes all at once or not at all.\n"
		       "Stacks stay as they are: to unwind further, import the capture again.",
	.examples = "pdb symbolize --symfs sysroot --kallsyms kallsyms",
	.groups = { { "Symbols", symbol_options }, { "Output", options } },
	.run = run,
};
