/* The events of a capture: their perf_event_attr, their ids and their names. */
#pragma once

#include "base/error.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "formats/perf/layout.h"

#define ATTR_MIN_BYTES 64

/* Where the fields lie in the head of a sample, or in the trailer of another record. Each offset
 * holds only if the sample type has that field. */
struct perf_places {
	uint8_t size, ip, task, time, id, cpu, period;
};

struct perf_attr {
	uint32_t type;
	uint64_t config;
	uint64_t period; /* a frequency if uses_frequency */
	uint64_t sample_type, read_format, branch_type, user_register_mask;
	bool uses_frequency, inherit, exclude_user, exclude_kernel, is_precise, sample_id_all;
	struct perf_places head, trailer; /* the trailer is empty without sample_id_all */
	char *name;                       /* NULL until the capture gives one */
	char *unit;                       /* of `perf stat`, after `scale`; or NULL */
	double scale;                     /* 0 for none */
	const struct tracepoint *tracepoint;
};

struct perf_attrs {
	VEC(struct perf_attr) list;
	struct idmap by_id; /* to index + 1 */
	bool trailers_differ;
};

/* Adds the attr in `bytes`, of any age: missing fields are zero and extra ones ignored. */
struct error *perf_attrs_add(struct perf_attrs *attrs, struct cursor bytes);
/* Notes that the u64 ids in `ids` belong to the attr at `index`. */
void perf_attrs_add_ids(struct perf_attrs *attrs, size_t index, struct cursor ids);
void perf_attrs_free(struct perf_attrs *attrs);

/* NULL if no attr has that id. */
struct perf_attr *perf_attrs_find(const struct perf_attrs *attrs, uint64_t id);
/* The attr that says how a kernel record is laid out, or NULL if its id is unknown. */
const struct perf_attr *perf_attrs_of_record(const struct perf_attrs *attrs,
					     const struct perf_record *record, bool big_endian);

void perf_attr_rename(struct perf_attr *attr, struct bytes name);
/* A group member that writes no samples: its leader reads its counter. */
bool perf_attr_is_only_read(const struct perf_attr *attr);
bool perf_attr_is_clock(const struct perf_attr *attr);
