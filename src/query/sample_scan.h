/* Goes through single samples, with their tracepoint fields. */
#pragma once

#include "query/selection.h"
#include "store/sample.h"

struct sample {
	int64_t id, time;
	uint32_t run, event, thread;
	uint32_t stack, node; /* in the selection's view */
	int32_t cpu;
	enum cpu_context context;
	double count, weight;
	/* If it is a wait: the time that it covers, which like its weight is cut to the filters'.
	 */
	struct time_window wait;
	bool is_kept; /* by the filters */
	bool is_kept_but_for_thread;
	/* By the catalog's field ids. Only the wanted fields of this event mean anything. */
	const struct field_reading *fields;
};

struct sample_scan {
	const bool *events; /* indexed by id: those to visit */
	const bool *fields; /* indexed by id: those to read; NULL for none */
	uint32_t run;       /* only this one of the selection's; or 0 */
	bool in_time_order; /* run by run; else as stored */
	bool reads_ahead;   /* see struct sample_query */
	bool with_rejected; /* also visit what the filters, other than the run, reject */

	/* The sample is valid for the call. Setting *stop ends the scan without an error. */
	struct error *(*visit)(void *context, const struct sample *sample, bool *stop);
	void *context;
};

static inline struct context_evidence sample_evidence(const struct selection *selection,
						      const struct sample *sample)
{
	return (struct context_evidence){ .thread = sample->thread,
					  .node = selection_whole_leaf(selection, sample->stack),
					  .event = sample->event,
					  .flags = sample->context };
}

/* The id of the traits that the selection's filter asks for, or 0 if it asks for none. */
uint32_t sample_traits(const struct selection *selection, const struct sample *sample);

struct error *scan_samples(const struct selection *selection, const struct sample_scan *scan);
