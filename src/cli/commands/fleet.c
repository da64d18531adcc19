#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"

/* Its program has the name of this one with "-fleet" after it, and lies beside it. */
static struct error *run(const struct arguments *arguments)
{
	SCOPED(free_at) char *self = xrealpath("/proc/self/exe");
	if (!self)
		return error_errno("cannot find pdb's own file, beside which pdb-fleet lies");
	SCOPED(free_at) char *program = xasprintf("%s-fleet", self);
	SCOPED(free_at) char **words = xcalloc(arguments->operands.count + 2, sizeof(*words));
	words[0] = program;
	memcpy(words + 1, arguments->operands.items, arguments->operands.count * sizeof(*words));
	execv(program, words);
	if (errno == ENOENT)
		return error_new(
			"%s is missing; make builds it if the package libcurl4-openssl-dev is installed",
			program);
	return error_errno("cannot start %s", program);
}

const struct command fleet_command = {
	.name = "fleet",
	.operands = "COMMAND",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.passes_words_on = true,
	.summary = "keep the captures of many devices on a ClickHouse server",
	.description =
		"Works with the server and database that PDB_FLEET names, such as\n"
		"http://user@localhost:8123/profiles. The password comes from PDB_FLEET_PASSWORD\n"
		"or ~/.netrc. Each COMMAND has its own --help:\n"
		"\n"
		"  push    send the runs of databases\n"
		"  list    list the captures, with their labels\n"
		"  pull    fetch captures as an ordinary database\n"
		"  top     list what is hottest in the sum of the captures\n"
		"  trend   follow one function's share across the values of a label\n"
		"  init    make the tables of a cluster",
	.examples = "pdb fleet push perf.db\n"
		    "pdb fleet top --where firmware=2.1\n"
		    "pdb fleet trend crc32_frame --by firmware",
	.run = run,
};
