#include <stdio.h>

#include "fleet/commands/commands.h"
#include "fleet/schema.h"

static const struct option cluster_option = {
	.name = "cluster",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "spread the tables over this cluster of the server's remote_servers",
};

static const struct option *const options[] = { &cluster_option, NULL };

static struct error *run(const struct arguments *arguments)
{
	SCOPED(client_close_at) struct client *client = NULL;
	TRY(client_open(&client));
	TRY(fleet_schema_create(client, option_text(arguments, &cluster_option)));
	printf("%s has pdb's tables\n", client_address(client));
	return NULL;
}

const struct command fleet_init_command = {
	.name = "fleet init",
	.operands = "",
	.summary = "make the server's tables",
	.description =
		"Makes whichever tables the server lacks. A single server needs no such step,\n"
		"since the first push takes it. For a cluster, run it once with PDB_FLEET set\n"
		"to each of its servers.",
	.examples = "pdb fleet init --cluster profiles",
	.groups = { { .title = "Options", .options = options } },
	.run = run,
};
