/* Makes one stack out of a sample's IP, call chain and LBR call stack. */
#pragma once

#include "formats/perf/sample.h"

/* Leaf first. Reused from sample to sample. */
struct perf_stack {
	VEC(uint64_t) addresses;
	VEC(uint8_t) flags;
};

/* True if the kernel will send the user frames later, in a record with this cookie. */
bool perf_chain_is_deferred(const struct perf_sample *sample, uint64_t *cookie);

/* What the recorder did to the kernel's chains. */
struct chain_recorder {
	bool adjusts_callers;        /* it moved return addresses back into their calls */
	bool gives_link_register;    /* in place of the first caller in the program */
	bool follows_frame_pointers; /* it did not replace them by unwinding stack dumps itself */
};

/* `deferred` holds those user frames, or is empty. */
void perf_stack_build(struct perf_stack *stack, const struct perf_sample *sample,
		      struct cursor deferred, struct chain_recorder recorder);
void perf_stack_free(struct perf_stack *stack);
