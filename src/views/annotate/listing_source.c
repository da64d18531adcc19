/* Source lines for people, a function and file at a time. */
#include <inttypes.h>

#include "views/annotate/layout.h"
#include "views/annotate/pen.h"

#define LINE_WIDTH 5

/* What was inlined at a line counts there too, so that each function reads as a whole. */
static struct cost cost_with_inlined(const struct annotated_line *line)
{
	struct cost cost = line->cost;
	cost_add(&cost, &line->inlined);
	return cost;
}

static void put_title(struct pen *pen, const struct annotated_line *line)
{
	if (!line->function && !line->file) {
		pen_text(pen, INK_BOLD, "Code without a line");
	} else {
		pen_name(pen, INK_BOLD, line->function ? line->function : UNKNOWN_NAME,
			 pen_room(pen) / 2);
		pen_skip(pen, 2);
		pen_name(pen, INK_FAINT, line->file ? line->file : "", SIZE_MAX);
	}
	pen_end_line(pen);
}

static void put_line(struct pen *pen, const struct annotated_line *line, size_t indent)
{
	struct cost cost = cost_with_inlined(line);
	pen_cost(pen, &cost);
	if (line->line)
		pen_printf(pen, cost.samples != 0 ? INK_PLAIN : INK_FAINT, "%*" PRIu32, LINE_WIDTH,
			   line->line);
	else
		pen_printf(pen, INK_FAINT, "%*s", LINE_WIDTH, "?");
	pen_skip(pen, 1);
	if (line->inlined.samples != 0)
		pen_text(pen, INK_FAINT, "↳");
	else
		pen_skip(pen, 1);
	pen_skip(pen, 1);
	if (line->source)
		pen_source(pen, line->has_code ? pen_heat(pen, &cost) : INK_FAINT, line->source,
			   indent);
	pen_end_line(pen);
}

static void put_group(struct pen *pen, const struct annotated_line *lines, const bool *shown,
		      size_t count)
{
	size_t indent = SIZE_MAX;
	for (size_t i = 0; i < count; i++) {
		if (shown[i] && lines[i].source)
			indent = MIN(indent, source_indent(lines[i].source));
	}
	put_title(pen, lines);
	const struct annotated_line *last = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!shown[i])
			continue;
		if (last && last->source && lines[i].line != last->line + 1) {
			pen_skip(pen, pen_cost_width(pen) + LINE_WIDTH - 1);
			pen_text(pen, INK_FAINT, "⋮");
			pen_end_line(pen);
		}
		put_line(pen, last = &lines[i], indent);
	}
}

void draw_source_lines(struct output *output, const struct annotation *annotation,
		       const bool *shown)
{
	const struct annotated_line *lines = annotation->lines.items;
	struct cost hottest = { 0 };
	vec_each(line, &annotation->lines) {
		struct cost cost = cost_with_inlined(line);
		hottest = cost.weight > hottest.weight ? cost : hottest;
	}
	SCOPED(pen_free) struct pen pen;
	pen_init(&pen, output, &annotation->cost, &hottest);
	pen_cost_heading(&pen);
	pen_printf(&pen, INK_BOLD, "%*s   Source", LINE_WIDTH, "Line");
	pen_end_line(&pen);
	for (size_t first = 0, end = 0; first < annotation->lines.count; first = end) {
		while (end < annotation->lines.count &&
		       lines_share_group(&lines[first], &lines[end]))
			end++;
		if (!memchr(shown + first, true, end - first))
			continue;
		pen_end_line(&pen);
		put_group(&pen, lines + first, shown + first, end - first);
	}
}
