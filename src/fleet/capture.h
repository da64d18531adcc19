/* A row of the server's `captures`: one run, without its totals. */
#pragma once

#include "base/option.h"
#include "fleet/client.h"
#include "store/run_labels.h"

struct capture_event {
	const char *name;
	enum unit unit;
	enum call_graph call_graph;
	uint8_t flags; /* enum event_flags */
	double samples, weight;
};

struct capture {
	const char *id;
	uint64_t upload, revision; /* a later revision has other labels */
	uint32_t pushed_at;        /* in Unix seconds */
	uint64_t total_rows;
	uint64_t lost;   /* records, in recording */
	bool is_damaged; /* its file was cut off */
	struct run_labels labels;
	VEC(struct capture_event) events;
};

/* All zeroes is empty. Equal texts are one pointer. */
struct captures {
	struct capture *items;
	size_t count, capacity;
	struct strpool texts;
};

void capture_put(struct buffer *rows, const struct capture *capture);
void captures_free(struct captures *captures);

/* Those that have every label of `where`, in the order in which they were first pushed. */
struct error *captures_select(struct client *client, struct name_list where, struct captures *out);
/* Those that the server has of `wanted`, in any order. */
struct error *captures_find(struct client *client, const struct captures *wanted,
			    struct captures *out);
