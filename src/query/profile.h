/* The samples of one event that pass the filters, summed by thread and stack. */
#pragma once

#include "query/event_sets.h"
#include "query/sample_scan.h"

struct cost {
	double samples, weight;
	double weight_squares; /* of single samples: weight^2 / weight_squares is the effective
				  count */
};

static inline void cost_add(struct cost *sum, const struct cost *more)
{
	sum->samples += more->samples;
	sum->weight += more->weight;
	sum->weight_squares += more->weight_squares;
}

/* Several entries may have the same thread and node. */
struct profile_entry {
	uint32_t thread, node;
	int32_t cpu;          /* NO_ID unless the request was by_cpu */
	uint32_t traits : 31; /* in the selection's table; 0 unless the request asked for some */
	uint32_t is_idle : 1;
	struct cost cost;
};

struct profile_request {
	struct filter filter;
	const char *event;  /* NULL: the first with samples */
	const char *weight; /* "period" or NULL, "samples", or a field */
	bool by_cpu;
	bool refuses_inlines; /* the user does, so a grouping should not turn them on unless it must
			       */
	bool may_be_empty;    /* though each name in the filter must still match something */
};

struct profile {
	struct selection selection;
	const struct catalog *catalog;
	const struct stack_view *view;
	struct event_sets event_sets;
	const struct event_set *events; /* the event, or its parts for several kinds of core */
	uint32_t event;                 /* the first of those; 0 only if the database has none */
	enum { WEIGHT_PERIOD, WEIGHT_SAMPLES, WEIGHT_FIELD } weighting;
	VEC(uint32_t) weight_fields; /* by event */
	enum unit unit;
	VEC(struct profile_entry) entries;
	struct cost sum;
	struct cost moved, moved_from_art; /* to callers, from hidden frames */
};

/* Fails if the filters leave nothing of an event that has samples, unless they may. The database
 * and the request's strings must outlive *out, which the caller owns. */
struct error *profile_open(const struct database *database, const struct profile_request *request,
			   struct profile **out);
void profile_close(struct profile *profile);
DEFINE_GUARD(struct profile, profile_close)

const char *profile_event_name(const struct profile *profile);
/* NULL unless the weight is a field. */
const char *profile_weight_field(const struct profile *profile);
/* All that was recorded of its event, whatever the filters keep. */
struct run_event profile_event_totals(const struct profile *profile, struct run_set runs);

/* Visits the profile's samples in time order, each with the weight that the request chose. */
struct error *profile_each_sample(const struct profile *profile,
				  struct error *(*visit)(void *context,
							 const struct sample *sample),
				  void *context);

/* Makes each run that is a sum of captures, as from a fleet, weigh what one of them does. */
void profile_divide_by_captures(struct profile *profile);
