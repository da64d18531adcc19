/* Wall time as a profile, so that whatever draws or compares profiles can take it. */
#pragma once

#include "views/why/why.h"

/* What the `samples` of its costs count. */
#define WHY_COUNTED "interval"

enum why_frames {
	WHY_STACKS,    /* each waker's name and stack stand on the wait that it ended */
	WHY_SENTENCES, /* a cause is one frame, named by its sentence, and called by its waits */
};

/* As profile_open(). It adds an event and some frames to the catalog in memory, and `warnings` gets
 * those of why_find(). The profile has no single samples. */
struct error *why_open_profile(const struct database *database,
			       const struct profile_request *request, enum why_frames frames,
			       struct warnings *warnings, struct profile **out);
