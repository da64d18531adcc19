#include "store/run_labels.h"

#include <time.h>

#include "base/text.h"

static void set_label(struct run_labels *labels, const char *key, const char *value)
{
	size_t at = count_while(i, labels->count, strcmp(labels->items[i].key, key) < 0);
	bool is_there = at < labels->count && text_equal(labels->items[at].key, key);
	if (!is_there && !*value)
		return;
	size_t rest = labels->count - at - is_there;
	vec_reserve(labels, labels->count + 1);
	memmove(labels->items + at + (*value != 0), labels->items + at + is_there,
		rest * sizeof(*labels->items));
	labels->count = at + (*value != 0) + rest;
	if (*value)
		labels->items[at] = (struct run_label){ .key = key, .value = value };
}

static void set_date(struct catalog *catalog, struct run_labels *labels, int64_t nanoseconds)
{
	time_t seconds = nanoseconds / 1000000000;
	struct tm date;
	char text[32];
	if (seconds > 0 && gmtime_r(&seconds, &date) && strftime(text, sizeof(text), "%F", &date))
		set_label(labels, catalog_text(catalog, "date"), catalog_text(catalog, text));
}

struct labelled_runs run_labels_load(struct catalog *catalog)
{
	static const char *const facts[] = { FACT_ARCH, FACT_KERNEL_RELEASE, FACT_HOSTNAME, NULL };
	static const char *const keys[] = { "arch", "kernel", "host" };
	struct labelled_runs runs = { 0 };
	vec_extend_to(&runs, catalog->runs.count);
	each_row(run, &catalog->runs)
		set_date(catalog, &runs.items[row_id(&catalog->runs, run)], run->recorded_at);
	each_row(fact, &catalog->facts) {
		int index = text_index(facts, fact->key);
		if (index >= 0)
			set_label(&runs.items[fact->run], catalog_text(catalog, keys[index]),
				  fact->value);
	}
	each_row(fact, &catalog->facts) {
		if (text_starts_with(fact->key, FACT_LABEL_PREFIX))
			set_label(&runs.items[fact->run],
				  catalog_text(catalog, fact->key + strlen(FACT_LABEL_PREFIX)),
				  fact->value);
	}
	return runs;
}

void run_labels_free(struct labelled_runs *runs)
{
	vec_each(labels, runs)
		vec_free(labels);
	vec_free(runs);
}

const char *run_labels_find(const struct run_labels *labels, const char *key)
{
	size_t at = count_while(i, labels->count, strcmp(labels->items[i].key, key) < 0);
	return at < labels->count && text_equal(labels->items[at].key, key)
		       ? labels->items[at].value
		       : NULL;
}

struct error *run_label_parse(const char *text, char **key, const char **value)
{
	const char *equals = strchr(text, '=');
	if (!equals || equals == text)
		return error_usage("a label is KEY=VALUE, such as firmware=2.1, not '%s'", text);
	*key = xstrndup(text, (size_t)(equals - text));
	*value = equals + 1;
	return NULL;
}

struct error *run_labels_check(struct name_list labels)
{
	for (size_t i = 0; i < labels.count; i++) {
		SCOPED(free_at) char *key = NULL;
		const char *value = labels.items[i];
		TRY(run_label_parse(labels.items[i], &key, &value));
		for (size_t j = 0; j < i; j++) {
			if (!strncmp(labels.items[j], labels.items[i],
				     (size_t)(value - labels.items[i])) &&
			    !text_equal(labels.items[j], labels.items[i]))
				return error_usage(
					"a run has one value of a label, but %s and %s were given",
					labels.items[j], labels.items[i]);
		}
	}
	return NULL;
}

static void set_fact(struct catalog *catalog, const bool *runs, struct fact label)
{
	SCOPED(free_at) bool *is_set = xcalloc(catalog->runs.count, sizeof(*is_set));
	each_row(fact, &catalog->facts) {
		if (fact->key == label.key && (!runs || runs[fact->run])) {
			fact->value = label.value;
			is_set[fact->run] = true;
		}
	}
	for (label.run = 1; label.run < catalog->runs.count; label.run++) {
		if (!is_set[label.run] && (!runs || runs[label.run]))
			vec_push(&catalog->facts, label);
	}
}

void run_labels_set(struct catalog *catalog, const bool *runs, struct name_list labels)
{
	for (size_t i = 0; i < labels.count; i++) {
		const char *text = labels.items[i];
		int length = (int)strcspn(text, "=");
		SCOPED(free_at) char *key = xasprintf(FACT_LABEL_PREFIX "%.*s", length, text);
		set_fact(catalog, runs,
			 (struct fact){ .key = catalog_text(catalog, key),
					.value = catalog_text(catalog, text + length + 1) });
	}
}
