/*
 * The trackers stage works out what no single record says. It sees every entry of a run in order,
 * with its thread and interned stack, just after the entry itself was stored.
 *
 * The run's processes and threads enter the catalog only before trackers_end_run(). Until then a
 * tracker knows a thread by its entries' ids alone, and adds none of its own.
 */
#pragma once

#include "import/intern.h"
#include "import/samples.h"

/* Where trackers put what they find. */
struct tracker_output {
	struct catalog *catalog;
	struct events *events;
	struct interner *interner;
	struct samples *samples;
	struct db_writer *writer;
};

struct trackers;

/* For the catalog's latest run. */
struct trackers *trackers_new(struct tracker_output output);
void trackers_free(struct trackers *trackers);

struct error *trackers_accept(struct trackers *trackers, const struct batch_entry *entry);
struct error *trackers_end_run(struct trackers *trackers);
