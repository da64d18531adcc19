#include "fleet/push.h"

#include <sys/random.h>
#include <time.h>

#include "base/text.h"
#include "fleet/rowbinary.h"
#include "fleet/schema.h"

/* The server makes a part on disk for each insert, so few and large ones suit it. */
#define BATCH_BYTES (24 << 20)
/* Names past so many are forgotten, and at worst sent again. */
#define MAX_KNOWN_NAMES (2 << 20)

/* The uploads of one push follow each other, so that their totals lie together. */
static struct error *next_upload(struct push *push, uint64_t *out)
{
	if (!push->last_upload && getentropy(&push->last_upload, sizeof(push->last_upload)) != 0)
		return error_errno("cannot get a random number");
	*out = ++push->last_upload;
	return NULL;
}

static bool have_same_labels(const struct capture *a, const struct capture *b)
{
	size_t count = 0;
	vec_each(label, &a->labels) {
		const char *other = run_labels_find(&b->labels, label->key);
		count += other && text_equal(other, label->value);
	}
	return count == a->labels.count && count == b->labels.count;
}

/* A copy of a file has another date, and is the same capture. */
static void keep_date(struct capture *capture, const struct capture *stored, struct strpool *texts)
{
	const char *date = run_labels_find(&stored->labels, "date");
	vec_each(label, &capture->labels) {
		if (date && text_equal(label->key, "date") && strcmp(date, label->value) < 0)
			label->value = strpool_intern(texts, date);
	}
}

/* Leaves in `totals` only those of new captures, and gives the rows of `captures` to write. */
static void sort_out(struct push *push, const struct captures *stored, struct buffer *rows,
		     struct push_tally *tally)
{
	SCOPED(idmap_free) struct idmap positions = { 0 };
	SCOPED(vec_free) VEC(const struct capture *) latest = { 0 };
	vec_each(capture, stored) {
		idmap_number(&positions, (uintptr_t)strpool_intern(&push->batch.texts, capture->id),
			     0);
		vec_push(&latest, capture);
	}
	size_t start = 0, kept = 0;
	for (size_t i = 0; i < push->batch.count; start = push->total_ends.items[i++]) {
		struct capture *capture = &push->batch.items[i];
		uint32_t position = idmap_number(&positions, (uintptr_t)capture->id, 0);
		vec_extend_to(&latest, position);
		const struct capture *before = latest.items[position - 1];
		if (before)
			keep_date(capture, before, &push->batch.texts);
		if (before && have_same_labels(before, capture)) {
			tally->repeated++;
			continue;
		}
		if (before) {
			capture->upload = before->upload;
			capture->total_rows = before->total_rows;
			capture->pushed_at = before->pushed_at;
			capture->revision = before->revision + 1;
			tally->relabelled++;
		} else {
			size_t size = push->total_ends.items[i] - start;
			memmove(push->totals.items + kept, push->totals.items + start, size);
			kept += size;
			tally->added++;
		}
		latest.items[position - 1] = capture;
		capture_put(rows, capture);
	}
	push->totals.count = kept;
}

static struct error *send_names(struct push *push)
{
	struct dictionary *names = &push->dictionary;
	TRY(client_insert(push->client, "frames (" FRAME_COLUMNS ")", &names->frames));
	TRY(client_insert(push->client, "stacks (" STACK_COLUMNS ")", &names->stacks));
	TRY(client_insert(push->client, "threads (" THREAD_COLUMNS ")", &names->threads));
	names->frames.count = names->stacks.count = names->threads.count = 0;
	if (names->known.count > MAX_KNOWN_NAMES)
		dictionary_free(names);
	return NULL;
}

struct error *push_finish(struct push *push)
{
	if (!push->has_schema)
		TRY(fleet_schema_check(push->client, &push->has_schema));
	if (!push->has_schema)
		TRY(fleet_schema_create(push->client, NULL));
	push->has_schema = true;
	if (!push->batch.count)
		return NULL;
	SCOPED(captures_free) struct captures stored = { 0 };
	SCOPED(vec_free) struct buffer rows = { 0 };
	struct push_tally tally = push->tally;
	TRY(captures_find(push->client, &push->batch, &stored));
	sort_out(push, &stored, &rows, &tally);
	if (push->totals.count)
		TRY(send_names(push));
	else
		dictionary_free(&push->dictionary);
	TRY(client_insert(push->client, "totals (" TOTAL_COLUMNS ")", &push->totals));
	TRY(client_insert(push->client, "captures (" CAPTURE_COLUMNS ")", &rows));
	push->tally = tally;
	captures_free(&push->batch);
	push->totals.count = push->total_ends.count = 0;
	return NULL;
}

static struct error *add_run(struct push *push, struct content *content, uint32_t run,
			     const struct named_total *totals, size_t count)
{
	if (content->origins.items[run].is_pulled)
		return error_new("%s was pulled from a fleet, and its captures would count twice; "
				 "push the databases that they came from",
				 content->database->name);
	push->tally.empty += !count;
	if (!count)
		return NULL;
	struct capture *capture = content_add_capture(content, run, totals, count, &push->batch);
	capture->pushed_at = (uint32_t)time(NULL);
	TRY(next_upload(push, &capture->upload));
	for (const struct named_total *total = totals; total < totals + count; total++) {
		content_add_names(content, total, &push->dictionary);
		rowbinary_put_id(&push->totals, capture->upload);
		rowbinary_put_id(&push->totals, total->event);
		rowbinary_put_id(&push->totals, total->stack);
		rowbinary_put_id(&push->totals, total->thread);
		rowbinary_put_double(&push->totals, total->samples);
		rowbinary_put_double(&push->totals, total->weight);
	}
	vec_push(&push->total_ends, push->totals.count);
	return push->totals.count + push->dictionary.stacks.count > BATCH_BYTES ? push_finish(push)
										: NULL;
}

struct error *push_add(struct push *push, const struct database *database)
{
	SCOPED(content_free) struct content content;
	TRY(content_load(&content, database));
	vec_reserve(&content.totals, 1);
	const struct named_total *next = content.totals.items, *end = next + content.totals.count;
	for (uint32_t run = 1; run < database->catalog->runs.count; run++) {
		size_t count = count_while(i, (size_t)(end - next), next[i].run == run);
		TRY(add_run(push, &content, run, next, count));
		next += count;
	}
	return NULL;
}

void push_free(struct push *push)
{
	captures_free(&push->batch);
	vec_free(&push->totals);
	vec_free(&push->total_ends);
	dictionary_free(&push->dictionary);
}
