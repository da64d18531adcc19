#include "cli/annotate_query.h"
#include "cli/browse/browser.h"
#include "cli/browse/screen.h"
#include "cli/commands.h"
#include "output/escape.h"

static const struct option base_option = {
	.name = "base",
	.type = OPTION_TEXT,
	.placeholder = "BEFORE",
	.help = "an earlier database or capture, for the key d to compare with",
};

static const struct option *const options[] = { &base_option, &full_names_option, NULL };

static struct error *run(const struct arguments *arguments)
{
	TRY(screen_check());
	SCOPED(database_close_at) struct database *database = NULL;
	SCOPED(scope_release_at) struct scope *scope = NULL;
	SCOPED(free_at) char *command = NULL;
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &database));
	TRY(scope_open(arguments, database, &scope));
	TRY(browse(scope, &command));
	SCOPED(vec_free) struct buffer line = { 0 };
	escape_terminal(&line, command);
	puts(buffer_text(&line));
	return NULL;
}

const struct command browse_command = {
	.name = "browse",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "explore a profile in the terminal",
	.description =
		"Opens on the hot functions of DB (default: " DEFAULT_DATABASE
		"), which may also be a capture.\n"
		"Enter opens a function's callers and callees, a shows its code, / searches,\n"
		"Backspace goes back, ? lists the keys and q quits. On leaving, it prints the\n"
		"command that shows the last view.",
	.examples = "pdb browse\n"
		    "pdb browse after.db --base before.db",
	.groups = { { "Options", options },
		    { "Code", code_options },
		    FILTER_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
