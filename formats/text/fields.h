/* Turns the text that a tracepoint printed back into typed fields. */
#pragma once

#include "base/vec.h"
#include "formats/record.h"
#include "formats/text/str.h"

/* All zeroes is an empty list. Release it with vec_free(). */
struct field_list {
	struct field_value *items;
	size_t count, capacity;
};

/*
 * Adds the fields in `text`, which `event` printed. Names go into `arena`, and values point into
 * `text`. A value depends on nothing but its name and spelling, so a key that two events print
 * alike pairs. Returns how many pointers the kernel withheld, which are left out.
 */
size_t fields_parse(struct field_list *fields, struct arena *arena, struct str event,
		    struct str text);

/* Adds a value from report_sample.py, which prints every number in decimal. */
void fields_add_raw(struct field_list *fields, struct arena *arena, struct str name,
		    struct str value);

/* An event's name without its "system:". */
struct str event_base_name(struct str event);
