/* What stands above and below the table of leaks: the verdict, the classes and live bytes. */
#include "base/text.h"
#include "output/fit.h"
#include "views/leaks/render.h"

#define SPARKLINE_WIDTH 40
#define MAX_SPARKLINES 8
#define WIDEST_NAME 70

static struct number_text count_text(double count)
{
	return format_number(count, STYLE_COUNT);
}

static struct number_text bytes_text(double bytes)
{
	return format_number(bytes, STYLE_BYTES);
}

static struct number_text time_text(int64_t time)
{
	return format_number((double)time, STYLE_AGE);
}

char *leak_heading(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	const struct leak_classes *classes = &leaks->classes;
	struct buffer text = { 0 };
	if (leaks->plan.preset->name)
		buffer_printf(&text, "%s: ", leaks->plan.preset->name);
	if (leaks->plan.size)
		buffer_printf(&text, "%s outstanding in ",
			      bytes_text(classes->outstanding.bytes).text);
	buffer_printf(&text, "%s of %s allocation%s%s", count_text(classes->outstanding.count).text,
		      count_text(classes->allocated.count).text, plural(classes->allocated.count),
		      leaks->plan.size ? "" : " outstanding");
	if (report->moment)
		buffer_printf(&text, " %s", report->moment);
	if (leaks->has_times)
		buffer_printf(&text, ", after %s", time_text(leaks->duration).text);
	return buffer_take(&text);
}

static void put_events(const struct leak_report *report, const char *key,
		       bool (*has_role)(enum leak_role), struct buffer *names, struct buffer *added)
{
	const struct leaks *leaks = report->leaks;
	SCOPED(vec_free) VEC(struct value) values = { 0 };
	each_row(source, &leaks->plan.sources) {
		const struct event *event = &leaks->selection.catalog->events
						     .items[row_id(&leaks->plan.sources, source)];
		if (!has_role(source->role))
			continue;
		vec_push(&values, text_value(event->name));
		buffer_join(names, ", ", leak_event_short_name(event));
		if (source->is_added &&
		    (source->role != ROLE_SIGNED || has_role == leak_role_allocates))
			buffer_join(added, ", ", leak_event_short_name(event));
	}
	output_value(report->output, key, list_value(values.items, values.count));
}

static void put_plan(const struct leak_report *report)
{
	const struct leak_plan *plan = &report->leaks->plan;
	struct output *output = report->output;
	SCOPED(vec_free) struct buffer allocs = { 0 };
	SCOPED(vec_free) struct buffer frees = { 0 };
	SCOPED(vec_free) struct buffer added = { 0 };
	output_value(output, "preset", text_value(plan->preset->name));
	put_events(report, "alloc_events", leak_role_allocates, &allocs, &added);
	put_events(report, "free_events", leak_role_frees, &frees, &added);
	output_value(output, "key", text_value(plan->key));
	output_value(output, "size", text_value(plan->size));
	output_value(output, "scope", text_value(leak_scope_names[plan->scope]));
	output_line(output, DIM, "Paired %s with %s by %s%s%s%s", buffer_text(&allocs),
		    frees.count ? buffer_text(&frees) : "nothing", plan->key,
		    plan->scope == SCOPE_PROCESS ? " in each process" : "",
		    !plan->size           ? ""
		    : plan->size_is_order ? "; bytes from the page size and "
					  : "; bytes from ",
		    plan->size ? plan->size : "");
	if (added.count)
		output_line(output, DIM,
			    "Added from the %s family: %s (--exact takes only those named)",
			    plan->preset->name, buffer_text(&added));
	if (report->filters)
		output_line(output, PLAIN, "Only the allocations that %s keeps", report->filters);
}

static void put_amount(struct output *output, const char *key, struct amount amount)
{
	struct value items[] = { keyed("count", number_value(amount.count)),
				 keyed("bytes", number_value(amount.bytes)) };
	output_value(output, key, object_value(items, COUNT_OF(items)));
}

static void put_classes(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	const struct leak_classes *classes = &leaks->classes;
	const struct {
		const char *key, *name, *meaning;
		struct amount amount;
		bool is_always_shown;
	} lines[] = {
		{ "allocated", NULL, NULL, classes->allocated },
		{ "outstanding", "Outstanding", NULL, classes->outstanding, true },
		{ "imported", "  imported", "memory that others share", leaks->imported },
		{ "left_at_exit", "  left at exit", "never freed by processes that have ended",
		  leaks->left_at_exit },
		{ "freed", "Freed", NULL, classes->freed, true },
		{ "superseded", "Superseded", "their frees were missed", classes->superseded,
		  true },
		{ "owner_exited", "Owner exited", "--include-exited lists them",
		  classes->owner_exited,
		  leaks->plan.rules.dies_with_owner && !leaks->plan.preset->is_heap },
		{ "unmatched_frees", "Unmatched frees", "of older allocations, as a rule",
		  leaks->unmatched_frees, true },
	};
	const struct column columns[] = { { NULL, "" },
					  { NULL, "Count", STYLE_COUNT },
					  { NULL, leaks->plan.size ? "Bytes" : NULL, STYLE_BYTES },
					  { NULL, "" } };
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		put_amount(report->output, lines[i].key, lines[i].amount);
	struct table table = {
		.key = NULL, .title = NULL, .columns = columns, .column_count = COUNT_OF(columns)
	};
	output_begin_table(report->output, &table);
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		struct amount amount = lines[i].amount;
		bool has_any = amount.count > 0 || amount.bytes > 0;
		enum colour colour = has_any ? PLAIN : DIM;
		if (!lines[i].name || (!has_any && !lines[i].is_always_shown))
			continue;
		output_row(
			report->output,
			(struct value[]){
				coloured(colour, text_value(lines[i].name)),
				coloured(colour, number_value(amount.count)),
				amount.bytes > 0 ? number_value(amount.bytes) : (struct value){ 0 },
				coloured(DIM, text_value(has_any ? lines[i].meaning : NULL)) });
	}
	output_end_table(report->output);
}

static void put_sparkline(const struct leak_report *report, const struct leak_point *points,
			  size_t count)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	const struct leaks *leaks = report->leaks;
	SCOPED(vec_free) struct buffer line = { 0 };
	if (count < leaks->live_bytes.count)
		buffer_printf(&line, "Run %u ", points->run);
	else
		buffer_puts(&line, "Live bytes ");
	for (size_t bar = 0; bar < SPARKLINE_WIDTH; bar++) {
		double most = 0;
		for (size_t i = bar * count / SPARKLINE_WIDTH;
		     i < (bar + 1) * count / SPARKLINE_WIDTH; i++)
			most = MAX(most, points[i].most_bytes);
		size_t levels = COUNT_OF(bars),
		       height = (size_t)(most / leaks->peak.bytes * (double)levels);
		buffer_puts(&line, bars[MIN(height, levels - 1)]);
	}
	if (points->run == leaks->peak.run)
		buffer_printf(&line, " peak %s at %s", bytes_text(leaks->peak.bytes).text,
			      time_text(leaks->peak.time).text);
	output_line(report->output, CYAN, "%s", buffer_text(&line));
}

static void put_sparklines(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	const struct leak_point *points = leaks->live_bytes.items;
	if (leaks->peak.bytes <= 0)
		return;
	if (!leaks->live_bytes.count)
		output_line(report->output, CYAN, "Peak %s", bytes_text(leaks->peak.bytes).text);
	for (size_t first = 0, end = 0, runs = 0; first < leaks->live_bytes.count; first = end) {
		while (end < leaks->live_bytes.count && points[end].run == points[first].run)
			end++;
		if (runs++ < MAX_SPARKLINES || points[first].run == leaks->peak.run)
			put_sparkline(report, points + first, end - first);
	}
}

static void put_live_bytes(const struct leak_report *report)
{
	static const struct column columns[] = {
		{ "run" }, { "time" }, { "bytes" }, { "most_bytes" }
	};
	const struct leaks *leaks = report->leaks;
	bool has_peak = leaks->peak.run;
	struct value none = { 0 };
	struct value peak[] = {
		keyed("bytes", number_value(leaks->peak.bytes)),
		keyed("run", has_peak ? unsigned_value(leaks->peak.run) : none),
		keyed("time", has_peak && leaks->has_times
				      ? number_value((double)leaks->peak.time / 1e9)
				      : none),
	};
	output_value(report->output, "peak", object_value(peak, COUNT_OF(peak)));
	struct table table = { .key = "series",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = true };
	output_begin_table(report->output, &table);
	vec_each(point, &leaks->live_bytes)
		output_row(report->output,
			   (struct value[]){ unsigned_value(point->run),
					     number_value((double)point->time / 1e9),
					     number_value(point->bytes),
					     number_value(point->most_bytes) });
	output_end_table(report->output);
}

static bool is_worse(const struct leak_row *row, const struct leak_row *worst)
{
	if (!worst || row->is_sure != worst->is_sure)
		return !worst || row->is_sure;
	return row->bytes_per_second > worst->bytes_per_second;
}

/* It claims no more than the recording shows. */
static void put_absence_of_growth(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	if (leaks->left_at_exit.bytes > 0)
		output_line(report->output, YELLOW,
			    "%s was never freed by processes that have ended.",
			    bytes_text(leaks->left_at_exit.bytes).text);
	else if (leaks->has_times && leaks->rows.count)
		output_line(report->output, PLAIN, "%s",
			    leaks->plan.preset->unwatched || leaks->gap
				    ? "No growth was seen, but not all memory was watched."
				    : "Nothing was still growing at the end.");
	else if (leaks->plan.preset->unwatched || leaks->gap)
		output_line(report->output, PLAIN, "Not all memory was watched.");
}

const struct leak_row *leak_worst_growth(const struct leaks *leaks, size_t *count)
{
	const struct leak_row *worst = NULL;
	*count = 0;
	vec_each(row, &leaks->rows) {
		*count += row->trend == TREND_GROWING;
		if (row->trend == TREND_GROWING && is_worse(row, worst))
			worst = row;
	}
	return worst;
}

void leak_describe_base(const struct leaks *leaks, struct warnings *lines)
{
	if (!leaks->base)
		return;
	SCOPED(free_at) char *heading = leak_heading(&(struct leak_report){ .leaks = leaks->base });
	const char *family = leaks->plan.preset->name;
	warnings_add(lines, "Before: %s", heading + (family ? strlen(family) + strlen(": ") : 0));
	const struct leak_row *first = NULL;
	size_t stopped = 0;
	vec_each(row, &leaks->compared_rows) {
		if (row->before.is_growing && row->trend != TREND_GROWING && !stopped++)
			first = row;
	}
	if (!first)
		return;
	SCOPED(free_at) char *name = leak_row_name(leaks, first);
	SCOPED(vec_free) struct buffer text = { 0 };
	fit_name(&text, name, WIDEST_NAME);
	buffer_printf(&text, ", was %s", leak_format_growth_before(leaks, first).text);
	if (stopped > 1)
		buffer_printf(&text, " (and %zu more)", stopped - 1);
	warnings_add(lines, "%s: %s",
		     leaks->untested ? "Not put to the test" : "No longer seen growing",
		     buffer_text(&text));
}

static void put_base(const struct leak_report *report)
{
	const struct leaks *base = report->leaks->base;
	SCOPED(warnings_free) struct warnings lines = { 0 };
	leak_describe_base(report->leaks, &lines);
	vec_each(line, &lines)
		output_line(report->output, PLAIN, "%s", *line);
	if (!base) {
		if (report->leaks->is_compared)
			output_value(report->output, "before", (struct value){ 0 });
		return;
	}
	double runs = (double)selection_run_count(&base->selection), rate = 0;
	vec_each(row, &base->rows)
		rate += row->bytes_per_second;
	struct value members[] = {
		keyed("count", number_value(base->classes.outstanding.count / runs)),
		keyed("bytes", number_value(base->classes.outstanding.bytes / runs)),
		keyed("bytes_per_second", number_value(rate / runs)),
		keyed("seconds", base->has_times ? number_value((double)base->duration / 1e9)
						 : (struct value){ 0 }),
	};
	output_value(report->output, "before", object_value(members, COUNT_OF(members)));
}

static void put_verdict(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	size_t growing;
	const struct leak_row *worst = leak_worst_growth(leaks, &growing);
	if (!worst) {
		put_absence_of_growth(report);
		return;
	}
	SCOPED(free_at) char *name = leak_row_name(leaks, worst);
	SCOPED(vec_free) struct buffer text = { 0 };
	fit_name(&text, name, WIDEST_NAME);
	buffer_printf(&text, ", %s", leak_format_growth(leaks, worst).text);
	if (growing > 1)
		buffer_printf(&text, " (and %zu more)", growing - 1);
	output_line(report->output, worst->is_sure ? RED : YELLOW, "%s leak: %s",
		    worst->is_sure ? "Likely" : "Possible", buffer_text(&text));
}

void leak_put_summary(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	struct output *output = report->output;
	SCOPED(free_at) char *heading = leak_heading(report);
	output_line(output, BOLD, "%s", heading);
	put_base(report);
	put_verdict(report);
	put_plan(report);
	vec_each(text, &leaks->warnings)
		output_warning(output, *text);
	output_value(output, "seconds",
		     leaks->has_times ? number_value((double)leaks->duration / 1e9)
				      : (struct value){ 0 });
	put_classes(report);
	output_value(output, "failed_allocations", unsigned_value(leaks->failed_allocations));
	output_value(output, "null_frees", unsigned_value(leaks->null_frees));
	put_sparklines(report);
	put_live_bytes(report);
}

void leak_put_remarks(const struct leak_report *report)
{
	const struct leaks *leaks = report->leaks;
	double failed = (double)leaks->failed_allocations, nulls = (double)leaks->null_frees;
	SCOPED(vec_free) VEC(struct value) notes = { 0 };
	SCOPED(vec_free) struct buffer skipped = { 0 };
	if (failed > 0)
		buffer_printf(&skipped, "%s failed or empty allocation%s", count_text(failed).text,
			      plural(failed));
	if (nulls > 0)
		buffer_printf(&skipped, "%s%s free%s of NULL", skipped.count ? " and " : "",
			      count_text(nulls).text, plural(nulls));
	if (skipped.count)
		output_line(report->output, DIM, "Note: skipped %s", buffer_text(&skipped));
	vec_each(text, &leaks->remarks) {
		output_line(report->output, DIM, "Note: %s", *text);
		vec_push(&notes, text_value(*text));
	}
	output_value(report->output, "notes", list_value(notes.items, notes.count));
}
