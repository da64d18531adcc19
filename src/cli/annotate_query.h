/* The options of the commands that show code. */
#pragma once

#include "cli/arguments.h"
#include "symbolize/symbolizer.h"
#include "views/annotate/annotate.h"

/* --syntax, --source-dir and --source-map. */
extern const struct option *const code_options[];

/* *out points into `arguments`. */
struct error *annotate_options_from(const struct arguments *arguments,
				    struct annotate_options *out);

/* --source-dir, --source-map and --no-source, for the commands that write a database. */
extern const struct option *const source_keeping_options[];
struct error *source_keeping_from(const struct arguments *arguments, struct symbol_sources *out);
