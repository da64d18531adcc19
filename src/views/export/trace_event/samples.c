/* As V8's profiles, which are the one form of stack samples in JSON that Perfetto reads. */
#include <inttypes.h>

#include "output/escape.h"
#include "views/export/trace_event/writer.h"

#define CHUNK_SAMPLES 512
#define CATEGORY "disabled-by-default-v8.cpu_profiler"

enum list { NODES, SAMPLES, DELTAS, NANOSECONDS, WEIGHTS, COUNTS, CPUS, LISTS };
static const char *const list_names[] = { "nodes",   "samples", "timeDeltas", "nanoseconds",
					  "weights", "counts",  "cpus" };

struct thread_profile {
	uint32_t thread;
	int64_t microseconds; /* of its last sample */
	size_t count;         /* in the lists */
	bool has_sums;
	struct buffer lists[LISTS];
};

struct sample_export {
	struct trace_writer *writer;
	struct idmap index; /* by life */
	struct idmap written_nodes;
	VEC(struct thread_profile) profiles;
	VEC(uint32_t) path;
};

static void begin_event(const struct sample_export *export, const struct thread_profile *profile,
			const char *name)
{
	struct trace_writer *writer = export->writer;
	SCOPED(free_at) char *id = xasprintf("0x%tx", profile - export->profiles.items + 1);
	trace_writer_begin(writer, 'P', name, profile->microseconds * 1000,
			   (struct trace_track){ .thread = profile->thread });
	trace_writer_close(writer, NULL);
	trace_writer_text(writer, "cat", CATEGORY);
	trace_writer_text(writer, "id", id);
	trace_writer_json(writer, "args", "{\"data\":{");
}

static void end_event(struct trace_writer *writer)
{
	trace_writer_close(writer, NULL);
	trace_writer_close(writer, NULL);
	trace_writer_end(writer);
}

static void put_chunk(const struct sample_export *export, struct thread_profile *profile)
{
	struct trace_writer *writer = export->writer;
	begin_event(export, profile, "ProfileChunk");
	trace_writer_json(writer, "cpuProfile", "{");
	for (enum list list = 0; list < LISTS; list++) {
		if (list == DELTAS)
			trace_writer_close(writer, NULL);
		if (list != COUNTS || profile->has_sums) {
			trace_writer_json(writer, list_names[list], "[");
			buffer_puts(&writer->line, buffer_text(&profile->lists[list]));
			buffer_puts(&writer->line, "]");
		}
		vec_free(&profile->lists[list]);
	}
	end_event(writer);
	profile->count = 0;
}

static struct buffer *next_item(struct thread_profile *profile, enum list list)
{
	if (profile->lists[list].count)
		buffer_puts(&profile->lists[list], ",");
	return &profile->lists[list];
}

static struct thread_profile *profile_of(struct sample_export *export, const struct sample *sample)
{
	struct trace_writer *writer = export->writer;
	uint32_t number = idmap_number(&export->index,
				       writer->catalog->threads.items[sample->thread].life, 0);
	if (number <= export->profiles.count)
		return &export->profiles.items[number - 1];
	vec_push(&export->profiles, (struct thread_profile){ .thread = sample->thread,
							     .microseconds = sample->time / 1000 });
	struct thread_profile *profile = vec_last(&export->profiles);
	begin_event(export, profile, "Profile");
	trace_writer_id(writer, "startTime", profile->microseconds);
	trace_writer_text(writer, "event", profile_event_name(writer->profile));
	trace_writer_text(writer, "unit", unit_names[writer->profile->unit]);
	end_event(writer);
	buffer_puts(next_item(profile, NODES),
		    "{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\",\"scriptId\":0}}");
	return profile;
}

/* A node's id is that in the view, plus one. */
static void put_node(const struct stack_view *view, uint32_t node, struct buffer *out)
{
	const struct function *function = node_function(view, node);
	const struct dso *dso = node_dso(view, node);
	buffer_printf(out, "{\"id\":%" PRIu32 ",\"parent\":%" PRIu32 ",\"callFrame\":{", node + 1,
		      view->nodes.items[node].parent + 1);
	buffer_puts(out, "\"functionName\":");
	escape_json(out, function_name(function));
	if (dso->path) {
		buffer_puts(out, ",\"url\":");
		escape_json(out, dso->path);
	}
	buffer_printf(out, ",\"scriptId\":0,\"kind\":\"%s\"%s%s}}", dso_kind_names[dso->kind],
		      node_frame(view, node)->inlined ? ",\"inlined\":true" : "",
		      function->name ? "" : ",\"unnamed\":true");
}

static void put_new_nodes(struct sample_export *export, struct thread_profile *profile,
			  uint32_t node)
{
	const struct stack_view *view = export->writer->profile->view;
	uint32_t index = (uint32_t)(profile - export->profiles.items);
	for (; node && !idmap_get(&export->written_nodes, node, index);
	     node = view->nodes.items[node].parent) {
		*idmap_at(&export->written_nodes, node, index) = true;
		vec_push(&export->path, node);
	}
	while (export->path.count)
		put_node(view, export->path.items[--export->path.count], next_item(profile, NODES));
}

static struct error *add_sample(void *context, const struct sample *sample)
{
	struct sample_export *export = context;
	if (sample->time == NO_TIME)
		return NULL;
	if (sample->weight < 0)
		return error_new("a sample has a negative weight, which trace events do not take");
	struct thread_profile *profile = profile_of(export, sample);
	put_new_nodes(export, profile, sample->node);
	int64_t microseconds = sample->time / 1000;
	buffer_printf(next_item(profile, SAMPLES), "%" PRIu32, sample->node + 1);
	buffer_printf(next_item(profile, DELTAS), "%" PRId64, microseconds - profile->microseconds);
	buffer_printf(next_item(profile, NANOSECONDS), "%" PRId64, sample->time % 1000);
	buffer_printf(next_item(profile, WEIGHTS), "%.17g", sample->weight);
	buffer_printf(next_item(profile, COUNTS), "%.17g", sample->count);
	buffer_printf(next_item(profile, CPUS), "%" PRId32, sample->cpu);
	profile->has_sums |= sample->count != 1;
	profile->microseconds = microseconds;
	if (++profile->count == CHUNK_SAMPLES)
		put_chunk(export, profile);
	return NULL;
}

struct error *trace_writer_put_samples(struct trace_writer *writer)
{
	struct sample_export export = { .writer = writer };
	struct error *error = profile_each_sample(writer->profile, add_sample, &export);
	vec_each(profile, &export.profiles) {
		if (profile->count)
			put_chunk(&export, profile);
	}
	vec_free(&export.profiles);
	vec_free(&export.path);
	idmap_free(&export.index);
	idmap_free(&export.written_nodes);
	return error;
}
