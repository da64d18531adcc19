#include "base/text.h"
#include "base/vocabulary.h"
#include "cli/query.h"
#include "fleet/commands/commands.h"
#include "output/redaction.h"
#include "views/labels/values.h"

#define DEFAULT_ROWS 30
#define SHOWN_ID_DIGITS 12

static const struct option *const options[] = { &fleet_where_option, NULL };

static struct value events_value(struct arena *arena, const struct capture *capture)
{
	struct value *items = arena_alloc(arena, (capture->events.count + 1) * sizeof(*items));
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct capture_event *event = &capture->events.items[i];
		struct value members[] = { keyed("event", text_value(event->name)),
					   keyed("samples", number_value(event->samples)),
					   keyed("weight", number_value(event->weight)) };
		items[i] = object_value(arena_copy(arena, members, sizeof(members)),
					COUNT_OF(members));
	}
	return list_value(items, capture->events.count);
}

static void put_row(struct output *output, const struct capture *capture)
{
	SCOPED(arena_free) struct arena arena = { 0 };
	struct capture_event first =
		capture->events.count ? capture->events.items[0] : (struct capture_event){ 0 };
	output_row(output,
		   (struct value[]){ text_value(arena_text(&arena, capture->id,
							   strnlen(capture->id, SHOWN_ID_DIGITS))),
				     text_value(capture->id), text_value(first.name),
				     number_value(first.samples), number_value(first.weight),
				     events_value(&arena, capture),
				     labels_value(&arena, &capture->labels) });
}

/* No database is opened, which is how other commands learn of them. */
static void hide_private_labels(const struct arguments *arguments, const struct choice *choice)
{
	if (option_given(arguments, &include_private_option))
		redaction_turn_off();
	vec_each(capture, &choice->captures) {
		vec_each(label, &capture->labels) {
			SCOPED(free_at) char *key = xasprintf(FACT_LABEL_PREFIX "%s", label->key);
			redaction_learn_fact(key, label->value);
		}
	}
}

static struct error *run(const struct arguments *arguments)
{
	static const struct column columns[] = {
		{ .heading = "Capture" },
		{ .key = "id" },
		{ .key = "event", .heading = "Event" },
		{ .key = "samples", .heading = "Samples", .style = STYLE_COUNT },
		{ .key = "weight" },
		{ .key = "events" },
		{ .key = "labels", .heading = "Labels", .style = STYLE_WRAPPED },
	};
	SCOPED(choice_close) struct choice choice = { 0 };
	SCOPED(destination_close) struct destination destination = { .may_hold_facts = true };
	TRY(choice_open(&choice, arguments, true));
	hide_private_labels(arguments, &choice);
	size_t count = choice.captures.count;
	TRY(destination_open_tables(&destination, arguments));
	struct output *output = destination.output;
	output_line(output, BOLD, "%s capture%s", format_number((double)count, STYLE_COUNT).text,
		    plural((double)count));
	output_value(output, "captures", unsigned_value(count));
	struct table table = { .key = "rows",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	size_t shown = destination_rows_to_show(arguments, count, DEFAULT_ROWS);
	output_begin_table(output, &table);
	for (size_t i = 0; i < shown; i++)
		put_row(output, &choice.captures.items[count - 1 - i]);
	output_end_table(output);
	destination_note_hidden_rows(output, shown, count);
	return destination_finish(&destination);
}

const struct command fleet_list_command = {
	.name = "fleet list",
	.operands = "",
	.summary = "list the server's captures, with their labels",
	.description = "Lists the captures, the last pushed first.",
	.examples = "pdb fleet list --where firmware=2.1",
	.groups = { { .title = "Options", .options = options }, TABLE_OPTIONS },
	.run = run,
};
