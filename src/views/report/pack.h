/* Packs data into a page. page/unpack.js reads it back. */
#pragma once

#include "output/output.h"

/* Numbers that are gathered for one column. */
struct numbers {
	double *items;
	size_t count, capacity;
};

/* What a JSON object says of a column: its offset, count and scale. */
struct packed_column {
	struct value members[3];
};

/* Appends the numbers, without loss, and empties them. The value points into *packed. */
struct value pack_column(struct buffer *out, struct numbers *numbers, struct packed_column *packed);

/* Appends an element that no browser runs, with the bytes deflated and in base64. */
void pack_element(struct buffer *page, const char *id, const void *data, size_t size);

/* A JSON document that is being written to memory. It must stay where it is until it ends. */
struct json_part {
	struct output *output;
	FILE *stream;
	char *text;
	size_t size;
};

struct output *json_part_begin(struct json_part *part);
/* Appends it to the page, as pack_element() does, and releases it. */
void json_part_end(struct json_part *part, struct buffer *page, const char *id);

/* Begins a table of JSON objects with the keys that follow. It lasts to the end of the block. */
#define BEGIN_JSON_TABLE(output, key, ...)                                                         \
	static const struct column columns_[] = { __VA_ARGS__ };                                   \
	static const struct table table_ = { key, NULL, columns_, COUNT_OF(columns_) };            \
	output_begin_table(output, &table_)
