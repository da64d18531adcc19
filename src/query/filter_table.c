#include "query/filter_table.h"

#include <math.h>
#include <stdio.h>

#include "base/quantity.h"
#include "base/text.h"
#include "query/filter_names.h"
#include "query/run_filter.h"
#include "query/span_filter.h"
#include "store/run_labels.h"

#define MAX_CPU 65535

struct filter_kind {
	struct option option;
	/* Checks one value before any database is opened. May be NULL. */
	struct error *(*parse)(struct filter *filter, const char *value);
	/* NULL for the rows that choose runs or spans, which act together. */
	struct error *(*narrow)(struct selection *selection, struct name_list values);
	bool is_particular; /* see filter_is_particular() */
};

static struct error *parse_run(struct filter *filter, const char *value)
{
	filter->run_number = (uint32_t)strtoul(value, NULL, 10);
	return filter->run_number ? NULL : error_usage("runs are numbered from 1");
}

static struct error *parse_where(struct filter *filter, const char *value)
{
	SCOPED(free_at) char *key = NULL;
	filter->labels = filter_values(filter, "where");
	return run_label_parse(value, &key, &value);
}

static struct strpool *unmatched_of(struct selection *selection)
{
	return selection->filter.may_match_nothing ? &selection->unmatched : NULL;
}

static struct error *narrow_threads(struct selection *selection, struct name_list values,
				    struct chooser chooser)
{
	chooser.count = selection->catalog->threads.count;
	chooser.unmatched = unmatched_of(selection);
	return filter_keep_named(selection->catalog, &chooser, values,
				 selection->kept_threads.items);
}

static const char *number_name(int32_t number, char space[static NAME_SPACE])
{
	snprintf(space, NAME_SPACE, "%d", number);
	return number == NO_ID ? NULL : space;
}

static const char *pid_of(const struct catalog *catalog, uint32_t thread,
			  char space[static NAME_SPACE])
{
	return number_name(catalog_process_of(catalog, thread)->pid, space);
}

static const char *tid_of(const struct catalog *catalog, uint32_t thread,
			  char space[static NAME_SPACE])
{
	return number_name(catalog->threads.items[thread].tid, space);
}

static const char *comm_of(const struct catalog *catalog, uint32_t thread,
			   char space[static NAME_SPACE])
{
	*space = '\0';
	return catalog->threads.items[thread].name;
}

static const char *dso_name_of(const struct catalog *catalog, uint32_t dso,
			       char space[static NAME_SPACE])
{
	*space = '\0';
	return catalog->dsos.items[dso].name;
}

static struct error *narrow_pid(struct selection *selection, struct name_list values)
{
	return narrow_threads(selection, values,
			      (struct chooser){ .what = "pid", .name_of = pid_of });
}

static struct error *narrow_tid(struct selection *selection, struct name_list values)
{
	return narrow_threads(selection, values,
			      (struct chooser){ .what = "tid", .name_of = tid_of });
}

static struct error *narrow_comm(struct selection *selection, struct name_list values)
{
	return narrow_threads(selection, values,
			      (struct chooser){ .what = "thread name", .name_of = comm_of });
}

/* "0,2-3", as perf takes them. */
static struct error *mark_cpus(const char *list, bool *kept)
{
	for (const char *next = list;; next++) {
		char *end;
		long first = strtol(next, &end, 10), last = first;
		if (end != next && *end == '-')
			last = strtol(next = end + 1, &end, 10);
		if (end == next || (*end && *end != ',') || first < 0 || last < first ||
		    last > MAX_CPU)
			return error_usage(
				"--cpu takes numbers and ranges, such as 0,2-3, not '%s'", list);
		for (long cpu = first; cpu <= last; cpu++)
			kept[cpu] = true;
		if (!*(next = end))
			return NULL;
	}
}

static struct error *narrow_cpu(struct selection *selection, struct name_list values)
{
	vec_extend_to(&selection->kept_cpus, MAX_CPU + 1);
	for (size_t i = 0; i < values.count; i++)
		TRY(mark_cpus(values.items[i], selection->kept_cpus.items));
	return NULL;
}

static void keep_leaves_in(struct selection *selection, const bool *dsos)
{
	const struct catalog *catalog = selection->catalog;
	bool *functions = xcalloc(catalog->functions.count, sizeof(bool));
	for (size_t id = 1; id < catalog->functions.count; id++)
		functions[id] = dsos[catalog->functions.items[id].dso];
	selection_add_frame_rule(selection, LEAF_MATCHES, functions);
}

static struct error *narrow_dso(struct selection *selection, struct name_list values)
{
	struct chooser chooser = { .what = "binary",
				   .count = selection->catalog->dsos.count,
				   .name_of = dso_name_of,
				   .unmatched = unmatched_of(selection) };
	SCOPED(free_at) bool *dsos = xcalloc(chooser.count, sizeof(bool));
	memset(dsos, true, chooser.count);
	TRY(filter_keep_named(selection->catalog, &chooser, values, dsos));
	keep_leaves_in(selection, dsos);
	return NULL;
}

static struct error *narrow_mode(struct selection *selection, bool is_kernel)
{
	const struct catalog *catalog = selection->catalog;
	SCOPED(free_at) bool *dsos = xcalloc(catalog->dsos.count, sizeof(bool));
	each_row(dso, &catalog->dsos)
		dsos[row_id(&catalog->dsos, dso)] = dso_kind_is_kernel(dso->kind) == is_kernel;
	keep_leaves_in(selection, dsos);
	return NULL;
}

static struct error *narrow_kernel(struct selection *selection, struct name_list values)
{
	(void)values;
	return narrow_mode(selection, true);
}

static struct error *narrow_user(struct selection *selection, struct name_list values)
{
	(void)values;
	return narrow_mode(selection, false);
}

/* An empty text leaves *seconds as it was. */
static bool parse_seconds(const char *text, const char *end, double *seconds)
{
	SCOPED(free_at) char *copy = xstrndup(text, (size_t)(end - text));
	return !*copy || quantity_parse(copy, QUANTITY_TIME, seconds);
}

static struct error *parse_time(struct filter *filter, const char *value)
{
	const char *comma = strchr(value, ',');
	filter->has_time = true;
	filter->to = INFINITY;
	if (!comma || !parse_seconds(value, comma, &filter->from) ||
	    !parse_seconds(comma + 1, value + strlen(value), &filter->to))
		return error_usage(
			"--time takes FROM,TO, such as '1.5,3' or '10m,' or ',500ms', not '%s'",
			value);
	return filter->from < filter->to ? NULL
					 : error_usage("--time %s ends before it begins", value);
}

static struct error *narrow_time(struct selection *selection, struct name_list values)
{
	(void)values;
	const struct catalog *catalog = selection->catalog;
	for (uint32_t thread = 1; thread < catalog->threads.count; thread++) {
		struct time_window window =
			selection_run_window(selection, catalog_process_of(catalog, thread)->run);
		selection_narrow_time(selection, thread, &window, 1);
	}
	return NULL;
}

/* Each pattern is a rule of its own, so a stack must pass them all. */
static struct error *narrow_by_patterns(struct selection *selection, struct name_list patterns,
					enum frame_test test)
{
	bool may_match_nothing = selection->filter.may_match_nothing || test == NO_FRAME_MATCHES;
	for (size_t i = 0; i < patterns.count; i++) {
		bool *functions = xcalloc(selection->catalog->functions.count, sizeof(bool));
		selection_add_frame_rule(selection, test, functions);
		TRY(filter_match_functions(selection->catalog, patterns.items[i], may_match_nothing,
					   functions));
	}
	return NULL;
}

static struct error *narrow_focus(struct selection *selection, struct name_list values)
{
	return narrow_by_patterns(selection, values, SOME_FRAME_MATCHES);
}

static struct error *narrow_ignore(struct selection *selection, struct name_list values)
{
	return narrow_by_patterns(selection, values, NO_FRAME_MATCHES);
}

static struct error *parse_span(struct filter *filter, const char *value)
{
	filter->spans.pattern = value;
	return NULL;
}

static struct error *parse_begin(struct filter *filter, const char *value)
{
	filter->spans.begin = value;
	return NULL;
}

static struct error *parse_end(struct filter *filter, const char *value)
{
	filter->spans.end = value;
	return NULL;
}

static struct error *parse_key(struct filter *filter, const char *value)
{
	filter->spans.key = value;
	return NULL;
}

static struct error *parse_slowest(struct filter *filter, const char *value)
{
	filter->spans.slowest = (size_t)strtoull(value, NULL, 10);
	return filter->spans.slowest ? NULL : error_usage("--slowest takes a number from 1 up");
}

static struct error *parse_longer_than(struct filter *filter, const char *value)
{
	double seconds;
	if (!quantity_parse(value, QUANTITY_TIME, &seconds))
		return error_usage("--longer-than takes a time, such as 16ms or 250us, not '%s'",
				   value);
	filter->spans.has_longer_than = true;
	filter->spans.longer_than = (int64_t)round(fmin(seconds * 1e9, 0x1p62));
	return NULL;
}

static struct error *parse_merge_numbers(struct filter *filter, const char *value)
{
	(void)value;
	filter->spans.merges_numbers = true;
	return NULL;
}

static const struct filter_kind kinds[] = {
	{ .option = { .name = "run",
		      .type = OPTION_COUNT,
		      .placeholder = "N",
		      .help = "only the Nth capture of the database" },
	  .parse = parse_run },
	{ .option = { .name = "where",
		      .type = OPTION_LIST,
		      .placeholder = "KEY=VALUE",
		      .help = "only runs with this label; if repeated, with each" },
	  .parse = parse_where },
	{ .option = { .name = "pid",
		      .type = OPTION_LIST,
		      .placeholder = "PID,...",
		      .help = "only these processes" },
	  .narrow = narrow_pid,
	  .is_particular = true },
	{ .option = { .name = "tid",
		      .type = OPTION_LIST,
		      .placeholder = "TID,...",
		      .help = "only these threads" },
	  .narrow = narrow_tid,
	  .is_particular = true },
	{ .option = { .name = "comm",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "only threads with these names" },
	  .narrow = narrow_comm,
	  .is_particular = true },
	{ .option = { .name = "cpu",
		      .type = OPTION_LIST,
		      .placeholder = "LIST",
		      .help = "only these CPUs, such as 0,2-3" },
	  .narrow = narrow_cpu,
	  .is_particular = true },
	{ .option = { .name = "dso",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "only samples taken in these binaries" },
	  .narrow = narrow_dso,
	  .is_particular = true },
	{ .option = { .name = "kernel",
		      .type = OPTION_FLAG,
		      .help = "only samples taken in the kernel",
		      .excludes = "user" },
	  .narrow = narrow_kernel },
	{ .option = { .name = "user",
		      .type = OPTION_FLAG,
		      .help = "only samples taken outside the kernel" },
	  .narrow = narrow_user },
	{ .option = { .name = "time",
		      .type = OPTION_TEXT,
		      .placeholder = "FROM,TO",
		      .help = "only this time, from the run's first sample; such as 1.5,3 or 10m, or ,500ms" },
	  .parse = parse_time,
	  .narrow = narrow_time,
	  .is_particular = true },
	{ .option = { .name = "focus",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "only stacks with a function that matches; if repeated, with one for each" },
	  .narrow = narrow_focus },
	{ .option = { .name = "ignore",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "only stacks with no function that matches; may be repeated" },
	  .narrow = narrow_ignore },
	{ .option = { .name = "span",
		      .type = OPTION_TEXT,
		      .placeholder = "REGEX",
		      .help = "only the spans whose name matches, and what their threads did in them",
		      .excludes = "begin" },
	  .parse = parse_span,
	  .is_particular = true },
	{ .option = { .name = "begin",
		      .type = OPTION_TEXT,
		      .placeholder = "EVENT",
		      .help = "likewise, for spans that go from this event to that of --end" },
	  .parse = parse_begin,
	  .is_particular = true },
	{ .option = { .name = "end",
		      .type = OPTION_TEXT,
		      .placeholder = "EVENT",
		      .help = "the event that ends those spans, on the same thread unless --key is given" },
	  .parse = parse_end },
	{ .option = { .name = "key",
		      .type = OPTION_TEXT,
		      .placeholder = "FIELD,...",
		      .help = "the fields that pair an end with its beginning; A=B if their names differ" },
	  .parse = parse_key },
	{ .option = { .name = "slowest",
		      .type = OPTION_COUNT,
		      .placeholder = "N",
		      .help = "only the N longest spans" },
	  .parse = parse_slowest,
	  .is_particular = true },
	{ .option = { .name = "longer-than",
		      .type = OPTION_TEXT,
		      .placeholder = "TIME",
		      .help = "only spans that take longer than this, such as 16ms" },
	  .parse = parse_longer_than,
	  .is_particular = true },
	{ .option = { .name = "merge-numbers",
		      .type = OPTION_FLAG,
		      .help = "take markers whose names differ only in numbers for one name" },
	  .parse = parse_merge_numbers },
};
_Static_assert(COUNT_OF(kinds) <= MAX_FILTER_KINDS, "a filter has room for every kind");

const struct option *filter_option(size_t index)
{
	return index < COUNT_OF(kinds) ? &kinds[index].option : NULL;
}

struct error *filter_set(struct filter *filter, size_t index, struct name_list values)
{
	filter->values[index] = values;
	for (size_t i = 0; kinds[index].parse && i < values.count; i++)
		TRY(kinds[index].parse(filter, values.items[i]));
	return NULL;
}

struct error *filter_check(const struct filter *filter)
{
	const struct span_choice *spans = &filter->spans;
	if (!spans->begin != !spans->end)
		return error_usage("--begin and --end go together");
	return spans->key && !spans->begin ? error_usage("--key needs --begin and --end") : NULL;
}

struct name_list filter_values(const struct filter *filter, const char *name)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		if (text_equal(kinds[kind].option.name, name))
			return filter->values[kind];
	}
	return (struct name_list){ 0 };
}

const char *filter_keep_only(struct filter *filter, const char *const *names)
{
	const char *dropped = NULL;
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		if (!filter->values[kind].count || text_index(names, kinds[kind].option.name) >= 0)
			continue;
		filter->values[kind] = (struct name_list){ 0 };
		dropped = kinds[kind].option.name;
	}
	return dropped;
}

char *filter_describe(const struct filter *filter)
{
	struct buffer text = { 0 };
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		for (size_t i = 0; i < filter->values[kind].count; i++)
			option_append(&text, &kinds[kind].option, filter->values[kind].items[i]);
	}
	return text.count ? buffer_take(&text) : NULL;
}

bool filter_is_particular(const struct filter *filter)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		if (filter->values[kind].count && kinds[kind].is_particular)
			return true;
	}
	return false;
}

struct error *filter_select(const struct filter *filter, const struct database *database,
			    struct selection *out)
{
	TRY(selection_init(out, database, filter));
	TRY(run_filter_narrow(out));
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		if (filter->values[kind].count && kinds[kind].narrow)
			TRY(kinds[kind].narrow(out, filter->values[kind]));
	}
	const struct span_choice *spans = &filter->spans;
	if (!spans->is_listed &&
	    (spans->pattern || spans->begin || span_choice_is_by_length(spans)))
		TRY(span_filter_narrow(out));
	if (!filter->defers_frames)
		selection_apply_frame_rules(out);
	return NULL;
}
