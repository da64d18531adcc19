#include "fleet/push.h"
#include "base/text.h"
#include "cli/query.h"
#include "fleet/commands/commands.h"

static const struct option *const options[] = { &format_option, NULL };

static struct error *push_all(struct push *push, const struct arguments *arguments)
{
	/* With nothing to send, this only checks the server, before any work is done. */
	TRY(push_finish(push));
	for (size_t i = 0; i < MAX(arguments->operands.count, 1); i++) {
		SCOPED(database_close_at) struct database *database = NULL;
		TRY(sources_open_database(arguments, arguments_operand(arguments, i), &database));
		TRY(push_add(push, database));
	}
	return push_finish(push);
}

static void put_tally(struct output *output, const struct push *push)
{
	const struct push_tally *tally = &push->tally;
	output_line(output, PLAIN, "Pushed %zu capture%s to %s", tally->added,
		    plural((double)tally->added), client_address(push->client));
	if (tally->repeated)
		output_line(output, PLAIN, "%zu had been pushed already", tally->repeated);
	if (tally->relabelled)
		output_line(output, PLAIN,
			    "%zu had been pushed with other labels, which these replace",
			    tally->relabelled);
	if (tally->empty)
		output_line(output, PLAIN, "%zu had no samples, and stayed here", tally->empty);
	output_value(output, "pushed", unsigned_value(tally->added));
	output_value(output, "repeated", unsigned_value(tally->repeated));
	output_value(output, "relabelled", unsigned_value(tally->relabelled));
	output_value(output, "empty", unsigned_value(tally->empty));
}

static struct error *run(const struct arguments *arguments)
{
	SCOPED(client_close_at) struct client *client = NULL;
	TRY(client_open(&client));
	SCOPED(push_free) struct push push = { .client = client };
	struct error *error = push_all(&push, arguments);
	if (error && push.has_schema)
		error_prefix(error,
			     "the push stopped after %zu new capture%s, and can safely be repeated",
			     push.tally.added, plural((double)push.tally.added));
	TRY(error);
	SCOPED(destination_close) struct destination destination = { 0 };
	TRY(destination_open_tables(&destination, arguments));
	put_tally(destination.output, &push);
	return destination_finish(&destination);
}

const struct command fleet_push_command = {
	.name = "fleet push",
	.operands = "[DB...]",
	.max_operands = SIZE_MAX,
	.summary = "send the runs of databases to the server",
	.description =
		"Sends each run of each DB (default: " DEFAULT_DATABASE
		"): its labels, and its totals by\n"
		"event, thread name and named stack. No samples, code or source are sent. A run\n"
		"counts once however often it is pushed, and nobody sees a part of one.",
	.examples = "pdb fleet push\n"
		    "pdb fleet push night/*.db",
	.groups = { { .title = "Output", .options = options }, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
