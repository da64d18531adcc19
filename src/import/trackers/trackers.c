#include "import/trackers/trackers.h"

#include "import/trackers/counters.h"
#include "import/trackers/spans.h"
#include "import/trackers/thread_states.h"

struct trackers {
	struct counter_tracker *counters;
	struct thread_states *thread_states;
	struct span_tracker *spans;
};

struct trackers *trackers_new(struct tracker_output output)
{
	struct trackers *trackers = xmalloc(sizeof(*trackers));
	*trackers = (struct trackers){ .counters = counter_tracker_new(output),
				       .thread_states = thread_states_new(output),
				       .spans = span_tracker_new(output) };
	return trackers;
}

void trackers_free(struct trackers *trackers)
{
	if (!trackers)
		return;
	counter_tracker_free(trackers->counters);
	thread_states_free(trackers->thread_states);
	span_tracker_free(trackers->spans);
	free(trackers);
}

struct error *trackers_accept(struct trackers *trackers, const struct batch_entry *entry)
{
	TRY(counter_tracker_accept(trackers->counters, entry));
	TRY(span_tracker_accept(trackers->spans, entry));
	return thread_states_accept(trackers->thread_states, entry);
}

struct error *trackers_end_run(struct trackers *trackers)
{
	TRY(counter_tracker_end_run(trackers->counters));
	TRY(thread_states_end_run(trackers->thread_states));
	return span_tracker_end_run(trackers->spans);
}
