#include "views/flame/style.h"

#include <math.h>

#include "base/text.h"
#include "names/syntax.h"
#include "output/escape.h"
#include "output/fit.h"
#include "output/value.h"

#define WHITE 0xffffff
#define SHADES 5
#define SHADE_STEP 0.03
#define FEWEST_CHARACTERS 3
/* A change of this size gets the deepest colour. */
#define FULL_CHANGE 0.75

/* These differ in lightness as well as in hue, which keeps them apart for colour-blind readers. */
static const struct {
	const char *name;
	uint32_t colour;
} kinds[CALL_KINDS] = {
	[CALL_APPLICATION] = { "application", 0xf0903a },
	[CALL_LIBRARY] = { "library", 0xfaec70 },
	[CALL_KERNEL] = { "kernel", 0x5aaaf5 },
	[CALL_JIT] = { "JIT", 0x2aa36e },
	[CALL_INLINED] = { "inlined", 0xf6d5ff },
	[CALL_UNKNOWN] = { "unknown", 0xbababa },
	[CALL_TASK] = { "", 0xe6e9ee },
};

const char *call_kind_name(enum call_kind kind)
{
	return kinds[kind].name;
}

uint32_t flame_colour_of_kind(enum call_kind kind)
{
	return kinds[kind].colour;
}

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t colour = 0;
	for (unsigned shift = 0; shift < 24; shift += 8) {
		double a = from >> shift & 0xff, b = to >> shift & 0xff;
		colour |= (uint32_t)lround(a + (b - a) * share) << shift;
	}
	return colour;
}

uint32_t flame_colour_of_label(const struct call_label *label)
{
	uint64_t hash = 0;
	for (const char *at = label->name; label->kind != CALL_TASK && *at; at++)
		hash = hash_pair(hash, (uint8_t)*at);
	return blend(kinds[label->kind].colour, WHITE, SHADE_STEP * (double)(hash % SHADES));
}

uint32_t flame_colour_of_change(struct flame_change change)
{
	if (!change.is_significant)
		return UNCHANGED_COLOUR;
	double depth = sqrt(fmin(fabs(change.change) / FULL_CHANGE, 1));
	return change.change > 0 ? blend(0xfdd9b5, 0xf26b4a, depth)
				 : blend(0xcbe4fa, 0x4d9be6, depth);
}

void short_names_set(struct short_names *names, const struct call_label *label)
{
	names->text.count = 0;
	escape_terminal(&names->text, label->shown ? label->shown : label->name);
	const char *shown = buffer_text(&names->text);
	for (size_t i = 0; i < SHORT_NAMES; i++)
		names->forms[i] = i && label->shown ? name_ending(shown, SHORT_NAMES - i) : shown;
}

void short_names_free(struct short_names *names)
{
	vec_free(&names->text);
}

void flame_fit_name(struct buffer *out, const struct short_names *names, double width)
{
	double room = floor((width - 2 * FLAME_PADDING) / FLAME_CHARACTER);
	if (room < FEWEST_CHARACTERS)
		return;
	size_t form = 0;
	while (form < SHORT_NAMES - 1 && text_width(names->forms[form]) > (size_t)room)
		form++;
	fit_text(out, names->forms[form], (size_t)room);
}

bool flame_is_weighted(const struct flame *flame)
{
	const struct cost *whole = &flame->tree->nodes.items->total;
	return flame->unit != UNIT_COUNT || whole->weight != whole->samples;
}

void flame_describe_cost(struct buffer *out, const struct flame *flame, const struct cost *cost)
{
	double whole = flame->tree->nodes.items->total.weight;
	buffer_printf(out, "%s %s%s, ", format_number(cost->samples, STYLE_COUNT).text,
		      flame->counted ? flame->counted : "sample", plural(cost->samples));
	if (flame_is_weighted(flame))
		buffer_printf(out, "%s%s, ",
			      format_number(cost->weight, style_of_unit(flame->unit)).text,
			      flame->unit == UNIT_COUNT ? " in weight" : "");
	buffer_puts(out, format_number(100 * cost->weight / whole, STYLE_PERCENT).text);
}

void flame_describe_place(struct buffer *out, const struct call_label *label)
{
	buffer_printf(out, "%s%s%s", call_kind_name(label->kind), *label->dso ? ", " : "",
		      label->dso);
}

void flame_escape_xml_lines(struct buffer *out, const char *text, const char *separator)
{
	SCOPED(free_at) char *copy = xstrdup(text);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		escape_xml(out, line);
		buffer_puts(out, rest ? separator : "");
	}
}
