#include "import/trackers/losses.h"

struct cpu_losses {
	int64_t last, before_last; /* the times of its records; 0 before it has any */
	struct loss_windows windows;
};

void losses_free(struct losses *losses)
{
	vec_each(cpu, &losses->cpus)
		vec_free(&cpu->windows);
	vec_free(&losses->cpus);
	idmap_free(&losses->cpu_index.all);
	vec_free(&losses->of_any);
	vec_free(&losses->of_unknown_cpu);
}

static inline struct cpu_losses *cpu_of(struct losses *losses, int32_t cpu)
{
	uint32_t id = cpu_index_number(&losses->cpu_index, cpu);
	if (id > losses->cpus.count)
		vec_extend_to(&losses->cpus, id);
	return &losses->cpus.items[id - 1];
}

void losses_saw_record(struct losses *losses, int32_t cpu, int64_t time)
{
	if (cpu == NO_ID)
		return;
	struct cpu_losses *known = cpu_of(losses, cpu);
	losses->records_since_oldest++;
	if (time > known->last) {
		known->before_last = known->last;
		known->last = time;
	}
}

static void add_window(struct loss_windows *windows, struct loss_window window)
{
	for (; windows->count && vec_last(windows)->end >= window.start; windows->count--) {
		window.start = MIN(window.start, vec_last(windows)->start);
		window.end = MAX(window.end, vec_last(windows)->end);
	}
	vec_push(windows, window);
}

void losses_add_window(struct losses *losses, int64_t start, int64_t end)
{
	struct loss_window window = { .start = MIN(start, end), .end = end };
	add_window(&losses->of_any, window);
	add_window(&losses->of_unknown_cpu, window);
}

/* An earlier answer is still a bound, so the CPUs are gone through no more often than records. */
static int64_t oldest_last_record(struct losses *losses)
{
	if (losses->cpus.count && losses->records_since_oldest >= losses->cpus.count) {
		losses->records_since_oldest = 0;
		losses->oldest = INT64_MAX;
		vec_each(cpu, &losses->cpus)
			losses->oldest = MIN(losses->oldest, cpu->before_last);
	}
	return losses->oldest;
}

void losses_add(struct losses *losses, const struct loss_record *loss, int64_t time)
{
	int64_t end = time == NO_TIME ? INT64_MAX : time;
	if (loss->cpu == NO_ID) {
		losses_add_window(losses, oldest_last_record(losses), end);
		return;
	}
	struct cpu_losses *cpu = cpu_of(losses, loss->cpu);
	int64_t start = loss->may_be_late ? cpu->before_last : cpu->last;
	struct loss_window window = { .start = MIN(start, end), .end = end };
	add_window(&losses->of_any, window);
	add_window(&cpu->windows, window);
}

static int64_t whole_until(const struct loss_windows *windows, int64_t start, int64_t end)
{
	size_t over = count_while(i, windows->count, windows->items[i].end <= start);
	return over < windows->count ? MIN(MAX(windows->items[over].start, start), end) : end;
}

int64_t losses_whole_until(const struct losses *losses, int32_t cpu, int64_t start, int64_t end)
{
	if (cpu == NO_ID || !losses->of_any.count)
		return whole_until(&losses->of_any, start, end);
	uint32_t id = idmap_get(&losses->cpu_index.all, (uint32_t)cpu, 0);
	if (id)
		end = whole_until(&losses->cpus.items[id - 1].windows, start, end);
	return whole_until(&losses->of_unknown_cpu, start, end);
}
