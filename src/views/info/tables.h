/* The tables that `pdb info` and the report share. */
#pragma once

#include "output/output.h"
#include "views/info/overview.h"

struct info {
	const struct database *database;
	const struct catalog *catalog;
	const struct overview *overview;
	struct output *output;
};

void info_put_events(const struct info *info);
/* Returns how many rows there are, of which it shows at most `limit`. */
size_t info_put_stacks(const struct info *info, size_t limit);
void info_put_binaries(const struct info *info, size_t limit);
