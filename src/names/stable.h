/* Names without the parts that differ from one build or run to the next. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The caller owns the texts that these return. */

/* Without the mark of a JIT compiler's tier; NULL if it has none. */
char *name_without_tier(const char *name);
/* Without that, hashes and symbol versions. */
char *name_without_hashes(const char *name);
/* Without those, and the suffixes of a compiler's clones. */
char *name_stable(const char *name);
/* Without version numbers and process ids. */
char *name_stable_of_binary(const char *name);

/* The length of a "$0123abcd..." at `at`, by which LLVM keeps local functions apart; or 0. */
size_t name_module_hash(const char *at);

/* Whether a function's name only stands in for one: "[unknown]", "[libc.so.6]" or an address. */
bool name_is_placeholder(const char *name);
