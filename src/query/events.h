/* Finds events and their fields by the names that users type. */
#pragma once

#include "base/choices.h"
#include "query/run_set.h"

/* Whether `typed` is the event's name, perhaps without its system, PMU or modifiers. */
bool event_is_called(const struct event *event, const char *typed);
/* Fails, saying what there is, unless exactly one event is meant. */
struct error *events_find_by_name(const struct catalog *catalog, const char *typed, uint32_t *out);
/* The same failure, for whoever has gathered what `typed` could mean. */
struct error *event_check_matches(const struct catalog *catalog, const char *typed,
				  const struct choices *matches);

/* Sums the event's rows in these runs. The other members are those of the first row. */
struct run_event event_totals(const struct catalog *catalog, uint32_t event, struct run_set runs);

/* 0 if the event has no such field. */
uint32_t event_field(const struct catalog *catalog, uint32_t event, const char *name);
/* The same, but fails with a list of the fields. */
struct error *events_find_field(const struct catalog *catalog, uint32_t event, const char *name,
				uint32_t *out);
