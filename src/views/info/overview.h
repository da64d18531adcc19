/* What a database holds and what it lacks, from its catalog alone. */
#pragma once

#include "query/warnings.h"
#include "store/database.h"

/* The dsos of one path and outcome, over all runs. */
struct binary_coverage {
	const struct dso *dso;           /* the first of them */
	double samples, unnamed_samples; /* taken in it, not in its callees */
	double unnamed_frames;           /* at any depth of the stacks */
	size_t unnamed_addresses;        /* callers' too */
};

struct overview {
	double samples, named_samples; /* of recorded events, not derived ones */
	double frames, named_frames;   /* in their stacks, but for the inlined ones */
	bool has_frames;               /* some sample has an address or a name */
	double seconds;                /* summed over the runs; negative if there are no times */
	uint64_t lost;
	uint64_t dumps, complete_dumps;
	VEC(struct binary_coverage) binaries; /* most unnamed samples first */
	struct warnings warnings;
};

void overview_build(struct overview *overview, const struct database *database);
void overview_free(struct overview *overview);

/* It has counters, and was never meant to have samples. */
static inline bool overview_is_of_logs(const struct catalog *catalog)
{
	return catalog->counters.count > 1 && catalog->events.count == 1;
}

/* "12, with 7,200 points; ..."; NULL if there are none. The caller owns it. */
char *overview_describe_counters(const struct database *database);
