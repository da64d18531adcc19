#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "fleet/commands/commands.h"
#include "fleet/pull.h"

/* The server has sums, and these need single samples. */
#define REFUSED(text) (&(const struct option){ .name = (text) })

static const struct option *const options[] = {
	&fleet_where_option,      REFUSED("run"),     REFUSED("pid"),
	REFUSED("tid"),           REFUSED("cpu"),     REFUSED("time"),
	REFUSED("span"),          REFUSED("begin"),   REFUSED("end"),
	REFUSED("key"),           REFUSED("slowest"), REFUSED("longer-than"),
	REFUSED("merge-numbers"), REFUSED("field"),   NULL
};

static const struct option *option_of_top(size_t index)
{
	return option_in_group(&top_command.groups[0], index);
}

struct keys {
	const char **items;
	size_t count, capacity;
};

/* The KEYs of --by label:KEY. They point into *copy, which the caller owns. */
static void find_keys(const struct arguments *arguments, char **copy, struct keys *keys)
{
	const char *by = option_text(arguments, &(struct option){ .name = "by" });
	char *rest = *copy = xstrdup(by ? by : "");
	for (const char *part; (part = strsep(&rest, ","));) {
		if (text_starts_with(part, FACT_LABEL_PREFIX))
			vec_push(keys, part + strlen(FACT_LABEL_PREFIX));
	}
}

/* `pdb top` itself answers from the sums, so the two cannot disagree. */
static struct error *run(const struct arguments *arguments)
{
	SCOPED(free_at) char *by = NULL;
	SCOPED(vec_free) struct keys keys = { 0 };
	SCOPED(choice_close) struct choice choice = { 0 };
	find_keys(arguments, &by, &keys);
	TRY(choice_open(&choice, arguments, false));
	SCOPED(groups_free) struct capture_groups groups =
		groups_make(&choice.captures, 1,
			    (struct name_list){ .items = keys.items, .count = keys.count });
	SCOPED(pull_free) struct pull pull = { .client = choice.client, .groups = &groups };
	struct run_source source = pull_source(&pull);
	struct import_options settings = { .symbols = sources_for_symbols(arguments),
					   .source = &source };
	SCOPED(database_close_at) struct database *database = NULL;
	TRY(import_to_temporary((const char *[]){ client_address(choice.client) }, 1, &settings,
				&database));
	pull_free(&pull);
	struct arguments of_top = *arguments;
	of_top.opened = &database;
	return top_command.run(&of_top);
}

const struct command fleet_top_command = {
	.name = "fleet top",
	.operands = "",
	.summary = "list what is hottest in the sum of the captures",
	.description = "As `pdb top`, of the captures that --where keeps. The server sums them.",
	.examples = "pdb fleet top --where firmware=2.1\n"
		    "pdb fleet top --by label:firmware --focus '^json_'",
	.groups = { { .title = "Captures", .options = options },
		    { .title = "Options", .generate = option_of_top },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS },
	.run = run,
};
