#include "fleet/capture.h"

#include <inttypes.h>

#include "base/text.h"
#include "fleet/rowbinary.h"
#include "fleet/schema.h"

#define SELECT_CAPTURES "SELECT " CAPTURE_COLUMNS " FROM {db}.captures FINAL"

/* Each member of the items is a column of its own. */
#define PUT_ARRAY(rows, item, items, put)                                                          \
	do {                                                                                       \
		buffer_append_uleb(rows, (items)->count);                                          \
		vec_each(item, items)                                                              \
			(put);                                                                     \
	} while (0)

#define TAKE_ARRAY(rows, item, items, take)                                                        \
	do {                                                                                       \
		(rows)->failed |= cursor_uleb(rows) != (items)->count;                             \
		vec_each(item, items)                                                              \
			(take);                                                                    \
	} while (0)

static void put_labels(struct buffer *rows, const struct run_labels *labels)
{
	PUT_ARRAY(rows, label, labels, rowbinary_put_text(rows, label->key));
	PUT_ARRAY(rows, label, labels, rowbinary_put_text(rows, label->value));
	PUT_ARRAY(rows, label, labels,
		  rowbinary_put_id(rows, rowbinary_id_of_label(label->key, label->value)));
}

static void put_events(struct buffer *rows, const struct capture *capture)
{
	PUT_ARRAY(rows, event, &capture->events,
		  rowbinary_put_id(rows, rowbinary_id_of_text(event->name)));
	PUT_ARRAY(rows, event, &capture->events, rowbinary_put_text(rows, event->name));
	PUT_ARRAY(rows, event, &capture->events, rowbinary_put_text(rows, unit_names[event->unit]));
	PUT_ARRAY(rows, event, &capture->events,
		  rowbinary_put_text(rows, call_graph_names[event->call_graph]));
	PUT_ARRAY(rows, event, &capture->events, rowbinary_put_number(rows, event->flags, 1));
	PUT_ARRAY(rows, event, &capture->events, rowbinary_put_double(rows, event->samples));
	PUT_ARRAY(rows, event, &capture->events, rowbinary_put_double(rows, event->weight));
}

void capture_put(struct buffer *rows, const struct capture *capture)
{
	rowbinary_put_text(rows, capture->id);
	rowbinary_put_id(rows, capture->upload);
	rowbinary_put_number(rows, capture->revision, 8);
	rowbinary_put_number(rows, capture->pushed_at, 4);
	rowbinary_put_number(rows, capture->total_rows, 8);
	rowbinary_put_number(rows, capture->lost, 8);
	rowbinary_put_number(rows, capture->is_damaged, 1);
	put_labels(rows, &capture->labels);
	put_events(rows, capture);
}

static int compare_labels(const void *left, const void *right)
{
	const struct run_label *a = left, *b = right;
	return strcmp(a->key, b->key);
}

static void take_labels(struct cursor *rows, struct strpool *texts, struct run_labels *labels)
{
	struct cursor ahead = *rows;
	vec_extend_to(labels, rowbinary_count(&ahead, 10));
	TAKE_ARRAY(rows, label, labels, label->key = rowbinary_text(rows, texts));
	TAKE_ARRAY(rows, label, labels, label->value = rowbinary_text(rows, texts));
	cursor_skip(rows, 8 * rowbinary_count(rows, 8));
	vec_sort(labels, compare_labels);
}

static int take_name(struct cursor *rows, struct strpool *texts, const char *const *names)
{
	int index = text_index(names, rowbinary_text(rows, texts));
	return MAX(index, 0);
}

static void take_events(struct cursor *rows, struct strpool *texts, struct capture *capture)
{
	vec_extend_to(&capture->events, rowbinary_count(rows, 28));
	cursor_skip(rows, 8 * capture->events.count);
	TAKE_ARRAY(rows, event, &capture->events, event->name = rowbinary_text(rows, texts));
	TAKE_ARRAY(rows, event, &capture->events, event->unit = take_name(rows, texts, unit_names));
	TAKE_ARRAY(rows, event, &capture->events,
		   event->call_graph = take_name(rows, texts, call_graph_names));
	TAKE_ARRAY(rows, event, &capture->events, event->flags = cursor_u8(rows));
	TAKE_ARRAY(rows, event, &capture->events, event->samples = rowbinary_amount(rows));
	TAKE_ARRAY(rows, event, &capture->events, event->weight = rowbinary_amount(rows));
}

static void capture_free(struct capture *capture)
{
	vec_free(&capture->labels);
	vec_free(&capture->events);
}

static struct capture take_capture(struct cursor *rows, struct strpool *texts)
{
	struct capture capture = { .id = rowbinary_text(rows, texts) };
	capture.upload = cursor_u64(rows);
	capture.revision = cursor_u64(rows);
	capture.pushed_at = cursor_u32(rows);
	capture.total_rows = cursor_u64(rows);
	capture.lost = cursor_u64(rows);
	capture.is_damaged = cursor_u8(rows);
	take_labels(rows, texts, &capture.labels);
	take_events(rows, texts, &capture);
	return capture;
}

static struct error *load(struct client *client, const char *query,
			  const struct attachment *attachments, struct captures *out)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	SCOPED(idmap_free) struct idmap positions = { 0 };
	TRY(client_select(client, query, attachments, &answer));
	struct cursor rows = client_rows(&answer);
	while (cursor_left(&rows) && !rows.failed) {
		struct capture capture = take_capture(&rows, &out->texts);
		/* After shards were added, two of them may have a capture. */
		uint32_t position = idmap_number(&positions, (uintptr_t)capture.id, 0);
		vec_extend_to(out, position);
		struct capture *kept = &out->items[position - 1];
		capture_free(capture.revision >= kept->revision ? kept : &capture);
		*kept = capture.revision >= kept->revision ? capture : *kept;
	}
	return rows.failed ? client_bad_answer(client) : NULL;
}

static int compare_pushes(const void *left, const void *right)
{
	const struct capture *a = left, *b = right;
	return a->pushed_at != b->pushed_at ? COMPARE(a->pushed_at, b->pushed_at)
					    : COMPARE(a->upload, b->upload);
}

/* "KEY=" chooses the captures that lack a label. */
static void drop_labelled(struct captures *captures, const char *condition)
{
	SCOPED(free_at) char *key = xstrndup(condition, strcspn(condition, "="));
	size_t kept = 0;
	vec_each(capture, captures) {
		if (!condition[strlen(key) + 1] && run_labels_find(&capture->labels, key))
			capture_free(capture);
		else
			captures->items[kept++] = *capture;
	}
	captures->count = kept;
}

struct error *captures_select(struct client *client, struct name_list where, struct captures *out)
{
	SCOPED(vec_free) struct buffer query = { 0 };
	buffer_puts(&query, SELECT_CAPTURES " WHERE 1");
	for (size_t i = 0; i < where.count; i++) {
		SCOPED(free_at) char *key = NULL;
		const char *value;
		TRY(run_label_parse(where.items[i], &key, &value));
		if (*value)
			buffer_printf(&query, " AND has(label_ids, toUInt64(%" PRIu64 "))",
				      rowbinary_id_of_label(key, value));
	}
	bool exists;
	TRY(fleet_schema_check(client, &exists));
	TRY(exists ? load(client, buffer_text(&query), NULL, out) : NULL);
	for (size_t i = 0; i < where.count; i++)
		drop_labelled(out, where.items[i]);
	vec_sort(out, compare_pushes);
	return NULL;
}

struct error *captures_find(struct client *client, const struct captures *wanted,
			    struct captures *out)
{
	SCOPED(vec_free) struct buffer ids = { 0 };
	vec_each(capture, wanted)
		rowbinary_put_text(&ids, capture->id);
	return load(client, SELECT_CAPTURES " WHERE id IN wanted",
		    (struct attachment[]){
			    { .name = "wanted", .columns = "id String", .rows = &ids }, { 0 } },
		    out);
}

void captures_free(struct captures *captures)
{
	vec_each(capture, captures)
		capture_free(capture);
	strpool_free(&captures->texts);
	vec_free(captures);
}
