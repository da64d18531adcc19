/* Evaluates the C expressions that follow the format string in a tracepoint's `print fmt`. */
#pragma once

#include "base/buffer.h"
#include "formats/text/str.h"

/* Appends the string that `expression` gives when every REC->field in it is `value`. False if it
 * gives none, or uses something that only the kernel knows. */
bool print_expression_evaluate(struct str expression, uint64_t value, struct buffer *out);

/* Takes a string literal, and gives what is between its quotes. */
bool print_take_string(struct str *text, struct str *contents);
/* Takes letters, digits and underscores. */
struct str print_take_name(struct str *text);
/* Takes all up to the next comma or closing bracket that is in no string or bracket. */
struct str print_take_argument(struct str *text);
