/* Decides which of a database's events allocate and free, and which of their fields pair them. */
#pragma once

#include "query/selection.h"
#include "views/leaks/pairing.h"
#include "views/leaks/presets.h"

#define MAX_SIZE_FIELDS 4

enum leak_scope { SCOPE_GLOBAL, SCOPE_PROCESS };
extern const char *const leak_scope_names[];

/* What the user asked for. All zeroes is the preset that the database holds. */
struct leak_choice {
	const char *preset;
	struct name_list allocs, frees;
	const char *key, *free_key; /* fields, with commas between */
	const char *size;           /* fields, with "+" between */
	bool has_scope;
	enum leak_scope scope;
	bool is_exact; /* do not add the rest of the named events' family */
};

/* What one event does. The numbers are ids of its fields, and 0 where there is none. */
struct leak_source {
	enum leak_role role;
	const struct preset_event *known; /* or NULL */
	bool is_added;                    /* as a sibling of those named */
	uint32_t key[MAX_KEY_FIELDS], size[MAX_SIZE_FIELDS];
	uint32_t owner, call_site;
	uint32_t item_count;                  /* of a ROLE_CALL_ARRAY */
	uint32_t partial_id, partial_address; /* see struct partial_key */
};

struct leak_plan {
	const struct leak_preset *preset; /* never NULL; it has no name if no family applies */
	VEC(struct leak_source) sources;  /* by event */
	const char *key, *size;           /* the fields' names; the size's may be NULL */
	enum leak_scope scope;
	bool size_is_order, size_is_page, has_page_ranges;
	struct pairing_rules rules;
};

/* The first preset after `previous` (NULL at first) whose allocations some of the runs recorded;
 * NULL if there is none. */
const struct leak_preset *leak_plan_next_preset(const struct catalog *catalog, struct run_set runs,
						const struct leak_preset *previous);

/* Call leak_plan_free() even if this fails. */
struct error *leak_plan_make(struct leak_plan *plan, const struct catalog *catalog,
			     struct run_set runs, const struct leak_choice *choice);
void leak_plan_free(struct leak_plan *plan);
