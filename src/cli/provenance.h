/* Writes down how a database was made, as the words of run.import_arguments: see query/remedy.h. */
#pragma once

#include "cli/arguments.h"

void provenance_add_captures(struct buffer *words, struct name_list captures);
/* Those of `options` that were given. */
void provenance_add_options(struct buffer *words, const struct arguments *arguments,
			    const struct option *const *options);
