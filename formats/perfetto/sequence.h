/* What the packets of one writer leave for its later packets to refer to. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "formats/perfetto/packets.h"

/* InternedData's fields. */
enum interned_kind {
	INTERNED_CATEGORY = 1,
	INTERNED_EVENT_NAME = 2,
	INTERNED_ARGUMENT_NAME = 3,
	INTERNED_SOURCE_LOCATION = 4,
	INTERNED_FUNCTION = 5,
	INTERNED_FRAME = 6,
	INTERNED_CALLSTACK = 7,
	INTERNED_BUILD_ID = 16,
	INTERNED_PATH = 17,
	INTERNED_SOURCE_PATH = 18,
	INTERNED_MAPPING = 19,
	INTERNED_KERNEL_SYMBOL = 26,
	INTERNED_ARGUMENT_TEXT = 29,
};

/* The writer starts this afresh from time to time, so that a ring buffer can be read. */
struct sequence_state {
	struct buffer interned;
	struct idmap interned_index; /* to the message's offset, plus one */
	struct idmap stacks;         /* from a callstack's id to a held stack */
	struct idmap total_index;    /* by track */
	VEC(double) totals;          /* of counters that are written as differences */

	uint32_t clock;
	uint64_t track;
	VEC(uint64_t) counter_tracks[2]; /* of an event's further whole and fractional values */
};

struct sequence {
	uint32_t id;
	bool has_packets, has_ftrace;
	bool is_broken; /* packets were dropped since the state was cleared */
	struct sequence_state state;

	/* Its thread, if it has said, and the microseconds that older writers count on from. */
	int32_t pid, tid;
	uint64_t reference_time;

	/* The event that its stack samples are of, once that is declared. */
	bool has_event;
	uint32_t event;
	double sample_weight;

	/* The tracks on which it has begun slices since it last lost packets. */
	struct idmap is_written;
	VEC(uint64_t) written_tracks;
	int64_t last_time;
};

/* All zeroes has none. */
struct sequences {
	struct idmap index;
	VEC(struct sequence *) all;
};

struct sequence *sequences_find(struct sequences *sequences, uint32_t id);
void sequences_free(struct sequences *sequences);

/* Applies the packet's flags, defaults and interned data. */
struct error *sequence_update(struct sequence *sequence, const struct packet *packet);
/* The message with this id. It is empty if there is none. */
struct cursor sequence_interned(const struct sequence *sequence, enum interned_kind kind,
				uint64_t id);
/* The same for a kind that is only text. */
struct bytes sequence_text(const struct sequence *sequence, enum interned_kind kind, uint64_t id);
