/* A simulated scheduler knows the truth, and is recorded in the ways that people record. */
#pragma once

#include "base/buffer.h"
#include "base/scheduling.h"

#define CPUS 3
#define THREADS 7

struct recording {
	bool is_of_tasks;  /* perf script text with switch records; else ftrace's, of the system */
	bool in_namespace; /* only of tasks */
	bool loses;
	int steps;
};

struct stretch {
	int64_t start;
	enum thread_state state;
	int32_t waker; /* that ended it: a tid, or 0 */
};

struct machine {
	struct recording recording;
	uint64_t seed;
	int64_t time;
	int32_t current[CPUS];
	int steps_to_lose[CPUS];
	VEC(struct stretch) truth[1 + THREADS];
	struct buffer text;
};

/* Its threads have the tids 1 to THREADS. The caller frees `text`, and machine_free() the rest. */
struct machine machine_simulate(struct recording recording, uint64_t seed);
void machine_free(struct machine *machine);
/* A random number. */
unsigned machine_below(struct machine *machine, unsigned limit);
