/* The labels of a run, such as firmware=2.1. They are stored as its facts. */
#pragma once

#include "base/error.h"
#include "base/option.h"
#include "store/catalog.h"

/* Before the key of a label that was set. An empty value takes away one that pdb would give. */
#define FACT_LABEL_PREFIX "label:"
/* How many captures were summed into the run; absent for one. */
#define FACT_CAPTURES "captures"
/* In an export that leaves out the recorded command: its options that limited what was recorded. */
#define FACT_LIMITING_OPTIONS "limiting_options"

struct run_label {
	const char *key, *value;
};

struct run_labels {
	struct run_label *items;
	size_t count, capacity;
};

/* The labels of every run, by the run's id, each sorted by key. They are those that were set, and
 * arch, kernel, host and date. The texts are the catalog's. */
struct labelled_runs {
	struct run_labels *items;
	size_t count, capacity;
};

struct labelled_runs run_labels_load(struct catalog *catalog);
void run_labels_free(struct labelled_runs *runs);

/* NULL if there is none. */
const char *run_labels_find(const struct run_labels *labels, const char *key);

/* Each item of these is KEY=VALUE. `runs` says by id which get the labels, and is NULL for all. */
struct error *run_labels_check(struct name_list labels);
void run_labels_set(struct catalog *catalog, const bool *runs, struct name_list labels);

/* Splits "KEY=VALUE". The caller owns *key, and *value points into `text`. */
struct error *run_label_parse(const char *text, char **key, const char **value);
