/* The value of a tracepoint's field as people read it. */
#pragma once

#include "base/buffer.h"
#include "store/catalog.h"
#include "store/sample.h"

/* Appends a number, text, bytes in hex, or for an address of code "function+0x10". */
void field_text_append(struct buffer *out, const struct catalog *catalog, uint32_t field,
		       const struct field_reading *reading);
