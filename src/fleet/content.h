/* Turns a database's runs into the server's rows, whose ids depend only on names. */
#pragma once

#include "fleet/capture.h"
#include "query/stack_view.h"

/* A total of one run, under the server's ids. */
struct named_total {
	uint64_t event, stack, thread;
	double samples, weight;
	uint32_t run, local_stack, local_thread;
};

/* What a run's id is made from, beside its times and sums. */
struct origin {
	const char *host;
	uint64_t sum_of_places; /* of each sample's tid and address */
	bool has_addresses, is_pulled;
};

struct content {
	const struct database *database;
	struct stack_view whole, shown; /* with every frame, and as `top` has them */
	VEC(uint64_t) frame_ids, node_ids, thread_ids;
	VEC(struct named_total) totals; /* by run, and then by the server's ids */
	VEC(struct origin) origins;
	struct labelled_runs labels;
	VEC(struct capture) captures; /* by run; they lack their ids and labels */
};

/* The rows of `frames`, `stacks` and `threads` that have yet to be sent, each once. */
struct dictionary {
	struct buffer frames, stacks, threads;
	struct idmap known;
};

/* Call content_free() even if this fails. */
struct error *content_load(struct content *content, const struct database *database);
void content_free(struct content *content);

/* Adds the run to `captures`, with its id and labels. Its totals are `count` from `first` on. */
struct capture *content_add_capture(struct content *content, uint32_t run,
				    const struct named_total *first, size_t count,
				    struct captures *captures);
void content_add_names(const struct content *content, const struct named_total *total,
		       struct dictionary *dictionary);
void dictionary_free(struct dictionary *dictionary);
