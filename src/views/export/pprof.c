/* A profile as pprof's profile.proto. */
#include <math.h>

#include "base/pprof_fields.h"
#include "output/escape.h"
#include "query/call_tree.h"
#include "views/export/export.h"
#include "views/export/protobuf.h"

#define FLUSH_BYTES (1 << 16)

/* A mapping has its dso's id. */
struct mapping {
	uint64_t lowest, highest; /* of the addresses written; both 0 if there is none */
	double samples;           /* taken in it */
	bool is_used, has_lines;
};

/* What a node of the view and the inlined frames outside it became. */
struct written_node {
	uint32_t location, caller;
};

struct exporter {
	const struct profile *profile;
	const struct catalog *catalog;
	struct gzip_writer gzip;
	struct buffer out, message, part, stack;
	struct strpool strings;
	struct idmap functions, locations;
	struct mapping *mappings;
	struct written_node *nodes;
	struct buffer *thread_labels;
};

static uint64_t string_index(struct exporter *exporter, const char *text)
{
	return strpool_id(&exporter->strings, text, strlen(text)) - 1;
}

static void put_string_field(struct exporter *exporter, struct buffer *out, unsigned field,
			     const char *text)
{
	protobuf_put_number(out, field, text ? string_index(exporter, text) : 0);
}

static uint32_t function_id(struct exporter *exporter, uint32_t node)
{
	const struct stack_view *view = exporter->profile->view;
	const char *file = node_frame(view, node)->file;
	uint32_t *id =
		idmap_at(&exporter->functions, (uintptr_t)file, node_function_key(view, node));
	if (*id)
		return *id;
	*id = (uint32_t)exporter->functions.count;
	/* With a system name like the name, pprof would drop parameters and so merge overloads. */
	SCOPED(vec_free) struct buffer function = { 0 };
	protobuf_put_number(&function, FUNCTION_ID, *id);
	put_string_field(exporter, &function, FUNCTION_NAME,
			 function_name(node_function(view, node)));
	put_string_field(exporter, &function, FUNCTION_FILE, file);
	protobuf_put_message(&exporter->out, PROFILE_FUNCTION, &function);
	return *id;
}

static bool counts_from_file(const struct dso *dso)
{
	return dso->kind == DSO_USER || dso->kind == DSO_DEX;
}

/* As if every process had the binary where the first did. pprof wants a caller's address to be
 * within its call instruction. */
static uint64_t address_of(const struct location *location, const struct dso *dso)
{
	uint64_t address = location->offset;
	if (location->has_offset && counts_from_file(dso))
		address += dso->map_start - dso->map_offset;
	return address - (address && location->is_return);
}

static void put_location(struct exporter *exporter, uint32_t id, uint32_t innermost,
			 uint32_t holder)
{
	const struct stack_view *view = exporter->profile->view;
	const struct location *location = node_location(view, holder);
	uint32_t dso = node_function(view, holder)->dso;
	struct mapping *mapping = &exporter->mappings[dso];
	/* JIT code that counts as its dex method has no address there. */
	uint64_t address = dso == location->dso ? address_of(location, node_dso(view, holder)) : 0;
	mapping->is_used = true;
	mapping->highest = MAX(mapping->highest, address);
	if (address && (!mapping->lowest || address < mapping->lowest))
		mapping->lowest = address;
	protobuf_put_number(&exporter->message, LOCATION_ID, id);
	protobuf_put_number(&exporter->message, LOCATION_MAPPING, dso);
	protobuf_put_number(&exporter->message, LOCATION_ADDRESS, address);

	/* pprof shows a location that has no line under its binary's name. */
	bool is_named = innermost != holder || node_function(view, holder)->name ||
			node_frame(view, holder)->file;
	for (uint32_t node = innermost; is_named && node != view->nodes.items[holder].parent;
	     node = view->nodes.items[node].parent) {
		protobuf_put_number(&exporter->part, LINE_FUNCTION, function_id(exporter, node));
		protobuf_put_number(&exporter->part, LINE_NUMBER, node_frame(view, node)->line);
		protobuf_put_message(&exporter->message, LOCATION_LINE, &exporter->part);
		mapping->has_lines |= node_frame(view, node)->line != 0;
	}
	protobuf_put_message(&exporter->out, PROFILE_LOCATION, &exporter->message);
}

static struct written_node write_node(struct exporter *exporter, uint32_t node)
{
	const struct stack_view *view = exporter->profile->view;
	const struct stack_node *nodes = view->nodes.items;
	uint32_t holder = node;
	while (node_frame(view, holder)->inlined &&
	       nodes[nodes[holder].parent].location == nodes[node].location)
		holder = nodes[holder].parent;
	uint32_t *id = idmap_at(&exporter->locations, nodes[node].location, nodes[node].frame);
	if (!*id) {
		*id = (uint32_t)exporter->locations.count;
		put_location(exporter, *id, node, holder);
	}
	return (struct written_node){ .location = *id, .caller = nodes[holder].parent };
}

static void put_label(struct exporter *exporter, struct buffer *out, const char *key,
		      const char *text)
{
	if (!text || !*text)
		return;
	put_string_field(exporter, &exporter->part, LABEL_KEY, key);
	put_string_field(exporter, &exporter->part, LABEL_TEXT, text);
	protobuf_put_message(out, SAMPLE_LABEL, &exporter->part);
}

/* As text, since pprof takes a number of 0 for no label, and servers index only text. */
static void put_id_label(struct exporter *exporter, struct buffer *out, const char *key, int32_t id)
{
	SCOPED(free_at) char *text = xasprintf("%d", id);
	put_label(exporter, out, key, id == NO_ID ? NULL : text);
}

static const struct buffer *labels_of(struct exporter *exporter, uint32_t thread)
{
	const struct catalog *catalog = exporter->catalog;
	struct buffer *labels = &exporter->thread_labels[thread];
	if (!labels->items) {
		vec_reserve(labels, 1);
		put_label(exporter, labels, "thread", catalog->threads.items[thread].name);
		put_label(exporter, labels, "process", catalog_process_of(catalog, thread)->name);
		put_id_label(exporter, labels, "tid", catalog->threads.items[thread].tid);
		put_id_label(exporter, labels, "pid", catalog_process_of(catalog, thread)->pid);
	}
	return labels;
}

static void put_sample(struct exporter *exporter, const struct profile_entry *entry)
{
	for (uint32_t node = entry->node; node; node = exporter->nodes[node].caller) {
		if (!exporter->nodes[node].location)
			exporter->nodes[node] = write_node(exporter, node);
		buffer_append_uleb(&exporter->stack, exporter->nodes[node].location);
	}
	exporter->mappings[node_function(exporter->profile->view, entry->node)->dso].samples +=
		entry->cost.samples;
	protobuf_put_message(&exporter->message, SAMPLE_LOCATION, &exporter->stack);
	buffer_append_uleb(&exporter->part, (uint64_t)llround(entry->cost.samples));
	buffer_append_uleb(&exporter->part, (uint64_t)llround(entry->cost.weight));
	protobuf_put_message(&exporter->message, SAMPLE_VALUE, &exporter->part);
	const struct buffer *labels = labels_of(exporter, entry->thread);
	buffer_append(&exporter->message, labels->items, labels->count);
	protobuf_put_message(&exporter->out, PROFILE_SAMPLE, &exporter->message);
	if (exporter->out.count >= FLUSH_BYTES)
		gzip_write(&exporter->gzip, &exporter->out);
}

static void put_mapping(struct exporter *exporter, uint32_t id)
{
	const struct dso *dso = &exporter->catalog->dsos.items[id];
	const struct mapping *mapping = &exporter->mappings[id];
	struct buffer *message = &exporter->message;
	uint64_t start = mapping->lowest, limit = mapping->highest + (mapping->highest != 0);
	if (dso->map_length) {
		start = start ? MIN(start, dso->map_start) : dso->map_start;
		limit = MAX(limit, dso->map_start + dso->map_length);
	}
	protobuf_put_number(message, MAPPING_ID, id);
	protobuf_put_number(message, MAPPING_START, start);
	protobuf_put_number(message, MAPPING_LIMIT, limit);
	if (dso->map_length && counts_from_file(dso))
		protobuf_put_number(message, MAPPING_OFFSET,
				    start - dso->map_start + dso->map_offset);
	put_string_field(exporter, message, MAPPING_PATH, dso->path);
	put_string_field(exporter, message, MAPPING_BUILD_ID, build_id_hex(&dso->build_id).text);
	/* Even with none, or pprof would take names from whatever file has that path on its host.
	 */
	protobuf_put_number(message, MAPPING_HAS_FUNCTIONS, true);
	protobuf_put_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf_put_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf_put_number(message, MAPPING_HAS_INLINES,
			    mapping->has_lines && exporter->profile->selection.filter.view.inlines);
	protobuf_put_message(&exporter->out, PROFILE_MAPPING, message);
}

/* pprof takes the first for the program, so the busiest program goes first. */
static void put_mappings(struct exporter *exporter)
{
	const struct mapping *mappings = exporter->mappings;
	uint32_t program = 0;
	for (uint32_t id = 1; id < exporter->catalog->dsos.count; id++) {
		const struct dso *dso = &exporter->catalog->dsos.items[id];
		if (mappings[id].is_used && dso->kind == DSO_USER &&
		    !call_label_is_library(dso->name) &&
		    (!program || mappings[id].samples > mappings[program].samples))
			program = id;
	}
	if (program)
		put_mapping(exporter, program);
	for (uint32_t id = 1; id < exporter->catalog->dsos.count; id++) {
		if (mappings[id].is_used && id != program)
			put_mapping(exporter, id);
	}
}

static void put_type(struct exporter *exporter, unsigned field, const char *name, enum unit unit)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
	};
	put_string_field(exporter, &exporter->message, VALUE_TYPE, name);
	put_string_field(exporter, &exporter->message, VALUE_UNIT, units[unit]);
	protobuf_put_message(&exporter->out, field, &exporter->message);
}

/* Captures hold no date, so a recording is taken to have ended when its file was last written. */
static void put_times(struct exporter *exporter)
{
	const struct filter *filter = &exporter->profile->selection.filter;
	double duration = 0, start = INFINITY;
	each_row(run, &exporter->catalog->runs) {
		if (!selection_keeps_run(&exporter->profile->selection,
					 row_id(&exporter->catalog->runs, run)))
			continue;
		double length = run_seconds(run, run->end_time);
		double from = filter->has_time ? filter->from : 0;
		duration += fmax(fmin(length, filter->has_time ? filter->to : length) - from, 0);
		if (run->recorded_at > 0)
			start = fmin(start, (double)run->recorded_at - 1e9 * (length - from));
	}
	if (start > 0 && start < 0x1p63)
		protobuf_put_number(&exporter->out, PROFILE_TIME, (uint64_t)start);
	protobuf_put_number(&exporter->out, PROFILE_DURATION,
			    (uint64_t)fmin(1e9 * duration, 0x1p62));
}

static void put_header(struct exporter *exporter, const struct warnings *warnings)
{
	const struct profile *profile = exporter->profile;
	double period = profile->sum.samples >= 1 ? profile->sum.weight / profile->sum.samples : 0;
	string_index(exporter, "");
	put_type(exporter, PROFILE_SAMPLE_TYPE, "samples", UNIT_COUNT);
	put_type(exporter, PROFILE_SAMPLE_TYPE, profile_event_name(profile), profile->unit);
	put_type(exporter, PROFILE_PERIOD_TYPE, profile_event_name(profile), profile->unit);
	protobuf_put_number(&exporter->out, PROFILE_PERIOD, (uint64_t)llround(period));
	put_times(exporter);
	vec_each(warning, warnings) {
		SCOPED(vec_free) struct buffer comment = { 0 };
		buffer_puts(&comment, "Warning: ");
		escape_terminal(&comment, *warning);
		put_string_field(exporter, &exporter->out, PROFILE_COMMENT, buffer_text(&comment));
	}
}

static struct error *check_values(const struct profile *profile, struct warnings *warnings)
{
	size_t rounded = 0;
	double size = 0;
	vec_each(entry, &profile->entries) {
		const struct cost *cost = &entry->cost;
		rounded += cost->samples != round(cost->samples) ||
			   cost->weight != round(cost->weight);
		size += fmax(fabs(cost->samples), fabs(cost->weight));
	}
	if (size >= 0x1p63)
		return error_new("the weights sum to more than pprof's 63 bits hold");
	if (rounded)
		warnings_add(warnings,
			     "pprof has only whole numbers, so %zu of %zu stacks were rounded",
			     rounded, profile->entries.count);
	return NULL;
}

static void exporter_free(struct exporter *exporter)
{
	for (size_t i = 0; i < exporter->catalog->threads.count; i++)
		vec_free(&exporter->thread_labels[i]);
	free(exporter->thread_labels);
	free(exporter->nodes);
	free(exporter->mappings);
	idmap_free(&exporter->locations);
	idmap_free(&exporter->functions);
	strpool_free(&exporter->strings);
	vec_free(&exporter->stack);
	vec_free(&exporter->part);
	vec_free(&exporter->message);
	vec_free(&exporter->out);
}

struct error *export_pprof(FILE *stream, const struct profile *profile, struct warnings *warnings)
{
	TRY(check_values(profile, warnings));
	struct exporter exporter = { .profile = profile, .catalog = profile->catalog };
	exporter.mappings = xcalloc(profile->catalog->dsos.count, sizeof(*exporter.mappings));
	exporter.nodes = xcalloc(profile->view->nodes.count, sizeof(*exporter.nodes));
	exporter.thread_labels = xcalloc(profile->catalog->threads.count, sizeof(struct buffer));
	gzip_begin(&exporter.gzip, stream);
	put_header(&exporter, warnings);
	vec_each(entry, &profile->entries)
		put_sample(&exporter, entry);
	put_mappings(&exporter);
	vec_each(string, &exporter.strings.strings)
		protobuf_put_bytes(&exporter.out, PROFILE_STRING, string->text, string->length);
	gzip_end(&exporter.gzip, &exporter.out);
	exporter_free(&exporter);
	return NULL;
}
