/* The state of reading one perf.data capture, shared by the files of this folder. */
#pragma once

#include "formats/perf/attr.h"
#include "formats/perf/callchain.h"
#include "formats/perf/order.h"
#include "formats/perf/simpleperf.h"
#include "formats/perf/stat.h"
#include "formats/reader.h"
#include "formats/tracing.h"

/* What a sample adds to one event: its own, or that of a counter read with it. */
struct perf_weight {
	uint32_t event;
	uint64_t value;
};

/* A sample that is waiting for its user frames. */
struct perf_waiting {
	struct perf_record record; /* owns its body */
	uint64_t cookie;
	uint32_t number; /* its sample_record.late_stack */
	struct perf_weight *weights;
	size_t weight_count;
};

struct perf_waiting_list {
	VEC(struct perf_waiting) samples;
};

struct perf_tallies {
	uint64_t lost_records;
	uint64_t lost_samples;
	uint64_t lost_restated; /* perf's own closing count of the same losses as lost_records */
	uint64_t throttles, unknown_records, map_timeouts, hardware_traces;
	uint64_t samples_without_event, samples_without_format, short_raw_data, unjoined_chains;
	uint64_t estimated_weights, missing_files;
	uint32_t first_unknown_type;
};

struct perf_session {
	const struct record_sink *sink;
	bool big_endian, is_simpleperf, is_directory, knows_arch, knows_scope;
	bool counters_start_midway; /* a rotated file, or an overwritten buffer */
	bool maps_come_last;
	bool has_guessed_arch, chains_have_link;
	bool has_64_bit_kernel;

	struct perf_attrs attrs;
	size_t declared_events;
	size_t hintless_events; /* that did not show the architecture */
	size_t event_types;
	struct tracing tracing;
	struct simpleperf simpleperf;
	struct perf_order *order;
	struct perf_tallies tallies;
	struct stat_records stat;

	struct idmap counter_index;
	VEC(uint64_t) counter_totals;
	struct idmap waiting_index; /* by tid */
	VEC(struct perf_waiting_list) waiting;
	uint32_t waiting_count; /* so far */
	struct idmap threads;   /* each tid and pid that differ */

	/* Reused from sample to sample. */
	struct record sample;
	struct perf_stack stack;
	VEC(struct perf_weight) weights;
	VEC(struct field_value) fields;
};

/* features.c: facts from the end of a file, or from the records that stand for them in a pipe. */
bool perf_wants_feature(uint64_t feature);
struct error *perf_read_feature(struct perf_session *session, uint64_t feature, struct cursor body);
struct error *perf_read_build_id(struct perf_session *session, uint16_t misc, struct cursor body);
void perf_read_event_type(struct perf_session *session, struct cursor body);

/* records.c: takes each record in file order, and applies it in time order. */
struct error *perf_take_record(void *context, const struct perf_record *record);
struct error *perf_apply_record(void *context, const struct perf_record *record);

/* maps.c */
struct error *perf_apply_map(struct perf_session *session, const struct perf_record *record,
			     struct cursor body, int64_t time);
struct error *perf_apply_ksymbol(struct perf_session *session, struct cursor body, int64_t time);

/* events.c: tells the sink of the events that it has not heard of yet. */
struct error *perf_declare_events(struct perf_session *session);

/* samples.c */
struct error *perf_apply_sample(struct perf_session *session, const struct perf_record *record);
/* Delivers a thread's waiting samples; those with this cookie get `chain` as user frames. */
struct error *perf_release_waiting(struct perf_session *session, int32_t tid, uint64_t cookie,
				   struct cursor chain);
struct error *perf_release_all_waiting(struct perf_session *session);
void perf_free_waiting(struct perf_session *session);

/* off_cpu.c */
void perf_note_thread(struct perf_session *session, int32_t pid, int32_t tid);
/* If the sample's raw data holds a wait, makes that the sample. */
struct error *perf_unpack_wait(const struct perf_session *session, struct perf_sample *sample);

/* guess.c: the architecture of a capture that has lost its features. */
struct error *perf_guess_arch(struct perf_session *session, const char *mapped_path);
