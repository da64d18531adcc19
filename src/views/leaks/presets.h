/* The families of allocation events that pdb knows, as data. */
#pragma once

#include <stdbool.h>

#include "store/catalog.h"

enum leak_role {
	ROLE_NONE,
	ROLE_ALLOCATE,
	ROLE_IMPORT, /* allocates a share in memory that someone else made */
	ROLE_SIGNED, /* allocates if its size is positive, and frees if that is negative */
	ROLE_FREE,
	ROLE_FREE_BY_PARTIAL_KEY, /* it lacks the key */
	ROLE_REPEAT,              /* frees what another event reports too */
	/* A function's entry has the size, and its return has the key. */
	ROLE_CALL,
	ROLE_CALL_ARRAY,
	ROLE_CALL_RESIZE,
	ROLE_RETURN,
};

static inline bool leak_role_is_call(enum leak_role role)
{
	return role >= ROLE_CALL && role <= ROLE_CALL_RESIZE;
}

static inline bool leak_role_allocates(enum leak_role role)
{
	return (role >= ROLE_ALLOCATE && role <= ROLE_SIGNED) || leak_role_is_call(role);
}

static inline bool leak_role_frees(enum leak_role role)
{
	return role >= ROLE_SIGNED && role <= ROLE_REPEAT;
}

struct preset_event {
	const char *name; /* without its system */
	enum leak_role role;
	bool is_usual; /* recordings should have it: a kernel that has the family has this */
};

struct preset_key {
	const char *fields; /* with commas between */
	bool is_per_process;
};

/* Which keys stand for no memory at all. */
enum null_keys { NULL_NEVER, NULL_ZERO, NULL_SLAB, NULL_PAGE };

#define MAX_PRESET_EVENTS 8
#define MAX_PRESET_CHOICES 5

/* Each array ends at its first empty item. Of keys and sizes, the first that a capture has
 * applies. */
struct leak_preset {
	const char *name, *summary;
	struct preset_event events[MAX_PRESET_EVENTS];
	struct preset_key keys[MAX_PRESET_CHOICES];
	const char *sizes[MAX_PRESET_CHOICES]; /* fields, with "+" between those to add */
	const char *owner;                     /* the field with its pid, if not the sample's */
	enum null_keys null_keys;
	bool size_is_order; /* of a block of pages */
	bool size_is_page;  /* the events have no size, and each is of one page */
	bool dies_with_process;
	bool is_heap;   /* only its own process frees it, and exec ends it too */
	bool is_driver; /* programs ask for it by a system call, so the kernel only serves */
	const char *allocators; /* patterns for the allocator's own functions, spaces between */
	const char *libraries;  /* likewise for its binaries */
	const char *caveat;     /* why frees may go unseen; or NULL */
	const char *unwatched;  /* memory of its kind that no event of it shows; or NULL */
	const char *bulk_users; /* patterns for functions that also take such memory; or NULL */
	const char *companion;  /* a later preset that watches some of that; or NULL */
	const char *recording;  /* a command on each line */
};

/* Ends with one that has no name. */
extern const struct leak_preset leak_presets[];

/* The preset's row for an event, or NULL. *is_return says that the event is that call's return. */
const struct preset_event *leak_preset_event(const struct leak_preset *preset,
					     const struct event *event, bool *is_return);

/* "kmalloc" of "kmem:kmalloc". */
const char *leak_event_short_name(const struct event *event);
