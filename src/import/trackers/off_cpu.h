/*
 * A wait begins with a sched_switch sample that has a stack. It ends when the thread is switched
 * in, or else at its next sample, and becomes a sample of the event "off-cpu" at its start.
 */
#pragma once

#include "import/trackers/trackers.h"

struct off_cpu;

struct off_cpu *off_cpu_new(struct tracker_output output);
void off_cpu_free(struct off_cpu *off_cpu);

struct error *off_cpu_accept(struct off_cpu *off_cpu, const struct batch_entry *entry);
void off_cpu_end_run(const struct off_cpu *off_cpu);
