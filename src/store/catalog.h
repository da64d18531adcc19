/*
 * Everything in a database except its samples, stacks and code, as plain arrays in memory.
 * Import fills a catalog and saves it; queries load it again.
 *
 * An id is an index into its array. Row 0 of each array is a blank that stands for "none", so
 * real rows start at 1. All strings live in `strings`: equal ones have equal addresses.
 */
#pragma once

#include "base/counting.h"
#include "base/span_source.h"
#include "base/strpool.h"
#include "base/vocabulary.h"

/* One capture, or several that were concatenated. */
struct run {
	int64_t start_time, end_time; /* of its first and last sample; NO_TIME if unknown */
	int64_t recorded_at;          /* when the capture was last written, in Unix nanoseconds */
	int64_t first_sample, last_sample;
	bool in_time_order; /* the samples of its recorded events have ids in time order */
	const char *import_arguments; /* of run 1, for advice: see query/remedy.h. May be NULL. */
};

struct fact {
	uint32_t run;
	const char *key, *value;
};

/* Something that was lost, skipped or worth knowing. */
struct note {
	uint32_t run;
	enum note_id id;
	enum note_kind kind;
	uint64_t count;
	const char *subject; /* the name of the event or the path of the dso that it is about, or
				NULL */
	const char *message;
};

/* Runs share an event when it has the same name. */
struct event {
	const char *name;
	enum unit unit;
	bool is_tracepoint, derived, counts_unknown;
	const char *view; /* the SQL view of its fields, or NULL */
};

/* How one run recorded one event. */
struct run_event {
	uint32_t run, event;
	uint64_t period, frequency;
	enum call_graph call_graph;
	double samples, weight;
};

struct field {
	uint32_t event;
	const char *name;
	enum field_type type;
	bool is_typed; /* a format declared it, and all its values keep to that type */
};

/* The kernel's words for a value that a field had: GFP_KERNEL for 3264. Kernels differ, so each
 * run has its own. */
struct label {
	uint32_t run, event;
	const char *field;
	uint64_t value;
	const char *text;
};

/* One program in one process: fork and exec each start a new row. */
struct process {
	uint32_t run;
	int32_t pid;
	const char *name;             /* its main thread's; NULL if unknown */
	int64_t start_time, end_time; /* NO_TIME outside the recording */
	bool ended_by_exec;
};

/* A thread under one name: renaming it, or exec, starts a new row. */
struct thread {
	uint32_t process;
	int32_t tid;
	const char *name; /* NULL if unknown */
	uint32_t life;    /* the thread's first row, which stands for it until it exits */
};

/* A series of values in one run. formats/record.h explains most members. */
struct counter {
	uint32_t run;
	const char *name, *unit, *source;
	enum counter_kind kind;
	enum counter_scope scope;
	int32_t instance; /* or NO_ID */
	const char *instance_name;
	bool has_times;
	enum time_origin origin;
	int64_t time_shift; /* from the times of its log to those of the run's capture */
	int64_t point_count;
	int64_t end_time; /* when its process ended; else NO_TIME */
};

/* Where a binary's names came from, or why it has none. */
enum dso_status {
	DSO_NOT_SOUGHT,
	DSO_RECORDED, /* only the names in the capture itself */
	DSO_VERIFIED,
	DSO_UNVERIFIED, /* used, but there was no build id to compare */
	DSO_STRIPPED,
	DSO_NOT_FOUND,
	DSO_MISMATCH,
	DSO_WRONG_ARCH,
	DSO_HIDDEN, /* the kernel's addresses were withheld from the recorder */
};
extern const char *const dso_status_names[];

/* A binary, the kernel, a module or a process's JIT code. Runs share the row of a user binary
 * that has a build id; everything else has a row per run. */
struct dso {
	uint32_t run; /* the first that saw it */
	enum dso_kind kind;
	const char *path; /* as recorded; "" for addresses in no map */
	const char *name; /* as shown */
	struct build_id build_id;
	uint64_t inode, inode_generation; /* for a jitdump, the second is its stamp */
	int32_t pid; /* the first process that mapped it; for JIT code, the only one */
	/* The first executable map of it, which for the kernel and modules is the only one. */
	uint64_t map_start, map_length, map_offset;
	const char *anchor_symbol; /* of the kernel: the symbol that was at map_offset, or NULL */
	bool has_recorded_names;   /* the capture named some of its addresses; those names stand */

	enum dso_status status;
	const char *source; /* the file that names came from, or NULL */
	const char *detail; /* where pdb looked and what it found there, a line each; or NULL */
};

struct function {
	uint32_t dso;
	/* Demangled, or NULL. Without a name or a size, it is all that is unknown in the dso. */
	const char *name;
	/* Both 0 where unknown, and for inlined functions. In the terms of location.address. */
	uint64_t address, size;
};

/* One level of what a location resolves to. */
struct frame {
	uint32_t function;
	uint32_t line;
	const char *file; /* NULL if unknown */
	bool inlined;
};

/* A place in code that some stack passes through. Stacks refer only to these, so symbols can be
 * added later without touching them. */
struct location {
	uint32_t dso;
	bool is_return;    /* a return address: the call is the instruction before it */
	bool has_offset;   /* false for a frame that the capture only named */
	bool had_mode_bit; /* which on MIPS says that the processor was running MIPS16 */
	/* The file offset in a DSO_USER, a DSO_DEX or a jitdump; else the run-time address. */
	uint64_t offset;
	/* The ELF virtual address, as objdump shows it, once the binary is known; else `offset`. */
	uint64_t address;
	/* At least one frame, innermost first. All but the last are inlined. */
	uint32_t first_frame, frame_count;
	double samples;     /* of all recorded events, taken here and not in a callee */
	double appearances; /* in their stacks, at any depth; 0 in format 1 */
	uint32_t chain;     /* enum chain_flags, if frame pointers led to it */
};

/* How many stack dumps of a run ended in a given way, and in which binary. */
struct unwind_tally {
	uint32_t run;
	const char *outcome; /* UNWIND_COMPLETE_NAME, or the reason for stopping early */
	uint32_t dso;        /* 0 when complete */
	uint64_t samples;
};

/* What the spans of one name and source in one run have in common. */
struct span_name {
	uint32_t run;
	enum span_source source;
	const char *name;  /* see span_name_text() */
	uint32_t location; /* of the function that names it, if that has a name; or 0 */
	bool is_asynchronous;
	const char *track; /* or NULL */
};

/* A time in which some CPU's records are missing. A run's are in order, and apart. */
struct loss {
	uint32_t run;
	int64_t start_time, end_time;
};

#define UNWIND_COMPLETE_NAME "complete"
#define UNWIND_BINARY_MISSING_NAME "binary_missing"

struct catalog {
	struct strpool strings;
	VEC(struct run) runs;
	VEC(struct fact) facts;
	VEC(struct note) notes;
	VEC(struct event) events;
	VEC(struct run_event) run_events;
	VEC(struct field) fields;
	VEC(struct label) labels;
	VEC(struct process) processes;
	VEC(struct thread) threads;
	VEC(struct counter) counters;
	VEC(struct dso) dsos;
	VEC(struct function) functions;
	VEC(struct frame) frames;
	VEC(struct location) locations;
	VEC(struct unwind_tally) unwind_tallies;
	VEC(struct span_name) span_names;
	VEC(struct loss) losses;
	struct idmap function_index;
	size_t indexed_functions;
};

/* The id of the row that was pushed last. */
#define last_id(rows) ((uint32_t)(rows)->count - 1)

/* Like vec_each, without the blank row. */
#define each_row(row, rows)                                                                        \
	for (__typeof__(*(rows)->items) *(row) = (rows)->items + 1;                                \
	     (row) < (rows)->items + (rows)->count; (row)++)

#define row_id(rows, row) ((uint32_t)((row) - (rows)->items))

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
DEFINE_GUARD(struct catalog, catalog_free)

/* The catalog's copy of `text`, made valid UTF-8. NULL stays NULL. */
const char *catalog_text(struct catalog *catalog, const char *text);

/* NULL if the run lacks it. */
const char *catalog_fact(const struct catalog *catalog, uint32_t run, const char *key);
void catalog_set_fact(struct catalog *catalog, uint32_t run, const char *key, const char *value);

/* Adds a note of the kind that its id has, unless its count is 0. The strings are copied. */
void catalog_add_note(struct catalog *catalog, struct note note, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The id of the function with this dso, name and address, which is added if it is new. The name
 * is copied. */
uint32_t catalog_function(struct catalog *catalog, struct function function);

/* Replaces what a location resolves to. File names must come from catalog_text(). */
void catalog_set_frames(struct catalog *catalog, uint32_t location, const struct frame *frames,
			size_t count);

/* Whether the function has a real name, and not a placeholder that text input gave it. */
bool function_is_named(const struct function *function);

/* "cc1plus+0x4a10", for a function that has an extent but no name; else NULL. The caller owns it.
 */
char *catalog_extent_name(const struct catalog *catalog, uint32_t function);

/* Whether it stands for frames that are not known, and is no function at all. */
bool function_is_marker(const struct function *function);

/* Never NULL, unlike the row's own name. */
static inline const char *function_name(const struct function *function)
{
	return function->name ? function->name : UNKNOWN_NAME;
}

static inline const struct dso *catalog_dso_of(const struct catalog *catalog, uint32_t function)
{
	return &catalog->dsos.items[catalog->functions.items[function].dso];
}

static inline const struct process *catalog_process_of(const struct catalog *catalog,
						       uint32_t thread)
{
	return &catalog->processes.items[catalog->threads.items[thread].process];
}

/* The function that holds a location: its outermost frame's. */
static inline uint32_t catalog_holder(const struct catalog *catalog, uint32_t location)
{
	const struct location *place = &catalog->locations.items[location];
	return catalog->frames.items[place->first_frame + place->frame_count - 1].function;
}

/* Seconds from a run's first sample to `time`. */
static inline double run_seconds(const struct run *run, int64_t time)
{
	return (double)(MAX(time, 0) - MAX(run->start_time, 0)) / 1e9;
}
