#include "formats/perfetto/clocks.h"

#include "formats/unsorted/held.h"

/* The readings of a snapshot are taken one after another. To follow that jitter would reorder the
 * events on either side of it. */
#define JITTER_NANOSECONDS 2000
#define FTRACE_JITTER_NANOSECONDS 1000000

enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY };
enum { READING_ID = 1, READING_VALUE, READING_IS_INCREMENTAL, READING_UNIT };

/* From this reading on, in nanoseconds, the trace's time is later by `offset`. */
struct anchor {
	int64_t reading, offset;
};

struct clock {
	uint64_t unit;
	bool is_incremental;
	uint64_t last;
	VEC(struct anchor) anchors;
};

static bool is_own(uint64_t id)
{
	return id >= 64 && id < 128;
}

static struct clock *find_clock(const struct clocks *clocks, uint32_t id, uint32_t sequence)
{
	uint32_t number = idmap_get(&clocks->index, id, is_own(id) ? sequence : 0);
	return number ? &clocks->all.items[number - 1] : NULL;
}

static struct clock *make_clock(struct clocks *clocks, uint32_t id, uint32_t sequence)
{
	vec_extend_to(&clocks->all, idmap_number(&clocks->index, id, is_own(id) ? sequence : 0));
	return find_clock(clocks, id, sequence);
}

static bool to_nanoseconds(uint64_t reading, uint64_t unit, int64_t *out)
{
	return !__builtin_mul_overflow(reading, unit ? unit : 1, out) && *out < MAX_HELD_TIME;
}

static bool apply_anchors(const struct clock *clock, int64_t reading, int64_t *time)
{
	*time = reading;
	if (clock && clock->anchors.count) {
		const struct anchor *anchors = clock->anchors.items;
		size_t before = count_while(i, clock->anchors.count, anchors[i].reading <= reading);
		*time += anchors[before ? before - 1 : 0].offset;
	}
	return llabs(*time) < MAX_HELD_TIME;
}

static void add_anchor(struct clock *clock, int64_t reading, int64_t time, uint64_t jitter)
{
	struct anchor anchor = { .reading = reading, .offset = time - reading };
	if (clock->anchors.count && reading < vec_last(&clock->anchors)->reading)
		return;
	uint64_t last = clock->anchors.count ? (uint64_t)vec_last(&clock->anchors)->offset : 0;
	if (!clock->anchors.count || (uint64_t)anchor.offset - last + jitter > 2 * jitter)
		vec_push(&clock->anchors, anchor);
}

/* The trace's time of a snapshot, by the best clock in it: the trace's own, then one that is tied
 * to that, then any that the kernel keeps. */
static bool time_of_snapshot(const struct clocks *clocks, struct cursor snapshot, int64_t *time)
{
	int best = 0;
	wire_each(field, &snapshot) {
		if (field.number != SNAPSHOT_CLOCK)
			continue;
		struct wire_fields reading = wire_fields_of(field.bytes);
		uint32_t id = (uint32_t)reading.at[READING_ID].value;
		const struct clock *clock = find_clock(clocks, id, 0);
		int rank = id == clocks->trace_clock ? 3 : clock && clock->anchors.count ? 2 : 1;
		int64_t value;
		if (!is_own(id) && rank > best &&
		    to_nanoseconds(reading.at[READING_VALUE].value, reading.at[READING_UNIT].value,
				   &value) &&
		    apply_anchors(clock, value, &value)) {
			best = rank;
			*time = value;
		}
	}
	return best;
}

static void add_readings(struct clocks *clocks, struct cursor snapshot, uint32_t sequence,
			 bool of_own)
{
	int64_t time = 0, value;
	bool is_tied = time_of_snapshot(clocks, snapshot, &time);
	wire_each(field, &snapshot) {
		struct wire_fields reading = wire_fields_of(field.bytes);
		uint32_t id = (uint32_t)reading.at[READING_ID].value;
		if (field.number != SNAPSHOT_CLOCK || is_own(id) != of_own ||
		    !to_nanoseconds(reading.at[READING_VALUE].value, reading.at[READING_UNIT].value,
				    &value))
			continue;
		struct clock *clock = make_clock(clocks, id, sequence);
		clock->unit = reading.at[READING_UNIT].value;
		clock->is_incremental = reading.at[READING_IS_INCREMENTAL].value;
		clock->last = reading.at[READING_VALUE].value;
		if (of_own && clock->anchors.count && value < vec_last(&clock->anchors)->reading)
			clock->anchors.count = 0;
		add_anchor(clock, value, is_tied ? time : value, JITTER_NANOSECONDS);
	}
}

void clocks_add_shared(struct clocks *clocks, struct cursor snapshot)
{
	uint32_t primary = (uint32_t)wire_fields_of(snapshot).at[SNAPSHOT_PRIMARY].value;
	if (!clocks->trace_clock)
		clocks->trace_clock = primary ? primary : CLOCK_ID_BOOTTIME;
	size_t shared = 0;
	struct cursor readings = snapshot;
	wire_each(field, &readings)
		shared += field.number == SNAPSHOT_CLOCK &&
			  !is_own(wire_fields_of(field.bytes).at[READING_ID].value);
	if (shared > 1)
		add_readings(clocks, snapshot, 0, false);
}

void clocks_add_own(struct clocks *clocks, struct cursor snapshot, uint32_t sequence)
{
	add_readings(clocks, snapshot, sequence, true);
}

void clocks_add_ftrace(struct clocks *clocks, uint64_t reading, uint64_t boot_reading)
{
	int64_t time, value;
	if (to_nanoseconds(reading, 1, &value) &&
	    clocks_convert(clocks, CLOCK_ID_BOOTTIME, 0, boot_reading, &time))
		add_anchor(make_clock(clocks, CLOCK_ID_FTRACE, 0), value, time,
			   FTRACE_JITTER_NANOSECONDS);
}

bool clocks_convert(struct clocks *clocks, uint32_t id, uint32_t sequence, uint64_t reading,
		    int64_t *time)
{
	struct clock *clock = find_clock(clocks, id, sequence);
	if (!clock && is_own(id))
		return false;
	if (clock && clock->is_incremental)
		reading = clock->last += reading;
	return to_nanoseconds(reading, clock ? clock->unit : 1, time) &&
	       apply_anchors(clock, *time, time);
}

void clocks_free(struct clocks *clocks)
{
	vec_each(clock, &clocks->all)
		vec_free(&clock->anchors);
	vec_free(&clocks->all);
	idmap_free(&clocks->index);
}
