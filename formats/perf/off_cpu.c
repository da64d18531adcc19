/*
 * Since Linux 6.16, `perf record --off-cpu` writes a wait as the output of a BPF program. The
 * sample's own task, period and address are whatever was at hand; the wait is in its raw data:
 *
 *     u32 pid, tid;  u64 nanoseconds;  u64 depth, chain[depth];  u64 cgroup;
 */
#include "base/text.h"
#include "formats/perf/session.h"

#define SOFTWARE_BPF_OUTPUT 10

static bool holds_wait(const struct perf_attr *attr)
{
	return attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT &&
	       (attr->sample_type & SAMPLE_RAW) && text_starts_with(attr->name, "offcpu-time");
}

void perf_note_thread(struct perf_session *session, int32_t pid, int32_t tid)
{
	if (pid != tid)
		*idmap_at(&session->threads, (uint32_t)tid, (uint32_t)pid) = true;
}

struct error *perf_unpack_wait(const struct perf_session *session, struct perf_sample *sample)
{
	if (!holds_wait(sample->attr))
		return NULL;
	struct cursor *raw = &sample->raw;
	uint32_t first = cursor_u32(raw), second = cursor_u32(raw);
	/* perf writes the pair in one order for a long wait, and in the other for a sum. */
	bool is_swapped = idmap_get(&session->threads, first, second);
	sample->origin.pid = (int32_t)(is_swapped ? second : first);
	sample->origin.tid = (int32_t)(is_swapped ? first : second);
	sample->period = cursor_u64(raw);
	uint64_t depth = cursor_u64(raw);
	sample->chain = cursor_over(cursor_array(raw, depth, 8), raw->big_endian);
	if (raw->failed)
		return error_new("the off-CPU sample's raw data is too short for its wait");

	/* The chain begins with the marker for user frames. */
	struct cursor leaf = sample->chain;
	cursor_skip(&leaf, 8);
	sample->ip = cursor_u64(&leaf);
	sample->mode = MISC_MODE_USER;
	sample->user = (struct user_state){ 0 };
	if (sample->origin.time == NO_TIME)
		sample->origin.cpu = NO_ID;
	return NULL;
}
