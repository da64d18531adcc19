#include "views/annotate/printer.h"

#include <math.h>

#include "base/text.h"
#include "output/backend.h"
#include "output/escape.h"
#include "output/fit.h"

#define TAB_WIDTH 4
#define SHARE_WIDTH 6
#define SAMPLES_HEADING "Samples"
#define WIDE_TERMINAL 100
#define HOT_SHARE 0.05
#define WARM_SHARE 0.005

void printer_init(struct printer *printer, struct output *output,
		  const struct annotation *annotation, const struct cost *hottest)
{
	const struct cost *whole = &annotation->total;
	*printer = (struct printer){ .settings = output->settings,
				     .whole = whole->weight,
				     .hottest = hottest->weight,
				     .has_totals = annotation_has_callees(annotation) };
	size_t digits = strlen(format_number(whole->samples, STYLE_COUNT).text);
	printer->samples_width = MAX(digits, 3);
	output_line(output, PLAIN, "%s", "");
}

void printer_free(struct printer *printer)
{
	vec_free(&printer->line);
	vec_free(&printer->safe);
}

size_t printer_room(const struct printer *printer)
{
	size_t width = printer->settings.width;
	return width ? width - MIN(printer->column, width) : SIZE_MAX;
}

void printer_skip(struct printer *printer, size_t columns)
{
	printer->column += columns;
	printer->blanks += columns;
}

static void put(struct printer *printer, enum highlight highlight, const char *text, size_t width,
		void (*fit)(struct buffer *out, const char *text, size_t width))
{
	static const char *const codes[] = {
		[HIGHLIGHT_BOLD] = "1",   [HIGHLIGHT_FAINT] = "2", [HIGHLIGHT_SOURCE] = "36",
		[HIGHLIGHT_NAME] = "32",  [HIGHLIGHT_LOOP] = "35", [HIGHLIGHT_WARM] = "33",
		[HIGHLIGHT_HOT] = "1;31",
	};
	width = MIN(width, printer_room(printer));
	if (!*text || !width)
		return;
	for (; printer->blanks; printer->blanks--)
		vec_push(&printer->line, ' ');
	bool is_coloured = highlight && printer->settings.colour;
	if (is_coloured)
		buffer_printf(&printer->line, "\033[%sm", codes[highlight]);
	size_t start = printer->line.count;
	printer->safe.count = 0;
	escape_terminal(&printer->safe, text);
	fit(&printer->line, buffer_text(&printer->safe), width);
	printer->column += text_width(buffer_text(&printer->line) + start);
	if (is_coloured)
		buffer_puts(&printer->line, "\033[0m");
}

void printer_text(struct printer *printer, enum highlight highlight, const char *text)
{
	put(printer, highlight, text, SIZE_MAX, fit_text);
}

void printer_printf(struct printer *printer, enum highlight highlight, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	printer_text(printer, highlight, text);
}

void printer_name(struct printer *printer, enum highlight highlight, const char *name, size_t width)
{
	put(printer, highlight, name, width, fit_name);
}

static size_t next_column(size_t column, char character)
{
	return character == '\t' ? (column / TAB_WIDTH + 1) * TAB_WIDTH : column + 1;
}

size_t printer_indent_of(const char *source)
{
	size_t column = 0;
	for (; *source == ' ' || *source == '\t'; source++)
		column = next_column(column, *source);
	return *source ? column : SIZE_MAX;
}

void printer_source(struct printer *printer, enum highlight highlight, const char *source,
		    size_t indent)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	for (; *source; source++) {
		for (size_t end = next_column(text.count, *source); text.count < end;)
			buffer_append(&text, *source == '\t' ? " " : source, 1);
	}
	while (text.count && *vec_last(&text) == ' ')
		text.count--;
	printer_text(printer, highlight, buffer_text(&text) + MIN(indent, text.count));
}

void printer_end_line(struct printer *printer)
{
	vec_push(&printer->line, '\n');
	fwrite(printer->line.items, 1, printer->line.count, printer->settings.stream);
	printer->line.count = printer->column = printer->blanks = 0;
}

static double share_of(const struct printer *printer, const struct cost *cost)
{
	return printer->whole != 0 ? cost->weight / printer->whole : 0;
}

/* What has samples never reads as nothing. */
static struct number_text share_text(const struct printer *printer, const struct cost *cost)
{
	struct number_text out = { .text = "<0.1%" };
	double percent = 100 * share_of(printer, cost);
	if (percent <= 0 || percent >= 0.1)
		snprintf(out.text, sizeof(out.text), "%.1f%%", percent);
	return out;
}

enum highlight printer_heat(const struct printer *printer, const struct cost *cost)
{
	double share = share_of(printer, cost);
	return share >= HOT_SHARE    ? HIGHLIGHT_HOT
	       : share >= WARM_SHARE ? HIGHLIGHT_WARM
				     : HIGHLIGHT_PLAIN;
}

static size_t bar_width(const struct printer *printer)
{
	return printer->settings.width && printer->settings.width < WIDE_TERMINAL ? 4 : 8;
}

size_t printer_cost_width(const struct printer *printer)
{
	return (size_t)(printer->has_totals ? 2 : 1) * (SHARE_WIDTH + 1) + printer->samples_width +
	       1 + bar_width(printer) + 1;
}

void printer_cost_heading(struct printer *printer)
{
	if (printer->has_totals)
		printer_printf(printer, HIGHLIGHT_BOLD, "%*s ", SHARE_WIDTH, "Self");
	printer_printf(printer, HIGHLIGHT_BOLD, "%*s %s", SHARE_WIDTH,
		       printer->has_totals ? "Total" : "Share", SAMPLES_HEADING);
	printer_skip(printer, printer_cost_width(printer) -
				      MIN(printer->column, printer_cost_width(printer)));
}

static void put_bar(struct printer *printer, enum highlight highlight, double fraction)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	const size_t full = COUNT_OF(blocks) - 1;
	SCOPED(vec_free) struct buffer bar = { 0 };
	size_t eighths =
		fraction > 0 ? (size_t)ceil(MIN(fraction, 1) * (double)(bar_width(printer) * full))
			     : 0;
	for (; eighths; eighths -= MIN(eighths, full))
		buffer_puts(&bar, blocks[MIN(eighths, full)]);
	printer_text(printer, highlight, buffer_text(&bar));
}

void printer_cost(struct printer *printer, const struct cost *own, const struct cost *total)
{
	if (total->samples != 0) {
		enum highlight highlight = printer_heat(printer, total);
		if (printer->has_totals)
			printer_printf(printer, printer_heat(printer, own), "%*s ", SHARE_WIDTH,
				       own->samples != 0 ? share_text(printer, own).text : "");
		printer_printf(printer, highlight, "%*s %*s", SHARE_WIDTH,
			       share_text(printer, total).text, (int)printer->samples_width,
			       format_number(total->samples, STYLE_COUNT).text);
		printer_skip(printer, 1);
		put_bar(printer, highlight,
			printer->hottest > 0 ? total->weight / printer->hottest : 0);
	}
	printer_skip(printer, printer_cost_width(printer) -
				      MIN(printer->column, printer_cost_width(printer)));
}

void printer_gap(struct printer *printer, size_t count, const char *noun, const struct cost *cost)
{
	printer_printf(printer, HIGHLIGHT_FAINT, "⋮ %s %s%s",
		       format_number((double)count, STYLE_COUNT).text, noun,
		       count != 1 && text_ends_with(noun, "s") ? "es" : plural((double)count));
	if (cost->samples != 0)
		printer_printf(printer, HIGHLIGHT_FAINT, " with %s",
			       share_text(printer, cost).text);
}
