/* Finds events and their fields by the names that users type. */
#pragma once

#include "base/error.h"
#include "store/catalog.h"

/* Whether `typed` is the event's name, perhaps without its system, PMU or modifiers. */
bool event_is_called(const struct event *event, const char *typed);
/* Fails, saying what there is, unless exactly one event is meant. */
struct error *find_event(const struct catalog *catalog, const char *typed, uint32_t *out);
/* The first event with samples, else the first; 0 if there is none. A run of 0 means all. */
uint32_t default_event(const struct catalog *catalog, uint32_t run);

/* Sums the event's rows in one run, or in all. The other members are those of the first row. */
struct run_event event_totals(const struct catalog *catalog, uint32_t event, uint32_t run);

/* 0 if the event has no such field. */
uint32_t event_field(const struct catalog *catalog, uint32_t event, const char *name);
/* The same, but fails with a list of the fields. */
struct error *find_field(const struct catalog *catalog, uint32_t event, const char *name,
			 uint32_t *out);
