/* What every thread did during one run, in memory, so that wakers can be followed. */
#pragma once

#include "base/radix_sort.h"
#include "query/event_sets.h"
#include "query/selection.h"
#include "store/interval_reader.h"

struct cpu_sample {
	int64_t time;
	uint32_t node;
};

/* One thread, from its first interval to its last. Both lists are in time order. */
struct life_history {
	VEC(struct thread_interval) intervals;
	VEC(struct cpu_sample) samples;
};

/* The running intervals of one CPU, in time order. */
struct cpu_history {
	struct keyed_item *items;
	size_t count, capacity;
	size_t last_found;
};

/* All zeroes is empty. */
struct history {
	VEC(struct life_history) lives; /* by the id of a life, less `first_life` */
	uint32_t first_life;
	int64_t end_time;
	bool has_states, has_wakeups, has_losses; /* anywhere in the run */
	bool has_waits, has_stacks;               /* in what was loaded */

	VEC(struct cpu_history) cpus; /* made when first needed */
	struct idmap cpu_index;
	bool has_cpus;
};

/* The run's event that measures time on a CPU, or NULL. */
const struct event_set *history_clock_of_run(const struct event_sets *sets, uint32_t run);

/* Loads all threads, whatever the filters, within --time. `clock` is the event whose samples show
 * what a running thread does, or NULL. Call history_free() even if this fails. */
struct error *history_load(struct history *history, const struct selection *selection,
			   struct interval_reader *reader, uint32_t run,
			   const struct event_set *clock);
void history_free(struct history *history);

/* NULL if nothing is known of it. */
const struct life_history *history_of_life(const struct history *history, uint32_t life);
struct cpu_history *history_of_cpu(struct history *history, int32_t cpu);

/* Each gives the index of the first that ends after `time`, or for samples is not before it. */
size_t history_find_interval(const struct life_history *life, int64_t time);
size_t history_find_sample(const struct life_history *life, int64_t time);
size_t history_find_on_cpu(struct cpu_history *cpu, int64_t time);
