#include "cli/commands.h"
#include "cli/query.h"
#include "query/event_sets.h"
#include "query/labels.h"
#include "query/top.h"
#include "views/trace/sample_values.h"

static const struct option trace_event_option = {
	.name = "event",
	.type = OPTION_LIST,
	.placeholder = "NAME,...",
	.help = "only these events (default: all that were recorded)",
	.letter = 'e',
};
static const struct option no_stacks_option = {
	.name = "no-stacks",
	.type = OPTION_FLAG,
	.help = "leave the stacks out",
};
static const struct option refused_weight_option = { .name = "weight" };

static const struct option *const options[] = { &trace_event_option, &no_stacks_option,
						&refused_weight_option, NULL };

struct tracer {
	const struct selection *selection;
	struct output *output;
	bool with_stacks, is_for_people;
	size_t shown, limit;
	bool has_more;
	VEC(uint32_t) first_fields, next_fields; /* each event's fields, as a list */
	VEC(struct value) fields;
	struct labels labels;
	struct arena arena;
};

static struct value fields_of(struct tracer *tracer, const struct sample *sample)
{
	const struct catalog *catalog = tracer->selection->catalog;
	tracer->fields.count = 0;
	for (uint32_t id = tracer->first_fields.items[sample->event]; id;
	     id = tracer->next_fields.items[id]) {
		struct value value = sample_values_field(
			&tracer->arena, catalog, id, &sample->fields[id], tracer->is_for_people);
		const char *label =
			tracer->is_for_people && sample->fields[id].kind == READING_NUMBER
				? labels_find(&tracer->labels, catalog, sample->run, id,
					      (uint64_t)sample->fields[id].number)
				: NULL;
		if (label)
			value = text_value(label);
		if (value.kind != VALUE_NULL)
			vec_push(&tracer->fields, keyed(catalog->fields.items[id].name, value));
	}
	return object_value(tracer->fields.items, tracer->fields.count);
}

static struct error *put_sample(void *context, const struct sample *sample, bool *stop)
{
	struct tracer *tracer = context;
	const struct catalog *catalog = tracer->selection->catalog;
	const struct stack_view *view = &tracer->selection->view;
	*stop = tracer->has_more = tracer->shown == tracer->limit;
	if (*stop)
		return NULL;
	tracer->shown++;
	arena_reset(&tracer->arena);
	const struct thread *thread = &catalog->threads.items[sample->thread];
	const struct event *event = &catalog->events.items[sample->event];
	SCOPED(free_at) char *comm = top_task_label(thread->name, thread->tid);
	struct value fields = fields_of(tracer, sample);
	struct value stack =
		sample_values_stack(&tracer->arena, view, tracer->with_stacks ? sample->node : 0,
				    tracer->is_for_people);
	struct number_text weight = format_number(sample->weight, style_of_unit(event->unit));
	struct value values[] = {
		[SAMPLE_ORIGIN_COLUMNS] = text_value(comm),
		coloured(CYAN, text_value(event->name)),
		number_value(sample->weight),
		text_value(weight.text),
		fields,
		coloured(DIM, stack),
	};
	sample_values_put_origin(values, catalog, sample);
	output_row(tracer->output, values);
	return NULL;
}

static struct error *choose_events(const struct catalog *catalog, struct name_list names,
				   bool *chosen)
{
	SCOPED(event_sets_free) struct event_sets sets = event_sets_of(catalog);
	for (uint32_t event = 1; !names.count && event < catalog->events.count; event++)
		chosen[event] = !catalog->events.items[event].derived;
	for (size_t i = 0; i < names.count; i++) {
		/* A PMU event's name may itself have commas. */
		SCOPED(free_at) char *copy = xstrdup(names.items[i]);
		for (char *rest = copy, *name;
		     (name = strsep(&rest, strchr(names.items[i], '/') ? "" : ","));) {
			const struct event_set *set;
			TRY(event_sets_find(&sets, name, &set));
			vec_each(event, &set->events)
				chosen[*event] = true;
		}
	}
	return NULL;
}

static void link_fields(struct tracer *tracer, bool *wanted)
{
	const struct catalog *catalog = tracer->selection->catalog;
	vec_extend_to(&tracer->first_fields, catalog->events.count);
	vec_extend_to(&tracer->next_fields, catalog->fields.count);
	for (uint32_t id = last_id(&catalog->fields); id; id--) {
		uint32_t *first = &tracer->first_fields.items[catalog->fields.items[id].event];
		tracer->next_fields.items[id] = *first;
		*first = id;
		wanted[id] = true;
	}
}

static void tracer_free(struct tracer *tracer)
{
	vec_free(&tracer->first_fields);
	vec_free(&tracer->next_fields);
	vec_free(&tracer->fields);
	labels_free(&tracer->labels);
	arena_free(&tracer->arena);
}

static struct error *put_trace(struct tracer *tracer, const bool *events)
{
	const struct catalog *catalog = tracer->selection->catalog;
	const struct column columns[] = {
		{ "run", catalog->runs.count > 2 ? "Run" : NULL, STYLE_PLAIN },
		{ "time", "Time", STYLE_SECONDS },
		{ "timestamp" },
		{ "cpu", "CPU", STYLE_PLAIN },
		{ "pid", "PID", STYLE_PLAIN },
		{ "tid", "TID", STYLE_PLAIN },
		{ "comm", "Thread" },
		{ "event", "Event" },
		{ "weight" },
		{ NULL, "Weight", STYLE_PLAIN },
		{ "fields", catalog->fields.count > 1 ? "Fields" : NULL, STYLE_PROSE },
		{ "stack", tracer->with_stacks ? "Stack" : NULL, STYLE_DETAIL },
	};
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	SCOPED(free_at) bool *fields = xcalloc(catalog->fields.count, sizeof(*fields));
	link_fields(tracer, fields);
	labels_init(&tracer->labels, catalog);
	warnings_add_losses(&warnings, catalog, tracer->selection->runs, 0);
	query_put_warnings(tracer->output, &warnings);

	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	output_begin_table(tracer->output, &table);
	TRY(scan_samples(tracer->selection, &(struct sample_scan){ .events = events,
								   .fields = fields,
								   .in_time_order = true,
								   .visit = put_sample,
								   .context = tracer }));
	output_end_table(tracer->output);
	if (tracer->has_more)
		output_line(tracer->output, DIM, "There are more; --limit 0 shows all.");
	return NULL;
}

static struct error *note_sample(void *context, const struct sample *sample, bool *stop)
{
	*stop = *(bool *)context = sample->is_kept;
	return NULL;
}

/* Before any output, so that a failure leaves no half of a document. */
static struct error *check_not_empty(const struct selection *selection, const bool *events)
{
	bool has_samples = false, is_any_kept = false;
	each_row(row, &selection->catalog->run_events)
		has_samples |= events[row->event] && row->samples != 0;
	TRY(scan_samples(selection, &(struct sample_scan){ .events = events,
							   .visit = note_sample,
							   .context = &is_any_kept }));
	return is_any_kept || !has_samples ? NULL
					   : selection_empty_error(selection, "these events");
}

static struct error *run(const struct arguments *arguments)
{
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(selection_free) struct selection selection = { 0 };
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	TRY(sources_open_database(arguments, arguments_operand(arguments, 0), &query.database));
	SCOPED(free_at) bool *events =
		xcalloc(query.database->catalog->events.count, sizeof(*events));
	TRY(choose_events(query.database->catalog, option_list(arguments, &event_option), events));
	TRY(filter_select(&request.filter, query.database, &selection));
	TRY(check_not_empty(&selection, events));

	TRY(destination_open_tables(&query.destination, arguments));
	enum output_format format = output_format_of(query.destination.output);
	SCOPED(tracer_free) struct tracer tracer = {
		.selection = &selection,
		.output = query.destination.output,
		.with_stacks = !option_given(arguments, &no_stacks_option),
		.is_for_people = !output_is_for_programs(format),
		.limit = destination_rows_to_show(arguments, SIZE_MAX, 0),
	};
	TRY(put_trace(&tracer, events));
	return destination_finish(&query.destination);
}

const struct command trace_command = {
	.name = "trace",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "list events in time order, with their fields and stacks",
	.description =
		"Lists every sample of DB (default: " DEFAULT_DATABASE
		") in time order, run by run. Times\n"
		"are seconds from the run's first sample, and stacks run from the leaf outwards.\n"
		"DB may also be a capture.",
	.examples = "pdb trace --limit 10\n"
		    "pdb trace --event kmalloc,kfree --time 0,0.5 --no-stacks",
	.groups = { { "Options", options }, FILTER_OPTIONS, TABLE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
