#include "views/top/events.h"

#include <math.h>

#include "views/top/group_columns.h"

/* With fewer samples of the divisor, a ratio is mostly chance. */
#define FEWEST_SAMPLES 10
#define MAX_SHOWN_RATIOS 8

static int compare_rows(const struct cost *a, const struct cost *b)
{
	for (size_t i = 0; i < MAX_COMPARED_EVENTS; i++) {
		if (a[i].weight != b[i].weight)
			return COMPARE(b[i].weight, a[i].weight);
	}
	return 0;
}

static int by_self(const void *left, const void *right)
{
	const struct event_row *a = left, *b = right;
	int order = compare_rows(a->self, b->self);
	order = order ? order : compare_rows(a->total, b->total);
	return order ? order : group_compare(&a->group, &b->group);
}

static int by_total(const void *left, const void *right)
{
	int order = compare_rows(((const struct event_row *)left)->total,
				 ((const struct event_row *)right)->total);
	return order ? order : by_self(left, right);
}

/* Periods estimate the count of events. Plain samples do not, and neither does a sum of runs that
 * recorded different events. */
static bool were_counted_together(const struct profile *a, const struct profile *b)
{
	if (a->weighting != WEIGHT_PERIOD)
		return false;
	for (uint32_t run = 1; run < a->catalog->runs.count; run++) {
		if (selection_keeps_run(&a->selection, run) &&
		    (profile_event_totals(a, ONE_RUN(run)).samples > 0) !=
			    (profile_event_totals(b, ONE_RUN(run)).samples > 0))
			return false;
	}
	/* Text without periods gives each sample the weight 1. */
	struct run_event totals[] = { profile_event_totals(a, ALL_RUNS),
				      profile_event_totals(b, ALL_RUNS) };
	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		if (totals[i].weight == totals[i].samples && totals[i].period != 1)
			return false;
	}
	return true;
}

static void find_ratios(struct event_table *table)
{
	struct ratio_term terms[MAX_COMPARED_EVENTS];
	for (size_t i = 0; i < table->event_count; i++)
		terms[i] = (struct ratio_term){ .name = profile_event_name(table->profiles[i]),
						.nanoseconds = table->profiles[i]->unit ==
							       UNIT_NANOSECONDS };
	SCOPED(ratios_free) struct ratios all = ratios_find(terms, table->event_count);
	vec_each(ratio, &all) {
		if (table->ratios.count == MAX_SHOWN_RATIOS ||
		    !were_counted_together(table->profiles[ratio->numerator],
					   table->profiles[ratio->denominator]))
			continue;
		vec_push(&table->ratios, *ratio);
		ratio->name = NULL;
	}
}

void event_table_build(struct event_table *table)
{
	SCOPED(idmap_free) struct idmap numbers = { 0 }, places = { 0 };
	for (size_t event = 0; event < table->event_count; event++) {
		SCOPED(vec_free) struct top_rows rows =
			top_rows(table->profiles[event], table->grouping);
		vec_each(row, &rows) {
			uint32_t number = group_number(&numbers, table->grouping, &row->group);
			uint32_t place = idmap_number(&places, number, 0);
			vec_extend_to(&table->rows, place);
			struct event_row *merged = &table->rows.items[place - 1];
			merged->group = row->group;
			merged->self[event] = row->self;
			merged->total[event] = row->total;
		}
	}
	vec_sort(&table->rows, table->by_total ? by_total : by_self);
	find_ratios(table);
}

void event_table_free(struct event_table *table)
{
	vec_free(&table->rows);
	ratios_free(&table->ratios);
}

static struct value ratio_value(const struct ratio *ratio, const struct cost *costs)
{
	const struct cost *divisor = &costs[ratio->denominator];
	return divisor->weight > 0 ? number_value(ratio->scale * costs[ratio->numerator].weight /
						  divisor->weight)
				   : (struct value){ 0 };
}

static char *describe_ratio(const struct ratio *ratio, struct value value)
{
	return value.kind ? xasprintf("%.2f%s", value.number, ratio->unit ? ratio->unit : "")
			  : xstrdup("");
}

void event_table_put_heading(struct output *output, const struct event_table *table)
{
	struct cost sums[MAX_COMPARED_EVENTS];
	struct value events[MAX_COMPARED_EVENTS], members[MAX_COMPARED_EVENTS][4],
		ratios[MAX_SHOWN_RATIOS];
	for (size_t i = 0; i < table->event_count; i++) {
		const struct profile *profile = table->profiles[i];
		sums[i] = profile->sum;
		members[i][0] = keyed("name", text_value(profile_event_name(profile)));
		members[i][1] = keyed("unit", text_value(unit_names[profile->unit]));
		members[i][2] = keyed("samples", number_value(profile->sum.samples));
		members[i][3] = keyed("weight", number_value(profile->sum.weight));
		events[i] = object_value(members[i], COUNT_OF(members[i]));
	}
	output_value(output, "events", list_value(events, table->event_count));
	SCOPED(vec_free) struct buffer line = { 0 };
	for (size_t i = 0; i < table->ratios.count; i++) {
		const struct ratio *ratio = &table->ratios.items[i];
		ratios[i] = keyed(ratio->name, ratio_value(ratio, sums));
		SCOPED(free_at) char *text = describe_ratio(ratio, ratios[i]);
		if (*text)
			buffer_printf(&line, "%s%s %s", line.count ? ", " : "", text, ratio->name);
	}
	output_value(output, "ratios", object_value(ratios, table->ratios.count));
	if (line.count)
		output_line(output, PLAIN, "Overall: %s", buffer_text(&line));
}

/* JSON has an object for each event, and CSV a column. */
static void add_event(struct table_row *line, const struct event_table *table,
		      const struct event_row *row, size_t event, enum output_format format)
{
	const struct profile *profile = table->profiles[event];
	const struct cost *shown = table->by_total ? &row->total[event] : &row->self[event];
	const char *name = profile_event_name(profile);
	if (format == FORMAT_CSV)
		table_row_add(line, (struct column){ .key = name }, number_value(shown->weight));
	else
		table_row_add(line, (struct column){ .heading = name, .style = STYLE_PERCENT },
			      share_value(shown->weight, profile->sum.weight));
}

static void add_objects(struct table_row *line, const struct event_table *table,
			const struct event_row *row)
{
	struct value *events = arena_alloc(&line->arena, table->event_count * sizeof(*events));
	for (size_t i = 0; i < table->event_count; i++) {
		struct value members[] = {
			keyed("self_samples", number_value(row->self[i].samples)),
			keyed("self_weight", number_value(row->self[i].weight)),
			keyed("total_samples", number_value(row->total[i].samples)),
			keyed("total_weight", number_value(row->total[i].weight))
		};
		for (size_t member = 0; !i && member < COUNT_OF(members); member++)
			table_row_add(line, (struct column){ .key = members[member].key },
				      members[member]);
		events[i] = keyed(profile_event_name(table->profiles[i]),
				  object_value(arena_copy(&line->arena, members, sizeof(members)),
					       COUNT_OF(members)));
	}
	table_row_add(line, (struct column){ .key = "events" },
		      object_value(events, table->event_count));
	struct value *ratios = arena_alloc(&line->arena, MAX_SHOWN_RATIOS * sizeof(*ratios));
	for (size_t i = 0; i < table->ratios.count; i++)
		ratios[i] = keyed(table->ratios.items[i].name,
				  ratio_value(&table->ratios.items[i],
					      table->by_total ? row->total : row->self));
	table_row_add(line, (struct column){ .key = "ratios" },
		      object_value(ratios, table->ratios.count));
}

static void build_line(struct table_row *line, const struct event_table *table,
		       const struct event_row *row, enum output_format format)
{
	const struct cost *costs = table->by_total ? row->total : row->self;
	table_row_reset(line);
	for (size_t event = 0; event < table->event_count; event++)
		add_event(line, table, row, event, format);
	vec_each(ratio, &table->ratios) {
		struct value value = ratio_value(ratio, costs);
		SCOPED(free_at) char *text = describe_ratio(ratio, value);
		if (format == FORMAT_CSV)
			table_row_add(line, (struct column){ .key = ratio->name }, value);
		else
			table_row_add(
				line,
				(struct column){ .heading = ratio->name, .style = STYLE_PLAIN },
				row_text(line, costs[ratio->denominator].samples >= FEWEST_SAMPLES
						       ? text
						       : ""));
	}
	group_columns_add(line, table->grouping, &row->group, 0, true);
	if (format == FORMAT_JSON)
		add_objects(line, table, row);
}

void event_table_put_rows(struct output *output, const struct event_table *table, size_t count)
{
	enum output_format format = output_format_of(output);
	SCOPED(table_row_free) struct table_row header = { 0 }, line = { 0 };
	build_line(&header, table, &(struct event_row){ 0 }, format);
	struct table rows = { .key = "rows",
			      .title = table->by_total ? "Shares with callees" : "Own shares",
			      .columns = header.columns,
			      .column_count = header.count,
			      .is_main = true };
	output_begin_table(output, &rows);
	for (size_t i = 0; i < count; i++) {
		build_line(&line, table, &table->rows.items[i], format);
		output_row(output, line.values);
	}
	output_end_table(output);
}
