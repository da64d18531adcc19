/*
 * The one place that knows what tracepoints mean. It stands between a reader and its sink, passes
 * every record on, and follows a tracepoint's sample with the switch, wakeup, span edge or counter
 * value that it stands for. A reader of a trace format thus only has to yield samples with fields.
 */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"

/* Starts as all zeroes but for `sink`. */
struct translator {
	const struct record_sink *sink;
	VEC(struct translated_event) events;
	struct idmap labelled;      /* the values whose label has been delivered */
	struct idmap memory_owners; /* from the mm_id of rss_stat to a task's id plus 1 */
	struct arena names;
	struct strpool functions;
	VEC(uint8_t) roles; /* enum kernel_role, by the id in `functions` */
	bool is_big_endian;
	struct idmap binder_calls; /* that were sent and not yet received, by their ids */
	struct idmap probe_sites;  /* to an id in `probe_names`, by function and process */
	struct strpool probe_names;
};

/* What the reader is to deliver to. */
struct record_sink translator_sink(struct translator *translator);
void translator_free(struct translator *translator);
