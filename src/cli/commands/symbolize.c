#include <unistd.h>

#include "base/read_set.h"
#include "base/text.h"
#include "cli/annotate_query.h"
#include "cli/commands.h"
#include "cli/provenance.h"
#include "cli/replacing.h"
#include "cli/sources.h"
#include "cli/summary.h"

static const struct option symbolize_output_option = {
	.name = "output",
	.type = OPTION_TEXT,
	.placeholder = "DB",
	.help = "write this database, and leave the first as it is",
	.letter = 'o',
};

static const struct option *const options[] = { &symbolize_output_option, &force_option, NULL };

static struct error *check_is_database(const struct arguments *arguments, const char *path,
				       const char *output)
{
	if (access(path, R_OK) || file_kind_of(path) != FILE_OTHER)
		return NULL;
	SCOPED(vec_free) struct buffer command = { 0 };
	buffer_puts(&command, "pdb import");
	command_append_word(&command, path);
	sources_append_symbol_options(&command, arguments);
	if (output != path)
		option_append(&command, &symbolize_output_option, output);
	return error_new("%s: not a pdb database; if it is a capture, `%s` makes one", path,
			 buffer_text(&command));
}

/* So that advice to import again has these sources too. */
static void remember_options(const struct arguments *arguments, struct catalog *catalog)
{
	if (catalog->runs.count < 2)
		return;
	const char **stored = &catalog->runs.items[1].import_arguments;
	SCOPED(vec_free) struct buffer words = { 0 };
	buffer_printf(&words, "%s\n", *stored ? *stored : "\n");
	provenance_add_options(&words, arguments, lasting_options);
	*stored = catalog_text(catalog, buffer_text(&words));
}

static struct error *run(const struct arguments *arguments)
{
	const char *path = arguments_operand(arguments, 0) ? arguments_operand(arguments, 0)
							   : DEFAULT_DATABASE;
	const char *output;
	TRY(sources_output_database(arguments, path, &output));
	struct symbol_sources sources = sources_for_symbols(arguments);
	TRY(source_keeping_from(arguments, &sources));
	size_t source_files = 0;
	sources.kept_source_files = &source_files;
	SCOPED(database_close_at) struct database *database = NULL;
	TRY(check_is_database(arguments, path, output));
	TRY(database_open(path, path, &database));
	if (replacing_is_same_name(output, path)) {
		output = path;
		TRY(replacing_check_writable(arguments, path));
	} else {
		read_set_add(path);
		TRY(replacing_check_database(arguments, output, NULL));
	}
	/* Whoever left source out of a database does not expect it back. */
	sources.keeps_source &= !remedy_has_option(database, "--no-source") ||
				sources.source_dirs.count || sources.source_maps.count;
	remember_options(arguments, database->catalog);
	TRY(import_symbols(database, &sources, output));
	return summary_print(database->catalog, output, NULL, source_files);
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
	.groups = { { "Symbols", symbol_options },
		    { "Source", source_keeping_options },
		    { "Output", options } },
	.run = run,
};
