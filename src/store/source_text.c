#include "store/source_text.h"

#include "store/table_writer.h"
#include "store/tables.h"

enum { ID, DSO, NAME, BUILT_AT, PATH, TEXT };

static uint32_t name_id(struct strpool *names, const char *name)
{
	return strpool_id(names, name, strlen(name));
}

static struct error *add_entry(void *context, const struct cell *row)
{
	struct source_text_reader *reader = context;
	const char *name = cell_as_text(row[NAME]);
	if (!name || row[ID].integer <= 0 || row[ID].integer > UINT32_MAX)
		return sql_damaged("source_text", "a name or an id is wrong");
	*idmap_at(&reader->ids, name_id(&reader->names, name),
		  (uint32_t)cell_integer_or(row[DSO], 0)) = (uint32_t)row[ID].integer;
	return NULL;
}

struct error *source_text_open(struct source_text_reader *reader, const struct database *database)
{
	*reader = (struct source_text_reader){ .rows = { .database = database,
							 .table = &source_text_table } };
	return table_read_list(database, &source_text_table, add_entry, reader);
}

static struct source_text text_of_row(const struct cell *row)
{
	return (struct source_text){ .dso = (uint32_t)cell_integer_or(row[DSO], 0),
				     .name = cell_as_text(row[NAME]),
				     .built_at = cell_integer_or(row[BUILT_AT], 0),
				     .path = cell_as_text(row[PATH]),
				     .text = cell_as_bytes(row[TEXT]) };
}

struct error *source_text_find(struct source_text_reader *reader, uint32_t dso, const char *name,
			       struct source_text *out)
{
	*out = (struct source_text){ 0 };
	uint32_t id = idmap_get(&reader->ids, name_id(&reader->names, name), dso);
	if (!id)
		return NULL;
	TRY(table_lookup_row(&reader->rows, id));
	*out = text_of_row(reader->rows.row);
	return NULL;
}

struct visitor {
	void (*visit)(void *context, const struct source_text *text);
	void *context;
	size_t dso_count;
};

static struct error *visit_row(void *context, const struct cell *row)
{
	const struct visitor *visitor = context;
	struct source_text text = text_of_row(row);
	if (!text.name || text.dso >= visitor->dso_count)
		return sql_damaged("source_text", "a name or a dso is wrong");
	visitor->visit(visitor->context, &text);
	return NULL;
}

struct error *source_text_each(const struct database *database,
			       void (*visit)(void *context, const struct source_text *text),
			       void *context)
{
	return table_read_all(database, &source_text_table, visit_row,
			      &(struct visitor){ .visit = visit,
						 .context = context,
						 .dso_count = database->catalog->dsos.count });
}

void source_text_close(struct source_text_reader *reader)
{
	strpool_free(&reader->names);
	idmap_free(&reader->ids);
	table_lookup_close(&reader->rows);
}

/* Appends the lines that `seen` lacks. */
static void add_lines(struct buffer *out, struct idmap *seen, struct bytes text)
{
	struct cursor c = cursor_over(text, false);
	while (cursor_left(&c)) {
		uint64_t number = cursor_uleb(&c);
		const char *line = cursor_string(&c);
		if (c.failed || (*idmap_at(seen, number, 0))++)
			continue;
		buffer_append_uleb(out, number);
		buffer_append(out, line, strlen(line) + 1);
	}
}

static bool has_same_lines(struct bytes a, struct bytes b)
{
	SCOPED(idmap_free) struct idmap starts = { 0 };
	for (struct cursor c = cursor_over(a, false); cursor_left(&c); cursor_string(&c)) {
		uint64_t number = cursor_uleb(&c);
		*idmap_at(&starts, number, 0) = (uint32_t)c.position + 1;
	}
	for (struct cursor c = cursor_over(b, false); cursor_left(&c);) {
		uint32_t start = idmap_get(&starts, cursor_uleb(&c), 0);
		struct cursor other = cursor_over(a, false);
		cursor_skip(&other, start - 1);
		const char *line = cursor_string(&c);
		if (start && strcmp(line, cursor_string(&other)) != 0)
			return false;
	}
	return true;
}

void source_text_combine(struct source_text *held, struct source_text more, struct arena *arena)
{
	if (!held->name)
		*held = (struct source_text){ .dso = more.dso,
					      .name = more.name,
					      .built_at = more.built_at };
	/* A later date is that of a copy of the binary, which an edit may have come before. */
	bool fits = held->path ? has_same_lines(held->text, more.text)
			       : more.built_at <= held->built_at;
	held->built_at = MIN(held->built_at, more.built_at);
	if (!more.path || !fits)
		return;
	SCOPED(vec_free) struct buffer text = { 0 };
	SCOPED(idmap_free) struct idmap seen = { 0 };
	add_lines(&text, &seen, held->text);
	add_lines(&text, &seen, more.text);
	if (text.count <= held->text.size)
		return;
	held->text = (struct bytes){ arena_copy(arena, text.items, text.count), text.count };
	held->path = held->path ? held->path : arena_text(arena, more.path, strlen(more.path));
}

struct rewriting {
	struct table_writer *table;
	struct strpool names;
	struct idmap waiting; /* the new texts that are yet to be written */
	const struct source_text *texts;
};

static void rewriting_free(struct rewriting *rewriting)
{
	table_writer_free(rewriting->table);
	strpool_free(&rewriting->names);
	idmap_free(&rewriting->waiting);
}

static struct error *insert(struct rewriting *rewriting, const struct source_text *text)
{
	return table_writer_add(
		rewriting->table,
		(struct cell[]){ integer_cell(text->dso), text_cell(text->name),
				 integer_cell(text->built_at),
				 text->path ? text_cell(text->path) : (struct cell){ 0 },
				 blob_cell(text->text.size ? (const void *)text->text.data : "",
					   text->text.size) });
}

static struct error *rewrite_old_row(void *context, const struct cell *row)
{
	struct rewriting *rewriting = context;
	struct source_text old = text_of_row(row);
	if (!old.name)
		return sql_damaged("source_text", "a name is missing");
	uint32_t id =
		idmap_remove(&rewriting->waiting, name_id(&rewriting->names, old.name), old.dso);
	SCOPED(arena_free) struct arena arena = { 0 };
	if (id)
		source_text_combine(&old, rewriting->texts[id - 1], &arena);
	return insert(rewriting, &old);
}

struct error *source_text_write(struct db_writer *writer, const struct source_text *texts,
				size_t count)
{
	SCOPED(rewriting_free) struct rewriting rewriting = { .texts = texts };
	for (size_t i = 0; i < count; i++)
		*idmap_at(&rewriting.waiting, name_id(&rewriting.names, texts[i].name),
			  texts[i].dso) = (uint32_t)i + 1;
	TRY(table_writer_new(writer->sql, &source_text_table, &rewriting.table));
	if (writer->original)
		TRY(table_read_all(writer->original, &source_text_table, rewrite_old_row,
				   &rewriting));
	for (size_t i = 0; i < count; i++) {
		if (idmap_get(&rewriting.waiting, name_id(&rewriting.names, texts[i].name),
			      texts[i].dso))
			TRY(insert(&rewriting, &texts[i]));
	}
	return table_writer_finish(rewriting.table);
}
