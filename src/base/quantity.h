/* Numbers with units, as people type them in options. */
#pragma once

#include <stdbool.h>

/* A plain number is in seconds, or in bytes. */
enum quantity { QUANTITY_TIME, QUANTITY_SIZE };

/* False unless the text is a number from 0 up, with or without a unit. */
bool quantity_parse(const char *text, enum quantity quantity, double *out);
