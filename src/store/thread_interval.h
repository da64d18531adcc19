/* A stretch of time that one thread spent in one state, as it is stored. */
#pragma once

#include <stdint.h>

#include "base/scheduling.h"

/* A thread's intervals follow each other with no gap. One may have no length. */
struct thread_interval {
	int64_t start, end;
	uint32_t life,
		thread; /* rows of the catalog: its first, and that with its name at the time */
	enum thread_state state;
	enum interval_ending ending;
	/* Where it ran, the one that it left to sleep, or the one that it was waiting for. */
	int32_t cpu;
	uint32_t stack; /* of a wait: where the thread stopped; 0 if that was not recorded */
	/* The thread that was current at the wakeup, and its stack; each 0 if not recorded. In an
	 * interrupt that thread is a bystander. A wait with no wakeup has instead the last of the
	 * thread's children that exited during it. */
	uint32_t waker, waker_stack;
};
