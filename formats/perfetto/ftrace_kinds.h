/* Which tracepoint each field of an FtraceEvent stands for, and what its own fields are. */
#pragma once

#include "formats/perfetto/wire.h"
#include "formats/unsorted/held.h"

enum {
	FTRACE_SCHED_SWITCH = 4,
	FTRACE_SCHED_WAKING = 20,
	FTRACE_NEW_TASK = 235,
	FTRACE_GENERIC = 327,
	FTRACE_FUNCTION_ENTRY = 437,
	FTRACE_FUNCTION_EXIT = 438,
	FTRACE_KPROBE = 542,
};

struct ftrace_field {
	const char *name; /* NULL for a number that is not read */
	enum field_type type;
	bool is_interned; /* an address that the recorder replaces by the id of its symbol */
};

struct ftrace_kind {
	const char *name;
	VEC(struct ftrace_field) fields; /* by number; none if pdb knows only the name */
	bool is_declared;
	uint32_t event;
};

/* Starts as all zeroes but for `held`. */
struct ftrace_kinds {
	struct held_records *held;
	struct idmap index;
	VEC(struct ftrace_kind) all;
};

/* Takes a GenericEventDescriptor. */
void ftrace_kinds_describe(struct ftrace_kinds *kinds, struct cursor description);
/* Valid until the next call. The name is NULL if pdb does not know it. */
struct ftrace_kind *ftrace_kinds_find(struct ftrace_kinds *kinds, uint64_t number);
/* Gives the kind its event, unless it has one. */
struct error *ftrace_kinds_declare(struct ftrace_kinds *kinds, struct ftrace_kind *kind);
/* The type of a field that is known only by its name and as a number. */
enum field_type ftrace_type_of_number(const char *name, bool is_signed);
void ftrace_kinds_free(struct ftrace_kinds *kinds);
