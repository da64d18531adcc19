#include "views/annotate/pen.h"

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

void pen_init(struct pen *pen, struct output *output, const struct cost *whole,
	      const struct cost *hottest)
{
	*pen = (struct pen){ output->settings, .whole = whole->weight, .hottest = hottest->weight };
	size_t digits = strlen(format_number(whole->samples, STYLE_COUNT).text);
	pen->samples_width = MAX(digits, 3);
	output_line(output, PLAIN, "%s", "");
}

void pen_free(struct pen *pen)
{
	vec_free(&pen->line);
	vec_free(&pen->safe);
}

size_t pen_room(const struct pen *pen)
{
	size_t width = pen->settings.width;
	return width ? width - MIN(pen->column, width) : SIZE_MAX;
}

void pen_skip(struct pen *pen, size_t columns)
{
	pen->column += columns;
	pen->blanks += columns;
}

static void put(struct pen *pen, enum ink ink, const char *text, size_t width,
		void (*fit)(struct buffer *out, const char *text, size_t width))
{
	static const char *const codes[] = {
		[INK_BOLD] = "1",  [INK_FAINT] = "2", [INK_SOURCE] = "36", [INK_NAME] = "32",
		[INK_LOOP] = "35", [INK_WARM] = "33", [INK_HOT] = "1;31",
	};
	width = MIN(width, pen_room(pen));
	if (!*text || !width)
		return;
	for (; pen->blanks; pen->blanks--)
		vec_push(&pen->line, ' ');
	bool is_coloured = ink && pen->settings.colour;
	if (is_coloured)
		buffer_printf(&pen->line, "\033[%sm", codes[ink]);
	size_t start = pen->line.count;
	pen->safe.count = 0;
	escape_terminal(&pen->safe, text);
	fit(&pen->line, buffer_text(&pen->safe), width);
	pen->column += text_width(buffer_text(&pen->line) + start);
	if (is_coloured)
		buffer_puts(&pen->line, "\033[0m");
}

void pen_text(struct pen *pen, enum ink ink, const char *text)
{
	put(pen, ink, text, SIZE_MAX, fit_text);
}

void pen_printf(struct pen *pen, enum ink ink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	pen_text(pen, ink, text);
}

void pen_name(struct pen *pen, enum ink ink, const char *name, size_t width)
{
	put(pen, ink, name, width, fit_name);
}

static size_t next_column(size_t column, char character)
{
	return character == '\t' ? (column / TAB_WIDTH + 1) * TAB_WIDTH : column + 1;
}

size_t source_indent(const char *source)
{
	size_t column = 0;
	for (; *source == ' ' || *source == '\t'; source++)
		column = next_column(column, *source);
	return *source ? column : SIZE_MAX;
}

void pen_source(struct pen *pen, enum ink ink, const char *source, size_t indent)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	for (; *source; source++) {
		for (size_t end = next_column(text.count, *source); text.count < end;)
			buffer_append(&text, *source == '\t' ? " " : source, 1);
	}
	while (text.count && *vec_last(&text) == ' ')
		text.count--;
	pen_text(pen, ink, buffer_text(&text) + MIN(indent, text.count));
}

void pen_end_line(struct pen *pen)
{
	vec_push(&pen->line, '\n');
	fwrite(pen->line.items, 1, pen->line.count, pen->settings.stream);
	pen->line.count = pen->column = pen->blanks = 0;
}

static double share_of(const struct pen *pen, const struct cost *cost)
{
	return pen->whole != 0 ? cost->weight / pen->whole : 0;
}

/* What has samples never reads as nothing. */
static struct number_text share_text(const struct pen *pen, const struct cost *cost)
{
	struct number_text out = { "<0.1%" };
	double percent = 100 * share_of(pen, cost);
	if (percent <= 0 || percent >= 0.1)
		snprintf(out.text, sizeof(out.text), "%.1f%%", percent);
	return out;
}

enum ink pen_heat(const struct pen *pen, const struct cost *cost)
{
	double share = share_of(pen, cost);
	return share >= HOT_SHARE ? INK_HOT : share >= WARM_SHARE ? INK_WARM : INK_PLAIN;
}

static size_t bar_width(const struct pen *pen)
{
	return pen->settings.width && pen->settings.width < WIDE_TERMINAL ? 4 : 8;
}

size_t pen_cost_width(const struct pen *pen)
{
	return SHARE_WIDTH + 1 + pen->samples_width + 1 + bar_width(pen) + 1;
}

void pen_cost_heading(struct pen *pen)
{
	pen_printf(pen, INK_BOLD, "%*s %s", SHARE_WIDTH, "Share", SAMPLES_HEADING);
	pen_skip(pen, pen_cost_width(pen) - MIN(pen->column, pen_cost_width(pen)));
}

static void put_bar(struct pen *pen, enum ink ink, double fraction)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	const size_t full = COUNT_OF(blocks) - 1;
	SCOPED(vec_free) struct buffer bar = { 0 };
	size_t eighths =
		fraction > 0 ? (size_t)ceil(MIN(fraction, 1) * (double)(bar_width(pen) * full)) : 0;
	for (; eighths; eighths -= MIN(eighths, full))
		buffer_puts(&bar, blocks[MIN(eighths, full)]);
	pen_text(pen, ink, buffer_text(&bar));
}

void pen_cost(struct pen *pen, const struct cost *cost)
{
	if (cost->samples != 0) {
		enum ink ink = pen_heat(pen, cost);
		pen_printf(pen, ink, "%*s %*s", SHARE_WIDTH, share_text(pen, cost).text,
			   (int)pen->samples_width, format_number(cost->samples, STYLE_COUNT).text);
		pen_skip(pen, 1);
		put_bar(pen, ink, pen->hottest > 0 ? cost->weight / pen->hottest : 0);
	}
	pen_skip(pen, pen_cost_width(pen) - MIN(pen->column, pen_cost_width(pen)));
}

void pen_gap(struct pen *pen, size_t count, const char *noun, const struct cost *cost)
{
	pen_printf(pen, INK_FAINT, "⋮ %s %s%s", format_number((double)count, STYLE_COUNT).text,
		   noun, count != 1 && text_ends_with(noun, "s") ? "es" : plural((double)count));
	if (cost->samples != 0)
		pen_printf(pen, INK_FAINT, " with %s", share_text(pen, cost).text);
}
