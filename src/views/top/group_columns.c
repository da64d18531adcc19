#include "views/top/group_columns.h"

static void add_source(struct table_row *line, const struct grouping *grouping,
		       const struct group *group)
{
	const char *file = group->text ? group->text : UNKNOWN_NAME;
	bool has_line = grouping->parts & GROUP_LINE && group->text;
	SCOPED(free_at) char *label =
		has_line ? xasprintf("%s:%u", file, group->line) : xstrdup(file);
	table_row_add(line, (struct column){ .key = "file" }, text_value(file));
	table_row_add(line, (struct column){ .heading = grouping->heading, .style = STYLE_NAME },
		      row_text(line, label));
	if (grouping->parts & GROUP_LINE)
		table_row_add(line, (struct column){ .key = "line" },
			      has_line ? unsigned_value(group->line) : (struct value){ 0 });
}

static void add_id(struct table_row *line, const char *key, const char *heading, int32_t id)
{
	table_row_add(line, (struct column){ .key = key, .heading = heading, .style = STYLE_PLAIN },
		      id_value(id));
}

void group_columns_add(struct table_row *line, const struct grouping *grouping,
		       const struct group *group, unsigned omitted, bool has_headings)
{
	unsigned parts = grouping->parts & ~omitted;
	size_t first = line->count;
	if (parts & GROUP_PID)
		add_id(line, "pid", "PID", group->pid);
	if (parts & GROUP_TID)
		add_id(line, "tid", "TID", group->tid);
	if (grouping->is_of_source) {
		add_source(line, grouping, group);
	} else if (grouping_has_text(grouping)) {
		SCOPED(free_at) char *text = group_describe(grouping, group);
		table_row_add(
			line,
			(struct column){ .key = grouping->name, .heading = grouping->heading },
			row_text(line, text));
	}
	if (parts & GROUP_CPU)
		add_id(line, "cpu", "CPU", group->cpu);
	if (parts & GROUP_FUNCTION)
		table_row_add(line,
			      (struct column){ .key = "function",
					       .heading = "Function",
					       .style = STYLE_NAME },
			      text_value(group->function));
	if (parts & GROUP_DSO)
		table_row_add(line, (struct column){ .key = "dso", .heading = "Binary" },
			      coloured(line->count == first ? PLAIN : DIM, text_value(group->dso)));
	for (size_t i = first; !has_headings && i < line->count; i++)
		line->columns[i].heading = NULL;
}
