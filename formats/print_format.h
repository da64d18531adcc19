/*
 * The words that a tracepoint's `print fmt` has for the values of its fields: GFP_KERNEL for 3264,
 * or R+ for 256. The numbers differ between kernels, and the words do not.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/buffer.h"

/* The part of `print_format` that puts `field` into words, in `arena`. NULL unless the field is
 * printed once, through __print_flags() or __print_symbolic(), and never as a number. */
const char *print_format_labeller(struct arena *arena, const char *print_format, const char *field);

/* Appends the words for `value`. False if the text does not give them. */
bool print_format_label(const char *labeller, uint64_t value, struct buffer *out);
