#include <signal.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "output/output.h"
#include "store/database.h"

static struct error *run_command(const char *name, char **words)
{
	const struct command *command;
	SCOPED(arguments_free) struct arguments arguments = { 0 };
	TRY(command_find(name, &command));
	TRY(arguments_parse(command, words, &arguments));
	if (!arguments.wants_help)
		return command->run(&arguments);
	help_print_command(stdout, command);
	return NULL;
}

static bool asks_for_help(const char *word)
{
	return text_index((const char *[]){ "help", "--help", "-h", NULL }, word) >= 0;
}

static struct error *run(char **words)
{
	const char *first = words[0];
	if (!first) {
		help_print_overview(stderr);
		return error_usage("no command was given");
	}
	if (text_equal(first, "--version") || text_equal(first, "-V")) {
		printf("pdb %s (database format %d)\n", PDB_VERSION, PDB_FORMAT_VERSION);
		return NULL;
	}
	if (!asks_for_help(first) && *first == '-')
		return error_usage(
			"'%s' is not a command, and options follow theirs; see `pdb --help`",
			first);
	if (!asks_for_help(first))
		return run_command(first, words + 1);
	if (words[1] && !asks_for_help(words[1]))
		return run_command(words[1], (char *[]){ "--help", NULL });
	help_print_overview(stdout);
	return NULL;
}

int main(int argc, char **argv)
{
	/* A reader that has had enough ends pdb quietly; a file size limit is an ordinary error. */
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	/* Otherwise SQLite takes a lock for every allocation, to count it. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

	struct error *error = run(argv + (argc > 0));
	if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
		error = error_errno("cannot write to standard output");
	if (!error)
		return EXIT_SUCCESS;
	int status = (int)error->kind;
	output_print_diagnostic(error->message);
	error_free(error);
	return status;
}
