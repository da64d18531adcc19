/* Enters events in the catalog. */
#pragma once

#include "formats/record.h"
#include "store/catalog.h"

/* One of the current capture's events. */
struct capture_event {
	uint32_t id, run_event; /* in the catalog */
	bool derived, is_tracepoint;
	bool has_dumps;    /* its stacks come from unwinding */
	bool is_of_switch; /* it fires as its thread leaves the CPU */
};

struct events;

struct events *events_new(struct catalog *catalog);
void events_free(struct events *events);

/* Captures share an event by its name, but within one each record is an event of its own. */
void events_begin_capture(struct events *events);
/* Finds or adds an event of the current run. */
struct error *events_find(struct events *events, const struct event_record *record,
			  struct capture_event *out);
