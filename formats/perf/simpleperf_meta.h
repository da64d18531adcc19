#pragma once

#include "formats/perf/simpleperf.h"

/* Reads the meta_info feature: pairs of strings. */
struct error *simpleperf_read_meta_info(struct simpleperf *simpleperf, struct cursor *c);
