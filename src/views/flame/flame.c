#include "views/flame/flame.h"

#include <math.h>

#include "base/parallel.h"
#include "base/text.h"
#include "output/escape.h"
#include "output/fit.h"
#include "output/redaction.h"
#include "output/value.h"
#include "views/flame/data.h"
#include "views/flame/style.h"
#include "views/script/script.h"

/* So that a page opens at once: how many frames it draws, and how many more it can zoom in on. */
#define MOST_FRAMES 6000
#define MOST_EXCERPT_FRAMES 200000
#define MOST_DESCRIBED_FRAMES 30000
#define DEFAULT_MIN_WIDTH 0.25
#define NARROW_COLOUR 0xeceef1

/* The heading's measures, in pixels. Its font is proportional, so the width is a generous mean. */
#define TITLE_BASELINE 30
#define LINE_HEIGHT 18
#define HEADING_CHARACTER 6.8
#define TITLE_CHARACTER 11
#define LEGEND_HEIGHT 34
#define SWATCH 11

static const unsigned char style_sheet[] = {
#include "views/flame/flame.css.inc"
};
static const unsigned char tree_script[] = {
#include "views/flame/tree.js.inc"
};
static const unsigned char reverse_script[] = {
#include "views/flame/reverse.js.inc"
};
static const unsigned char view_script[] = {
#include "views/flame/view.js.inc"
};
static const unsigned char page_script[] = {
#include "views/flame/flame.js.inc"
};

/* A frame, or a run of neighbours that are each too narrow to draw. */
struct box {
	uint32_t node, depth;
	bool is_narrow;
	double start, weight;
};

struct page {
	const struct flame *flame;
	const struct call_node *nodes;    /* the excerpt's, or else the tree's */
	const struct flame_place *places; /* NULL without an excerpt */
	struct buffer svg, text;
	struct buffer script; /* it follows `svg`, and is made meanwhile */
	struct short_names names;
	VEC(struct box) boxes;
	unsigned width, rows;
	double scale, min_width; /* pixels for a unit of weight, and for the narrowest frame */
	unsigned y;              /* how far down the page is filled */
};

static void end_narrow_run(struct page *page, struct box *run)
{
	if (run->is_narrow && run->weight * page->scale >= MAX(page->min_width, 1))
		vec_push(&page->boxes, *run);
	run->is_narrow = false;
}

static void add_children(struct page *page, struct box parent)
{
	const struct call_node *nodes = page->nodes;
	struct box run = { 0 }, box = { .depth = parent.depth + 1, .start = parent.start };
	for (uint32_t id = nodes[parent.node].first_child; id; id = nodes[id].next_sibling) {
		box.node = id;
		box.start = page->places ? parent.start + page->places[id].offset
					 : box.start + box.weight;
		box.weight = page->places ? page->places[id].width : nodes[id].total.weight;
		box.is_narrow = !(box.weight > 0) || box.weight * page->scale < page->min_width ||
				nodes[id].label == LEFT_OUT_LABEL;
		if (!box.is_narrow || (box.start - run.start - run.weight) * page->scale > 1)
			end_narrow_run(page, &run);
		if (!box.is_narrow)
			vec_push(&page->boxes, box);
		else if (run.is_narrow)
			run.weight = box.start + box.weight - run.start;
		else
			run = box;
	}
	end_narrow_run(page, &run);
}

/* Row by row. Fails if that takes more than `limit` boxes. */
static bool lay_out_within(struct page *page, size_t limit)
{
	page->boxes.count = 0;
	vec_push(&page->boxes,
		 (struct box){ .weight = page->flame->tree->nodes.items->total.weight });
	for (size_t i = 0; i < page->boxes.count && page->boxes.count <= limit; i++) {
		if (!page->boxes.items[i].is_narrow)
			add_children(page, page->boxes.items[i]);
	}
	page->rows = vec_last(&page->boxes)->depth + 1;
	return page->boxes.count <= limit;
}

static void lay_out(struct page *page)
{
	const struct flame *flame = page->flame;
	double whole = flame->tree->nodes.items->total.weight;
	page->min_width = flame->has_min_width ? flame->min_width : DEFAULT_MIN_WIDTH;
	page->rows = 2;
	if (!(whole > 0))
		return;
	page->scale = (page->width - 2 * FLAME_MARGIN) / whole;
	/* A wide frame is drawn however many there are. */
	while (!lay_out_within(page, flame->has_min_width || page->min_width >= 16 ? SIZE_MAX
										   : MOST_FRAMES))
		page->min_width *= 2;
}

static void put_text(struct page *page, const char *class, double x, const char *text)
{
	buffer_printf(&page->svg, "<text class=\"%s\" x=\"%.0f\" y=\"%u\">", class, x, page->y);
	escape_xml(&page->svg, text);
	buffer_puts(&page->svg, "</text>\n");
}

/* Breaks it into lines at newlines, and at spaces where it would run off the page. */
static void put_paragraph(struct page *page, const char *class, double character, const char *text)
{
	size_t room = (size_t)((page->width - 2 * FLAME_MARGIN) / character);
	while (*text) {
		size_t length = strcspn(text, "\n");
		const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;
		if (length > room)
			length = space ? (size_t)(space - text) : strcspn(text, " \n");
		SCOPED(free_at) char *line = xstrndup(text, length);
		page->y += LINE_HEIGHT;
		put_text(page, class, FLAME_MARGIN, line);
		text += length + (text[length] != '\0');
	}
}

static void put_swatch(struct page *page, double *x, uint32_t colour, const char *name)
{
	double width = SWATCH + (*name ? 5 + HEADING_CHARACTER * (double)text_width(name) + 10 : 0);
	if (*x + width > page->width) {
		*x = FLAME_MARGIN;
		page->y += LINE_HEIGHT;
	}
	buffer_printf(&page->svg,
		      "<rect x=\"%.0f\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>", *x,
		      page->y - SWATCH + 1, SWATCH, SWATCH, colour);
	if (*name)
		put_text(page, "remark", *x + SWATCH + 5, name);
	*x += width;
}

struct ramp_step {
	double change;
	const char *label;
};

enum { RAMP_STEPS = 3 };

static void put_ramp(struct page *page, double *x, const char *name,
		     const struct ramp_step steps[RAMP_STEPS])
{
	double width = HEADING_CHARACTER * (double)(text_width(name) + 1);
	if (*x + width > page->width) {
		*x = FLAME_MARGIN;
		page->y += LINE_HEIGHT;
	}
	put_text(page, "remark", *x, name);
	*x += width;
	for (size_t i = 0; i < RAMP_STEPS; i++) {
		put_swatch(page, x,
			   flame_colour_of_change((struct flame_change){ .change = steps[i].change,
									 .is_significant = true }),
			   steps[i].label);
		*x += SWATCH;
	}
	*x += FLAME_MARGIN;
}

static void put_scale(struct page *page, double *x, const struct flame_diff *diff)
{
	static const struct ramp_step
		falls[] = { { -0.1, "-10%" }, { -0.3, "-30%" }, { -0.75, "-75%" } },
		rises[] = { { 1 - 1 / 1.1, "+10%" }, { 1 - 1 / 1.5, "+50%" }, { 0.75, "+300%" } },
		parts[] = { { 0.1, "10%" }, { 0.3, "30%" }, { 0.75, "75% or more" } };
	if (!diff->keeps_costs)
		put_ramp(page, x, diff->less ? diff->less : "faster", falls);
	put_ramp(page, x, diff->more ? diff->more : "slower", diff->keeps_costs ? parts : rises);
	put_swatch(page, x, UNCHANGED_COLOUR, diff->same ? diff->same : "no significant change");
}

static void put_legend(struct page *page)
{
	const struct flame_diff *diff = page->flame->diff;
	bool is_used[CALL_KINDS] = { false };
	double x = FLAME_MARGIN;
	page->y += LINE_HEIGHT + 6;
	buffer_puts(&page->svg, "<g id=\"legend\">\n");
	if (diff)
		put_scale(page, &x, diff);
	vec_each(label, &page->flame->tree->labels)
		is_used[label->kind] = !diff;
	for (enum call_kind kind = 0; kind < CALL_TASK; kind++) {
		if (is_used[kind])
			put_swatch(page, &x, flame_colour_of_kind(kind), call_kind_name(kind));
	}
	buffer_puts(&page->svg, "</g>\n");
	page->y += LEGEND_HEIGHT - LINE_HEIGHT;
}

static void put_heading(struct page *page, const char *title)
{
	const struct flame *flame = page->flame;
	page->y = TITLE_BASELINE - LINE_HEIGHT;
	buffer_puts(&page->svg, "<g id=\"heading\">\n");
	put_paragraph(page, "title", TITLE_CHARACTER, title);
	page->y += 3;
	SCOPED(vec_free) struct buffer scratch = { 0 };
	if (flame->subtitle)
		put_paragraph(page, "remark", HEADING_CHARACTER,
			      redaction_apply(REDACT_PATHS, flame->subtitle, &scratch));
	for (size_t i = 0; flame->warnings && i < flame->warnings->count; i++) {
		SCOPED(free_at) char *text = xasprintf("Warning: %s", flame->warnings->items[i]);
		put_paragraph(page, "warning", HEADING_CHARACTER + 1,
			      redaction_apply(REDACT_PATHS, text, &scratch));
	}
	put_legend(page);
	buffer_puts(&page->svg, "</g>\n");
}

static void describe_costs(struct page *page, uint32_t id, struct buffer *out)
{
	const struct flame *flame = page->flame;
	buffer_puts(out, " (");
	flame_describe_cost(out, flame, &page->nodes[id].total);
	buffer_puts(out, ")");
	if (!flame->excerpt || !flame->excerpt->is_reversed) {
		buffer_puts(out, "\nself: ");
		flame_describe_cost(out, flame, &page->nodes[id].self);
	}
	if (page->places && page->places[id].from >= 0)
		buffer_printf(out, "\nfrom %.6f to %.6f s",
			      round(1e6 * page->places[id].from) / 1e6,
			      round(1e6 * page->places[id].to) / 1e6);
}

static void put_tooltip(struct page *page, uint32_t id, const struct call_label *label)
{
	escape_xml(&page->svg, label->name);
	page->text.count = 0;
	const struct flame_diff *diff = page->flame->diff;
	if (!diff || diff->keeps_costs)
		describe_costs(page, id, &page->text);
	if (diff) {
		buffer_puts(&page->text, "\n");
		diff->describe(diff->context, id, &page->text);
	}
	flame_escape_xml_lines(&page->svg, buffer_text(&page->text), "\n");
	page->text.count = 0;
	flame_describe_place(&page->text, label);
	buffer_puts(&page->svg, page->text.count ? "\n" : "");
	escape_xml(&page->svg, buffer_text(&page->text));
}

static void put_box(struct page *page, const struct box *box)
{
	const struct flame *flame = page->flame;
	const struct call_label *label = &flame->tree->labels.items[page->nodes[box->node].label];
	double x = FLAME_MARGIN + box->start * page->scale, width = box->weight * page->scale;
	unsigned y = FLAME_ROW * (flame->is_icicle ? box->depth : page->rows - 1 - box->depth);
	uint32_t colour = NARROW_COLOUR;
	buffer_puts(&page->svg, width < FLAME_PADDING ? "<g class=\"thin\"><title>" : "<g><title>");
	if (box->is_narrow) {
		buffer_puts(&page->svg, "narrow frames");
	} else {
		put_tooltip(page, box->node, label);
		colour = flame->diff ? flame_colour_of_change(flame->diff->changes[box->node])
				     : flame_colour_of_label(label);
	}
	buffer_printf(&page->svg,
		      "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" "
		      "fill=\"#%06x\"/>",
		      x, y, width, FLAME_ROW - 1, colour);
	page->text.count = 0;
	if (!box->is_narrow && width > 2 * FLAME_PADDING) {
		short_names_set(&page->names, label);
		flame_fit_name(&page->text, &page->names, width);
	}
	if (page->text.count) {
		buffer_printf(&page->svg, "<text x=\"%.2f\" y=\"%u\">", x + FLAME_PADDING,
			      y + FLAME_ROW - 5);
		escape_xml(&page->svg, buffer_text(&page->text));
		buffer_puts(&page->svg, "</text>");
	}
	buffer_puts(&page->svg, "</g>\n");
}

static struct error *put_frames(void *context)
{
	struct page *page = context;
	buffer_printf(&page->svg, "<g id=\"frames\" transform=\"translate(0 %u)\">\n", page->y);
	vec_each(box, &page->boxes)
		put_box(page, box);
	buffer_puts(&page->svg, "</g>\n");
	page->y += FLAME_ROW * page->rows;
	if (!page->boxes.count)
		put_text(page, "remark", FLAME_MARGIN, "There is nothing to draw.");
	page->y += FLAME_MARGIN;
	return NULL;
}

static unsigned page_width(const struct flame *flame)
{
	return flame->width ? flame->width : FLAME_DEFAULT_WIDTH;
}

double flame_excerpt_least(const struct flame *flame)
{
	double least = flame_least_weight(flame->tree, MOST_EXCERPT_FRAMES);
	double pixel =
		flame->tree->nodes.items->total.weight / (page_width(flame) - 2 * FLAME_MARGIN);
	return flame->has_min_width ? fmin(least, flame->min_width * pixel) : least;
}

static struct error *put_script(void *context)
{
	struct page *page = context;
	const struct flame *flame = page->flame;
	struct buffer script = { 0 };
	if (!page->boxes.count)
		return NULL;
	/* Half, so that no rounding can leave a frame that was drawn without its tooltip. */
	double least = !flame->diff ? 0
				    : fmin(flame_least_weight(flame->tree, MOST_DESCRIBED_FRAMES),
					   page->min_width / page->scale / 2);
	flame_put_data(&script, flame, least);
	buffer_puts(&script, "<script><![CDATA[\n\"use strict\";\n");
	script_append_shared(&script);
	script_append_module(&script, tree_script);
	script_append_module(&script, reverse_script);
	script_append_module(&script, view_script);
	script_append_module(&script, page_script);
	buffer_puts(&script, "]]></script>\n");
	page->script = script;
	return NULL;
}

/* The attributes from which the script learns how the page was drawn. */
static void put_settings(struct buffer *out, const struct flame *flame, unsigned top)
{
	buffer_printf(out, " data-top=\"%u\" data-counted=\"", top);
	escape_xml(out, flame->counted ? flame->counted : "sample");
	buffer_puts(out, "\"");
	if (flame_is_weighted(flame))
		buffer_printf(out, " data-unit=\"%s\"", unit_names[flame->unit]);
	if (flame->has_min_width)
		buffer_printf(out, " data-min-width=\"%g\"", flame->min_width);
	if (flame->excerpt && flame->excerpt->is_reversed)
		buffer_puts(out, " data-order=\"reversed\"");
	buffer_puts(out, flame->diff && !flame->diff->keeps_costs ? " data-diff=\"true\"" : "");
	buffer_puts(out, flame->is_icicle ? " data-icicle=\"true\"" : "");
	buffer_puts(out, flame->width ? "" : " data-fluid=\"true\"");
}

void flame_write(FILE *stream, const struct flame *flame)
{
	struct page page = { .flame = flame,
			     .nodes = flame->tree->nodes.items,
			     .width = page_width(flame) };
	SCOPED(vec_free) struct buffer settings = { 0 };
	if (flame->excerpt) {
		page.nodes = flame->excerpt->nodes.items;
		page.places = flame->excerpt->places.items;
	}
	lay_out(&page);
	put_heading(&page, flame->title ? flame->title : "Flame graph");
	put_settings(&settings, flame, page.y);
	/* Both ask a diff to describe its frames, which only one thread may do. */
	error_free(
		parallel_run_both(flame->diff ? 1 : parallel_usable_cores(),
				  (struct parallel_task){ .run = put_frames, .context = &page },
				  (struct parallel_task){ .run = put_script, .context = &page }));
	fprintf(stream,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"%u\" "
		"height=\"%u\" viewBox=\"0 0 %u %u\"%s>\n"
		"<style>\n%s</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		page.width, page.y, page.width, page.y, buffer_text(&settings), style_sheet);
	fwrite(page.svg.items, 1, page.svg.count, stream);
	fputs(buffer_text(&page.script), stream);
	fputs("</svg>\n", stream);
	vec_free(&page.script);
	vec_free(&page.svg);
	vec_free(&page.text);
	vec_free(&page.boxes);
	short_names_free(&page.names);
}
