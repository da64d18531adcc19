/*
 * The server's tables, which docs/fleet.md describes.
 *
 * ClickHouse has no transactions. So each attempt to push a capture has a random number, its
 * upload, and writes its row of `captures` last. Readers take one row for each capture, and only
 * the totals of its upload. What a failed or a second attempt has left is never read. The ids of
 * frames, stacks and threads come from their content, so any number of pushes may write them.
 */
#pragma once

#include "fleet/client.h"

#define FRAME_COLUMNS "id, function, dso, dso_kind, file, inlined, has_namesake"
#define STACK_COLUMNS "id, leaf, frames"
#define THREAD_COLUMNS "id, process, thread"
#define TOTAL_COLUMNS "upload, event, stack, thread, samples, weight"
#define CAPTURE_COLUMNS                                                                             \
	"id, upload, revision, pushed_at, total_rows, lost, is_damaged, label_keys, label_values, " \
	"label_ids, event_ids, event_names, event_units, event_call_graphs, event_flags, "          \
	"event_samples, event_weights"

/* The FACT_FORMAT of a run that came from the server. */
#define FORMAT_OF_PULL "fleet"

enum event_flags {
	EVENT_IS_TRACEPOINT = 1 << 0,
	EVENT_IS_DERIVED = 1 << 1,
	EVENT_COUNTS_UNKNOWN = 1 << 2,
};

/* Makes whichever tables this server lacks. With a cluster's name, they spread over its shards. */
struct error *fleet_schema_create(struct client *client, const char *cluster);

/* Fails unless every shard answers, with tables that this pdb knows. If there are none at all,
 * *exists is false. */
struct error *fleet_schema_check(struct client *client, bool *exists);
