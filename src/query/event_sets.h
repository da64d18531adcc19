/*
 * Events as queries see them. On a CPU with several kinds of core, perf records one event as a
 * part for each kind: cpu_core/cycles/ and cpu_atom/cycles/. Those are one set, and are summed.
 * Any other event is a set of its own, and so is each part, for whoever asks for it by name.
 */
#pragma once

#include "base/error.h"
#include "query/event_name.h"
#include "query/run_set.h"

struct event_set {
	const char *name;
	struct event_name parsed;      /* of its first event */
	VEC(uint32_t) events;          /* the catalog's ids, ascending; all have one unit */
	bool is_sum;                   /* more than one of them has samples */
	const struct event_set *whole; /* the set that this is a part of, or itself */
};

struct event_sets {
	const struct catalog *catalog;
	/* One for each event, under its id, and then those of several. Set 0 has event 0. */
	VEC(struct event_set) all;
	struct strpool names;
};

struct event_sets event_sets_of(const struct catalog *catalog);
void event_sets_free(struct event_sets *sets);

/* The set that an event is counted in by default. */
static inline const struct event_set *event_sets_whole(const struct event_sets *sets,
						       uint32_t event)
{
	return sets->all.items[event].whole;
}

/* The first with samples, else the first. */
const struct event_set *event_sets_default(const struct event_sets *sets, struct run_set runs);
/* A name without a PMU means the whole. Fails, saying what there is, unless one set is meant. */
struct error *event_sets_find(const struct event_sets *sets, const char *typed,
			      const struct event_set **out);

bool event_set_has(const struct event_set *set, uint32_t event);
/* Sums the set's rows in these runs. The other members are those of the first row. */
struct run_event event_set_totals(const struct catalog *catalog, const struct event_set *set,
				  struct run_set runs);
