/* Gives the intervals of timelines their final form, stores them, and makes off-CPU time of them.
 */
#pragma once

#include "import/trackers/losses.h"
#include "import/trackers/tracks.h"

/* Starts as all zeroes but for `database`, `losses` and `off_cpu.output`. */
struct state_writer {
	struct db_writer *database;
	const struct losses *losses;
	struct off_cpu off_cpu;
	int64_t run_start;
	bool has_cpu_clock; /* which bounds the running in loose waits */
	uint64_t estimated_waits, unknown_waits;

	struct idmap late_index;  /* by sample_record.late_stack */
	VEC(int64_t) late_stacks; /* negative until they come */
};

void state_writer_free(struct state_writer *writer);

/* What an interval holds in place of a stack that is still to come. */
uint32_t state_writer_expect_stack(struct state_writer *writer, uint32_t late_stack);
void state_writer_supply_stack(struct state_writer *writer, uint32_t late_stack, uint32_t stack);

/* Takes the track's intervals that end before `time`, as far as their stacks have come, or with
 * INT64_MAX all of them. The track must have a row. */
struct error *state_writer_drain(struct state_writer *writer, struct track *track, int64_t time);
