#include "views/info/overview.h"

#include "base/text.h"
#include "output/value.h"
#include "query/remedy.h"
#include "views/info/advice.h"

static int compare_coverage(const void *left, const void *right)
{
	const struct binary_coverage *a = left, *b = right;
	int order = COMPARE(b->unnamed_samples, a->unnamed_samples);
	order = order ? order : COMPARE(b->unnamed_frames, a->unnamed_frames);
	order = order ? order : COMPARE(b->unnamed_addresses, a->unnamed_addresses);
	order = order ? order : COMPARE(b->samples, a->samples);
	return order ? order : COMPARE(a->dso, b->dso);
}

static void measure_coverage(struct overview *overview, const struct catalog *catalog)
{
	SCOPED(idmap_free) struct idmap index = { 0 };
	double frameless = 0;
	each_row(location, &catalog->locations) {
		const struct dso *dso = &catalog->dsos.items[location->dso];
		const struct function *function = &catalog->functions.items[catalog_holder(
			catalog, row_id(&catalog->locations, location))];
		if (function_is_marker(function) && location->samples == 0)
			continue;
		/* JIT code has a path for each method, which would bury the rest. */
		const char *identity =
			dso->kind == DSO_JIT || dso->kind == DSO_BPF ? dso->name : dso->path;
		uint32_t *id = idmap_at(&index, (uintptr_t)identity, dso->status << 8 | dso->kind);
		if (!*id) {
			vec_push(&overview->binaries, (struct binary_coverage){ .dso = dso });
			*id = (uint32_t)overview->binaries.count;
		}
		struct binary_coverage *binary = &overview->binaries.items[*id - 1];
		binary->samples += location->samples;
		overview->samples += location->samples;
		if (function_is_named(function) || location->has_offset || location->address)
			overview->has_frames |= location->samples > 0;
		else
			frameless += location->samples;
		/* Format 1 counted only the leaves. */
		double frames = MAX(location->appearances, location->samples);
		overview->frames += frames;
		if (function_is_named(function)) {
			overview->named_frames += frames;
			overview->named_samples += location->samples;
		} else {
			binary->unnamed_samples += location->samples;
			binary->unnamed_frames += frames;
			binary->unnamed_addresses++;
		}
	}
	/* A trace's own events have no code to name, unlike a sample whose frame is unknown. */
	double events = 0;
	each_row(row, &catalog->run_events) {
		if (catalog->events.items[row->event].is_tracepoint && !row->call_graph)
			events += row->samples;
	}
	overview->frames -= MIN(frameless, events);
	vec_sort(&overview->binaries, compare_coverage);
}

void overview_build(struct overview *overview, const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	*overview = (struct overview){ .seconds = -1,
				       .lost = warnings_lost_records(catalog, ALL_RUNS) };
	each_row(run, &catalog->runs) {
		/* A log that could not join the capture adds nothing to its length. */
		bool is_apart = catalog->counters.count > 1 &&
				run->last_sample < run->first_sample &&
				vec_last(&catalog->runs)->last_sample;
		if (run->start_time != NO_TIME && !is_apart)
			overview->seconds =
				MAX(overview->seconds, 0) + run_seconds(run, run->end_time);
	}
	each_row(tally, &catalog->unwind_tallies) {
		overview->dumps += tally->samples;
		if (text_equal(tally->outcome, UNWIND_COMPLETE_NAME))
			overview->complete_dumps += tally->samples;
	}
	measure_coverage(overview, catalog);
	warnings_add_losses(&overview->warnings, catalog, ALL_RUNS, 0);
	warnings_add_remarks(&overview->warnings, catalog, ALL_RUNS);
	if (!overview_is_of_logs(catalog))
		advice_on_recording(&overview->warnings, catalog, overview->samples);
	advice_on_unwinding(&overview->warnings, database);
}

void overview_free(struct overview *overview)
{
	vec_free(&overview->binaries);
	warnings_free(&overview->warnings);
}

char *overview_describe_counters(const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	double points = 0;
	each_row(counter, &catalog->counters)
		points += (double)counter->point_count;
	if (catalog->counters.count == 1)
		return NULL;
	return xasprintf("%s, with %s point%s; `%s` shows them",
			 format_number((double)catalog->counters.count - 1, STYLE_COUNT).text,
			 format_number(points, STYLE_COUNT).text, plural(points),
			 remedy_query(database, "counters", NULL));
}
