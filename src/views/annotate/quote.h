/* The source around single lines, found as that of a listing is. */
#pragma once

#include "views/annotate/annotate.h"

#define QUOTE_REACH 5

/* Set the first three. Equal names of files must have equal addresses. */
struct source_quote {
	uint32_t dso;
	const char *file;
	uint32_t line;

	uint32_t first; /* the number of lines[0] */
	const char *lines[2 * QUOTE_REACH + 1];
	size_t count;
	const char *advice; /* why the file was not read or may not fit, or NULL */
};

/* The texts last as long as `home`, which also lists the files. */
struct error *quote_sources(const struct database *database, const struct annotate_options *options,
			    struct source_quote *quotes, size_t count, struct annotation *home);
