/*
 * Text that came out of a log has something before each line. That can pass for part of the name
 * that a line begins with, so it has to be looked for. It is named, and never taken off.
 */
#pragma once

#include "formats/text/lines.h"

#define PREFIX_CURE "remove it from each line, or give the file as the tool wrote it"
#define PREFIX_CAUSE "begins with what looks like a log's prefix; " PREFIX_CURE

/* The kernel keeps this many bytes of a thread's name. */
#define MAX_COMM_BYTES 15

/* Whether a name that begins its line starts as logs' lines do. */
bool prefix_is_in_name(struct str name);
/* The same for a thread's name, which tools print in a column of 16. */
bool prefix_is_in_comm(struct str comm);

/* Fails if lines have colour codes around them, or text before what must begin a line. With
 * `is_last_resort`, one such line is enough. */
struct error *prefix_check(struct bytes start, bool is_last_resort);
