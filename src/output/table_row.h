/* A row and its columns, built side by side so that they cannot disagree. */
#pragma once

#include <assert.h>
#include <string.h>

#include "base/arena.h"
#include "output/output.h"

#define MAX_ROW_COLUMNS 64

/* All zeroes is empty. */
struct table_row {
	struct column columns[MAX_ROW_COLUMNS];
	struct value values[MAX_ROW_COLUMNS];
	size_t count;
	struct arena arena; /* for what the values point to */
};

static inline void table_row_add(struct table_row *row, struct column column, struct value value)
{
	assert(row->count < MAX_ROW_COLUMNS);
	row->columns[row->count] = column;
	row->values[row->count++] = value;
}

/* A copy that lasts until the row is reset. */
static inline struct value row_text(struct table_row *row, const char *text)
{
	return text_value(arena_text(&row->arena, text, strlen(text)));
}

static inline void table_row_reset(struct table_row *row)
{
	row->count = 0;
	arena_reset(&row->arena);
}

static inline void table_row_free(struct table_row *row)
{
	arena_free(&row->arena);
}
