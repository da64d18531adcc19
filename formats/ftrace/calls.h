/* Makes spans of function_graph's entries and exits, for both its binary form and its text. */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"
#include "formats/text/str.h"

#define NO_DURATION (-1)
/* Leaves room to add a duration. */
#define LATEST_TIME (INT64_MAX / 2)

enum call_edge { CALL_ENTRY, CALL_EXIT, CALL_LEAF };

struct call {
	enum call_edge edge;
	int32_t pid, tid, cpu;
	int64_t time;        /* or NO_TIME */
	int64_t duration;    /* as the kernel measured it; or NO_DURATION */
	struct str function; /* perhaps with " [module]"; an exit in text may have none */
	uint32_t depth;
};

/* Start with only `sink` set. */
struct calls {
	const struct record_sink *sink;
	struct strpool names;
	VEC(const char *) span_names; /* the same without modules */
	struct idmap thread_index;
	VEC(struct call_stack) threads;
	bool has_entries, has_only_exits;
	VEC(struct lone_exit) lone_exits;
	uint64_t unmatched, untimed, timeless;
};

/* Gives an exit the function of its entry, if it has one. */
void calls_name_exit(struct calls *calls, struct call *exit);
struct error *calls_add(struct calls *calls, const struct call *call);
/* Call it after the last. */
struct error *calls_finish(struct calls *calls);
void calls_free(struct calls *calls);
