/* A profile in the formats of other tools. Write errors are left on the stream. */
#pragma once

#include <stdio.h>

#include "query/profile.h"
#include "query/warnings.h"

/* Gzipped profile.proto, with the warnings as its comments. Its values are whole numbers: this
 * fails before it writes if one is too large, and adds a warning if any had to be rounded. */
struct error *export_pprof(FILE *stream, const struct profile *profile, struct warnings *warnings);

/* A sampled profile for each thread, the heaviest first, in time order. */
struct error *export_speedscope(FILE *stream, const struct profile *profile, const char *name);

/* A row for each sample, in time order. */
struct error *export_sample_csv(FILE *stream, const struct profile *profile, bool with_stacks);

/* Trace Event JSON, of all that the profile's filters keep of one run. The samples of a tracepoint
 * with no stacks are left out unless the event `is_chosen`. */
struct error *export_trace_events(FILE *stream, const struct profile *profile, bool is_chosen,
				  struct warnings *warnings);

struct database_export {
	bool all_events;    /* and not only the profile's */
	bool private_facts; /* such as the command and the host's name */
	bool code;          /* of the functions in its stacks, with their source */
};

/* Replaces `path`. */
struct error *export_database(const char *path, const struct profile *profile,
			      struct database_export what);
