/* Instructions for people: heat, addresses, jump arrows, and source between them. */
#include <inttypes.h>

#include "base/text.h"
#include "names/name.h"
#include "output/fit.h"
#include "views/annotate/layout.h"
#include "views/annotate/printer.h"

#define MNEMONIC_WIDTH 7
#define COLUMNS_PER_LANE 16
#define ADDRESS_HEADING "Address"
#define INSTRUCTION_WIDTH 38
#define GUTTER 2
#define SHORTEST_NAME 10
#define DEEPEST_INDENT 6

struct listing {
	struct printer printer;
	const struct annotation *annotation;
	struct arrow_row *arrows;
	size_t lanes, address_width;
	bool has_source;
	const struct annotated_place *place; /* the last that was written */
};

static size_t margin_width(const struct listing *listing)
{
	return printer_cost_width(&listing->printer) + listing->address_width + 1;
}

static void skip_to(struct printer *printer, size_t column)
{
	printer_skip(printer, column - MIN(printer->column, column));
}

static enum highlight highlight_of(uint8_t strokes)
{
	return strokes & STROKE_OF_LOOP ? HIGHLIGHT_LOOP : HIGHLIGHT_FAINT;
}

static void put_stroke(struct printer *printer, enum highlight highlight, const char *stroke)
{
	if (stroke)
		printer_text(printer, highlight, stroke);
	else
		printer_skip(printer, 1);
}

/* The arrows that pass above row `index`. */
static void put_passing_arrows(struct listing *listing, size_t index)
{
	skip_to(&listing->printer, margin_width(listing));
	for (size_t lane = listing->lanes; lane--;) {
		uint8_t strokes = listing->arrows[index].lanes[lane];
		put_stroke(&listing->printer, highlight_of(strokes),
			   strokes & STROKE_UP ? "│" : NULL);
	}
	printer_skip(&listing->printer, 2);
}

static void put_arrows(struct listing *listing, size_t index)
{
	/* By STROKE_UP and STROKE_DOWN; the second set has a line that comes from the left. */
	static const char *const ends[2][4] = { { "─", "╰", "╭", "├" }, { "─", "┴", "┬", "┼" } };
	const struct arrow_row *arrows = &listing->arrows[index];
	size_t target = listing->annotation->rows.items[index].target_row;
	uint8_t crossing = 0;
	for (size_t lane = listing->lanes; lane--;) {
		uint8_t strokes = arrows->lanes[lane];
		if (strokes & STROKE_RIGHT) {
			printer_text(&listing->printer, highlight_of(strokes),
				     ends[crossing != 0][strokes & (STROKE_UP | STROKE_DOWN)]);
			crossing |= strokes;
		} else {
			put_stroke(&listing->printer, highlight_of(strokes ? strokes : crossing),
				   strokes    ? "│"
				   : crossing ? "─"
					      : NULL);
		}
	}
	const char *head = arrows->is_target ? "▸" : crossing ? "─" : NULL;
	if (target != NO_ROW && !arrows->has_arrow && !head)
		head = target <= index ? "↑" : "↓";
	put_stroke(&listing->printer, highlight_of(crossing), head);
	printer_skip(&listing->printer, 1);
}

static void put_inlined_name(struct printer *printer, const char *function)
{
	SCOPED(free_at) char *name = name_brief(function ? function : UNKNOWN_NAME);
	printer_text(printer, HIGHLIGHT_FAINT, name_ending(name, 1));
}

/* "file.c:12". The caller owns it. */
static char *position_of(const struct annotated_place *place)
{
	const char *file = place->file ? path_base_name(place->file) : "";
	return place->line ? xasprintf("%s:%" PRIu32, file, place->line) : xstrdup(file);
}

/* In the margin, where its end matters most. */
static void put_position(struct listing *listing, const struct annotated_place *place)
{
	size_t room = margin_width(listing) - 1;
	SCOPED(free_at) char *position = position_of(place);
	const char *end = position + strlen(position) - MIN(strlen(position), room);
	bool is_cut = end > position;
	end += is_cut;
	while (is_cut && (*end & 0xc0) == 0x80)
		end++;
	printer_skip(&listing->printer, room - MIN(text_width(end) + is_cut, room));
	printer_printf(&listing->printer, HIGHLIGHT_FAINT, "%s%s", is_cut ? "…" : "", end);
}

static void put_place(struct listing *listing, const struct annotated_place *place, size_t index,
		      bool with_name)
{
	struct printer *printer = &listing->printer;
	put_position(listing, place);
	put_passing_arrows(listing, index);
	if (place->caller) {
		printer_skip(printer, MIN(place->depth, DEEPEST_INDENT) - 1);
		printer_text(printer, HIGHLIGHT_FAINT, "↳");
		printer_skip(printer, 1);
	}
	if (place->caller && with_name) {
		put_inlined_name(printer, place->function);
		printer_text(printer, HIGHLIGHT_FAINT, ":");
		printer_skip(printer, 1);
	}
	printer_source(printer, HIGHLIGHT_SOURCE, place->source, printer_indent_of(place->source));
	printer_end_line(printer);
}

static bool is_same_place(const struct annotated_place *a, const struct annotated_place *b)
{
	for (; a && b && a != b; a = a->caller, b = b->caller) {
		if (a->line != b->line || a->file != b->file || a->function != b->function)
			return false;
	}
	return a == b;
}

/* Writes the inlined calls that `place` does not share with the last place, outermost first. */
static void put_new_places(struct listing *listing, const struct annotated_place *place,
			   size_t index)
{
	const struct annotated_place *old = listing->place;
	while (old && old->depth > place->depth)
		old = old->caller;
	bool is_innermost = place == listing->annotation->rows.items[index].place;
	if (is_same_place(place, old) && (!is_innermost || old == listing->place))
		return;
	if (place->caller)
		put_new_places(listing, place->caller, index);
	bool stays_in_function = old && old->function == place->function &&
				 is_same_place(old->caller, place->caller);
	if (place->source)
		put_place(listing, place, index, !stays_in_function);
}

static void put_instruction(struct listing *listing, const struct annotated_row *row)
{
	struct printer *printer = &listing->printer;
	enum highlight highlight =
		row->isa == ISA_DATA ? HIGHLIGHT_FAINT : printer_heat(printer, &row->total);
	printer_skip(printer, listing->has_source ? GUTTER : 0);
	size_t start = printer->column;
	printer_text(printer, highlight, row->mnemonic);
	skip_to(printer, MAX(start + MNEMONIC_WIDTH, printer->column + 1));
	printer_text(printer, highlight, row->operands);
	if (row->target_name) {
		printer_skip(printer,
			     *row->operands && !text_ends_with(row->operands, " ") ? 1 : 0);
		printer_name(printer, HIGHLIGHT_NAME, row->target_name, SIZE_MAX);
	} else if (row->has_target) {
		printer_printf(printer, highlight, "%" PRIx64, row->target);
	}
}

/* A line without its text needs no line of its own. */
static void put_place_beside(struct listing *listing, const struct annotated_place *place)
{
	struct printer *printer = &listing->printer;
	SCOPED(free_at) char *position = position_of(place);
	size_t column = margin_width(listing) + listing->lanes + INSTRUCTION_WIDTH;
	size_t padding = column - MIN(column, printer->column), room = printer_room(printer);
	if (room < GUTTER + text_width(position))
		return;
	printer_skip(printer, MIN(MAX(padding, GUTTER), room - text_width(position)));
	printer_text(printer, HIGHLIGHT_SOURCE, position);
	if (place->caller && place->function && printer_room(printer) > SHORTEST_NAME) {
		printer_text(printer, HIGHLIGHT_FAINT, " ↳ ");
		put_inlined_name(printer, place->function);
	}
}

static void put_row(struct listing *listing, size_t index)
{
	const struct annotated_row *row = &listing->annotation->rows.items[index];
	struct printer *printer = &listing->printer;
	bool is_new_place = row->place && !is_same_place(row->place, listing->place);
	if (is_new_place)
		put_new_places(listing, row->place, index);
	printer_cost(printer, &row->cost, &row->total);
	if (row->has_address)
		printer_printf(printer, row->total.samples != 0 ? HIGHLIGHT_PLAIN : HIGHLIGHT_FAINT,
			       "%*" PRIx64, (int)listing->address_width, row->address);
	else
		printer_text(printer, HIGHLIGHT_FAINT, "unknown");
	skip_to(printer, margin_width(listing));
	put_arrows(listing, index);
	put_instruction(listing, row);
	if (is_new_place && !row->place->source)
		put_place_beside(listing, row->place);
	listing->place = is_new_place ? row->place : listing->place;
	printer_end_line(printer);
}

/* Returns the first row after the gap. */
static size_t put_gap(struct listing *listing, const bool *shown, size_t first)
{
	const struct annotation *annotation = listing->annotation;
	struct cost cost = { 0 };
	size_t end = first;
	for (; end < annotation->rows.count && !shown[end]; end++)
		cost_add(&cost, &annotation->rows.items[end].total);
	put_passing_arrows(listing, end);
	printer_gap(&listing->printer, end - first, annotation->isa ? "instruction" : "address",
		    &cost);
	printer_end_line(&listing->printer);
	listing->place = NULL;
	return end;
}

static void put_heading(struct listing *listing)
{
	struct printer *printer = &listing->printer;
	printer_cost_heading(printer);
	printer_printf(printer, HIGHLIGHT_BOLD, "%*s", (int)listing->address_width,
		       ADDRESS_HEADING);
	put_passing_arrows(listing, 0);
	printer_text(printer, HIGHLIGHT_BOLD, listing->annotation->isa ? "Instruction" : "");
	printer_end_line(printer);
}

void layout_draw_instructions(struct output *output, const struct annotation *annotation,
			      const bool *shown)
{
	struct listing listing = { .annotation = annotation,
				   .address_width = strlen(ADDRESS_HEADING) };
	struct cost hottest = { 0 };
	vec_each(row, &annotation->rows) {
		size_t digits = (size_t)(64 + 3 - __builtin_clzll(row->address | 1)) / 4;
		listing.address_width = MAX(listing.address_width, digits);
		listing.has_source |= row->place && row->place->source;
		hottest = row->total.weight > hottest.weight ? row->total : hottest;
	}
	printer_init(&listing.printer, output, annotation, &hottest);
	listing.lanes = MIN(printer_room(&listing.printer) / COLUMNS_PER_LANE, MAX_LANES);
	listing.arrows = layout_arrows(annotation, shown, &listing.lanes);
	put_heading(&listing);
	for (size_t i = 0; i < annotation->rows.count;) {
		if (!shown[i]) {
			i = put_gap(&listing, shown, i);
			continue;
		}
		if (annotation->rows.items[i].follows_break && shown[i - 1]) {
			printer_end_line(&listing.printer);
			listing.place = NULL;
		}
		put_row(&listing, i++);
	}
	free(listing.arrows);
	printer_free(&listing.printer);
}
