#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

#define MAX_JOBS 64

/* Calls `work` once for each index below `count`, on up to `jobs` threads, and waits for all.
 * `worker` numbers the thread: it is below both `jobs` and MAX_JOBS. */
void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, unsigned worker, size_t index), void *context);

struct parallel_task {
	struct error *(*run)(void *context);
	void *context;
};

/* Runs both, at once if `jobs` allows. Returns the first one's error, or else the second's. */
struct error *parallel_run_both(unsigned jobs, struct parallel_task first,
				struct parallel_task second);

/* Work whose result will be needed later. All zeroes is none. */
struct background_job {
	void (*run)(void *context);
	void *context;
	pthread_t thread;
	bool has_thread;
};

/* Starts it on a thread of its own, if `jobs` allows. `job` must stay where it is until it ends. */
void background_start(struct background_job *job, unsigned jobs, void (*run)(void *context),
		      void *context);
/* Waits for it, or runs it if it has no thread. Further calls do nothing. */
void background_finish(struct background_job *job);

/* Gives the first that is not NULL, and frees the others. */
struct error *parallel_first_error(struct error **errors, size_t count);

/* How many this process may run on, from 1 to MAX_JOBS. */
unsigned parallel_usable_cores(void);
