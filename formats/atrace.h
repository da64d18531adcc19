/* The markers that Android's atrace, and others after it, write into a kernel trace. */
#pragma once

#include "formats/record.h"
#include "formats/text/str.h"

/* Makes `out` the span edge or counter value that `text` is, or returns false. The caller frees
 * `*name`, to which `out` points. */
bool atrace_parse(struct str text, int32_t cpu, struct record *out, char **name);
