/* Turns a sample's frames into steps through locations, with as few look-ups as it can. */
#pragma once

#include "import/locations.h"
#include "import/stacks.h"
#include "import/user_stack.h"

struct frames;

struct frames *frames_new(struct locations *locations);
void frames_free(struct frames *frames);

/* Each tail must be interned, and is valid until the next call. */
struct stack_tail frames_of_addresses(struct frames *frames, const struct batch_entry *sample,
				      const struct raw_stack *raw);
struct stack_tail frames_of_names(struct frames *frames, const struct batch_entry *sample);

/* Takes the tail that was made last. If that has no frame in the kernel, it gets `call_site` as its
 * leaf. */
struct stack_tail frames_add_call_site(struct frames *frames, struct stack_tail tail,
				       uint32_t call_site);

/* The location of an address in the sample's process. `flags` is an enum frame_flags. */
uint32_t frames_locate(struct frames *frames, const struct batch_entry *sample, uint64_t address,
		       uint8_t flags);
/* Starts fetching what frames_locate() will need. */
void frames_prefetch(const struct frames *frames, const struct batch_entry *sample,
		     uint64_t address);

/* These give back what is kept for a thread that has ended, and for all threads. */
void frames_forget_thread(struct frames *frames, uint32_t life);
void frames_forget_threads(struct frames *frames);
