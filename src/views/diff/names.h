/* Names without the parts that differ from one build or run to the next. */
#pragma once

#include <stdbool.h>

/* The caller owns what these return. */

/* Without compiler suffixes, symbol versions, hashes and JIT tiers. */
char *diff_stable_function_name(const char *name);
/* Without version numbers and process ids. */
char *diff_stable_binary_name(const char *name);

/* Whether a function's name only stands in for one: "[unknown]", "[libc.so.6]" or an address. */
bool diff_is_placeholder_name(const char *name);
