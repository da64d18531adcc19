#include "fleet/trend.h"

#include <math.h>

#include "base/text.h"
#include "fleet/rowbinary.h"
#include "query/event_sets.h"

#define RISK 0.05
#define SUGGESTIONS 5

#define FIND_FRAMES                                                                                \
	"SELECT DISTINCT id, function FROM {db}.frames "                                           \
	"WHERE position(function, (SELECT name FROM typed)) > 0 ORDER BY length(function), function"
#define FIND_STACKS                                                                                \
	"SELECT id, leaf IN found FROM {db}.stacks WHERE arrayExists(frame -> frame IN found, frames)"
#define SUM_UPLOADS                                                                                \
	"SELECT upload, sumIf(weight, event IN events AND stack IN own), "                         \
	"sumIf(weight, event IN events AND stack IN through), count() "                            \
	"FROM {db}.totals WHERE upload IN chosen GROUP BY upload"

/* What one capture spent. */
struct spent {
	const char *label;
	double self, total, all;
	uint64_t rows;
};

struct spending {
	struct spent *items;
	size_t count, capacity;
};

/* A C++ name may be typed without its parameters. */
static bool is_meant(const char *function, const char *typed)
{
	return text_starts_with(function, typed) && strchr("(", function[strlen(typed)]);
}

static struct error *find_frames(struct trend *trend, struct client *client, const char *typed,
				 struct buffer *ids)
{
	SCOPED(vec_free) struct buffer name = { 0 }, answer = { 0 }, others = { 0 };
	rowbinary_put_text(&name, typed);
	TRY(client_select(
		client, FIND_FRAMES,
		(struct attachment[]){ { .name = "typed", .columns = "name String", .rows = &name },
				       { 0 } },
		&answer));
	struct cursor rows = client_rows(&answer);
	const char *last = NULL;
	for (size_t suggested = 0; cursor_left(&rows) && !rows.failed;) {
		uint64_t id = cursor_u64(&rows);
		const char *function = rowbinary_text(&rows, &trend->texts);
		if (is_meant(function, typed)) {
			rowbinary_put_id(ids, id);
			if (function != last)
				vec_push(&trend->functions, function);
		} else if (function != last && suggested++ < SUGGESTIONS) {
			buffer_join(&others, ", ", function);
		}
		last = function;
	}
	if (rows.failed)
		return client_bad_answer(client);
	return ids->count ? NULL
			  : error_new("no capture of the fleet has a function '%s'%s%s", typed,
				      others.count ? "; there are " : "", buffer_text(&others));
}

static struct error *find_stacks(struct client *client, const struct buffer *frames,
				 struct buffer *own, struct buffer *through)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	TRY(client_select(
		client, FIND_STACKS,
		(struct attachment[]){ { .name = "found", .columns = "id UInt64", .rows = frames },
				       { 0 } },
		&answer));
	struct cursor rows = client_rows(&answer);
	while (cursor_left(&rows) && !rows.failed) {
		uint64_t id = cursor_u64(&rows);
		rowbinary_put_id(through, id);
		if (cursor_u8(&rows))
			rowbinary_put_id(own, id);
	}
	return rows.failed ? client_bad_answer(client) : NULL;
}

/* The events as a database would have them, so that --event means here what it does in `top`. */
static struct error *choose_events(struct trend *trend, const struct captures *captures,
				   const char *wanted, struct idmap *chosen, struct buffer *ids)
{
	SCOPED(catalog_free_at) struct catalog *catalog = catalog_new();
	SCOPED(idmap_free) struct idmap numbers = { 0 };
	vec_push(&catalog->runs, (struct run){ 0 });
	vec_each(capture, captures) {
		vec_each(event, &capture->events) {
			if (idmap_number(&numbers, (uintptr_t)event->name, 0) <
			    catalog->events.count)
				continue;
			vec_push(&catalog->events,
				 (struct event){ .name = event->name, .unit = event->unit });
			vec_push(&catalog->run_events,
				 (struct run_event){ .run = 1,
						     .event = last_id(&catalog->events),
						     .samples = 1 });
		}
	}
	if (!numbers.count)
		return error_new("the captures have no events");
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(catalog);
	const struct event_set *set = event_sets_whole(&sets, 1);
	if (wanted)
		TRY(event_sets_find(&sets, wanted, &set));
	trend->event = strpool_intern(&trend->texts, set->name);
	vec_each(event, &set->events) {
		const char *name = catalog->events.items[*event].name;
		idmap_number(chosen, (uintptr_t)name, 0);
		rowbinary_put_id(ids, rowbinary_id_of_text(name));
	}
	return NULL;
}

static struct error *sum_captures(struct trend *trend, struct client *client,
				  const struct captures *captures, struct trend_request request,
				  struct spending *spending)
{
	SCOPED(vec_free) struct buffer frames = { 0 }, own = { 0 }, through = { 0 }, events = { 0 },
				       uploads = { 0 }, answer = { 0 };
	SCOPED(idmap_free) struct idmap chosen = { 0 }, positions = { 0 };
	TRY(choose_events(trend, captures, request.event, &chosen, &events));
	TRY(find_frames(trend, client, request.function, &frames));
	TRY(find_stacks(client, &frames, &own, &through));
	vec_each(capture, captures) {
		struct spent spent = { .label = run_labels_find(&capture->labels, request.key),
				       .rows = capture->total_rows };
		vec_each(event, &capture->events)
			spent.all +=
				idmap_get(&chosen, (uintptr_t)event->name, 0) ? event->weight : 0;
		trend->without_event += spent.all == 0;
		if (spent.all == 0 ||
		    idmap_number(&positions, capture->upload, 0) <= spending->count)
			continue;
		rowbinary_put_id(&uploads, capture->upload);
		vec_push(spending, spent);
	}
	/* No stack has the id 0, and a table must have a row. */
	rowbinary_put_id(&own, 0);
	rowbinary_put_id(&through, 0);
	TRY(client_select(client, SUM_UPLOADS,
			  (struct attachment[]){
				  { .name = "chosen", .columns = "id UInt64", .rows = &uploads },
				  { .name = "events", .columns = "id UInt64", .rows = &events },
				  { .name = "own", .columns = "id UInt64", .rows = &own },
				  { .name = "through", .columns = "id UInt64", .rows = &through },
				  { 0 } },
			  &answer));
	size_t whole = 0;
	for (struct cursor rows = client_rows(&answer); cursor_left(&rows);) {
		uint32_t position = idmap_get(&positions, cursor_u64(&rows), 0);
		double self = rowbinary_amount(&rows), total = rowbinary_amount(&rows);
		uint64_t count = cursor_u64(&rows);
		if (rows.failed || !position)
			return client_bad_answer(client);
		struct spent *spent = &spending->items[position - 1];
		spent->self = self;
		spent->total = total;
		whole += count == spent->rows;
	}
	return whole == spending->count ? NULL : client_totals_differ(client);
}

/* The share of the sum, which is a ratio of means, and its interval by the delta method. */
static struct trend_share share_of(const struct spent *spent, size_t count, bool with_callees)
{
	double part = 0, all = 0, squares = 0, n = (double)count;
	for (size_t i = 0; i < count; i++) {
		part += with_callees ? spent[i].total : spent[i].self;
		all += spent[i].all;
	}
	double share = part / all;
	if (count < 2)
		return (struct trend_share){ .value = share,
					     .interval = { .low = NAN, .high = NAN } };
	for (size_t i = 0; i < count; i++)
		squares += pow(
			(with_callees ? spent[i].total : spent[i].self) - share * spent[i].all, 2);
	double margin = distribution_student_limit(RISK, n - 1) * sqrt(squares * n / (n - 1)) / all;
	return (struct trend_share){ .value = share,
				     .interval = { .low = MAX(share - margin, 0),
						   .high = MIN(share + margin, 1) } };
}

static int compare_labels(const void *left, const void *right)
{
	const struct spent *a = left, *b = right;
	return a->label && b->label ? strverscmp(a->label, b->label)
				    : COMPARE(!a->label, !b->label);
}

struct error *trend_find(struct trend *trend, struct client *client,
			 const struct captures *captures, struct trend_request request)
{
	SCOPED(vec_free) struct spending spending = { 0 };
	bool has_key = false;
	vec_each(capture, captures)
		has_key |= run_labels_find(&capture->labels, request.key) != NULL;
	if (!has_key)
		return error_new("no capture has a label '%s'; `pdb fleet list` shows their labels",
				 request.key);
	TRY(sum_captures(trend, client, captures, request, &spending));
	vec_sort(&spending, compare_labels);
	for (size_t first = 0, count; first < spending.count; first += count) {
		const struct spent *spent = spending.items + first;
		count = count_while(i, spending.count - first, spent[i].label == spent->label);
		struct trend_row row = { .label = spent->label,
					 .captures = count,
					 .self = share_of(spent, count, false),
					 .total = share_of(spent, count, true) };
		vec_push(&trend->rows, row);
	}
	return NULL;
}

void trend_free(struct trend *trend)
{
	vec_free(&trend->rows);
	vec_free(&trend->functions);
	strpool_free(&trend->texts);
}
