/* One named stretch of time, as it is stored. */
#pragma once

#include "store/catalog.h"

/* Databases hold these by number. */
enum span_status {
	SPAN_FINISHED,
	SPAN_UNFINISHED, /* no end was recorded */
	SPAN_LOST,       /* records were lost after it began, so any end may be another span's */
	SPAN_MOMENT,     /* an instant, which has no length */
};
extern const char *const span_status_names[];

struct span {
	/* If it is unfinished or lost, `end` is only how long it is not known to have ended. */
	int64_t start, end;
	int64_t self;  /* of a finished one: its length less that of the spans directly in it */
	uint64_t key;  /* of an asynchronous one */
	uint32_t name; /* a row of the catalog's span_names */
	/* Those on which it began. The thread of an interrupt is the one that it landed on. */
	uint32_t thread;
	int32_t cpu;
	uint32_t depth; /* how many spans of its source it is in */
	enum span_status status;
};

/* Never NULL. Equal texts have equal addresses. */
const char *span_name_text(const struct catalog *catalog, uint32_t name);
