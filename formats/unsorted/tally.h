/* Counts by name what a reader passes over. All zeroes is an empty tally. */
#pragma once

#include "base/strpool.h"
#include "formats/record.h"

struct tally {
	struct strpool names;
	VEC(uint64_t) counts;
};

void tally_add(struct tally *tally, const char *name, uint64_t count);
/* Makes a note that reads "`heading`: a (12), b (3)", if anything was counted. */
struct error *tally_report(const struct tally *tally, const struct record_sink *sink,
			   enum note_id id, const char *heading);
void tally_free(struct tally *tally);
