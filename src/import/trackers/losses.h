/* Knows when each CPU's records are missing. All zeroes is a run with no losses. */
#pragma once

#include "base/vec.h"
#include "formats/record.h"
#include "import/trackers/cpu_index.h"

/* In order, and apart from each other. */
struct loss_windows {
	struct loss_window {
		int64_t start, end;
	} * items;
	size_t count, capacity;
};

struct losses {
	struct cpu_index cpu_index;
	VEC(struct cpu_losses) cpus;
	struct loss_windows of_any, of_unknown_cpu;
	int64_t oldest; /* no CPU's last record is older */
	uint64_t records_since_oldest;
};

void losses_free(struct losses *losses);

/* Each record that has a CPU and a time shows that the CPU's buffer still had room. */
void losses_saw_record(struct losses *losses, int32_t cpu, int64_t time);
void losses_add(struct losses *losses, const struct loss_record *loss, int64_t time);
/* For what cannot be trusted on any CPU. */
void losses_add_window(struct losses *losses, int64_t start, int64_t end);

/* How long after `start` the records of `cpu`, or with NO_ID of every CPU, are whole; at most
 * until `end`. */
int64_t losses_whole_until(const struct losses *losses, int32_t cpu, int64_t start, int64_t end);
