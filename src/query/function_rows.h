/* Which of a catalog's functions make one row, and what each row is called. */
#pragma once

#include "store/catalog.h"

struct function_row {
	/* The first function with the same name and binary's name, but for JIT tiers. */
	uint32_t key;
	bool has_namesake; /* only its file tells it from another function of its binary */
	const char *name;  /* the full one; without the tier if it has several */
	const char *file;  /* where most of its code comes from; or NULL */
};

struct function_rows;

struct naming_options {
	bool will_show;     /* so another thread may start on the short names */
	bool full_names;    /* are shown to people too */
	bool joins_unnamed; /* into one row a binary, since another build has other addresses */
};

/* Adds a function to the catalog wherever one stood for several of one name. */
struct function_rows *function_rows_new(struct catalog *catalog, struct naming_options options);
void function_rows_free(struct function_rows *rows);

/* These take any function's id. */
struct function_row function_rows_get(const struct function_rows *rows, uint32_t function);
/* The first call of either works out all the names. The second heeds `full_names`. */
const char *function_rows_short_name(struct function_rows *rows, uint32_t function);
const char *function_rows_shown(struct function_rows *rows, uint32_t function);

static inline const char *function_row_telling_file(struct function_row row)
{
	return row.has_namesake ? row.file : NULL;
}
