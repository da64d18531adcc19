/* What the commonest system calls take and return. A table of numbers that is not the program's
 * own soon names a call that could not have gone as it did. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 0 for a call of which nothing is known. */
unsigned syscall_shape_of(const char *name);

/* Of a call that succeeded, by its first three arguments. */
bool syscall_shape_fits(unsigned shape, const uint64_t arguments[static 3], uint64_t result);
