/* The ways to group that `top`, `diff`, `leaks` and `flame` share: a row for each, in grouping.c.
 */
#pragma once

#include "query/profile.h"

#define MAX_GROUPING_HEADING 128

/* What tells groups apart, beside their texts. */
enum group_part {
	GROUP_DSO = 1 << 0,
	GROUP_FUNCTION = 1 << 1,
	GROUP_LINE = 1 << 2,
	GROUP_PID = 1 << 3,
	GROUP_TID = 1 << 4,
	GROUP_CPU = 1 << 5,
};

/* What a key's text is. Those up to KEY_OF_CODE come from a frame. */
enum key_source {
	KEY_OF_NOTHING, /* it has only parts */
	KEY_OF_FILE,
	KEY_OF_DIRECTORY,
	KEY_OF_CODE,
	KEY_OF_TASK,
	KEY_OF_CONTEXT,
	KEY_OF_LABEL,
	KEY_OF_FIELD,
};

/* Where and how a sample was taken. */
struct sample_origin {
	uint32_t thread, traits;
	int32_t cpu;
};

struct key_kind {
	const char *name, *heading;
	unsigned parts;
	enum key_source source;
	/* Equal texts are one pointer, as the catalog's are. NULL is an unknown text. */
	const char *(*frame_text)(struct catalog *catalog, const struct frame *frame);
	const char *(*thread_text)(const struct catalog *catalog, uint32_t thread);
};

struct group_key {
	const struct key_kind *kind;
	const char *name; /* the kind's, or that of the label or field */
};

struct grouping {
	struct group_key keys[MAX_GROUP_KEYS];
	size_t key_count;
	unsigned parts;                 /* of all its keys */
	bool is_of_frames, is_of_tasks; /* some key goes by frames; some goes by anything else */
	bool is_of_source;
	char heading[MAX_GROUPING_HEADING];
};

/* Has only the members that its grouping tells apart. The others are 0, or NO_ID for ids. */
struct group {
	const char *function, *dso;
	struct function_rows *functions; /* where the key is; NULL if there is none */
	const char *shown;               /* the function's name, if not what `functions` says */
	uint32_t function_key, line;
	int32_t pid, tid, cpu;
	struct key_value values[MAX_GROUP_KEYS]; /* by the place of their key */
};

extern const struct grouping grouping_by_function;
#define GROUPING_BY_FUNCTION (&grouping_by_function)

/* The name of each row of the table, and NULL past the last. */
const char *grouping_key_name(size_t index);

/* Takes keys with commas between, or NULL for the default. A name that is not in the table is that
 * of a field. The caller releases *out with free(). */
struct error *grouping_parse(const char *list, struct grouping **out);
/* Fails, saying what there is, unless each field is one of some of these events, by id, and each
 * label is one of some run. */
struct error *grouping_check(const struct grouping *grouping, const struct selection *selection,
			     const bool *events);
struct error *grouping_check_profile(const struct grouping *grouping,
				     const struct profile *profile);

/* Sets what a profile must be loaded with. The grouping must outlive the profile. */
void grouping_prepare_request(const struct grouping *grouping, struct profile_request *request);

/* Each fills in its half of a group, and group_join() makes one of the two. */
struct group group_of_frame(const struct grouping *grouping, const struct selection *selection,
			    const struct frame *frame);
struct group group_of_function(const struct selection *selection, uint32_t function);
struct group group_of_task(const struct grouping *grouping, const struct selection *selection,
			   struct sample_origin origin);
struct group group_join(const struct grouping *grouping, const struct group *of_frame,
			const struct group *of_task);

static inline struct sample_origin origin_of_entry(const struct profile_entry *entry)
{
	return (struct sample_origin){ .thread = entry->thread,
				       .traits = entry->traits,
				       .cpu = entry->cpu };
}

/* The same for equal groups, from 1 to numbers->count. Not every number in between is given. */
uint32_t group_number(struct idmap *numbers, const struct grouping *grouping,
		      const struct group *group);
int group_compare(const struct group *a, const struct group *b);

/* Whether the capture lacks what one key goes by, or any. */
bool group_lacks_key(const struct grouping *grouping, const struct group *group, size_t key);
bool group_is_unknown(const struct grouping *grouping, const struct group *group);
struct function_row group_function_row(const struct group *group);
const char *group_shown_function(const struct group *group);
/* A few words for people, on one key or on all. The caller owns them. */
char *group_describe_key(const struct grouping *grouping, const struct group *group, size_t key);
char *group_describe(const struct grouping *grouping, const struct group *group);
/* A source file's directory, without "." and "..". The catalog owns it. */
const char *grouping_directory_of(struct catalog *catalog, const struct frame *frame);
