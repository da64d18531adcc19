/* A new catalog with only the rows that some samples need, so that nothing else is passed on. */
#pragma once

#include "query/selection.h"
#include "store/merge.h"

/* Each map gives the new id of a row of the source, or 0 while nothing has needed it. */
struct extract {
	const struct selection *selection;
	struct merge *target;
	bool keeps_private;
	uint32_t run; /* the new id of the one that is being copied */
	uint32_t *events, *processes, *threads, *lives, *dsos, *functions, *stacks;
	struct idmap locations; /* by the source's location and the frames that are left of it */
	VEC(uint32_t) pending;
	VEC(struct frame) frames;
};

void extract_init(struct extract *extract, const struct selection *selection, struct merge *target,
		  bool keeps_private);
void extract_free(struct extract *extract);

/* Rows that are copied afterwards belong to this run. */
void extract_run(struct extract *extract, uint32_t run);
/* These take an id of the source and give the new one. */
uint32_t extract_event(struct extract *extract, uint32_t event);
uint32_t extract_thread(struct extract *extract, uint32_t thread);
uint32_t extract_location(struct extract *extract, uint32_t location);
/* The stack that ends in a node of the selection's view. */
struct error *extract_stack(struct extract *extract, uint32_t node, uint32_t *out);
