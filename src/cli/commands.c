#include "cli/commands.h"

#include "base/text.h"

const struct command *const commands[] = {
	&import_command,
	&symbolize_command,
	&info_command,
	&top_command,
	&callers_command,
	&tree_command,
	&browse_command,
	&flame_command,
	&diff_command,
	&sched_command,
	&why_command,
	&spans_command,
	&counters_command,
	&leaks_command,
	&annotate_command,
	&trace_command,
	&report_command,
	&export_command,
	&sql_command,
	&label_command,
	&outliers_command,
	&fleet_command,
	NULL,
};

struct error *command_find(const char *name, const struct command **out)
{
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; commands[i]; i++) {
		*out = commands[i];
		if (text_equal(commands[i]->name, name))
			return NULL;
		suggestion_consider(&suggestion, commands[i]->name);
	}
	if (suggestion.best)
		return error_usage("unknown command '%s'; did you mean '%s'?", name,
				   suggestion.best);
	return error_usage("unknown command '%s'; `pdb --help` lists them", name);
}
