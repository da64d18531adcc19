/* The kernel's tracepoints, which Perfetto writes in bundles that are each of one CPU. */
#pragma once

#include "formats/perfetto/clocks.h"
#include "formats/perfetto/ftrace_kinds.h"
#include "formats/perfetto/sequence.h"
#include "formats/trace_event/trace.h"

/* Starts with `trace`, `clocks` and `kinds.held` set. */
struct bundles {
	struct trace *trace;
	struct clocks *clocks;
	struct ftrace_kinds kinds;
	bool has_wrapped; /* the trace's oldest packets were overwritten */
	uint64_t gaps;

	struct idmap cpu_index;
	VEC(struct bundle_cpu) cpus;
	uint64_t drops; /* times that the recorder lost packets, which may be of any CPU */
	VEC(struct field_value) fields;
	VEC(struct bytes) comms;
	struct buffer array;
};

/* Takes what an FtraceEventBundle says of the others: clocks, and the layouts of events. */
void bundles_survey(struct bundles *bundles, struct cursor bundle);
struct error *bundles_add(struct bundles *bundles, const struct sequence *sequence,
			  struct cursor message);
/* For a trace whose last packets are missing, so that its CPUs end at different times. */
struct error *bundles_lose_rest(struct bundles *bundles);
void bundles_free(struct bundles *bundles);
