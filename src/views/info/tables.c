#include "views/info/tables.h"

#include "query/event_sets.h"
#include "views/info/advice.h"

static char *describe_sampling(const struct event *event, const struct run_event *totals)
{
	if (event->derived)
		return xstrdup("derived");
	if (totals->frequency)
		return xasprintf("%s Hz",
				 format_number((double)totals->frequency, STYLE_COUNT).text);
	if (totals->period <= 1)
		return xstrdup(totals->period ? "every one" : "");
	return xasprintf("every %s",
			 format_number((double)totals->period, style_of_unit(event->unit)).text);
}

/* People see the parts of an event indented below it. Programs get the parts alone, so that the
 * rows add up. */
static void put_event(const struct info *info, const struct event_set *set)
{
	const struct catalog *catalog = info->catalog;
	uint32_t id = set->events.items[0];
	const struct event *event = &catalog->events.items[id];
	struct run_event totals = event_set_totals(catalog, set, ALL_RUNS);
	SCOPED(free_at) char *sampling = describe_sampling(event, &totals);
	SCOPED(vec_free) VEC(struct value) fields = { 0 };
	each_row(field, &catalog->fields) {
		if (field->event == id)
			vec_push(&fields, text_value(field->name));
	}
	struct value names = list_value(fields.items, fields.count);
	struct number_text weight = format_number(totals.weight, style_of_unit(event->unit));
	const char *whole = set->whole->is_sum && set != set->whole ? set->whole->name : NULL;
	SCOPED(free_at) char *label = xasprintf("%s%s", whole ? "  " : "", set->name);
	output_row(info->output,
		   (struct value[]){
			   text_value(set->name), text_value(label), number_value(totals.samples),
			   number_value(totals.weight), text_value(weight.text),
			   text_value(unit_names[event->unit]), bool_value(event->derived),
			   text_value(set->events.count == 1 ? sampling : ""),
			   text_value(call_graph_names[totals.call_graph]), text_value(event->view),
			   names, coloured(DIM, names), text_value(whole) });
}

void info_put_events(const struct info *info)
{
	static const struct column columns[] = {
		{ "name" },
		{ NULL, "Event" },
		{ "samples", "Samples", STYLE_COUNT },
		{ "weight" },
		{ NULL, "Weight", STYLE_PLAIN },
		{ "unit" },
		{ "derived" },
		{ "sampled", "Sampled" },
		{ "call_graph", "Stacks" },
		{ "view" },
		{ "fields" },
		{ NULL, "Fields", STYLE_PROSE },
		{ "part_of" },
	};
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(info->catalog);
	bool is_for_people = !output_is_for_programs(output_format_of(info->output));
	struct table table = { .key = "events",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true,
			       .is_hidden = overview_is_of_logs(info->catalog) };
	output_begin_table(info->output, &table);
	for (uint32_t id = 1; id < info->catalog->events.count; id++) {
		const struct event_set *whole = event_sets_whole(&sets, id);
		if (!is_for_people || !whole->is_sum) {
			put_event(info, &sets.all.items[id]);
		} else if (id == whole->events.items[0]) {
			put_event(info, whole);
			vec_each(part, &whole->events)
				put_event(info, &sets.all.items[*part]);
		}
	}
	output_end_table(info->output);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct unwind_tally *a = left, *b = right;
	int order = COMPARE(b->samples, a->samples);
	order = order ? order : strcmp(a->outcome, b->outcome);
	return order ? order : COMPARE(a->dso, b->dso);
}

size_t info_put_stacks(const struct info *info, size_t limit)
{
	static const struct column columns[] = {
		{ NULL, "Share", STYLE_PERCENT },
		{ "samples", "Samples", STYLE_COUNT },
		{ "outcome", "Outcome" },
		{ "dso", "Stopped in" },
	};
	const struct catalog *catalog = info->catalog;
	SCOPED(vec_free) VEC(struct unwind_tally) sums = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	vec_reserve(&sums, catalog->unwind_tallies.count);
	each_row(tally, &catalog->unwind_tallies) {
		uint32_t *id = idmap_at(&index, (uintptr_t)tally->outcome, tally->dso);
		if (!*id) {
			vec_push(&sums, (struct unwind_tally){ .run = 0,
							       .outcome = tally->outcome,
							       .dso = tally->dso });
			*id = (uint32_t)sums.count;
		}
		sums.items[*id - 1].samples += tally->samples;
	}
	vec_sort(&sums, compare_tallies);

	struct table table = { .key = "stacks",
			       .title = "Stacks unwound from dumps",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = !sums.count };
	size_t shown = MIN(sums.count, limit);
	output_begin_table(info->output, &table);
	for (const struct unwind_tally *sum = sums.items; shown && sum < sums.items + shown; sum++)
		output_row(info->output,
			   (struct value[]){
				   share_value((double)sum->samples, (double)info->overview->dumps),
				   unsigned_value(sum->samples), text_value(sum->outcome),
				   text_value(catalog->dsos.items[sum->dso].name) });
	output_end_table(info->output);
	return sums.count;
}

static void put_binary(const struct info *info, const struct binary_coverage *binary)
{
	const struct dso *dso = binary->dso;
	struct build_id_text build_id = build_id_hex(&dso->build_id);
	SCOPED(free_at) char *fix = advice_on_binary(info->database, binary);
	SCOPED(free_at) char *detail = xstrdup(dso->detail ? dso->detail : "");
	SCOPED(vec_free) VEC(struct value) looked = { 0 };
	for (char *rest = detail, *line; (line = strsep(&rest, "\n"));) {
		if (*line)
			vec_push(&looked, text_value(line));
	}
	const char *status =
		*dso->path || dso->status ? dso_status_names[dso->status] : "in no map";
	SCOPED(free_at) char *fix_line = fix ? xasprintf("Fix: %s", fix) : NULL;
	output_row(info->output,
		   (struct value[]){
			   number_value(binary->unnamed_samples), number_value(binary->samples),
			   text_value(dso->name), text_value(status), text_value(dso->source),
			   text_value(dso->path), text_value(dso_kind_names[dso->kind]),
			   text_value(dso->build_id.size ? build_id.text : NULL),
			   list_value(looked.items, looked.count), text_value(fix),
			   coloured(DIM, list_value(looked.items, binary->unnamed_addresses || fix
									  ? looked.count
									  : 0)),
			   coloured(CYAN, text_value(fix_line)) });
}

void info_put_binaries(const struct info *info, size_t limit)
{
	static const struct column columns[] = {
		{ "unnamed_samples", "Unnamed", STYLE_COUNT },
		{ "samples", "Samples", STYLE_COUNT },
		{ "dso", "Binary" },
		{ "status", "Status" },
		{ "source", "Names from", STYLE_NAME },
		{ "path" },
		{ "kind" },
		{ "build_id" },
		{ "looked" },
		{ "fix" },
		{ NULL, "Looked", STYLE_DETAIL },
		{ NULL, "Fix", STYLE_PROSE },
	};
	size_t count = info->overview->binaries.count, shown = MIN(count, limit);
	struct table table = { .key = "binaries",
			       .title = "Binaries, by samples without a name",
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_hidden = !count };
	output_begin_table(info->output, &table);
	for (size_t i = 0; i < shown; i++)
		put_binary(info, &info->overview->binaries.items[i]);
	output_end_table(info->output);
}
