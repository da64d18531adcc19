#include "query/run_filter.h"

#include "base/choices.h"
#include "base/text.h"
#include "store/run_labels.h"

/* `condition` is KEY=VALUE. A run that lacks the label has the empty value. */
static bool holds(const struct run_labels *labels, const char *condition)
{
	size_t length = strcspn(condition, "=");
	const char *wanted = condition + length + 1;
	vec_each(label, labels) {
		if (!strncmp(label->key, condition, length) && !label->key[length])
			return text_equal(label->value, wanted);
	}
	return !*wanted;
}

struct run_set run_filter_choose(const struct filter *filter, const struct database *database)
{
	if (!filter->labels.count && !database->labels.count)
		return ONE_RUN(filter->run_number);
	struct catalog *catalog = database->catalog;
	SCOPED(run_labels_free) struct labelled_runs runs = run_labels_load(catalog);
	bool *kept = arena_alloc(&catalog->strings.arena, runs.count * sizeof(*kept));
	for (size_t run = 0; run < runs.count; run++) {
		kept[run] = run != 0;
		for (size_t i = 0; i < filter->labels.count; i++)
			kept[run] &= holds(&runs.items[run], filter->labels.items[i]);
		for (size_t i = 0; i < database->labels.count; i++)
			kept[run] &= holds(&runs.items[run], database->labels.items[i]);
	}
	return (struct run_set){ .only = filter->run_number, .kept = kept };
}

static struct error *check_condition(const struct labelled_runs *runs, const char *condition)
{
	SCOPED(free_at) char *key = NULL;
	const char *value;
	TRY(run_label_parse(condition, &key, &value));
	SCOPED(choices_free) struct choices keys = { 0 }, values = { 0 };
	each_row(labels, runs) {
		if (holds(labels, condition))
			return NULL;
		choices_add(&values, run_labels_find(labels, key));
		vec_each(label, labels)
			choices_add(&keys, label->key);
	}
	if (!values.names.strings.count)
		return choices_error(&keys, "label", key);
	SCOPED(free_at) char *what = xasprintf("run has the %s", key);
	return choices_error(&values, what, value);
}

static struct error *no_run_error(const struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	SCOPED(run_labels_free) struct labelled_runs runs =
		run_labels_load(selection->database->catalog);
	for (size_t i = 0; i < filter->labels.count; i++)
		TRY(check_condition(&runs, filter->labels.items[i]));
	for (size_t i = 0; i < selection->database->labels.count; i++)
		TRY(check_condition(&runs, selection->database->labels.items[i]));
	return filter->run_number
		       ? error_new("run %u does not have those labels", filter->run_number)
		       : error_new("no run has all of those labels");
}

struct error *run_filter_narrow(struct selection *selection)
{
	const struct catalog *catalog = selection->catalog;
	const struct filter *filter = &selection->filter;
	if (filter->run_number >= catalog->runs.count)
		return error_new("no run %u; the last is run %zu", filter->run_number,
				 catalog->runs.count - 1);
	selection->runs = run_filter_choose(filter, selection->database);
	if (selection->runs.kept && !run_set_first(selection->runs, catalog))
		return no_run_error(selection);
	for (uint32_t thread = 1; thread < catalog->threads.count; thread++)
		selection->kept_threads.items[thread] &=
			run_set_has(selection->runs, catalog_process_of(catalog, thread)->run);
	return NULL;
}
