#include "formats/trace_event/trace.h"

#include "base/text.h"

/* Screenshots and dumps of whole heaps come as arguments too. */
#define MAX_ARGUMENT_BYTES 4096

static const struct phase {
	char letter;
	enum span_edge edge;
	enum { ON_THREAD, BY_ID, BY_ID_AND_NAME } pairing;
} phases[] = {
	{ 'X', SPAN_WHOLE },
	{ 'B', SPAN_BEGIN },
	{ 'E', SPAN_END },
	{ 'i', SPAN_INSTANT },
	{ 'I', SPAN_INSTANT },
	{ 'R', SPAN_INSTANT },
	{ 'b', SPAN_BEGIN, BY_ID },
	{ 'e', SPAN_END, BY_ID },
	{ 'n', SPAN_INSTANT, BY_ID },
	{ 'S', SPAN_BEGIN, BY_ID_AND_NAME },
	{ 'F', SPAN_END, BY_ID_AND_NAME },
};

static const struct phase *find_phase(char letter)
{
	for (size_t i = 0; i < COUNT_OF(phases); i++) {
		if (phases[i].letter == letter)
			return &phases[i];
	}
	return NULL;
}

bool trace_phase_is_span(char phase)
{
	return find_phase(phase);
}

void trace_skip_phase(struct trace *trace, char phase)
{
	static const struct {
		const char *letters, *name;
	} kinds[] = {
		{ "stf", "flow events" },       { "NOD", "object events" },
		{ "vV", "memory dumps" },       { "c", "clock sync events" },
		{ "()", "context events" },     { "=", "linked ids" },
		{ "Tp", "asynchronous steps" },
	};
	for (size_t i = 0; phase && i < COUNT_OF(kinds); i++) {
		if (strchr(kinds[i].letters, phase)) {
			tally_add(&trace->unread, kinds[i].name, 1);
			return;
		}
	}
	SCOPED(free_at) char *name =
		xasprintf("events of phase %c", phase > ' ' && phase <= '~' ? phase : '?');
	tally_add(&trace->unread, name, 1);
}

uint64_t trace_scoped_id(uint64_t id, const char *scope)
{
	return scope && *scope ? hash_pair(id, hash_bytes(scope, strlen(scope))) : id;
}

void trace_start(struct trace *trace, const struct record_sink *sink)
{
	*trace = (struct trace){ .held.sink = sink, .arguments = yajl_gen_alloc(NULL) };
	if (!trace->arguments)
		out_of_memory();
}

struct bytes trace_take_arguments(struct trace *trace)
{
	struct bytes text;
	yajl_gen_get_buf(trace->arguments, &text.data, &text.size);
	trace->taken.count = 0;
	if (text.size)
		buffer_append(&trace->taken, text.data, text.size);
	yajl_gen_reset(trace->arguments, NULL);
	yajl_gen_clear(trace->arguments);
	return (struct bytes){ (const uint8_t *)trace->taken.items, trace->taken.count };
}

static struct field_value text_field(const char *name, const char *text, size_t size)
{
	return (struct field_value){ .name = name,
				     .type = FIELD_TEXT,
				     .data = { (const uint8_t *)text, size } };
}

static struct error *add_sample(struct trace *trace, const struct trace_event *event)
{
	static const struct field_value declared[] = {
		{ "phase", FIELD_TEXT },      { "name", FIELD_TEXT }, { "category", FIELD_TEXT },
		{ "duration", FIELD_SIGNED }, { "args", FIELD_TEXT },
	};
	struct field_value fields[COUNT_OF(declared)];
	size_t count = 0;
	struct bytes arguments = trace_take_arguments(trace);
	fields[count++] = text_field("phase", &event->phase, 1);
	if (event->name)
		fields[count++] = text_field("name", event->name, strlen(event->name));
	if (event->category)
		fields[count++] = text_field("category", event->category, strlen(event->category));
	if (event->phase == 'X')
		fields[count++] =
			(struct field_value){ "duration", FIELD_SIGNED, (uint64_t)event->duration };
	if (arguments.size > MAX_ARGUMENT_BYTES)
		tally_add(&trace->unread, "arguments longer than 4096 bytes", 1);
	else if (arguments.size > strlen("{}"))
		fields[count++] = text_field("args", (const char *)arguments.data, arguments.size);

	struct record record = { RECORD_SAMPLE, event->time, event->pid, event->tid,
				 .sample = { .cpu = NO_ID,
					     .count = 1,
					     .weight = 1,
					     .may_be_off_cpu = true,
					     .fields = fields,
					     .field_count = count } };
	struct event_record kind = { .name = TRACE_EVENT_NAME,
				     .is_tracepoint = true,
				     .fields = declared,
				     .field_count = COUNT_OF(declared) };
	TRY(held_event(&trace->held, &kind, &record.sample.event));
	return held_add(&trace->held, &record, 0);
}

struct error *trace_add_event(struct trace *trace, const struct trace_event *event)
{
	const struct phase *phase = find_phase(event->phase);
	struct span_record span = { .edge = phase->edge,
				    .source = event->source,
				    .cpu = event->has_cpu ? event->cpu : NO_ID,
				    .is_placed_by_time = true,
				    .process = event->pid,
				    .is_asynchronous = phase->pairing != ON_THREAD,
				    .name = event->name };
	if (span.edge == SPAN_WHOLE && event->duration < 0) {
		tally_add(&trace->unusable, "complete events without a dur", 1);
		trace_take_arguments(trace);
		return NULL;
	}
	span.duration = span.edge == SPAN_WHOLE ? event->duration : 0;
	if (span.edge != SPAN_END && !(span.name && *span.name))
		span.name = UNKNOWN_NAME;
	/* On a thread, an end closes the innermost span whatever it says. */
	if (span.edge == SPAN_END && !event->is_gap &&
	    (!span.is_asynchronous || (span.name && !*span.name)))
		span.name = NULL;
	if (span.edge == SPAN_END && event->is_gap)
		span.edge = SPAN_GAP;
	if (span.is_asynchronous) {
		span.key = event->id;
		span.process = event->id_is_local ? event->pid : NO_ID;
	}
	if (phase->pairing == BY_ID)
		span.track = event->track ? event->track : event->category ? event->category : "";
	TRY(add_sample(trace, event));
	return held_add(&trace->held,
			&(struct record){ RECORD_SPAN_EDGE, event->time, event->pid, event->tid,
					  .span = span },
			0);
}

struct error *trace_add_counters(struct trace *trace, const struct trace_event *event,
				 const char *id, const struct json_value *arguments)
{
	struct buffer *series = &trace->series_name;
	const char *name = event->name ? event->name : "";
	json_each(value, arguments) {
		struct record record = { RECORD_COUNTER, event->time, event->pid, NO_ID,
					 .counter = { .scope = event->pid == NO_ID
								       ? COUNTER_OF_WHOLE
								       : COUNTER_OF_PROCESS,
						      .instance = MAX(event->pid, 0) } };
		if (!value->key || !json_to_double(value, &record.counter.value)) {
			tally_add(&trace->unusable, "counter values that are not numbers", 1);
			continue;
		}
		series->count = 0;
		buffer_puts(series, name);
		if (id)
			buffer_printf(series, "[%s]", id);
		if (!*name || (!text_equal(value->key, "value") && !text_equal(value->key, name)))
			buffer_join(series, " ", value->key);
		record.counter.name = buffer_text(series);
		TRY(held_add(&trace->held, &record, 0));
	}
	return NULL;
}

struct error *trace_report(const struct trace *trace)
{
	TRY(tally_report(&trace->unusable, trace->held.sink, NOTE_PARTS_UNUSABLE,
			 "parts of the trace could not be used"));
	return tally_report(&trace->unread, trace->held.sink, NOTE_PARTS_UNREAD,
			    "pdb does not read these parts of the trace");
}

void trace_free(struct trace *trace)
{
	held_free(&trace->held);
	task_table_free(&trace->tasks);
	tally_free(&trace->unread);
	tally_free(&trace->unusable);
	yajl_gen_free(trace->arguments);
	vec_free(&trace->taken);
	vec_free(&trace->series_name);
}
