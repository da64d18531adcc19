#include "import/trackers/trackers.h"

#include "import/trackers/counters.h"
#include "import/trackers/thread_states.h"

struct trackers {
	struct counter_tracker *counters;
	struct thread_states *thread_states;
};

struct trackers *trackers_new(struct tracker_output output)
{
	struct trackers *trackers = xmalloc(sizeof(*trackers));
	*trackers = (struct trackers){ .counters = counter_tracker_new(output),
				       .thread_states = thread_states_new(output) };
	return trackers;
}

void trackers_free(struct trackers *trackers)
{
	if (!trackers)
		return;
	counter_tracker_free(trackers->counters);
	thread_states_free(trackers->thread_states);
	free(trackers);
}

struct error *trackers_accept(struct trackers *trackers, const struct batch_entry *entry)
{
	TRY(counter_tracker_accept(trackers->counters, entry));
	return thread_states_accept(trackers->thread_states, entry);
}

struct error *trackers_end_run(struct trackers *trackers)
{
	TRY(counter_tracker_end_run(trackers->counters));
	return thread_states_end_run(trackers->thread_states);
}
