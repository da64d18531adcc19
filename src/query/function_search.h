#pragma once

#include "base/error.h"
#include "store/catalog.h"

/*
 * Finds the one name that the user means: the whole name, else the name without its parameters,
 * else its last part ("method" for "ns::Class::method(int)"), else any part. Only functions
 * whose id is set in `eligible` count. *out is the catalog's string, and may be that of functions
 * in several binaries. If nothing or too much matches, the error lists the candidates.
 */
struct error *function_search_name(const struct catalog *catalog, const bool *eligible,
				   const char *typed, const char **out);
