/* Causes in words: "main waits in fetch_row → db-pool runs compress_page". */
#pragma once

#include "base/buffer.h"
#include "query/user_frames.h"
#include "views/why/causes.h"

/* Set `causes` and leave the rest zero. */
struct phraser {
	const struct causes *causes;
	struct user_frame_finder frames;
	struct cause_chain chain;
	struct buffer text;
};

/* The waits that lead to a cause, and then the cause itself; or with `as_wait`, only that it waits
 * too. Valid until the next call. */
const char *phraser_sentence(struct phraser *phraser, uint32_t cause, bool as_wait);
/* As its rows call a thread. The caller owns it. */
char *phraser_thread_name(const struct phraser *phraser, uint32_t thread);
void phraser_free(struct phraser *phraser);
