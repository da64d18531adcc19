/* The fields and the stack of one sample, as values for a table, which point into `arena`. */
#pragma once

#include "base/arena.h"
#include "output/value.h"
#include "query/sample_scan.h"

/* Where and when it was taken: run, time, timestamp, cpu, pid and tid. */
#define SAMPLE_ORIGIN_COLUMNS 6
void sample_values_put_origin(struct value values[SAMPLE_ORIGIN_COLUMNS],
			      const struct catalog *catalog, const struct sample *sample);

/* A number, an address or text, by the field's type. Bytes are text, in hex. With `as_name`, an
 * address of code is "function+0x10" where that is known. */
struct value sample_values_field(struct arena *arena, const struct catalog *catalog, uint32_t field,
				 const struct field_reading *reading, bool as_name);

/* A list of function names, leaf first; empty if the sample had no stack at all. With
 * `with_places`, each is "function (binary)", with its address if it has no name. */
struct value sample_values_stack(struct arena *arena, const struct stack_view *view, uint32_t node,
				 bool with_places);
