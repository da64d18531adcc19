/* The state of one import, shared by the files of this folder. */
#pragma once

#include "import/importer.h"
#include "import/locations.h"
#include "import/tasks.h"
#include "store/field_writer.h"
#include "unwind/unwind.h"

/* One of the current capture's events. */
struct capture_event {
	uint32_t id, run_event; /* in the catalog */
	bool derived, is_tracepoint;
	bool has_dumps;    /* its stacks are still to be unwound */
	bool leaves_cpu;   /* sched:sched_switch */
	bool marks_switch; /* context-switches, which fires between that and the switch itself */
};

/* A stack as addresses and enum frame_flags, leaf first. */
struct raw_stack {
	const uint64_t *addresses;
	const uint8_t *flags;
	size_t depth;
	bool is_truncated;
};

#define LOCATION_CACHE_BITS 15

struct cached_location {
	uint64_t address;
	uint64_t context; /* the version of the maps, and the frame's flags */
	uint32_t group, location;
};

struct user_stacks {
	struct unwinder *unwinder;
	VEC(uint64_t) addresses;
	VEC(uint8_t) flags;
	struct idmap tallies;
	uint64_t chains, unchecked_chains; /* of this run, on arm64 with the link register */
};

struct off_cpu {
	struct capture_event event; /* id is 0 until the first wait ends */
	uint64_t begun, ended, ended_by_next_switch;
};

/* A sample waits here while the next record is decoded, and its stack's id comes from memory. */
struct pending_sample {
	const struct capture_event *event; /* NULL once it is written; its row then stays */
	const struct stack_steps *steps;
	struct sample_row row;
};

struct importer {
	const struct import_options *options;
	struct catalog *catalog;
	struct db_writer writer;
	struct field_writer *fields;
	struct symbolizer *symbolizer;
	struct locations locations;
	struct idmap event_index; /* by name */

	struct cached_location *location_cache;
	struct idmap stack_index; /* by path */
	struct stack_steps named_steps;
	struct user_stacks user_stacks;
	struct arena repaired_text;

	/* Of the current run. */
	struct tasks tasks;
	struct off_cpu off_cpu;
	enum arch arch;
	int64_t last_time;

	/* Of the current capture. */
	const char *capture_path;
	struct input *input;
	VEC(struct capture_event) events;
	struct idmap event_uses; /* by name */
	struct pending_sample pending;
	uint64_t record_count, replaced_files;
	uint32_t last_replaced_dso;
};

/* events.c */
struct error *import_event(struct importer *importer, const struct event_record *record);
/* Finds or adds an event of the current run. */
struct error *import_find_event(struct importer *importer, const struct event_record *record,
				struct capture_event *out);

/* samples.c */
struct error *import_sample(struct importer *importer, const struct record *record);
/* Must come before each record, and after the last. */
struct error *import_pending_sample(struct importer *importer);
struct error *import_sample_row(struct importer *importer, const struct capture_event *event,
				const struct sample_row *row);

/* stacks.c */
uint32_t import_location(struct importer *importer, const struct task *task, uint64_t address,
			 uint8_t flags);
/* Each sets the pending sample's steps, and starts fetching what import_stack() will need. */
struct error *import_raw_steps(struct importer *importer, struct task *task,
			       const struct raw_stack *raw);
struct error *import_named_steps(struct importer *importer, const struct named_frame *frames,
				 size_t depth);
struct error *import_stack(struct importer *importer, const struct stack_steps *steps,
			   uint32_t *out);

/* user_stack.c: the sample's stack, with what its registers and stack dump add. Valid until the
 * next call. */
struct raw_stack import_complete_stack(struct importer *importer, const struct task *task,
				       const struct capture_event *event,
				       const struct sample_record *sample);
void user_stacks_end_run(struct importer *importer);
void user_stacks_free(struct user_stacks *stacks);

/* off_cpu.c: derives the time that threads spend waiting. */
struct error *off_cpu_sample(struct importer *importer, struct task *task,
			     const struct capture_event *event, const struct record *record,
			     uint32_t stack);
struct error *off_cpu_resume(struct importer *importer, struct task *task, int64_t time);
void off_cpu_end_run(struct importer *importer);

/* importer.c: as emit_note(), for the current run. */
void import_note(struct importer *importer, enum note_id id, uint64_t count, const char *format,
		 ...) PRINTF_LIKE(4, 5);
