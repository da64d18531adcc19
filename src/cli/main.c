#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/program.h"
#include "store/database.h"

static struct error *run_command(const char *name, char **words)
{
	const struct command *command;
	TRY(command_find(name, &command));
	return program_run_command(command, words);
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
	return program_main(argc, argv, run);
}
