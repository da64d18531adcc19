/* Has the server sum groups of captures, and delivers each as a run to the importer. */
#pragma once

#include "fleet/groups.h"
#include "fleet/name_cache.h"
#include "import/importer.h"

/* Set the first two and leave the rest zero. */
struct pull {
	struct client *client;
	const struct capture_groups *groups;
	struct name_cache names;
};

struct run_source pull_source(struct pull *pull);
void pull_free(struct pull *pull);
