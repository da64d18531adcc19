/* What simpleperf adds to perf.data: the symbols that were hit, and facts about the device. */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"

struct simpleperf_event {
	uint32_t type;
	uint64_t config;
	const char *name;
};

/* Starts as all zeroes but for `sink`. */
struct simpleperf {
	const struct record_sink *sink;
	bool adjusts_callers;        /* return addresses have been moved back into their calls */
	bool follows_frame_pointers; /* else its chains may be stack dumps that it has unwound */
	uint64_t lost_records;
	VEC(struct simpleperf_event) events;
	struct strpool strings;
	struct idmap kinds; /* by the id of a path, to enum dso_kind + 1 */
	struct idmap old_dso_index;
	VEC(struct symbols_record) old_dsos;
};

bool simpleperf_wants_feature(uint64_t feature);
/* These two ignore what is not simpleperf's, or not of use. */
struct error *simpleperf_read_feature(struct simpleperf *simpleperf, uint64_t feature,
				      struct cursor body);
struct error *simpleperf_read_record(struct simpleperf *simpleperf, uint32_t type,
				     struct cursor *body);
void simpleperf_free(struct simpleperf *simpleperf);

/* Without modifiers; NULL if the capture does not name the event. */
const char *simpleperf_event_name(const struct simpleperf *simpleperf, uint32_t type,
				  uint64_t config);
/* What simpleperf found the file at `path` to be, or else `fallback`. */
enum dso_kind simpleperf_map_kind(struct simpleperf *simpleperf, const char *path,
				  enum dso_kind fallback);
