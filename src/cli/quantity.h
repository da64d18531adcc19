/* Numbers with units, as people type them in options. */
#pragma once

#include "cli/arguments.h"

/* A plain number is in seconds, or in bytes. */
enum quantity { QUANTITY_TIME, QUANTITY_SIZE };

/* False unless the text is a number from 0 up, with or without a unit. */
bool parse_quantity(const char *text, enum quantity quantity, double *out);
/* Leaves *out as it was if the option was not given. */
struct error *option_quantity(const struct arguments *arguments, const struct option *option,
			      enum quantity quantity, double *out);
