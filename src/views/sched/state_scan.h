/* Goes through the thread states that the filters keep. */
#pragma once

#include "query/selection.h"
#include "store/interval_reader.h"

/* The part of an interval that lies in one of its thread's windows. It may have no length. */
struct state_piece {
	const struct thread_interval *interval;
	int64_t start, end;
	uint32_t run;
};

struct state_scan {
	/* Threads come one after another, each with its pieces in time order. */
	void (*visit)(void *context, const struct state_piece *piece);
	/* For each time that a thread left a CPU, with the interval before. May be NULL. */
	void (*visit_switch)(void *context, const struct thread_interval *interval);
	void *context;
};

struct error *state_scan_read(const struct selection *selection, struct interval_reader *reader,
			      const struct state_scan *scan);
