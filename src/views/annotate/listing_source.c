/* Source lines for people, a function and file at a time. */
#include <inttypes.h>

#include "views/annotate/layout.h"
#include "views/annotate/printer.h"

#define LINE_WIDTH 5

/* What was inlined at a line counts there too, so that each function reads as a whole. */
static struct cost cost_with_inlined(const struct annotated_line *line)
{
	struct cost cost = line->cost;
	cost_add(&cost, &line->inlined);
	return cost;
}

static void put_title(struct printer *printer, const struct annotation *annotation,
		      const struct annotated_line *line)
{
	if (!line->function && !line->file) {
		printer_text(printer, HIGHLIGHT_BOLD, "Code without a line");
	} else {
		SCOPED(free_at) char *name = annotation_name(annotation, line->function);
		printer_name(printer, HIGHLIGHT_BOLD, name ? name : UNKNOWN_NAME,
			     printer_room(printer) / 2);
		printer_skip(printer, 2);
		printer_name(printer, HIGHLIGHT_FAINT, line->file ? line->file : "", SIZE_MAX);
	}
	printer_end_line(printer);
}

static void put_line(struct printer *printer, const struct annotated_line *line, size_t indent)
{
	struct cost cost = cost_with_inlined(line);
	printer_cost(printer, &cost, &line->total);
	if (line->line)
		printer_printf(printer,
			       line->total.samples != 0 ? HIGHLIGHT_PLAIN : HIGHLIGHT_FAINT,
			       "%*" PRIu32, LINE_WIDTH, line->line);
	else
		printer_printf(printer, HIGHLIGHT_FAINT, "%*s", LINE_WIDTH, "?");
	printer_skip(printer, 1);
	if (line->inlined.samples != 0)
		printer_text(printer, HIGHLIGHT_FAINT, "↳");
	else
		printer_skip(printer, 1);
	printer_skip(printer, 1);
	if (line->source)
		printer_source(printer,
			       line->has_code ? printer_heat(printer, &line->total)
					      : HIGHLIGHT_FAINT,
			       line->source, indent);
	printer_end_line(printer);
}

static void put_group(struct printer *printer, const struct annotated_line *lines,
		      const bool *shown, size_t count)
{
	size_t indent = SIZE_MAX;
	for (size_t i = 0; i < count; i++) {
		if (shown[i] && lines[i].source)
			indent = MIN(indent, printer_indent_of(lines[i].source));
	}
	const struct annotated_line *last = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!shown[i])
			continue;
		if (last && last->source && lines[i].line != last->line + 1) {
			printer_skip(printer, printer_cost_width(printer) + LINE_WIDTH - 1);
			printer_text(printer, HIGHLIGHT_FAINT, "⋮");
			printer_end_line(printer);
		}
		put_line(printer, last = &lines[i], indent);
	}
}

void layout_draw_source_lines(struct output *output, const struct annotation *annotation,
			      const bool *shown)
{
	const struct annotated_line *lines = annotation->lines.items;
	struct cost hottest = { 0 };
	vec_each(line, &annotation->lines)
		hottest = line->total.weight > hottest.weight ? line->total : hottest;
	SCOPED(printer_free) struct printer printer;
	printer_init(&printer, output, annotation, &hottest);
	printer_cost_heading(&printer);
	printer_printf(&printer, HIGHLIGHT_BOLD, "%*s   Source", LINE_WIDTH, "Line");
	printer_end_line(&printer);
	for (size_t first = 0, end = 0; first < annotation->lines.count; first = end) {
		while (end < annotation->lines.count &&
		       annotation_lines_share_group(&lines[first], &lines[end]))
			end++;
		if (!memchr(shown + first, true, end - first))
			continue;
		printer_end_line(&printer);
		put_title(&printer, annotation, lines + first);
		put_group(&printer, lines + first, shown + first, end - first);
	}
}
