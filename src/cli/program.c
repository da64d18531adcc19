#include "cli/program.h"

#include <signal.h>

#include "cli/finish.h"
#include "cli/help.h"
#include "store/database.h"

struct error *program_run_command(const struct command *command, char **words)
{
	SCOPED(arguments_free) struct arguments arguments = { 0 };
	TRY(arguments_parse(command, words, &arguments));
	if (!arguments.wants_help)
		return command->run(&arguments);
	help_print_command(stdout, command);
	return NULL;
}

int program_main(int argc, char **argv, struct error *(*run)(char **words))
{
	/* A reader that has had enough ends pdb quietly; a file size limit is an ordinary error. */
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	/* Otherwise SQLite takes a lock for every allocation, to count it. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	keep_large_blocks_apart();

	return program_finish(run(argv + (argc > 0)));
}
