/*
 * The terms that every layer shares. Each list of names ends in NULL and holds the spellings that
 * the database and JSON use.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/notes.h"

/* For a pid, tid or CPU that was not recorded. */
#define NO_ID (-1)
/* For a time that was not recorded. Times are nanoseconds on the recorder's clock. */
#define NO_TIME (-1)

#define UNKNOWN_NAME "[unknown]"
#define KERNEL_NAME "[kernel.kallsyms]"
/* The root of a stack whose outer frames could not be found. */
#define TRUNCATED_NAME "[truncated]"
/* In place of one or more frames that a frame-pointer chain skipped. */
#define GAP_NAME "[missing]"
/* The event that pdb derives from the time that threads spend waiting. */
#define OFF_CPU_NAME "off-cpu"
/* What the kernel adds to the path of a mapped file that is gone. */
#define DELETED_SUFFIX " (deleted)"

enum isa {
	ISA_UNKNOWN,
	ISA_DATA, /* a literal pool or jump table among the code */
	ISA_X86_64,
	ISA_I386,
	ISA_ARM64,
	ISA_ARM,
	ISA_THUMB,
	ISA_MIPS32,
	ISA_MIPS16,
	ISA_MIPS64,
};
extern const char *const isa_names[];

enum dso_kind {
	DSO_UNKNOWN, /* user addresses in no map, or frames of which only a name is known */
	DSO_USER,
	DSO_KERNEL,
	DSO_MODULE,
	DSO_BPF,
	DSO_JIT,
	DSO_DEX, /* interpreted Java */
};
extern const char *const dso_kind_names[];

static inline bool dso_kind_is_kernel(enum dso_kind kind)
{
	return kind == DSO_KERNEL || kind == DSO_MODULE || kind == DSO_BPF;
}

/* Marks a file offset that the capture could not give. The other bits are the distance from where
 * the binary's first segment was loaded. */
#define OFFSET_IN_IMAGE (UINT64_C(1) << 62)

/* What an event's weights measure. */
enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };
extern const char *const unit_names[];

enum call_graph { CALL_GRAPH_NONE, CALL_GRAPH_CHAIN, CALL_GRAPH_DWARF, CALL_GRAPH_LBR };
extern const char *const call_graph_names[];

enum field_type {
	FIELD_SIGNED,
	FIELD_UNSIGNED,
	FIELD_POINTER, /* unsigned, shown in hex */
	FIELD_CODE,    /* an address of kernel code, such as call_site, which gets a name */
	FIELD_TEXT,
	FIELD_BYTES,
};
extern const char *const field_type_names[];

/* The facts about a run that pdb itself reads. Readers may add others, for display. */
#define FACT_PATH "path"
#define FACT_FORMAT "format"
#define FACT_RECORDER "recorder"
#define FACT_COMMAND "command"
#define FACT_ARCH "arch"             /* as the capture spells it; see arch_from_name() */
#define FACT_BYTE_ORDER "byte_order" /* "little" or "big" */
#define FACT_HOSTNAME "hostname"
#define FACT_KERNEL_RELEASE "kernel_release"
#define FACT_PAGE_SIZE "page_size"
#define FACT_LONG_SIZE "long_size" /* the kernel's, in bytes */
#define FACT_CPU_LIST "cpu_list"   /* as given to -C, if only some were recorded */
#define FACT_CLOCK "clockid"       /* of its times, such as "monotonic", "boottime" or "realtime" */
#define FACT_WALL_CLOCK_OFFSET "wall_clock_offset" /* the nanoseconds that make them Unix time */
#define FACT_LOG "log"     /* where a log lies on its time axis; the next is "log 2" */
#define FACT_SCOPE "scope" /* "system" or "tasks"; absent if unknown */

#define MAX_BUILD_ID_BYTES 20

/* size is 0 when there is none. Some recorders pad short ids with zeroes. */
struct build_id {
	uint8_t size;
	uint8_t bytes[MAX_BUILD_ID_BYTES];
};

struct build_id_text {
	char text[2 * MAX_BUILD_ID_BYTES + 1];
};

/* Cuts longer ids as recorders do. All zeroes is no id. */
struct build_id build_id_from_bytes(const uint8_t *bytes, uint64_t size);
struct build_id build_id_from_hex(const char *hex);
struct build_id_text build_id_hex(const struct build_id *id);
/* Ignores padding. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
