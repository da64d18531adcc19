#include "query/span_scan.h"

#include <ctype.h>

#include "base/choices.h"
#include "base/text.h"
#include "query/filter_names.h"
#include "query/remedy.h"
#include "query/span_pairs.h"
#include "store/span_reader.h"

#define SPARE_SLOWEST 1024

struct scan {
	struct span_scanner *scanner;
	span_visitor visit;
	void *context;
	const char **names; /* by the catalog's ids */
	struct named_spans slowest;
};

void span_scanner_free(struct span_scanner *scanner)
{
	strpool_free(&scanner->texts);
}

int span_compare_starts(const void *left, const void *right)
{
	const struct named_span *a = left, *b = right;
	if (a->run != b->run)
		return COMPARE(a->run, b->run);
	if (a->is.start != b->is.start)
		return COMPARE(a->is.start, b->is.start);
	if (a->is.thread != b->is.thread)
		return COMPARE(a->is.thread, b->is.thread);
	if (a->is.depth != b->is.depth)
		return COMPARE(a->is.depth, b->is.depth);
	return a->is.end != b->is.end ? COMPARE(a->is.end, b->is.end) : strcmp(a->name, b->name);
}

int span_compare_slowest(const void *left, const void *right)
{
	const struct named_span *a = left, *b = right;
	int order = COMPARE(span_length(&b->is), span_length(&a->is));
	return order ? order : span_compare_starts(a, b);
}

struct time_window span_kept_part(const struct selection *selection, const struct named_span *span)
{
	struct time_window window = selection_run_window(selection, span->run);
	return (struct time_window){ .from = MAX(span->is.start, window.from),
				     .to = MIN(span->is.end, window.to) };
}

static void keep_slowest(struct scan *scan)
{
	vec_sort(&scan->slowest, span_compare_slowest);
	scan->slowest.count = MIN(scan->slowest.count, scan->scanner->choice.slowest);
}

static struct error *visit_slowest(struct scan *scan)
{
	keep_slowest(scan);
	vec_each(span, &scan->slowest)
		TRY(scan->visit(scan->context, span));
	scan->slowest.count = 0;
	return NULL;
}

static struct error *consider(void *context, const struct named_span *span)
{
	struct scan *scan = context;
	const struct selection *selection = scan->scanner->selection;
	const struct span_choice *choice = &scan->scanner->choice;
	struct time_window window = selection_run_window(selection, span->run);
	if (!selection->kept_threads.items[span->is.thread] ||
	    !span_overlaps(&span->is, window.from, window.to) ||
	    (choice->is_listed && !selection_keeps_cpu(selection, span->is.cpu)))
		return NULL;
	if (span_choice_is_by_length(choice) &&
	    (span->is.status != SPAN_FINISHED ||
	     (choice->has_longer_than && span_length(&span->is) <= choice->longer_than)))
		return NULL;
	if (!choice->slowest)
		return scan->visit(scan->context, span);
	if (choice->is_slowest_by_run && scan->slowest.count &&
	    scan->slowest.items->run != span->run)
		TRY(visit_slowest(scan));
	vec_push(&scan->slowest, *span);
	if (scan->slowest.count > SPARE_SLOWEST && scan->slowest.count / 2 > choice->slowest)
		keep_slowest(scan);
	return NULL;
}

static struct error *consider_stored(void *context, const struct span *span)
{
	struct scan *scan = context;
	const struct span_name *name =
		&scan->scanner->selection->catalog->span_names.items[span->name];
	return consider(scan, &(struct named_span){ .is = *span,
						    .run = name->run,
						    .name = scan->names[span->name],
						    .source = span_source_names[name->source],
						    .is_asynchronous = name->is_asynchronous });
}

/* "DrawFrames 4711" is "DrawFrames N". Digits that are part of a word stay. */
static const char *without_numbers(struct strpool *texts, const char *name)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	while (*name) {
		size_t word = 0, digits = strspn(name, "0123456789");
		while (isalnum((unsigned char)name[word]))
			word++;
		if (digits && digits == word)
			buffer_puts(&text, "N");
		else
			buffer_append(&text, name, MAX(word, 1));
		name += MAX(word, 1);
	}
	return strpool_intern(texts, buffer_text(&text));
}

static const char *shown_name(struct span_scanner *scanner, uint32_t id)
{
	const struct catalog *catalog = scanner->selection->catalog;
	const char *name = span_name_text(catalog, id);
	return scanner->choice.merges_numbers && catalog->span_names.items[id].source == SPAN_MARKER
		       ? without_numbers(&scanner->texts, name)
		       : name;
}

static struct error *scan_stored(struct scan *scan)
{
	const struct selection *selection = scan->scanner->selection;
	const struct span_choice *choice = &scan->scanner->choice;
	const struct catalog *catalog = selection->catalog;
	size_t count = catalog->span_names.count;
	SCOPED(free_at) const char **names = scan->names = xcalloc(count, sizeof(*names));
	SCOPED(free_at) bool *is_wanted = xcalloc(count, sizeof(*is_wanted));
	for (uint32_t id = 1; id < count; id++)
		names[id] = shown_name(scan->scanner, id);
	if (choice->pattern)
		TRY(filter_match_names(names, count, choice->pattern, is_wanted));
	struct span_query query = { .from = INT64_MAX, .to = INT64_MIN, .names = is_wanted };
	for (uint32_t id = 1; id < count; id++) {
		const struct span_name *name = &catalog->span_names.items[id];
		is_wanted[id] = (is_wanted[id] || !choice->pattern) &&
				selection_keeps_run(selection, name->run) &&
				(!choice->sources || choice->sources >> name->source & 1);
		struct time_window window = selection_run_window(selection, name->run);
		query.from = is_wanted[id] ? MIN(query.from, window.from) : query.from;
		query.to = is_wanted[id] ? MAX(query.to, window.to) : query.to;
	}
	return error_wrap(span_reader_read(selection->database, &query, consider_stored, scan),
			  "%s", selection->database->name);
}

struct error *span_scan(struct span_scanner *scanner, span_visitor visit, void *context)
{
	struct scan scan = { .scanner = scanner, .visit = visit, .context = context };
	struct error *error = scanner->choice.begin ? span_pairs_scan(scanner, consider, &scan)
						    : scan_stored(&scan);
	error = error ? error : visit_slowest(&scan);
	vec_free(&scan.slowest);
	return error;
}

static struct error *append(void *spans, const struct named_span *span)
{
	vec_push((struct named_spans *)spans, *span);
	return NULL;
}

struct error *span_scan_into(struct span_scanner *scanner, struct named_spans *out)
{
	TRY(span_scan(scanner, append, out));
	vec_sort(out, span_compare_starts);
	return NULL;
}

static struct error *no_spans_error(const struct database *database)
{
	each_row(note, &database->catalog->notes) {
		if (note->id == NOTE_SPANS_SAMPLED)
			return error_new("%s", note->message);
	}
	if (database->version == 1)
		return error_new("%s is from before pdb kept spans; import it again, with `%s`",
				 database->name, remedy_import(database, ""));
	return error_new(
		"%s has no spans; record system calls with `perf record -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit`, or markers, or a probe with its return, or give two events to --begin and --end",
		database->name);
}

/* NULL if some name matches. */
static struct error *no_such_name(const struct catalog *catalog, const char *pattern)
{
	size_t count = catalog->span_names.count;
	SCOPED(free_at) const char **names = xcalloc(count, sizeof(*names));
	SCOPED(free_at) bool *matches = xcalloc(count, sizeof(*matches));
	SCOPED(choices_free) struct choices choices = { 0 };
	for (uint32_t id = 1; id < count; id++)
		choices_add(&choices, names[id] = span_name_text(catalog, id));
	TRY(filter_match_names(names, count, pattern, matches));
	return memchr(matches, true, count) ? NULL
					    : choices_error(&choices, "span matches", pattern);
}

struct census {
	uint64_t finished, unfinished, instants;
	int64_t longest;
};

static struct error *add_to_census(void *context, const struct named_span *span)
{
	struct census *census = context;
	if (span->is.status == SPAN_FINISHED)
		census->longest = MAX(census->longest, span_length(&span->is));
	*(span->is.status == SPAN_FINISHED ? &census->finished
	  : span->is.status == SPAN_MOMENT ? &census->instants
					   : &census->unfinished) += 1;
	return NULL;
}

struct error *span_scan_empty_error(const struct span_scanner *scanner)
{
	const struct selection *selection = scanner->selection;
	const struct span_choice *choice = &scanner->choice;
	if (!choice->begin && selection->catalog->span_names.count == 1)
		return no_spans_error(selection->database);
	SCOPED(span_scanner_free) struct span_scanner wider = { .selection = selection,
								.choice = *choice };
	wider.choice.slowest = 0;
	wider.choice.has_longer_than = false;
	struct census census = { 0 };
	TRY(span_scan(&wider, add_to_census, &census));
	if (census.finished)
		return error_new("no span is longer than that; the longest takes %.6g ms",
				 (double)census.longest / 1e6);
	if (census.unfinished)
		return error_new(
			"none of the chosen spans has an end that was recorded, so their length is unknown");
	if (census.instants)
		return error_new("the chosen spans are instants, which have no length");
	if (choice->pattern)
		TRY(no_such_name(selection->catalog, choice->pattern));
	return error_new("no span passes the filters; `%s` lists those that there are",
			 remedy_query(selection->database, "spans", NULL));
}
