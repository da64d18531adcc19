#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "views/spans/table.h"

#define DEFAULT_ROWS 30
#define DEFAULT_SPANS 100

static const struct option list_option = {
	.name = "list",
	.type = OPTION_FLAG,
	.help = "list each span, in time order or with --slowest by length",
	.excludes = "histogram",
};
static const struct option histogram_option = {
	.name = "histogram",
	.type = OPTION_FLAG,
	.help = "draw the durations of one name, which --span chooses",
};
static const struct option source_option = {
	.name = "source",
	.type = OPTION_CHOICE,
	.help = "only spans from this source",
	.choices = span_source_names,
	.excludes = "begin",
};

#define REFUSED(text)                                                                              \
	&(const struct option)                                                                     \
	{                                                                                          \
		.name = (text)                                                                     \
	}

static const struct option *const options[] = { &list_option,
						&histogram_option,
						&source_option,
						REFUSED("event"),
						REFUSED("weight"),
						REFUSED("dso"),
						REFUSED("kernel"),
						REFUSED("user"),
						REFUSED("focus"),
						REFUSED("ignore"),
						REFUSED("through"),
						REFUSED("context"),
						REFUSED("field"),
						REFUSED("hide"),
						REFUSED("show"),
						REFUSED("show-dso"),
						REFUSED("inline"),
						REFUSED("no-inline"),
						REFUSED("show-art-frames"),
						NULL };

/* The first `limit` spans of the list, and how many there are. */
struct listing {
	struct named_spans spans;
	size_t limit, count;
	int (*compare)(const void *, const void *);
};

static void listing_free(struct listing *listing)
{
	vec_free(&listing->spans);
}

static void keep_first(struct listing *listing)
{
	vec_sort(&listing->spans, listing->compare);
	listing->spans.count = MIN(listing->spans.count, listing->limit);
}

static struct error *add_to_listing(void *context, const struct named_span *span)
{
	struct listing *listing = context;
	if (span->is.status == SPAN_MOMENT)
		return NULL;
	listing->count++;
	vec_push(&listing->spans, *span);
	if (listing->spans.count / 2 > listing->limit)
		keep_first(listing);
	return NULL;
}

/* The name that was typed, or else the one with the most time. NULL if none has a finished span. */
static const struct span_row *row_to_draw(const struct span_summary *summary)
{
	const char *typed = summary->scanner.choice.pattern;
	const struct span_row *chosen = NULL;
	vec_each(row, &summary->rows) {
		if (row->durations.count && typed && text_equal(row->name, typed))
			return row;
		chosen = !chosen && row->durations.count ? row : chosen;
	}
	return chosen;
}

static void put_histogram(struct output *output, const struct span_summary *summary,
			  const struct span_row *row)
{
	spans_put_rows(output, row, 1, false);
	spans_put_histogram(output, row);
	if (summary->rows.count > 1)
		output_line(output, DIM, "This is 1 of %zu names; --span chooses another.",
			    summary->rows.count);
}

static void put_rows(struct output *output, const struct span_summary *summary,
		     const struct arguments *arguments)
{
	size_t shown = destination_rows_to_show(arguments, summary->rows.count, DEFAULT_ROWS);
	spans_put_rows(output, summary->rows.items, shown, true);
	destination_note_hidden_rows(output, shown, summary->rows.count);
	size_t numbered = 0;
	vec_each(row, &summary->rows)
		numbered += row->durations.count == 1 && strpbrk(row->name, "0123456789") &&
			    row->source == span_source_names[SPAN_MARKER];
	if (numbered > DEFAULT_ROWS && !summary->scanner.choice.merges_numbers)
		output_line(
			output, DIM,
			"Many names have a number and come only once; --merge-numbers joins them.");
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(span_summary_free) struct span_summary summary = { 0 };
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	if (option_given(arguments, &source_option))
		request.filter.spans.sources = 1U << option_choice(arguments, &source_option, 0);
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &query.database));
	TRY(span_summary_find(&summary, query.database, &request.filter, ROWS_BY_NAME));

	bool draws = option_given(arguments, &histogram_option);
	if (draws && !row_to_draw(&summary))
		return span_scan_empty_error(&summary.scanner);
	size_t slowest = request.filter.spans.slowest;
	SCOPED(listing_free) struct listing listing = {
		.limit = destination_rows_to_show(arguments, SIZE_MAX, MAX(DEFAULT_SPANS, slowest)),
		.compare = slowest ? span_compare_slowest : span_compare_starts
	};
	if (option_given(arguments, &list_option))
		TRY(span_scan(&summary.scanner, add_to_listing, &listing));
	keep_first(&listing);

	TRY(destination_open_tables(&query.destination, arguments));
	struct output *output = query.destination.output;
	spans_put_heading(output, &summary);
	if (draws) {
		put_histogram(output, &summary, row_to_draw(&summary));
	} else if (option_given(arguments, &list_option)) {
		spans_put_list(output, &summary.selection, listing.spans.items,
			       listing.spans.count);
		destination_note_hidden_rows(output, listing.spans.count, listing.count);
	} else {
		put_rows(output, &summary, arguments);
	}
	return destination_finish(&query.destination);
}

const struct command spans_command = {
	.name = "spans",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "say how long operations took: system calls, frames, requests",
	.description =
		"Gives the count, total and percentiles of each name's spans in DB (default:\n" DEFAULT_DATABASE
		"), which may also be a capture. Spans come from system calls, interrupts,\n"
		"workqueues, block requests, binder, markers, function_graph, a probe with its\n"
		"return, or the two events of --begin and --end. Record system calls with:\n"
		"\n"
		"  perf record -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit COMMAND",
	.examples = "pdb spans\n"
		    "pdb spans --span handle_request --histogram\n"
		    "pdb spans --list --slowest 10\n"
		    "pdb spans --begin sched_waking --end sched_switch --key pid=next_pid",
	.groups = { { .title = "Options", .options = options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
