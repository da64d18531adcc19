/*
 * What every reader produces: a stream of records, in the order in which they take effect.
 * Everything that a record points to is borrowed for the one call that delivers it. Strings end
 * in NUL but need not be valid UTF-8.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vocabulary.h"

/* One value of a tracepoint. It is `data` (text without a NUL, or bytes) if that is set, else
 * `number`, which holds a signed value as its 64-bit pattern. A FIELD_CODE read from text may
 * be "symbol+0x10" in `data`. */
struct field_value {
	const char *name;
	enum field_type type;
	uint64_t number;
	struct bytes data;
};

/* Events are numbered from 0 in the order of these records, which precede their samples. */
struct event_record {
	const char *name;
	enum unit unit;
	bool is_tracepoint;
	bool derived;        /* computed by the reader, as a group member's counter is */
	bool counts_unknown; /* a sample's count may really be a sum of periods: folded text */
	uint64_t period, frequency; /* as requested of the kernel; 0 if not used or not known */
	enum call_graph call_graph;
	/* The names and types known ahead. Samples may bring more. */
	const struct field_value *fields;
	size_t field_count;
};

enum frame_flags {
	FRAME_KERNEL = 1 << 0,
	FRAME_FOREIGN = 1 << 1, /* a guest's or the hypervisor's: in none of the capture's maps */
	FRAME_RETURN = 1 << 2,  /* a return address: the call is just before it */
};

/* A frame that the capture itself has named. */
struct named_frame {
	const char *function; /* NULL if unknown; may be mangled */
	const char *path;     /* of the binary; NULL if unknown */
	enum dso_kind kind;
	struct build_id build_id;
	uint64_t address; /* 0 if unknown */
	const char *file; /* NULL if unknown */
	uint32_t line;
	bool inlined;  /* into the next frame, its caller */
	bool verbatim; /* do not demangle: folded text must come out as it went in */
};

/* The user registers and stack of a sample that has yet to be unwound. */
struct user_state {
	bool is_32_bit, big_endian;
	uint64_t mask;          /* which of perf's register numbers were recorded; 0 if none */
	struct bytes registers; /* eight bytes for each bit of the mask, lowest first */
	struct bytes stack;     /* from the stack pointer up; may be empty */
};

struct sample_record {
	uint32_t event;
	int32_t cpu;
	double count; /* 1, except in formats that store sums */
	double weight;
	const char *comm;         /* if the format names the thread on each sample; else NULL */
	const char *process_name; /* likewise */

	/* The stack, leaf first: `depth` named frames if those are set, else addresses. */
	size_t depth;
	const struct named_frame *frames;
	const uint64_t *addresses;
	const uint8_t *flags; /* enum frame_flags, for each address */
	struct user_state user;

	const struct field_value *fields;
	size_t field_count;
};

/* Code that appeared at `start`. Kernel kinds apply to every process. */
struct map_record {
	enum dso_kind kind;
	const char *path;
	uint64_t start, length, offset;
	struct build_id build_id;
	uint64_t device, inode, inode_generation; /* 0 if unknown */
	const char
		*anchor_symbol; /* of the kernel: the symbol whose run-time address is `offset` */
};

/* Applies to the maps of `path` that come later. */
struct build_id_record {
	const char *path;
	struct build_id id;
};

struct recorded_symbol {
	uint64_t address;
	uint64_t size; /* 0: up to the next symbol */
	const char *name;
};

/* How a run-time address becomes a recorded symbol's, before `bias` is added. */
enum symbol_base { SYMBOLS_BY_ADDRESS, SYMBOLS_BY_FILE_OFFSET, SYMBOLS_BY_MAP_OFFSET };

/* Symbols that the capture holds for the maps of `path`. Several records add up. */
struct symbols_record {
	const char *path;
	enum symbol_base base;
	uint64_t bias;
	const struct recorded_symbol *symbols;
	size_t count;
	struct bytes kallsyms; /* more symbols, as the text of /proc/kallsyms */
};

enum record_type {
	RECORD_FACT,
	RECORD_NOTE,
	RECORD_EVENT,
	RECORD_BUILD_ID,
	RECORD_SYMBOLS,
	RECORD_MAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SWITCH_IN, /* the thread is running again */
	RECORD_SAMPLE,
};

struct record {
	enum record_type type;
	/* From RECORD_MAP on. NO_TIME and NO_ID where the capture does not say. */
	int64_t time;
	int32_t pid, tid;
	union {
		struct {
			const char *key, *value;
		} fact;
		struct {
			enum note_id id;
			uint64_t count;
			const char *message;
		} note;
		struct {
			const char *name;
			bool is_exec;
		} comm;
		struct {
			int32_t parent_pid, parent_tid;
			bool existed; /* the task is older than the recording */
		} fork;
		struct event_record event;
		struct build_id_record build_id;
		struct symbols_record symbols;
		struct map_record map;
		struct sample_record sample;
	};
};

struct record_sink {
	struct error *(*accept)(void *context, const struct record *record);
	void *context;
};

static inline struct error *sink_emit(const struct record_sink *sink, const struct record *record)
{
	return sink->accept(sink->context, record);
}

/* See FACT_* for the keys. A later value replaces an earlier one; an empty one is ignored. */
struct error *sink_fact(const struct record_sink *sink, const char *key, const char *value);

/* Reports `count` things lost or skipped, in one lower-case line that stands alone and gives the
 * number: "3 lines were skipped; the first is line 12". With a count of 0 it does nothing. */
struct error *sink_note(const struct record_sink *sink, enum note_id id, uint64_t count,
			const char *format, ...) PRINTF_LIKE(4, 5);

/* What kind of code a map or frame with this path holds, going by the path alone. */
enum dso_kind dso_kind_of_path(const char *path, bool in_kernel);
/* Clock events count nanoseconds. */
enum unit unit_of_event(const char *name);
/* Whether a tracepoint field of this name holds an address of kernel code. */
bool field_names_code(const char *name);
