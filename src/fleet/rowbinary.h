/* ClickHouse's RowBinary format: numbers are little-endian, and a string or an array begins with
 * its length in LEB128. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/strpool.h"

void rowbinary_put_number(struct buffer *out, uint64_t number, size_t width);
void rowbinary_put_double(struct buffer *out, double number);
/* NULL goes as an empty text. */
void rowbinary_put_text(struct buffer *out, const char *text);

static inline void rowbinary_put_id(struct buffer *out, uint64_t id)
{
	rowbinary_put_number(out, id, sizeof(id));
}

/* Fails the cursor unless the number is finite and not negative. */
double rowbinary_amount(struct cursor *in);
/* The pool's copy, up to any NUL. */
const char *rowbinary_text(struct cursor *in, struct strpool *pool);
/* The length of an array whose items take `least_bytes` each at least. */
size_t rowbinary_count(struct cursor *in, size_t least_bytes);

/* The id of a row or a text, which is the same on every machine. It is never 0. */
uint64_t rowbinary_id_of(const void *data, size_t size);
uint64_t rowbinary_id_of_text(const char *text);
uint64_t rowbinary_id_of_label(const char *key, const char *value);
