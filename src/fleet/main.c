/* pdb-fleet, which `pdb fleet` starts. It alone uses the network. */
#include "base/text.h"
#include "cli/program.h"
#include "fleet/commands/commands.h"

#define PREFIX "fleet "

static const struct command *const fleet_commands[] = {
	&fleet_push_command,
	&fleet_list_command,
	&fleet_pull_command,
	&fleet_top_command,
	&fleet_trend_command,
	&fleet_init_command,
	NULL,
};

static struct error *run(char **words)
{
	struct suggestion suggestion = { .typed = words[0] };
	if (!words[0] || text_equal(words[0], "--help") || text_equal(words[0], "-h"))
		return error_usage(
			"give push, list, pull, top, trend or init; see `pdb fleet --help`");
	for (size_t i = 0; fleet_commands[i]; i++) {
		const char *name = fleet_commands[i]->name + strlen(PREFIX);
		if (text_equal(name, words[0]))
			return program_run_command(fleet_commands[i], words + 1);
		suggestion_consider(&suggestion, name);
	}
	return suggestion.best
		       ? error_usage("unknown command 'fleet %s'; did you mean '%s'?", words[0],
				     suggestion.best)
		       : error_usage("unknown command 'fleet %s'; `pdb fleet --help` lists them",
				     words[0]);
}

int main(int argc, char **argv)
{
	return program_main(argc, argv, run);
}
