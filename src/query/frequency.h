/* The frequencies at which a capture says that its CPUs ran. */
#pragma once

#include "query/counter_series.h"

struct cpu_clocks {
	VEC(struct counter_series) cpus; /* in kHz, by run and then CPU */
	double lowest, highest;
};

/* Call cpu_clocks_free() even if this fails. */
struct error *cpu_clocks_load(struct cpu_clocks *clocks, const struct database *database,
			      struct run_set runs);
void cpu_clocks_free(struct cpu_clocks *clocks);

/* False if it is not known. For NO_ID, it is the range of all the run's CPUs. */
bool cpu_clocks_at(const struct cpu_clocks *clocks, uint32_t run, int32_t cpu, int64_t time,
		   double *low, double *high);

/* How long one CPU was at one frequency within its run. */
struct residency {
	uint32_t run;
	int32_t cpu;
	double kilohertz; /* 0 for the time in which it is not known */
	int64_t duration;
};

struct residencies {
	struct residency *items;
	size_t count, capacity;
};

/* In order of run and CPU, and the fastest first. The caller releases it with vec_free(). */
struct residencies cpu_clocks_residencies(const struct cpu_clocks *clocks,
					  const struct catalog *catalog);
