/*
 * Takes numbered items through two steps on a pool of threads. Several items may be prepared at
 * once, in any order. They are finished one at a time, in the order in which they were submitted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct pipeline_steps {
	/* May be NULL. `worker` numbers the thread: it is below both `jobs` and MAX_JOBS. */
	void (*prepare)(void *context, unsigned worker, size_t item);
	struct error *(*finish)(void *context, size_t item);
	void *context;
};

struct pipeline;

/* `jobs` counts the thread that submits, which takes steps too while it waits. */
struct pipeline *pipeline_new(unsigned jobs, struct pipeline_steps steps);
/* Waits for the steps in hand, and leaves any others. */
void pipeline_free(struct pipeline *pipeline);
DEFINE_GUARD(struct pipeline, pipeline_free)

/* Adds the next item. The first is number 0. */
void pipeline_submit(struct pipeline *pipeline);
/* Whether pipeline_wait() would return at once. */
bool pipeline_has_reached(struct pipeline *pipeline, size_t end);
/* For any thread that has time to spare: finishes the next item. False if none is ready. */
bool pipeline_help(struct pipeline *pipeline);
/* Waits until the items below `end`, which must have been submitted, are finished. No step begins
 * after one has failed, and every wait for that item or a later one gives its error. */
struct error *pipeline_wait(struct pipeline *pipeline, size_t end);
