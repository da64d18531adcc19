/*
 * Each list is the text of a <metadata> element. Tabs and newlines divide its fields and rows,
 * since escaping leaves none in a name:
 *
 *	labels	name, its three short forms (each empty if like the one before), place, colour
 *	costs	samples, weight
 *	notes	a diff's colour and the lines of its tooltip
 *
 * "tree" and "excerpt" count their nodes and list them depth first, as numbers in base 32, low
 * digits first. A digit is added to '?' if it is a number's last, and else to '_'. Costs and notes
 * are counted from 1, and 0 is none.
 *
 *	callee << 3 | flags, [label], [self cost], [diff's note], [total, place, from, duration]
 *
 * `callee` picks one of the RECENT_CALLEES labels last spelled out under the parent's label, from
 * 1; after 0, a label follows and replaces the oldest. The last four numbers are an excerpt's. Its
 * place is a row of costs that holds offset and width. Times are microseconds, and `from` has 1
 * added, or is 0.
 */
#include "views/flame/data.h"

#include <math.h>

#include "base/text.h"
#include "output/escape.h"
#include "output/value.h"
#include "views/flame/style.h"

/* libxml2 refuses longer runs of text than ten times this. */
#define LONGEST_TEXT (1 << 20)

enum { HAS_CHILD = 1, HAS_SIBLING = 2, HAS_SELF = 4 };

#define RECENT_CALLEES 7

struct callees {
	uint32_t labels[RECENT_CALLEES], count;
};

struct encoder {
	const struct flame *flame;
	struct buffer nodes, costs, notes, text;
	struct callees *callees; /* by the caller's label */
	struct strpool cost_ids;
	uint32_t note_count;
	double least_described;
};

static void put_number(struct buffer *out, uint64_t number)
{
	for (; number >= 32; number /= 32)
		vec_push(out, (char)('_' + number % 32));
	vec_push(out, (char)('?' + number));
}

static void put_cost(struct encoder *encoder, double samples, double weight)
{
	double cost[] = { samples, weight };
	size_t known = encoder->cost_ids.strings.count;
	put_number(&encoder->nodes, strpool_id(&encoder->cost_ids, cost, sizeof(cost)));
	if (encoder->cost_ids.strings.count > known)
		buffer_printf(&encoder->costs, "%s\t%s\n", format_number(samples, STYLE_PLAIN).text,
			      format_number(weight, STYLE_PLAIN).text);
}

static void put_note(struct encoder *encoder, uint32_t id)
{
	const struct flame_diff *diff = encoder->flame->diff;
	double weight = encoder->flame->tree->nodes.items[id].total.weight;
	if (weight <= 0 || weight < encoder->least_described) {
		put_number(&encoder->nodes, 0);
		return;
	}
	put_number(&encoder->nodes, ++encoder->note_count);
	encoder->text.count = 0;
	diff->describe(diff->context, id, &encoder->text);
	buffer_printf(&encoder->notes, "#%06x\t", flame_colour_of_change(diff->changes[id]));
	flame_escape_xml_lines(&encoder->notes, buffer_text(&encoder->text), "\t");
	buffer_puts(&encoder->notes, "\n");
}

static void put_place(struct encoder *encoder, const struct call_node *node,
		      const struct flame_place *place)
{
	uint64_t from = (uint64_t)round(1e6 * fmax(place->from, 0));
	uint64_t to = (uint64_t)round(1e6 * fmax(place->to, 0));
	put_cost(encoder, node->total.samples, node->total.weight);
	put_cost(encoder, place->offset, place->width);
	put_number(&encoder->nodes, place->from < 0 ? 0 : from + 1);
	put_number(&encoder->nodes, MAX(to, from) - from);
}

static void put_head(struct encoder *encoder, const struct call_node *node, uint32_t caller)
{
	bool has_self = node->self.samples != 0 || node->self.weight != 0;
	struct callees *recent = &encoder->callees[caller];
	uint32_t callee = MIN(recent->count, RECENT_CALLEES);
	while (callee && recent->labels[callee - 1] != node->label)
		callee--;
	put_number(&encoder->nodes, callee << 3 | (has_self ? HAS_SELF : 0) |
					    (node->first_child ? HAS_CHILD : 0) |
					    (node->next_sibling ? HAS_SIBLING : 0));
	if (!callee) {
		recent->labels[recent->count++ % RECENT_CALLEES] = node->label;
		put_number(&encoder->nodes, node->label);
	}
	if (has_self)
		put_cost(encoder, node->self.samples, node->self.weight);
}

/* `places` is NULL for the tree itself. */
static void encode_nodes(struct encoder *encoder, const struct call_node *nodes, size_t count,
			 const struct flame_place *places)
{
	encoder->nodes.count = 0;
	encoder->callees = xcalloc(encoder->flame->tree->labels.count, sizeof(struct callees));
	put_number(&encoder->nodes, count);
	uint32_t id = 0;
	do {
		const struct call_node *node = &nodes[id];
		prefetch(&nodes[node->next_sibling]);
		prefetch(&nodes[node->first_child]);
		put_head(encoder, node, nodes[node->parent].label);
		if (places)
			put_place(encoder, node, &places[id]);
		else if (encoder->flame->diff)
			put_note(encoder, id);
		while (!node->first_child && id && !nodes[id].next_sibling)
			id = nodes[id].parent;
		id = node->first_child ? node->first_child : nodes[id].next_sibling;
	} while (id);
	free(encoder->callees);
}

static void put_field(struct buffer *out, const char *text, const char *previous)
{
	escape_xml(out, text_equal(text, previous) ? "" : text);
	buffer_puts(out, "\t");
}

static void encode_labels(struct buffer *out, const struct call_tree *tree)
{
	SCOPED(short_names_free) struct short_names names = { 0 };
	SCOPED(vec_free) struct buffer place = { 0 };

	vec_each(label, &tree->labels) {
		short_names_set(&names, label);
		put_field(out, label->name, "");
		for (size_t i = 0; i < SHORT_NAMES; i++)
			put_field(out, names.forms[i], i ? names.forms[i - 1] : label->name);
		place.count = 0;
		flame_describe_place(&place, label);
		put_field(out, buffer_text(&place), "");
		buffer_printf(out, "#%06x\n", flame_colour_of_label(label));
	}
}

/* Comments break the text up: after a row, where it has rows, so as to split no character. */
static void put_list(struct buffer *out, const char *id, const struct buffer *list)
{
	buffer_printf(out, "<metadata id=\"%s\">", id);
	for (size_t start = 0, size; start < list->count; start += size) {
		const char *text = list->items + start;
		size = MIN(list->count - start, LONGEST_TEXT);
		if (*vec_last(list) == '\n')
			size = (size_t)((const char *)memchr(text + size - 1, '\n',
							     list->count - start - size + 1) -
					text) +
			       1;
		buffer_puts(out, start ? "<!---->" : "");
		buffer_append(out, text, size);
	}
	buffer_puts(out, "</metadata>\n");
}

void flame_put_data(struct buffer *out, const struct flame *flame, double least_described)
{
	struct encoder encoder = { .flame = flame, .least_described = least_described };
	const struct flame_excerpt *excerpt = flame->excerpt;
	encode_labels(&encoder.text, flame->tree);
	put_list(out, "labels", &encoder.text);
	encode_nodes(&encoder, flame->tree->nodes.items, flame->tree->nodes.count, NULL);
	put_list(out, "tree", &encoder.nodes);
	if (excerpt) {
		encode_nodes(&encoder, excerpt->nodes.items, excerpt->nodes.count,
			     excerpt->places.items);
		put_list(out, "excerpt", &encoder.nodes);
	}
	put_list(out, "costs", &encoder.costs);
	if (flame->diff)
		put_list(out, "notes", &encoder.notes);
	vec_free(&encoder.nodes);
	vec_free(&encoder.costs);
	vec_free(&encoder.notes);
	vec_free(&encoder.text);
	strpool_free(&encoder.cost_ids);
}
