#include "views/spans/summary.h"

#include <inttypes.h>

#include "base/text.h"
#include "query/filter_table.h"
#include "views/spans/clipping.h"

struct summing {
	struct span_summary *summary;
	enum span_rows rows;
	struct idmap variants, index;
	struct named_spans clipped; /* those that have other spans in them */
};

static void summing_free(struct summing *summing)
{
	idmap_free(&summing->variants);
	idmap_free(&summing->index);
	vec_free(&summing->clipped);
}

static struct span_row *row_of(struct summing *summing, const struct named_span *span)
{
	struct span_summary *summary = summing->summary;
	uint32_t run = summing->rows == ROWS_BY_NAME_AND_RUN ? span->run : 0;
	uint32_t variant = idmap_number(&summing->variants, (uintptr_t)span->source, run);
	uint32_t id = idmap_number(&summing->index, (uintptr_t)span->name, variant);
	if (id > summary->rows.count)
		vec_push(&summary->rows, (struct span_row){ .name = span->name,
							    .source = span->source,
							    .run = run });
	return &summary->rows.items[id - 1];
}

static struct error *add_span(void *context, const struct named_span *span)
{
	struct summing *summing = context;
	if (span->is.status == SPAN_MOMENT)
		return NULL;
	struct span_row *row = row_of(summing, span);
	if (span->is.status != SPAN_FINISHED) {
		row->unfinished++;
		row->lost += span->is.status == SPAN_LOST;
		return NULL;
	}
	struct time_window part = span_kept_part(&summing->summary->selection, span);
	int64_t length = part.to - part.from;
	if (length > INT64_MAX - row->total)
		return error_new(
			"the spans of one name add up to more than the limit of 292 years");
	vec_push(&row->durations, length);
	row->total += length;
	row->clipped += length != span_length(&span->is);
	if (length == span_length(&span->is) || span->is.self == span_length(&span->is))
		row->self += MIN(span->is.self, length);
	else
		vec_push(&summing->clipped, *span);
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct span_row *a = left, *b = right;
	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	int order = strcmp(a->name, b->name);
	order = order ? order : strcmp(a->source, b->source);
	return order ? order : COMPARE(a->run, b->run);
}

static bool is_of_chosen_run(const struct span_summary *summary, const struct note *note)
{
	return selection_keeps_run(&summary->selection, note->run);
}

static void add_up(struct span_summary *summary)
{
	vec_each(row, &summary->rows) {
		durations_sort(&row->durations);
		summary->finished += row->durations.count;
		summary->unfinished += row->unfinished;
		summary->lost += row->lost;
		summary->clipped += row->clipped;
	}
	vec_sort(&summary->rows, compare_rows);
	summary->unmatched_ends = summary->scanner.unmatched_ends;
	each_row(note, &summary->selection.catalog->notes) {
		if (note->id == NOTE_SPAN_ENDS_UNMATCHED && is_of_chosen_run(summary, note) &&
		    !summary->scanner.choice.begin)
			summary->unmatched_ends += note->count;
	}
}

struct error *span_summary_find(struct span_summary *summary, const struct database *database,
				const struct filter *filter, enum span_rows rows)
{
	struct filter listing = *filter;
	listing.spans.is_listed = true;
	*summary = (struct span_summary){ 0 };
	TRY(filter_select(&listing, database, &summary->selection));
	summary->scanner = span_scanner_of(&summary->selection);
	SCOPED(summing_free) struct summing summing = { .summary = summary, .rows = rows };
	TRY(span_scan(&summary->scanner, add_span, &summing));
	TRY(clipping_find_self(&summary->selection, &summing.clipped));
	vec_each(span, &summing.clipped)
		row_of(&summing, span)->self += span->is.self;
	add_up(summary);
	return summary->rows.count || filter->may_match_nothing
		       ? NULL
		       : span_scan_empty_error(&summary->scanner);
}

void span_summary_free(struct span_summary *summary)
{
	vec_each(row, &summary->rows)
		vec_free(&row->durations);
	vec_free(&summary->rows);
	span_scanner_free(&summary->scanner);
	selection_free(&summary->selection);
}

void span_summary_warn(const struct span_summary *summary, struct warnings *warnings)
{
	const struct catalog *catalog = summary->selection.catalog;
	warnings_add_losses(warnings, catalog, summary->selection.runs, 0);
	if (summary->lost)
		warnings_add(
			warnings,
			"the length of %" PRIu64
			" span%s is unknown, as records were lost meanwhile; record with a larger buffer (-m, or buffer_size_kb)",
			summary->lost, plural((double)summary->lost));
	SCOPED(idmap_free) struct idmap said = { 0 };
	each_row(note, &catalog->notes) {
		size_t count = said.count;
		if (note->subject && text_equal(note->subject, SPANS_SUBJECT) &&
		    note->id != NOTE_SPAN_ENDS_UNMATCHED && is_of_chosen_run(summary, note) &&
		    !summary->scanner.choice.begin &&
		    idmap_number(&said, (uintptr_t)note->message, 0) > count)
			warnings_add(warnings, "%s", note->message);
	}
}
