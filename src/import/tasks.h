/* The tasks stage follows one run's processes, threads and maps, and tells each entry how they
 * stood at its record. It runs ahead of the catalog's writers, so it keeps its rows to itself. */
#pragma once

#include "import/batch.h"
#include "store/catalog.h"

struct tasks;

/* For the catalog's latest run. */
struct tasks *tasks_new(const struct catalog *catalog);
/* The batches that it has followed point into it, and must have been cleared. */
void tasks_free(struct tasks *tasks);

void tasks_follow(struct tasks *tasks, struct batch *batch);

/* Adds the run's processes and threads, under the ids that the entries were given. */
void tasks_save(const struct tasks *tasks, struct catalog *catalog);
