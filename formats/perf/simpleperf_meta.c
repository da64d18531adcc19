#include "formats/perf/simpleperf_meta.h"

#include "base/bounds.h"
#include "base/text.h"

/* One "name,type,config" per line. */
static void read_event_names(struct simpleperf *simpleperf, const char *lines)
{
	SCOPED(free_at) char *copy = xstrdup(lines);
	char *rest = copy;
	for (char *line; simpleperf->events.count < MAX_EVENTS && (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, ","), *type = strsep(&line, ",");
		if (line)
			vec_push(&simpleperf->events,
				 (struct simpleperf_event){
					 .type = (uint32_t)strtoul(type, NULL, 10),
					 .config = strtoull(line, NULL, 10),
					 .name = strpool_intern(&simpleperf->strings, name) });
	}
}

/* "sample_count=10,kernelspace_lost_records=0,..." */
static void read_losses(struct simpleperf *simpleperf, const char *statistics)
{
	static const char *const keys[] = { "kernelspace_lost_records=", "userspace_lost_samples=",
					    "userspace_lost_non_samples=" };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const char *found = strstr(statistics, keys[i]);
		if (found)
			simpleperf->lost_records += strtoull(found + strlen(keys[i]), NULL, 10);
	}
}

static struct error *read_pair(struct simpleperf *simpleperf, const char *key, const char *value)
{
	static const char *const shown[] = { "app_package_name",   "app_type",
					     "product_props",      "android_version",
					     "android_build_type", "android_build_fingerprint",
					     FACT_CLOCK,           NULL };
	if (text_equal(key, "event_type_info"))
		read_event_names(simpleperf, value);
	if (text_equal(key, "record_stat"))
		read_losses(simpleperf, value);
	if (text_equal(key, "system_wide_collection"))
		return sink_fact(simpleperf->sink, FACT_SCOPE,
				 text_equal(value, "true") ? "system" : "tasks");
	if (text_equal(key, "simpleperf_version")) {
		SCOPED(free_at) char *recorder = xasprintf("simpleperf %s", value);
		return sink_fact(simpleperf->sink, FACT_RECORDER, recorder);
	}
	return text_index(shown, key) >= 0 ? sink_fact(simpleperf->sink, key, value) : NULL;
}

struct error *simpleperf_read_meta_info(struct simpleperf *simpleperf, struct cursor *c)
{

	while (cursor_left(c)) {
		const char *key = cursor_string(c), *value = cursor_string(c);
		TRY(read_pair(simpleperf, key, value));
	}
	return NULL;
}

const char *simpleperf_event_name(const struct simpleperf *simpleperf, uint32_t type,
				  uint64_t config)
{
	vec_each(event, &simpleperf->events) {
		if (event->type == type && event->config == config)
			return event->name;
	}
	return NULL;
}
