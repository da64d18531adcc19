/* Opens the database that a command names, or imports a capture in its place. */
#pragma once

#include "cli/arguments.h"
#include "import/importer.h"
#include "query/remedy.h"

#define DEFAULT_CAPTURE "perf.data"

extern const struct option input_format_option, arch_option, formats_option;
extern const struct option *const symbol_options[];
/* All of the above. */
extern const struct option *const capture_options[];
/* Those that an import would need again to give the same database. */
extern const struct option *const lasting_options[];
#define CAPTURE_SYMBOL_OPTIONS                                                                     \
	{                                                                                          \
		"When DB is a capture", capture_options                                            \
	}

/* It points into `arguments`. */
struct symbol_sources sources_for_symbols(const struct arguments *arguments);

/* Likewise, with how to read the captures. */
struct error *sources_import_options(const struct arguments *arguments, struct import_options *out);

/* Appends the sources of symbols that were given, quoted for a shell. */
void sources_append_symbol_options(struct buffer *command, const struct arguments *arguments);

/* The database to write: what -o names, or else `usual`. */
struct error *sources_output_database(const struct arguments *arguments, const char *usual,
				      const char **out);

/* A NULL path is DEFAULT_DATABASE. The caller owns *out. */
struct error *sources_open_database(const struct arguments *arguments, const char *path,
				    struct database **out);
