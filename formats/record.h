/*
 * What every reader produces: a stream of records, in the order in which they take effect.
 * Everything that a record points to is borrowed for the one call that delivers it. Strings end
 * in NUL but need not be valid UTF-8.
 */
#pragma once

#include "base/counting.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/scheduling.h"
#include "base/span_source.h"
#include "base/vocabulary.h"

/* One value of a tracepoint. It is `data` (text without a NUL, or bytes) if that is set, else
 * `number`, which holds a signed value as its 64-bit pattern. A FIELD_CODE read from text may
 * be "symbol+0x10" in `data`. */
struct field_value {
	const char *name;
	enum field_type type;
	uint64_t number;
	struct bytes data;
	const char *label; /* the kernel's words for `number`, such as GFP_KERNEL; or NULL */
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
	enum cpu_context context;
	/* A promise that saves comparing names: the fields are its event's, all and in order. */
	bool has_declared_fields;
	bool may_be_off_cpu; /* the sample does not show that its thread was running at its time */
	bool has_kernel_tid;
	int32_t kernel_tid; /* see struct named_task */

	/* A sample whose stack is completed only later is delivered twice, with one number here
	 * that no other has: as a notice without a stack at its time, and whole when it can be.
	 * Notices go no further than the translator. */
	uint32_t late_stack;
	bool is_notice;
};

/* The words for one value of one field. It follows the first sample that has the value. */
struct label_record {
	uint32_t event;
	const char *field;
	uint64_t value;
	const char *text;
};

/* A thread as a tracepoint's fields name it. Those hold the kernel's own ids, which are not the
 * records' tids if the recorder ran in a pid namespace. */
struct named_task {
	int32_t kernel_tid; /* or NO_ID */
	char comm[16];
};

/* What a record knows of the tracepoint's sample that it was made from. That is the record before
 * it, unless its stack is late. */
struct tracepoint_origin {
	int32_t kernel_tid; /* of the record's own thread, or NO_ID */
	uint32_t late_stack;
};

enum switch_kind {
	SWITCH_IN, /* the recorder's own records, which come just after the tracepoint */
	SWITCH_OUT,
	SWITCH_TRACED,  /* sched_switch: the thread leaves, and `next` comes */
	SWITCH_SAMPLED, /* the same, but only some of its firings were recorded */
};

struct switch_record {
	enum switch_kind kind;
	int32_t cpu;
	enum thread_state
		state; /* in which the thread leaves; unknown if the capture does not say */
	/* The rest is only for the tracepoint. */
	bool is_last; /* the thread is dead */
	struct tracepoint_origin origin;
	struct named_task next;
};

enum wakeup_kind {
	WAKEUP_BEGUN, /* sched_waking, which fires in the waker */
	WAKEUP_DONE,  /* sched_wakeup, which may fire in an interrupt on the woken thread's CPU */
	WAKEUP_OF_NEW_TASK,
};

/* The record's own thread is the one that was current. */
struct wakeup_record {
	enum wakeup_kind kind;
	int32_t cpu;
	enum cpu_context context;
	struct tracepoint_origin origin;
	struct named_task woken;
};

/* An interval that the capture states outright, as pdb's own export does. It ends at the record's
 * time. */
struct state_record {
	int64_t duration;
	enum thread_state state;
	enum interval_ending ending;
	int32_t cpu;
	int32_t waker; /* a tid, or NO_ID */
};

/* A thread's beginnings and ends must come in order of time. Whole spans and instants may come in
 * any order, and find their place among the others by their times. A gap says that some of
 * its nest's records are missing there, so the ends of the open spans are unknown. */
enum span_edge { SPAN_BEGIN, SPAN_END, SPAN_INSTANT, SPAN_WHOLE, SPAN_GAP };

/* The first arguments of a system call that has only a number, or its result. */
struct syscall_values {
	uint64_t values[3];
	uint8_t count;
	bool is_wide; /* one of all its arguments has more than 32 bits */
};

/*
 * Spans nest among those of their source on the record's thread. An interrupt's nest on their CPU,
 * as do those of tid 0 or of no tid. With no CPU either, they nest in their process. An end closes
 * the innermost open span, or if it has a name, the innermost of that name.
 */
struct span_record {
	enum span_edge edge;
	enum span_source source;
	int32_t cpu;
	int32_t process; /* that a marker names, or NO_ID */
	/* It belongs to no thread's nest. Spans with the same process, key, and track or else name
	 * make a nest of their own. */
	bool is_asynchronous;
	uint64_t key;      /* a cookie, or the number of an interrupt or of an unnamed syscall */
	const char *name;  /* NULL on many ends, and where only the number is known */
	const char *track; /* or NULL */
	/* Of a whole span, which begins at the record's time. An end may have one too, if the
	 * source measured the span more finely than its times show; else 0. */
	int64_t duration;
	uint64_t code; /* the address of a kernel function whose name is better than `name`, or 0 */
	struct syscall_values call;
	bool is_placed_by_time; /* a whole function's span, too, and not by its place in the order
				 */
	bool is_sampled;        /* only some of its event's firings were recorded */
};

/*
 * One point of a series. Records are of one series if they agree in the first group of members.
 * Its points come in order of time, or all with NO_TIME as those of plain `perf stat` do; several
 * of those are repeated measurements. Zero is the usual value of every member but the name.
 */
struct counter_record {
	const char *name;
	const char *unit;   /* NULL if it has none, or that is unknown */
	const char *source; /* the tool or table that it is from, see SOURCE_*; or NULL */
	enum counter_kind kind;
	enum counter_scope scope;
	int32_t instance;          /* the CPU, pid or tid */
	const char *instance_name; /* a device's, or a task's if that is known */

	bool is_absent;     /* `<not counted>`: the series exists, and this is no point of it */
	bool after_restart; /* of the machine; the first record after it is enough */
	enum time_origin origin;
	uint32_t repeats; /* the value is the mean of so many runs; 0 if of one */
	double value;     /* finite */
	/* Nanoseconds that a count or rate covers, up to the record's time. With NO_TIME, how long
	 * the run took. 0 if unknown: the distance from the point before then stands in. */
	int64_t interval;
	double spread;  /* the standard error of that mean, in the value's unit; 0 if unknown */
	double counted; /* the share of the time that it was counted, up to 1; 0 if unknown */
};

/* Records of `cpu` are missing, from the last that it has up to this one's time, or with NO_TIME
 * up to the end. A note gives their number. A reader that knows of a gap where it begins says so
 * there, ahead of records with earlier times. */
struct loss_record {
	int32_t cpu;      /* or NO_ID */
	bool may_be_late; /* the first record after the gap may have come already */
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
	RECORD_LABEL,
	RECORD_BUILD_ID,
	RECORD_SYMBOLS,
	RECORD_MAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_SAMPLE,
	RECORD_SWITCH,
	RECORD_WAKEUP,
	RECORD_STATE,
	RECORD_SPAN_EDGE,
	RECORD_COUNTER,
	RECORD_LOSS,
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
		struct label_record label;
		struct switch_record context_switch;
		struct wakeup_record wakeup;
		struct state_record state;
		struct span_record span;
		struct counter_record counter;
		struct loss_record loss;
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
