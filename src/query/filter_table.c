#include "query/filter_table.h"

#include <math.h>

#include "base/quantity.h"
#include "base/text.h"
#include "query/frame_filters.h"
#include "query/run_filter.h"
#include "query/span_filter.h"
#include "query/task_filters.h"
#include "store/run_labels.h"

#define MAX_CPU 65535

struct filter_kind {
	struct option option;
	/* Checks one value before any database is opened. May be NULL. */
	struct error *(*parse)(struct filter *filter, const char *value);
	/* NULL for the rows that act together, or that `parse` does all of. */
	struct error *(*narrow)(struct selection *selection, struct name_list values);
	bool is_particular; /* see filter_is_particular() */
	bool needs_samples;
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

static struct error *parse_context(struct filter *filter, const char *value)
{
	SCOPED(free_at) char *copy = xstrdup(value);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		int context = text_index(work_context_names, name);
		if (context < 0)
			return error_usage(
				"--context takes user, syscall, fault, softirq, irq, kernel and idle, not '%s'",
				name);
		filter->contexts |= 1U << context;
	}
	return NULL;
}

static const char *suggest_context(size_t index)
{
	return work_context_names[index];
}

static struct error *parse_field(struct filter *filter, const char *value)
{
	SCOPED(free_at) char *name = NULL;
	(void)filter;
	return field_condition_name(value, &name);
}

static struct error *narrow_field(struct selection *selection, struct name_list values)
{
	return field_filter_new(selection->catalog, values.items, values.count,
				selection->filter.may_match_nothing, &selection->fields);
}

static struct error *parse_hiding(struct filter *filter, const char *value)
{
	(void)value;
	filter->hides_frames = true;
	return NULL;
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
	  .narrow = task_filter_pid,
	  .is_particular = true },
	{ .option = { .name = "tid",
		      .type = OPTION_LIST,
		      .placeholder = "TID,...",
		      .help = "only these threads" },
	  .narrow = task_filter_tid,
	  .is_particular = true },
	{ .option = { .name = "comm",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "only threads with these names, or shell patterns" },
	  .narrow = task_filter_comm,
	  .is_particular = true },
	{ .option = { .name = "process",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "only processes with these names, or shell patterns" },
	  .narrow = task_filter_process,
	  .is_particular = true },
	{ .option = { .name = "not-comm",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "no threads with these names" },
	  .narrow = task_filter_not_comm },
	{ .option = { .name = "not-process",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "no processes with these names" },
	  .narrow = task_filter_not_process },
	{ .option = { .name = "cpu",
		      .type = OPTION_LIST,
		      .placeholder = "LIST",
		      .help = "only these CPUs, such as 0,2-3" },
	  .narrow = narrow_cpu,
	  .needs_samples = true,
	  .is_particular = true },
	{ .option = { .name = "dso",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "only samples taken in these binaries" },
	  .narrow = frame_filter_dso,
	  .is_particular = true },
	{ .option = { .name = "through",
		      .type = OPTION_LIST,
		      .placeholder = "DSO,...",
		      .help = "only stacks that pass through one of these binaries or modules" },
	  .narrow = frame_filter_through,
	  .is_particular = true },
	{ .option = { .name = "context",
		      .type = OPTION_LIST,
		      .placeholder = "LIST",
		      .help = "only samples in user, syscall, fault, softirq, irq, kernel or idle",
		      .suggest = suggest_context },
	  .parse = parse_context },
	{ .option = { .name = "field",
		      .type = OPTION_LIST,
		      .placeholder = "TEST",
		      .help = "only samples whose field passes, such as 'size>=4096'; if repeated, each" },
	  .parse = parse_field,
	  .narrow = narrow_field,
	  .needs_samples = true,
	  .is_particular = true },
	{ .option = { .name = "kernel",
		      .type = OPTION_FLAG,
		      .help = "only samples taken in the kernel",
		      .excludes = "user" },
	  .narrow = frame_filter_kernel },
	{ .option = { .name = "user",
		      .type = OPTION_FLAG,
		      .help = "only samples taken outside the kernel" },
	  .narrow = frame_filter_user },
	{ .option = { .name = "time",
		      .type = OPTION_TEXT,
		      .placeholder = "FROM,TO",
		      .help = "only this time, from the run's first sample; such as 1.5,3 or 10m, or ,500ms" },
	  .parse = parse_time,
	  .narrow = narrow_time,
	  .needs_samples = true,
	  .is_particular = true },
	{ .option = { .name = "focus",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "only stacks with a function that matches; if repeated, with one for each" },
	  .narrow = frame_filter_focus },
	{ .option = { .name = "ignore",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "only stacks with no function that matches; may be repeated" },
	  .narrow = frame_filter_ignore },
	{ .option = { .name = "hide",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "take these functions out of stacks, and charge their callers" },
	  .parse = parse_hiding,
	  .narrow = frame_filter_hide },
	{ .option = { .name = "show",
		      .type = OPTION_LIST,
		      .placeholder = "REGEX",
		      .help = "hide all functions but these" },
	  .parse = parse_hiding },
	{ .option = { .name = "show-dso",
		      .type = OPTION_LIST,
		      .placeholder = "NAME,...",
		      .help = "hide all functions but those of these binaries" },
	  .parse = parse_hiding },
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

static bool narrows_to_spans(const struct span_choice *spans)
{
	return !spans->is_listed &&
	       (spans->pattern || spans->begin || span_choice_is_by_length(spans));
}

bool filter_needs_samples(const struct filter *filter)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		if (filter->values[kind].count && kinds[kind].needs_samples)
			return true;
	}
	return narrows_to_spans(&filter->spans);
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
	TRY(frame_filter_show(out, filter_values(filter, "show"),
			      filter_values(filter, "show-dso")));
	if (narrows_to_spans(&filter->spans))
		TRY(span_filter_narrow(out));
	if (!filter->defers_frames)
		selection_apply_frame_rules(out);
	return NULL;
}
