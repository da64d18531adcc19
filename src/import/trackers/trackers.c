#include "import/trackers/trackers.h"

#include "import/trackers/off_cpu.h"

struct trackers {
	struct off_cpu *off_cpu;
};

struct trackers *trackers_new(struct tracker_output output)
{
	struct trackers *trackers = xmalloc(sizeof(*trackers));
	*trackers = (struct trackers){ .off_cpu = off_cpu_new(output) };
	return trackers;
}

void trackers_free(struct trackers *trackers)
{
	if (!trackers)
		return;
	off_cpu_free(trackers->off_cpu);
	free(trackers);
}

struct error *trackers_accept(struct trackers *trackers, const struct batch_entry *entry)
{
	return off_cpu_accept(trackers->off_cpu, entry);
}

struct error *trackers_end_run(struct trackers *trackers)
{
	off_cpu_end_run(trackers->off_cpu);
	return NULL;
}
