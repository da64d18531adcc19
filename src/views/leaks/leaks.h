/* Which allocations of a database were never freed, and who made them. */
#pragma once

#include "query/grouping.h"
#include "query/interrupts.h"
#include "query/warnings.h"
#include "views/leaks/plan.h"

#define MAX_PAGE_SIZE (1 << 30)

enum leak_grouping {
	LEAKS_BY_STACK,
	LEAKS_BY_FUNCTION,
	LEAKS_BY_PROCESS, /* that owns the memory, which need not be the one that ran */
	LEAKS_BY_FIELD,
	LEAKS_BY_GROUP, /* of a shared grouping; asked for as a field that no event has */
};

/* All zeroes asks for the preset that the database holds, by stack, at the end of each run. */
struct leak_request {
	struct leak_choice choice;
	struct filter filter; /* chooses among allocations, and never hides a free */
	const char *event;    /* only the allocations of this event; or NULL */
	enum leak_grouping grouping;
	const char *field; /* for LEAKS_BY_FIELD, a field or any keys; for LEAKS_BY_STACK, more keys
			      or NULL */
	enum { AT_END, AT_TIME, AT_PEAK } moment;
	double seconds;     /* for AT_TIME, from the run's first sample */
	double min_age;     /* leaves out the allocations of the last so many seconds */
	uint64_t page_size; /* 0: the capture's */
	bool exited_is_outstanding;
	bool omits_settled_rows; /* only a comparison needs them */
	bool is_one_of_several;  /* families, so a `mismatch` is no error */
};

enum leak_trend {
	TREND_UNKNOWN, /* the capture has no times */
	TREND_GROWING,
	TREND_LEVELLED_OFF, /* it grew and then stopped, as a cache does */
	TREND_ONE_OFF,
	TREND_IN_FLIGHT,    /* no older than its like are when they are freed */
	TREND_FREES_MISSED, /* so many of its like were superseded that it may all be freed */
	TREND_LEFT_AT_EXIT, /* by processes that have ended */
	TREND_GONE,         /* only the base has any outstanding */
};
extern const char *const leak_trend_names[];

/* Times are nanoseconds from the run's first sample, and nodes are those of the selection's view.
 */

/* What a row had in the base. */
struct leak_before {
	struct amount outstanding;
	double bytes_per_second, count_per_second;
	bool is_growing;
};

/* The allocations of one run that have a stack, function, process or field's value in common. */
struct leak_row {
	uint32_t run;
	bool is_imported; /* shared memory, which never has a row in common with the other kind */
	/* By stack or function: a leaf, and the first frame that is not the allocator's own. Both
	 * are 0 if there is no stack. */
	uint32_t node, caller;
	const char *call_site; /* by stack: "function+0x10" where text gave it so; else NULL */
	/* By stack: bit N is set if the Nth frame from `caller` tells the row from another. */
	uint64_t distinguishing_frames;
	const char *value;  /* by field; NULL if the event lacks it */
	struct group group; /* by group */
	/* The owner of what is outstanding, unless there are several. */
	int32_t pid;
	const char *process; /* NULL if unknown */
	bool has_many_processes;
	enum interrupt_kind interrupt; /* that made it all, in which case it has no owner */

	struct leak_classes classes;
	size_t first_object, object_count;
	int64_t oldest_age;
	enum leak_trend trend;
	double bytes_per_second, count_per_second; /* 0 unless it is growing */
	bool is_sure;         /* of the growth: there is much of it, and no sign of missed frees */
	bool may_hide_growth; /* several were left by a process whose growth was not judged */

	/* Only in a comparison. A row that is gone has the base's run, nodes and owner. */
	struct leak_before before;
	uint32_t place; /* settles ties in the order */
};

/* In the space of a key whose Nth field is not a number but an id in `texts`. */
#define KEY_IS_TEXT(index) (UINT64_C(1) << (32 + (index)))

struct leak_object {
	const struct allocation *is;
	uint32_t run;
	int64_t age;
};

struct leak_point {
	uint32_t run;
	int64_t time;
	double bytes;
	double most_bytes; /* since the point before */
};

struct leaks {
	struct selection selection;
	struct leak_plan plan;
	enum leak_grouping grouping;
	const char *field;
	struct grouping *shared_grouping; /* for LEAKS_BY_GROUP, or beside the stack; else NULL */
	uint64_t moved;                   /* allocations whose callers are hidden frames */

	struct leak_classes classes;
	struct amount imported;        /* the part of `outstanding` that is shared memory */
	struct amount left_at_exit;    /* the part of it whose owners have exited */
	struct amount unmatched_frees; /* bytes only where frees have a size */
	uint64_t failed_allocations, null_frees;
	bool has_times;
	int64_t duration; /* up to the moment asked for; of the longest run */
	struct leak_point peak;

	VEC(struct leak_row) rows;         /* those with something outstanding, largest first */
	VEC(struct leak_row) settled_rows; /* the others */
	VEC(struct leak_object) objects;   /* everything outstanding, row by row */
	VEC(struct leak_object) ranked_objects;
	VEC(struct pairing) pairings;      /* which the objects point into */
	VEC(struct leak_point) live_bytes; /* evenly spaced through each run */
	struct warnings warnings;          /* why the answer may be wrong */
	struct warnings remarks;           /* what else is worth knowing */
	char *gap; /* why allocations may be missing, and what to do about it; or NULL */
	bool keys_may_collide;  /* so what was superseded may really be outstanding */
	struct error *mismatch; /* the filters keep nothing, or the field to group by is absent */
	struct strpool texts;   /* also holds the keys that were text, by id */

	bool is_compared;
	const struct leaks *base;           /* NULL if the base lacks this family */
	VEC(struct leak_row) compared_rows; /* what grows or grew comes first */
	char *untested; /* why a leak of the base could not have shown; or NULL */
};

/* Whose view a row's nodes are in. */
static inline const struct leaks *leak_row_home(const struct leaks *leaks,
						const struct leak_row *row)
{
	return row->trend == TREND_GONE ? leaks->base : leaks;
}

/* The rows to show. */
static inline const struct leak_row *leaks_listed_rows(const struct leaks *leaks, size_t *count)
{
	*count = leaks->is_compared ? leaks->compared_rows.count : leaks->rows.count;
	return leaks->is_compared ? leaks->compared_rows.items : leaks->rows.items;
}

/* The database and the request's strings must outlive *out, which the caller owns. For whatever
 * a database holds, check leak_plan_next_preset() and pass a request with only its filter set. */
struct error *leaks_find(const struct database *database, const struct leak_request *request,
			 struct leaks **out);
/* What stands for the owner of an interrupt's allocations. */
const char *leak_interrupt_label(enum interrupt_kind kind);
/* Those of a recorder's options that make it miss events, as a command of their own. The caller
 * owns it. */
char *leak_limiting_options(const char *command);
/* Sets ranked_objects: the objects, largest first. */
void leaks_rank_objects(struct leaks *leaks);
void leaks_free(struct leaks *leaks);
DEFINE_GUARD(struct leaks, leaks_free)
