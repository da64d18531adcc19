/* Cuts a stream of bytes into records, undoing compression and simpleperf's splitting. */
#pragma once

#include "base/input.h"
#include "formats/perf/order.h"

struct perf_stream {
	bool big_endian;
	bool is_pipe;        /* so the recorder's messages may be mixed in */
	bool may_be_cut_off; /* so bytes that are no record end it, instead of failing it */
	uint64_t end;        /* the offset at which the records stop; UINT64_MAX if unknown */
	perf_record_handler handle;
	void *context;
	struct perf_order *order; /* where `handle` puts records to wait */

	/* Added to by reading. */
	uint64_t unused_bytes; /* of an incomplete record at the end, and whatever follows */
	uint64_t message_bytes, hardware_trace_bytes;
};

/* Reads from the input's offset on. Tracing data that follows a record becomes its body. */
struct error *perf_stream_read(struct perf_stream *stream, struct input *input);

/* Says where a record that failed is. NULL stays NULL. */
struct error *perf_error_at(struct error *error, uint64_t offset);
