/* Turns the registers and stack dump of a sample into its chain of callers. */
#pragma once

#include "symbols/binary.h"

enum unwind_outcome {
	UNWIND_COMPLETE, /* reached main, or the entry of a thread or program */
	UNWIND_DUMP_TOO_SMALL,
	UNWIND_BINARY_MISSING,
	UNWIND_NO_RULE,     /* neither a table nor the code says where the caller is */
	UNWIND_BAD_FRAME,   /* the rule led somewhere that cannot be a caller */
	UNWIND_UNSUPPORTED, /* the architecture, or the registers that were recorded */
	UNWIND_OTHER_STACK, /* the caller is on a stack that was not dumped */
};
extern const char *const unwind_outcome_names[];

/* What is mapped at a run-time address. */
struct unwind_code {
	struct binary *binary; /* NULL if the file was not found, and for JIT code */
	uint64_t address;      /* in the binary's own terms */
	bool is_vdso;
	bool is_jit;       /* not backed by a file */
	bool is_c_library; /* where threads start */
};

struct unwind_request {
	const struct arch *arch; /* of the process, which may be 32-bit on a 64-bit kernel */
	bool big_endian;
	uint64_t register_mask; /* in perf's numbering, for the kernel's architecture */
	struct bytes registers; /* eight bytes for each bit of the mask, lowest first */
	struct bytes stack;     /* from the stack pointer up */
	bool is_main_thread;

	/* False if the process has no executable map there. */
	bool (*find_code)(void *context, uint64_t address, struct unwind_code *out);
	void *context;
};

struct unwound_frame {
	uint64_t address; /* without mode or authentication bits */
	bool is_return;   /* false for the leaf, and for code that a signal interrupted */
};

/* The frames that are sure, leaf first. Valid until the unwinder's next call. */
struct unwind_result {
	const struct unwound_frame *frames;
	size_t count;
	enum unwind_outcome outcome;
};

/* The rules for each binary and address, worked out once for all threads. The binaries must
 * outlive it. */
struct shared_sites;

struct shared_sites *shared_sites_new(void);
void shared_sites_free(struct shared_sites *sites);
/* For any other use of a binary while threads are unwinding. Do not unwind meanwhile. */
void shared_sites_lock(struct shared_sites *sites);
void shared_sites_unlock(struct shared_sites *sites);

/* One thread's. */
struct unwinder;

/* `sites` may be NULL if no other thread uses the binaries. */
struct unwinder *unwinder_new(struct shared_sites *sites);
void unwinder_free(struct unwinder *unwinder);
DEFINE_GUARD(struct unwinder, unwinder_free)

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_request *request);

/* A frame-pointer chain on arm64 misses the caller of a leaf that has not made its frame record.
 * Returns the link register, which may hold that caller, if it was recorded and points at code;
 * else 0. Needs no stack and no binary. */
uint64_t unwind_link_register(const struct unwind_request *request);
