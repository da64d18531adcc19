/* A row of CSV for each sample. */
#include "output/output.h"
#include "query/top.h"
#include "views/export/export.h"
#include "views/trace/sample_values.h"

struct exporter {
	const struct profile *profile;
	struct output *output;
	struct arena arena;
	bool with_stacks;
};

static struct error *put_sample(void *context, const struct sample *sample)
{
	struct exporter *exporter = context;
	const struct catalog *catalog = exporter->profile->catalog;
	const struct stack_view *view = exporter->profile->view;
	const struct thread *thread = &catalog->threads.items[sample->thread];
	const struct location *location = node_location(view, sample->node);
	const struct frame *innermost = &catalog->frames.items[location->first_frame];
	uint32_t holder = sample->node;
	while (node_frame(view, holder)->inlined && view->nodes.items[holder].parent)
		holder = view->nodes.items[holder].parent;
	struct value none = { 0 };
	bool has_thread = thread->name || thread->tid != NO_ID;
	SCOPED(free_at) char *comm = has_thread ? top_task_label(thread->name, thread->tid) : NULL;
	arena_reset(&exporter->arena);
	struct value values[] = {
		[SAMPLE_ORIGIN_COLUMNS] = text_value(comm),
		text_value(profile_event_name(exporter->profile)),
		number_value(sample->count),
		number_value(sample->weight),
		text_value(function_name(node_function(view, holder))),
		text_value(node_dso(view, holder)->name),
		location->address ? address_value(location->address) : none,
		text_value(innermost->file),
		innermost->line ? unsigned_value(innermost->line) : none,
		sample_values_stack(&exporter->arena, view,
				    exporter->with_stacks ? sample->node : 0, false),
	};
	sample_values_put_origin(values, catalog, sample);
	output_row(exporter->output, values);
	return NULL;
}

struct error *export_sample_csv(FILE *stream, const struct profile *profile, bool with_stacks)
{
	const struct column columns[] = {
		{ "run" },     { "time" },   { "timestamp" }, { "cpu" },
		{ "pid" },     { "tid" },    { "comm" },      { "event" },
		{ "samples" }, { "weight" }, { "function" },  { "dso" },
		{ "address" }, { "file" },   { "line" },      { with_stacks ? "stack" : NULL },
	};
	struct table table = { .key = "rows",
			       .title = NULL,
			       .columns = columns,
			       .column_count = COUNT_OF(columns),
			       .is_main = true };
	struct exporter exporter = { .profile = profile,
				     .output = output_new((struct output_settings){
					     .stream = stream, .format = FORMAT_CSV }),
				     .with_stacks = with_stacks };
	output_begin_table(exporter.output, &table);
	struct error *error = profile_each_sample(profile, put_sample, &exporter);
	output_end_table(exporter.output);
	output_finish(exporter.output);
	output_free(exporter.output);
	arena_free(&exporter.arena);
	return error;
}
