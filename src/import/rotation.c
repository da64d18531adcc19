/*
 * Rotated files carry no sequence number. What they share is the start of the file, with the ids
 * that the kernel gave the events, which it never gives again until it restarts. A machine that
 * boots the same way each time repeats even those, so the files must also follow one another.
 */
#include "import/rotation.h"

#include <sys/stat.h>
#include <time.h>

#include "base/hash.h"
#include "base/text.h"
#include "formats/perf/header.h"
#include "formats/perf/reader.h"

#define SECOND 1e9
/* perf empties the CPUs' buffers one after another, so neighbouring files overlap a little. */
#define USUAL_OVERLAP (0.1 * SECOND)
#define STAMP_DIGITS 16

struct part {
	const char *path;
	size_t position;    /* among the captures as given */
	size_t run;         /* the least position among the files of its run */
	size_t rank;        /* in its run */
	uint64_t events;    /* a hash of the attrs and ids; 0 if it cannot be a rotated file */
	uint64_t recording; /* a hash of the host, command and kernel; 0 unless it was rotated */
	bool has_command;   /* which a file that is cut off lacks */
	bool is_unrotated;  /* by its command */
	bool starts_workload, is_empty, has_losses;
	double interval; /* of --switch-output=TIME, or 0 */
	int64_t first, last, longest_silence;
	bool follows_gap;
};

static struct error *hash_events(struct part *part)
{
	struct stat status;
	if (text_equal(part->path, "-") || stat(part->path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	SCOPED(input_close_at) struct input *input = NULL;
	struct bytes start;
	TRY(input_open(part->path, &input));
	TRY(input_peek(input, FORMAT_PROBE_BYTES, &start));
	start.size = MIN(start.size, FORMAT_PROBE_BYTES);
	if (!start.size || !perf_recognise(start))
		return NULL;
	struct perf_header header = { 0 };
	/* The reader may yet repair it, as it does changed newlines. */
	struct error *error = perf_header_parse(start, &header);
	uint64_t end = error ? 0 : MIN(header.data.offset, start.size);
	error_free(error);
	if (end > header.size)
		part->events = hash_bytes(start.data + header.size, end - header.size);
	return NULL;
}

/* What follows one of the recorder's own options, or NULL. */
static const char *after_option(const char *command, const char *option)
{
	const char *found = strstr(command, option), *end = strstr(command, " -- ");
	return found && (!end || found < end) ? found + strlen(option) : NULL;
}

static double interval_of(const char *value)
{
	static const char units[] = "smhd";
	static const double seconds[] = { 1, 60, 3600, 86400 };
	char *end = NULL;
	double count = *value == '=' ? (double)strtoul(value + 1, &end, 10) : 0;
	const char *unit = end && *end ? strchr(units, *end) : NULL;
	return unit ? count * seconds[unit - units] * SECOND : 0;
}

static struct error *survey_fact(struct part *part, const char *key, const char *value)
{
	if (text_equal(key, FACT_COMMAND)) {
		const char *rotation = after_option(value, " --switch-output");
		part->has_command = true;
		/* Snapshots of an overwritten buffer do not join up. */
		part->is_unrotated = !rotation || after_option(value, " --overwrite");
		if (part->is_unrotated)
			return error_new("no need to read on");
		part->interval = interval_of(rotation);
	} else if (!text_equal(key, FACT_HOSTNAME) && !text_equal(key, FACT_KERNEL_RELEASE)) {
		return NULL;
	}
	part->recording = hash_pair(part->recording, hash_bytes(value, strlen(value)));
	return NULL;
}

static struct error *survey_record(void *context, const struct record *record)
{
	struct part *part = context;
	if (record->type == RECORD_FACT)
		return survey_fact(part, record->fact.key, record->fact.value);
	if (record->type == RECORD_MAP && record->map.kind == DSO_KERNEL &&
	    record->map.anchor_symbol)
		part->events = hash_pair(part->events, record->map.offset);
	if (record->type == RECORD_COMM && record->time == NO_TIME)
		part->starts_workload |= text_equal(record->comm.name, "perf-exec");
	if (record->type == RECORD_NOTE)
		part->has_losses |= note_kind_of(record->note.id) == NOTE_LOST;
	if (record->type != RECORD_SAMPLE || record->time < 0)
		return NULL;
	if (part->is_empty)
		part->first = part->last = record->time;
	part->is_empty = false;
	part->longest_silence = MAX(part->longest_silence, record->time - part->last);
	part->first = MIN(part->first, record->time);
	part->last = MAX(part->last, record->time);
	return NULL;
}

static struct error *survey(struct part *part)
{
	SCOPED(input_close_at) struct input *input = NULL;
	struct error *error = input_open(part->path, &input);
	if (!error)
		error = capture_read(
			input, &(struct read_options){ 0 },
			&(struct record_sink){ .accept = survey_record, .context = part });
	if (!part->is_unrotated)
		TRY(error);
	error_free(error);
	if (part->is_unrotated)
		part->events = 0;
	if (part->is_unrotated || !part->has_command)
		part->recording = 0;
	return NULL;
}

/* perf names a file after the moment at which it closed it: NAME.YYYYmmddHHMMSScc. */
static bool closing_time(const char *path, double *out)
{
	for (const char *dot = path_base_name(path); (dot = strchr(dot, '.')); dot++) {
		if (strspn(dot + 1, "0123456789") != STAMP_DIGITS)
			continue;
		int pairs[STAMP_DIGITS / 2];
		for (size_t i = 0; i < COUNT_OF(pairs); i++)
			pairs[i] = 10 * (dot[2 * i + 1] - '0') + dot[2 * i + 2] - '0';
		struct tm stamp = { .tm_year = 100 * pairs[0] + pairs[1] - 1900,
				    .tm_mon = pairs[2] - 1,
				    .tm_mday = pairs[3],
				    .tm_hour = pairs[4],
				    .tm_min = pairs[5],
				    .tm_sec = pairs[6] };
		*out = ((double)mktime(&stamp) + pairs[7] / 100.0) * SECOND;
		return true;
	}
	return false;
}

static double length_of(const struct part *part)
{
	return (double)(part->last - part->first);
}

static bool may_follow(const struct part *before, const struct part *part)
{
	if (part->starts_workload)
		return false;
	return part->is_empty || before->is_empty ||
	       (part->first > before->first &&
		(double)(before->last - part->first) <= MAX(USUAL_OVERLAP, length_of(before) / 2));
}

static bool is_file_missing(const struct part *before, const struct part *part)
{
	double silence = (double)(part->first - before->last), closed_before, closed;
	bool has_times = !before->is_empty && !part->is_empty;
	if (has_times && silence < 0.9 * part->interval)
		return false;
	if (part->interval > 0 && closing_time(before->path, &closed_before) &&
	    closing_time(part->path, &closed))
		return closed - closed_before > 1.5 * part->interval;
	/* Lost records explain a silence too, and have a note of their own. */
	return has_times && !part->has_losses &&
	       silence > (double)MAX(before->longest_silence, part->longest_silence) &&
	       silence > MIN(length_of(before), length_of(part)) / 4;
}

static int by_recording_and_path(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	if (a->events != b->events)
		return COMPARE(a->events, b->events);
	if (a->recording != b->recording)
		return COMPARE(a->recording, b->recording);
	int order = strcmp(a->path, b->path);
	return order ? order : COMPARE(a->position, b->position);
}

static int by_time(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return a->first != b->first ? COMPARE(a->first, b->first) : by_recording_and_path(a, b);
}

static int by_run(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->rank, b->rank);
}

static size_t count_following(const struct part *parts, size_t count)
{
	size_t length = 1;
	while (length < count && may_follow(&parts[length - 1], &parts[length]))
		length++;
	return length;
}

static void join(struct part *parts, size_t count)
{
	size_t run = parts->position;
	for (size_t i = 1; i < count; i++)
		run = MIN(run, parts[i].position);
	for (size_t i = 0; i < count; i++) {
		parts[i].run = run;
		parts[i].rank = i;
		parts[i].follows_gap = i && is_file_missing(&parts[i - 1], &parts[i]);
	}
}

/* Takes files that look alike, in the order of their paths. If their times make no one sequence
 * they are of several boots, which only their folders and names can tell apart. */
static void join_alike(struct part *parts, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (parts[i].is_empty)
			parts[i].first = parts[i].last = parts[i - 1].first;
	}
	sort_items(parts, count, sizeof(*parts), by_time);
	if (count_following(parts, count) < count)
		sort_items(parts, count, sizeof(*parts), by_recording_and_path);
	for (size_t start = 0, length; start < count; start += length) {
		length = count_following(parts + start, count - start);
		join(parts + start, length);
	}
}

static struct error *find_recordings(struct part *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(error_wrap(hash_events(&parts[i]), "%s", parts[i].path));
	sort_items(parts, count, sizeof(*parts), by_recording_and_path);
	/* Only files that start alike are read further. */
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && parts[end].events == parts[start].events)
			end++;
		for (size_t i = start; end - start > 1 && i < end; i++) {
			if (parts[i].events)
				TRY(error_wrap(survey(&parts[i]), "%s", parts[i].path));
		}
	}
	sort_items(parts, count, sizeof(*parts), by_recording_and_path);
	/* A file that is cut off goes with those that have its events. */
	for (size_t i = count - 1; i--;) {
		if (!parts[i].has_command && parts[i].events == parts[i + 1].events)
			parts[i].recording = parts[i + 1].recording;
	}
	sort_items(parts, count, sizeof(*parts), by_recording_and_path);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && parts[end].events == parts[start].events &&
		       parts[end].recording == parts[start].recording)
			end++;
		if (parts[start].recording)
			join_alike(parts + start, end - start);
	}
	sort_items(parts, count, sizeof(*parts), by_run);
	return NULL;
}

static void describe_gap(struct planned_capture *capture, const struct part *before,
			 enum run_grouping grouping)
{
	bool is_vouched_for = grouping == RUNS_CONCATENATED;
	capture->gap_id = is_vouched_for ? NOTE_PAUSE_BETWEEN_FILES : NOTE_ROTATED_FILE_MISSING;
	capture->gap = xasprintf("%s between %s and %s%s",
				 is_vouched_for ? "there is a pause in the samples"
						: "a rotated file seems to be missing",
				 path_base_name(before->path), path_base_name(capture->path),
				 is_vouched_for ? ", as if a file were missing"
						: "; if none is, import with --concat");
}

struct error *rotation_plan(struct capture_plan *plan, const char *const *paths, size_t count,
			    enum run_grouping grouping)
{
	SCOPED(free_at) struct part *parts = xcalloc(count, sizeof(*parts));
	for (size_t i = 0; i < count; i++)
		parts[i] = (struct part){
			.path = paths[i], .position = i, .run = i, .is_empty = true
		};
	if (count > 1 && grouping != RUNS_BY_FILE)
		TRY(find_recordings(parts, count));
	bool may_split = grouping != RUNS_CONCATENATED;
	for (size_t i = 0; i < count; i++) {
		struct planned_capture capture = {
			.path = parts[i].path,
			.starts_run = !i || (may_split && !parts[i].rank),
			.ends_run = i + 1 == count || (may_split && !parts[i + 1].rank),
		};
		if (parts[i].follows_gap)
			describe_gap(&capture, &parts[i - 1], grouping);
		vec_push(&plan->captures, capture);
	}
	return NULL;
}

void rotation_plan_free(struct capture_plan *plan)
{
	vec_each(capture, &plan->captures)
		free(capture->gap);
	vec_free(&plan->captures);
}
