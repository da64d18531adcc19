#include "views/top/group_columns.h"

#include "base/text.h"

struct writer {
	struct table_row *line;
	const struct grouping *grouping;
	const struct group *group;
	unsigned parts; /* that are still to be added */
};

static bool has_column(const struct table_row *line, const char *key)
{
	for (size_t i = 0; i < line->count; i++) {
		if (line->columns[i].key && text_equal(line->columns[i].key, key))
			return true;
	}
	return false;
}

/* A JSON key that the row already has is left out. */
static void add(struct table_row *line, struct column column, struct value value)
{
	if (column.key && has_column(line, column.key))
		column.key = NULL;
	if (column.key || column.heading)
		table_row_add(line, column, value);
}

static bool take_part(struct writer *writer, const struct key_kind *kind, enum group_part part)
{
	bool is_due = kind->parts & writer->parts & part;
	writer->parts &= is_due ? ~(unsigned)part : ~0U;
	return is_due;
}

static void add_file(struct writer *writer, const struct key_kind *kind, const char *text)
{
	struct table_row *line = writer->line;
	const char *file = text ? text : UNKNOWN_NAME;
	bool has_line = kind->parts & GROUP_LINE && text;
	SCOPED(free_at) char *label =
		has_line ? xasprintf("%s:%u", file, writer->group->line) : xstrdup(file);
	add(line, (struct column){ .key = "file" }, text_value(file));
	add(line, (struct column){ .heading = kind->heading, .style = STYLE_NAME },
	    row_text(line, label));
	if (kind->parts & GROUP_LINE)
		add(line, (struct column){ .key = "line" },
		    has_line ? unsigned_value(writer->group->line) : (struct value){ 0 });
}

static void add_id(struct table_row *line, const char *key, const char *heading, int32_t id)
{
	add(line, (struct column){ .key = key, .heading = heading, .style = STYLE_PLAIN },
	    id_value(id));
}

static struct value value_for_programs(const struct key_value *value)
{
	return value->kind == KEY_SIGNED     ? signed_value(value->number)
	       : value->kind == KEY_UNSIGNED ? unsigned_value((uint64_t)value->number)
					     : text_value(value->text);
}

/* All the labels, or all the fields, of a group. */
static void add_object(const struct writer *writer, const char *name, enum key_source source)
{
	const struct grouping *grouping = writer->grouping;
	struct value *members =
		arena_alloc(&writer->line->arena, MAX_GROUP_KEYS * sizeof(*members));
	size_t count = 0;
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i].kind->source == source)
			members[count++] = keyed(grouping->keys[i].name,
						 value_for_programs(&writer->group->values[i]));
	}
	if (count)
		add(writer->line, (struct column){ .key = name }, object_value(members, count));
}

static void add_text(const struct writer *writer, size_t place)
{
	const struct group_key *key = &writer->grouping->keys[place];
	enum key_source source = key->kind->source;
	struct table_row *line = writer->line;
	SCOPED(free_at) char *text = group_describe_key(writer->grouping, writer->group, place);
	if (source == KEY_OF_LABEL)
		add(line, (struct column){ .key = "label" },
		    text_value(writer->group->values[place].text));
	add(line,
	    (struct column){ .key = key->kind->name,
			     .heading = key->kind->heading ? key->kind->heading : key->name,
			     .style = key->kind->frame_text ? STYLE_NAME : STYLE_TEXT },
	    row_text(line, text));
}

static void add_key(struct writer *writer, size_t place)
{
	const struct key_kind *kind = writer->grouping->keys[place].kind;
	const struct group *group = writer->group;
	struct table_row *line = writer->line;
	if (take_part(writer, kind, GROUP_PID))
		add_id(line, "pid", "PID", group->pid);
	if (take_part(writer, kind, GROUP_TID))
		add_id(line, "tid", "TID", group->tid);
	if (kind->source == KEY_OF_FILE)
		add_file(writer, kind, group->values[place].text);
	else if (kind->source)
		add_text(writer, place);
	if (take_part(writer, kind, GROUP_CPU))
		add_id(line, "cpu", "CPU", group->cpu);
	if (take_part(writer, kind, GROUP_FUNCTION)) {
		add(line, (struct column){ .key = "function" }, text_value(group->function));
		add(line, (struct column){ .heading = "Function", .style = STYLE_NAME },
		    text_value(group_shown_function(group)));
	}
	if (take_part(writer, kind, GROUP_DSO))
		add(line, (struct column){ .key = "dso", .heading = "Binary" },
		    coloured(kind->parts == GROUP_DSO && !kind->source ? PLAIN : DIM,
			     text_value(group->dso)));
}

void group_columns_add(struct table_row *line, const struct grouping *grouping,
		       const struct group *group, unsigned omitted, bool has_headings)
{
	struct writer writer = {
		.line = line, .grouping = grouping, .group = group, .parts = ~omitted
	};
	size_t first = line->count;
	for (size_t i = 0; i < grouping->key_count; i++)
		add_key(&writer, i);
	add_object(&writer, "labels", KEY_OF_LABEL);
	add_object(&writer, "fields", KEY_OF_FIELD);
	/* Last, so that a field called pid does not take the key of the process's. */
	for (size_t i = 0; i < grouping->key_count; i++) {
		if (grouping->keys[i].kind->source == KEY_OF_FIELD)
			add(line, (struct column){ .key = grouping->keys[i].name },
			    value_for_programs(&group->values[i]));
	}
	for (size_t i = first; !has_headings && i < line->count; i++)
		line->columns[i].heading = NULL;
}

void group_columns_add_file(struct table_row *line, const struct grouping *grouping,
			    const struct group *group)
{
	if (grouping->parts & GROUP_FUNCTION && !grouping->is_of_source)
		add(line, (struct column){ .key = "file" },
		    text_value(group_function_row(group).file));
}
