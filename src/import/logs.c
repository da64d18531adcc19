#include "import/logs.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/reader.h"
#include "store/counter_point.h"

#define SECOND INT64_C(1000000000)
/* Zones are whole quarters of an hour, from -12:00 to +14:00. */
#define ZONE_STEP 900
#define FIRST_ZONE (-12 * 3600)
#define LAST_ZONE (14 * 3600)
/* Logs give whole seconds. */
#define SLACK SECOND

static bool is_of_log(enum time_origin origin, bool has_times)
{
	return origin != SINCE_CAPTURE_CLOCK || !has_times;
}

enum file_role { ROLE_UNTOLD, ROLE_CAPTURE, ROLE_LOG };

static struct error *look_at_record(void *role, const struct record *record)
{
	if (record->type == RECORD_FACT || record->type == RECORD_NOTE)
		return NULL;
	bool is_log = record->type == RECORD_COUNTER &&
		      is_of_log(record->counter.origin, record->time != NO_TIME);
	*(enum file_role *)role = is_log ? ROLE_LOG : ROLE_CAPTURE;
	return error_new("the first record has told");
}

/* A pipe cannot be looked at twice, and counts as a capture. */
static struct error *tell_log(const char *path, const struct read_options *options, bool *is_log)
{
	struct stat status;
	if (text_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open(path, &input));
	enum file_role role = ROLE_UNTOLD;
	struct error *error =
		capture_read(input, options,
			     &(struct record_sink){ .accept = look_at_record, .context = &role });
	if (role == ROLE_UNTOLD)
		return error;
	error_free(error);
	*is_log = role == ROLE_LOG;
	return NULL;
}

struct error *logs_arrange(struct capture_plan *plan, const struct read_options *options)
{
	size_t count = plan->captures.count, last_capture = count;
	if (count < 2)
		return NULL;
	const struct planned_capture *given = plan->captures.items;
	SCOPED(free_at) bool *is_log = xcalloc(count, sizeof(bool));
	for (size_t i = 0; i < count; i++) {
		TRY(error_wrap(tell_log(given[i].path, options, &is_log[i]), "%s", given[i].path));
		last_capture = is_log[i] ? last_capture : i;
	}
	if (last_capture == count)
		return NULL;
	struct capture_plan arranged = { 0 };
	SCOPED(vec_free) VEC(const char *) waiting = { 0 };
	bool is_in_run = false;
	for (size_t i = 0; i < count; i++) {
		if (is_log[i]) {
			vec_push(&waiting, given[i].path);
		} else {
			struct planned_capture capture = given[i];
			capture.starts_run = !is_in_run;
			capture.ends_run |= i == last_capture;
			is_in_run = !capture.ends_run;
			vec_push(&arranged.captures, capture);
		}
		if (is_in_run || !arranged.captures.count)
			continue;
		vec_each(path, &waiting)
			vec_push(&arranged.captures, (struct planned_capture){ .path = *path,
									       .starts_run = true,
									       .ends_run = true });
		waiting.count = 0;
	}
	vec_free(&plan->captures);
	*plan = arranged;
	return NULL;
}

struct pair {
	const struct catalog *catalog;
	const struct log_clock *clock;
	uint32_t capture_id, log_id;
	const struct run *capture, *log;
};

struct placement {
	int64_t shift;
	char *how, *why_not; /* one of them */
};

static struct placement refusal(const char *format, ...) PRINTF_LIKE(1, 2);
static struct placement refusal(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct placement placement = { .why_not = xvasprintf(format, arguments) };
	va_end(arguments);
	return placement;
}

static bool overlaps(const struct pair *pair, int64_t shift)
{
	return pair->log->start_time + shift - SLACK <= pair->capture->end_time &&
	       pair->log->end_time + shift + SLACK >= pair->capture->start_time;
}

static struct placement if_overlapping(const struct pair *pair, int64_t shift, const char *how)
{
	if (overlaps(pair, shift))
		return (struct placement){ .shift = shift, .how = xstrdup(how) };
	double gap = (double)(pair->log->start_time + shift) - (double)pair->capture->end_time;
	bool is_after = gap > 0;
	if (!is_after)
		gap = (double)pair->capture->start_time - (double)(pair->log->end_time + shift);
	return refusal("by %s it %s %.0f s %s the capture, so they were not taken together", how,
		       is_after ? "begins" : "ends", gap / SECOND, is_after ? "after" : "before");
}

static struct placement place_by_uptime(const struct pair *pair)
{
	const char *hosts[] = { catalog_fact(pair->catalog, pair->capture_id, FACT_HOSTNAME),
				catalog_fact(pair->catalog, pair->log_id, FACT_HOSTNAME) };
	if (hosts[0] && hosts[1] && hosts[0] != hosts[1])
		return refusal("its times are the uptime of another machine");
	each_row(note, &pair->catalog->notes) {
		if (note->run == pair->capture_id && note->id == NOTE_CLOCK_TICKS)
			return refusal("the capture's clock counts ticks");
	}
	const char *clock = catalog_fact(pair->catalog, pair->capture_id, FACT_CLOCK);
	return if_overlapping(
		pair, 0,
		clock && text_equal(clock, "boottime")
			? "uptime"
			: "uptime (which the capture's clock follows until the machine is suspended)");
}

struct zone_text {
	char text[16];
};

static struct zone_text format_zone(int32_t zone)
{
	struct zone_text out;
	snprintf(out.text, sizeof(out.text), "%c%02d:%02d", zone < 0 ? '-' : '+', abs(zone) / 3600,
		 abs(zone) / 60 % 60);
	return out;
}

static int32_t zone_here(int64_t wall_time)
{
	time_t seconds = (time_t)(wall_time / SECOND);
	struct tm local;
	tzset();
	return localtime_r(&seconds, &local) ? (int32_t)local.tm_gmtoff : 0;
}

static bool was_recorded_here(const struct pair *pair)
{
	char here[HOST_NAME_MAX + 1] = "";
	const char *host = catalog_fact(pair->catalog, pair->capture_id, FACT_HOSTNAME);
	return host && gethostname(here, sizeof(here) - 1) == 0 && text_equal(here, host);
}

/* A long log overlaps the capture in any zone, so this machine's is taken only on evidence. */
static struct placement place_by_local_time(const struct pair *pair, int64_t shift)
{
	int32_t zone = pair->clock->has_zone ? pair->clock->zone
					     : zone_here(pair->capture->start_time - shift);
	int32_t fitting = 0, count = 0;
	for (int32_t other = FIRST_ZONE; other <= LAST_ZONE; other += ZONE_STEP) {
		if (overlaps(pair, shift - other * SECOND)) {
			fitting = other;
			count++;
		}
	}
	bool fits = overlaps(pair, shift - zone * SECOND);
	if (pair->clock->has_zone || !count || (fits && (count == 1 || was_recorded_here(pair)))) {
		SCOPED(free_at) char *how =
			xasprintf("the wall clock, in the zone UTC%s", format_zone(zone).text);
		return if_overlapping(pair, shift - zone * SECOND, how);
	}
	if (count == 1)
		return refusal(
			"its times have no zone, and would meet the capture only with --zone=%s",
			format_zone(fitting).text);
	return refusal("its times have no zone, which --zone gives, as in --zone=%s",
		       format_zone(zone).text);
}

/* What turns the wall clock into the capture's. */
static bool find_wall_shift(const struct pair *pair, int64_t *shift)
{
	const char *offset = catalog_fact(pair->catalog, pair->capture_id, FACT_WALL_CLOCK_OFFSET);
	const char *clock = catalog_fact(pair->catalog, pair->capture_id, FACT_CLOCK);
	int64_t ahead = offset ? strtoll(offset, NULL, 10) : 0;
	bool is_possible = ahead > -MAX_COUNTER_TIME / 2 && ahead < MAX_COUNTER_TIME;
	*shift = is_possible ? -ahead : 0;
	return is_possible && (offset || (clock && text_equal(clock, "realtime")));
}

static struct placement place(const struct pair *pair, enum time_origin origin)
{
	if (pair->capture->start_time == NO_TIME)
		return refusal("the capture has no times");
	if (pair->capture->end_time >= MAX_COUNTER_TIME / 4 * 3)
		return refusal("the capture's times are impossible");
	if (pair->clock->has_offset)
		return (struct placement){ .shift = pair->capture->start_time +
						    pair->clock->offset - pair->log->start_time,
					   .how = xstrdup("--offset") };
	if (origin == SINCE_BOOT)
		return place_by_uptime(pair);
	if (origin == SINCE_OWN_START)
		return refusal("its times count from its own start");
	if (origin == SINCE_MIDNIGHT)
		return refusal("its times have no date");
	int64_t shift;
	if (!find_wall_shift(pair, &shift))
		return refusal("it goes by the wall clock, which the capture has only if it is "
			       "recorded with `perf record -k mono`");
	return origin == SINCE_EPOCH ? if_overlapping(pair, shift, "the wall clock")
				     : place_by_local_time(pair, shift);
}

static bool is_log(const struct catalog *catalog, uint32_t id)
{
	const struct run *run = &catalog->runs.items[id];
	size_t end = count_while(i, catalog->counters.count, catalog->counters.items[i].run <= id);
	const struct counter *last = &catalog->counters.items[end - 1];
	return run->last_sample < run->first_sample && last->run == id &&
	       is_of_log(last->origin, last->has_times) && !catalog_fact(catalog, id, FACT_LOG);
}

/* Nothing but its counters, notes and facts refers to a log's run. */
static void merge(struct catalog *catalog, uint32_t capture, int64_t shift)
{
	uint32_t log = last_id(&catalog->runs);
	each_row(counter, &catalog->counters) {
		if (counter->run == log) {
			counter->run = capture;
			counter->time_shift = counter->has_times ? shift : 0;
		}
	}
	each_row(note, &catalog->notes)
		note->run = note->run == log ? capture : note->run;
	while (vec_last(&catalog->facts)->run == log)
		catalog->facts.count--;
	catalog->runs.count--;
}

bool logs_join(struct catalog *catalog, const struct log_clock *clock)
{
	uint32_t log = last_id(&catalog->runs), capture = log - 1;
	if (!is_log(catalog, log) || vec_last(&catalog->run_events)->run == log ||
	    vec_last(&catalog->processes)->run == log || vec_last(&catalog->dsos)->run == log ||
	    vec_last(&catalog->losses)->run == log)
		return false;
	while (capture && is_log(catalog, capture))
		capture--;
	if (!capture)
		return false;
	struct pair pair = { .catalog = catalog,
			     .clock = clock,
			     .capture_id = capture,
			     .log_id = log,
			     .capture = &catalog->runs.items[capture],
			     .log = &catalog->runs.items[log] };
	const struct counter *timed = vec_last(&catalog->counters);
	while (timed->run == log && !(timed->has_times && timed->point_count))
		timed--;
	struct placement placement =
		timed->run == log ? place(&pair, timed->origin) : (struct placement){ 0 };
	const char *name = path_base_name(catalog_fact(catalog, log, FACT_PATH));
	if (placement.why_not) {
		catalog_add_note(
			catalog, (struct note){ .run = log, .id = NOTE_LOG_APART, .count = 1 },
			"%s is a run of its own, not on the capture's time axis: %s; --offset SECONDS says how long after the capture it began",
			name, placement.why_not);
		free(placement.why_not);
		return true;
	}
	SCOPED(free_at) char *how = placement.how;
	SCOPED(free_at) char *text =
		how ? xasprintf("%s starts at %.3f s, by %s", name,
				((double)(pair.log->start_time + placement.shift) -
				 (double)pair.capture->start_time) /
					SECOND,
				how)
		    : xasprintf("%s has no times", name);
	merge(catalog, capture, placement.shift);
	SCOPED(free_at) char *key = xstrdup(FACT_LOG);
	for (int number = 2; catalog_fact(catalog, capture, key); number++) {
		free(key);
		key = xasprintf(FACT_LOG " %d", number);
	}
	catalog_set_fact(catalog, capture, key, text);
	return true;
}
