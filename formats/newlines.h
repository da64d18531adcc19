/* Binary data that came through a terminal, as with `adb shell cat`. */
#pragma once

#include "base/input.h"

/* A Windows host adds a second CR to the device's. */
#define MAX_ADDED_RETURNS 2

/* From here on, takes so many CRs away before each LF. */
void newlines_remove_returns(struct input *input, size_t returns);

/* Fails, naming the cure, if every LF has gained a CR or two. It consumes nothing. */
struct error *newlines_check_intact(struct input *input);
/* Takes those CRs out again instead. Only perf.data, for which the manual promises it, gets this.
 */
struct error *newlines_mend(struct input *input, bool *was_mended);
