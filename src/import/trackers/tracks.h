/*
 * Finds what is known of a thread by either of its ids: the tid of its own records, or the kernel's
 * tid in a tracepoint's fields. They differ in a pid namespace, where each tracepoint that the
 * thread itself fires gives the pair. All zeroes is an empty set.
 */
#pragma once

#include "base/idmap.h"
#include "formats/record.h"
#include "import/trackers/off_cpu.h"
#include "import/trackers/timeline.h"

/* A wakeup that came while its thread was still on the CPU. */
struct early_wakeup {
	int64_t time;
	struct draft_interval by; /* its ending and waker; ENDED_UNSEEN if there is none */
};

struct track {
	int32_t pid, tid;        /* NO_ID until a record of its own gives them */
	int32_t creator_tid;     /* 0 if its fork was not recorded */
	struct named_task named; /* as other threads' tracepoints know it */
	struct timeline timeline;
	int64_t last_running; /* when it was last seen on a CPU, or leaving it */
	struct early_wakeup early;
	/* The tracepoint has told of a switch, and the recorder's own record of it is to come. */
	bool expects_switch_in, expects_switch_out;
	bool has_exited; /* it may still run for a while */
	bool is_over;    /* its timeline has no open interval */
	bool was_merged; /* another track has taken its place */
	struct off_cpu_wait wait;
};

struct tracks {
	VEC(struct track *) all;
	struct idmap by_tid, by_kernel_tid;
	bool in_namespace;
};

void tracks_free(struct tracks *tracks);

/* These add a track if there is none. The first is for a record's own thread, of which either id
 * may be NO_ID, and gives NULL for the idle task or with no id at all. */
struct track *tracks_of_record(struct tracks *tracks, int32_t tid, int32_t kernel_tid);
struct track *tracks_of_named(struct tracks *tracks, const struct named_task *task);

/* The thread has exited, which may be what the one that made it is waiting for. */
void tracks_tell_creator(struct tracks *tracks, const struct track *track);

/* Makes the track's ids free for a new thread. */
void tracks_retire(struct tracks *tracks, const struct track *track);
