/* Turns the entries of a trace.dat into samples. */
#pragma once

#include "formats/ftrace/ring.h"
#include "formats/record.h"

struct dat_events;

struct dat_events *dat_events_new(const struct dat_file *file, const struct record_sink *sink);
void dat_events_free(struct dat_events *events);
DEFINE_GUARD(struct dat_events, dat_events_free)

/* Call it first. It tells the rings which entries are stacks. */
struct error *dat_events_begin(struct dat_events *events, struct ring_set *rings);
struct error *dat_events_deliver(struct dat_events *events, const struct ring *ring,
				 const struct ring_entry *entry, int64_t time);
/* Reports what was skipped. */
struct error *dat_events_finish(struct dat_events *events);
