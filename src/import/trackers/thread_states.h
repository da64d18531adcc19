/*
 * Works out when each thread ran, waited for a CPU or slept, and who woke it. A run with no
 * switches gets no states. docs/thread-states.md gives the rules.
 */
#pragma once

#include "import/trackers/trackers.h"

struct thread_states;

struct thread_states *thread_states_new(struct tracker_output output);
void thread_states_free(struct thread_states *states);

struct error *thread_states_accept(struct thread_states *states, const struct batch_entry *entry);
struct error *thread_states_end_run(struct thread_states *states);
