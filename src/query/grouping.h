/* The ways to group that `top`, `diff` and `leaks` share: a row for each, in grouping.c. */
#pragma once

#include "query/profile.h"

/* What tells groups apart, beside their text. */
enum group_part {
	GROUP_DSO = 1 << 0,
	GROUP_FUNCTION = 1 << 1,
	GROUP_LINE = 1 << 2,
	GROUP_PID = 1 << 3,
	GROUP_TID = 1 << 4,
	GROUP_CPU = 1 << 5,
};

/* It goes either by frames or by where samples ran, so it has one kind of text and of part. */
struct grouping {
	const char *name, *heading;
	unsigned parts;
	/* Equal texts are one pointer, as the catalog's are. NULL is an unknown text. */
	const char *(*frame_text)(const struct catalog *catalog, const struct frame *frame);
	const char *(*thread_text)(const struct catalog *catalog, uint32_t thread);
	bool is_of_source; /* the text is the path of a source file */
};

/* Has only the members that its grouping tells apart. The others are 0, or NO_ID for ids. */
struct group {
	const char *text, *function, *dso;
	uint32_t function_key, line;
	int32_t pid, tid, cpu;
};

/* The first is the default. grouping_names has their names in the same order, and then NULL. */
extern const struct grouping groupings[];
extern const char *const grouping_names[];
#define GROUPING_BY_FUNCTION (&groupings[0])

static inline bool grouping_is_of_frames(const struct grouping *grouping)
{
	return grouping->frame_text || grouping->parts & (GROUP_DSO | GROUP_FUNCTION | GROUP_LINE);
}

static inline bool grouping_has_text(const struct grouping *grouping)
{
	return grouping->frame_text || grouping->thread_text;
}

/* Sets what a profile must be loaded with. */
void grouping_prepare_request(const struct grouping *grouping, struct profile_request *request);

struct group group_of_frame(const struct grouping *grouping, const struct stack_view *view,
			    const struct frame *frame);
struct group group_of_task(const struct grouping *grouping, const struct catalog *catalog,
			   uint32_t thread, int32_t cpu);

/* The same for equal groups, from 1 to numbers->count. Not every number in between is given. */
uint32_t group_number(struct idmap *numbers, const struct grouping *grouping,
		      const struct group *group);
int group_compare(const struct group *a, const struct group *b);

/* Whether the capture lacks what the grouping goes by. */
bool group_is_unknown(const struct grouping *grouping, const struct group *group);
/* A few words for people. The caller owns them. */
char *group_describe(const struct grouping *grouping, const struct group *group);
