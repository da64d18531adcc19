/* The call stacks that traced_perf and Chromium's profiler sample. */
#pragma once

#include "formats/perfetto/sequence.h"
#include "formats/trace_event/trace.h"

/* Starts as all zeroes but for `trace`. */
struct stack_samples {
	struct trace *trace;
	struct idmap stacks;       /* by the frame's hash and its caller */
	struct idmap symbol_index; /* by address and module, to an index into `lines` plus one */
	VEC(struct named_frame) lines;
	struct buffer path;
	uint64_t lost;
};

/* Takes a ModuleSymbols, before any sample. */
void stack_samples_add_symbols(struct stack_samples *samples, struct cursor module);
/* Takes a TracePacketDefaults, which may name the event that the sequence samples. */
struct error *stack_samples_set_event(struct stack_samples *samples, struct sequence *sequence,
				      struct cursor defaults);
/* Takes a PerfSample. */
struct error *stack_samples_add_perf(struct stack_samples *samples, struct sequence *sequence,
				     struct cursor sample, int64_t time);
/* Takes one sample of a StreamingProfilePacket. */
struct error *stack_samples_add_streamed(struct stack_samples *samples, struct sequence *sequence,
					 uint64_t callstack, const struct record *head);
void stack_samples_free(struct stack_samples *samples);
