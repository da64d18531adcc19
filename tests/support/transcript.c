#include "tests/support/transcript.h"

#include <inttypes.h>

#include "base/strpool.h"
#include "tests/support/unit.h"

struct transcript {
	struct buffer text;
	struct strpool names;
	VEC(const char *) events;
	bool only_timed; /* the records after RECORD_SAMPLE, and labels, in place of the others */
};

static void write_task(struct buffer *out, const struct record *record)
{
	if (record->pid != NO_ID)
		buffer_printf(out, " %d/%d", record->pid, record->tid);
	else if (record->tid != NO_ID)
		buffer_printf(out, " %d", record->tid);
	if (record->type == RECORD_SAMPLE && record->sample.cpu != NO_ID)
		buffer_printf(out, " [%d]", record->sample.cpu);
	if (record->time != NO_TIME)
		buffer_printf(out, " @%" PRId64, record->time);
}

static void write_frame(struct buffer *out, const struct named_frame *frame)
{
	buffer_printf(out, " | %s%s", frame->function ? frame->function : "?",
		      frame->inlined ? "[inlined]" : "");
	if (frame->path)
		buffer_printf(out, " %s", frame->path);
	if (frame->kind != DSO_UNKNOWN && frame->kind != DSO_USER)
		buffer_printf(out, " %s", dso_kind_names[frame->kind]);
	if (frame->build_id.size)
		buffer_printf(out, " id %s", build_id_hex(&frame->build_id).text);
	if (frame->file)
		buffer_printf(out, " %s:%" PRIu32, frame->file, frame->line);
}

static void write_field(struct buffer *out, const struct field_value *field)
{
	buffer_printf(out, " %s=%s", field->name, field->type == FIELD_CODE ? "&" : "");
	if (field->data.data)
		buffer_printf(out, "'%.*s'", (int)field->data.size, field->data.data);
	else if (field->type == FIELD_SIGNED)
		buffer_printf(out, "%" PRId64, (int64_t)field->number);
	else if (field->type == FIELD_UNSIGNED)
		buffer_printf(out, "%" PRIu64, field->number);
	else
		buffer_printf(out, "0x%" PRIx64, field->number);
}

static void write_sample(struct transcript *transcript, const struct record *record)
{
	struct buffer *out = &transcript->text;
	const struct sample_record *sample = &record->sample;
	assert_true(sample->event < transcript->events.count);
	buffer_puts(out, transcript->events.items[sample->event]);
	if (sample->comm)
		buffer_printf(out, " '%s'", sample->comm);
	write_task(out, record);
	buffer_printf(out, " %.15gx%.15g", sample->count, sample->weight);
	for (size_t i = 0; i < sample->depth; i++)
		write_frame(out, &sample->frames[i]);
	for (size_t i = 0; i < sample->field_count; i++)
		write_field(out, &sample->fields[i]);
}

static void write_switch(struct buffer *out, const struct switch_record *change)
{
	static const char *const kinds[] = { "in", "out", "traced", "sampled" };
	static const char *const states[] = { "", " running", " R", " S", " D" };
	buffer_printf(out, " [%d] switch %s%s", change->cpu, kinds[change->kind],
		      change->is_last ? " dead" : states[change->state]);
	if (change->kind >= SWITCH_TRACED)
		buffer_printf(out, " %d to %d '%s'", change->origin.kernel_tid,
			      change->next.kernel_tid, change->next.comm);
}

static void write_span(struct buffer *out, const struct span_record *span)
{
	static const char *const edges[] = { "begin", "end", "instant", "whole", "gap" };
	buffer_printf(out, " [%d] %s %s", span->cpu, edges[span->edge],
		      span_source_names[span->source]);
	if (span->process != NO_ID)
		buffer_printf(out, " of %d", span->process);
	if (span->track)
		buffer_printf(out, " on '%s'", span->track);
	if (span->name)
		buffer_printf(out, " '%s'", span->name);
	if (span->key || span->is_asynchronous)
		buffer_printf(out, " %s %" PRId64, span->is_asynchronous ? "cookie" : "number",
			      (int64_t)span->key);
}

static void write_timed(struct buffer *out, const struct record *record)
{
	static const char *const wakeups[] = { "waking", "woke", "started" };
	if (record->type == RECORD_LABEL) {
		buffer_printf(out, "%s %" PRIu64 " is %s", record->label.field, record->label.value,
			      record->label.text);
		return;
	}
	buffer_puts(out, "-");
	write_task(out, record);
	if (record->type == RECORD_SWITCH)
		write_switch(out, &record->context_switch);
	else if (record->type == RECORD_WAKEUP)
		buffer_printf(out, " [%d] %s %d '%s' in %s", record->wakeup.cpu,
			      wakeups[record->wakeup.kind], record->wakeup.woken.kernel_tid,
			      record->wakeup.woken.comm, cpu_context_names[record->wakeup.context]);
	else if (record->type == RECORD_SPAN_EDGE)
		write_span(out, &record->span);
	else if (record->type == RECORD_COUNTER)
		buffer_printf(out, " '%s' of %s %d = %.15g%s", record->counter.name,
			      counter_scope_names[record->counter.scope], record->counter.instance,
			      record->counter.value,
			      record->counter.unit ? record->counter.unit : "");
	else
		buffer_printf(out, " [%d] loss", record->loss.cpu);
}

static struct error *write_record(void *context, const struct record *record)
{
	static const char *const changes[] = { [RECORD_COMM] = "comm",
					       [RECORD_FORK] = "fork",
					       [RECORD_EXIT] = "exit",
					       [RECORD_SWITCH] = "switch" };
	struct transcript *transcript = context;
	struct buffer *out = &transcript->text;
	bool is_timed = record->type > RECORD_SAMPLE || record->type == RECORD_LABEL;
	bool resumes = record->type == RECORD_SWITCH && record->context_switch.kind == SWITCH_IN;
	if (is_timed != transcript->only_timed && !resumes)
		return NULL;
	if (transcript->only_timed) {
		write_timed(out, record);
	} else if (record->type == RECORD_SAMPLE) {
		write_sample(transcript, record);
	} else if (record->type == RECORD_NOTE) {
		buffer_printf(out, "%s: %s", note_kind_names[note_kind_of(record->note.id)],
			      record->note.message);
	} else if (record->type == RECORD_EVENT) {
		const struct event_record *event = &record->event;
		vec_push(&transcript->events, strpool_intern(&transcript->names, event->name));
		buffer_printf(out, "event %s %s%s%s", event->name, unit_names[event->unit],
			      event->is_tracepoint ? " tracepoint" : "",
			      event->counts_unknown ? " uncounted" : "");
	} else if (changes[record->type]) {
		buffer_puts(out, changes[record->type]);
		write_task(out, record);
	} else {
		return NULL;
	}
	buffer_puts(out, "\n");
	return NULL;
}

static struct error *transcribe(struct bytes bytes, bool only_timed, struct buffer *out)
{
	SCOPED(input_close_at) struct input *input = NULL;
	TRY(input_open_memory(bytes, &input));
	struct transcript transcript = { .only_timed = only_timed };
	struct error *error = capture_read(input, &(struct read_options){ 0 },
					   &(struct record_sink){ write_record, &transcript });
	*out = transcript.text;
	strpool_free(&transcript.names);
	vec_free(&transcript.events);
	return error;
}

void assert_bytes_read_as(struct bytes bytes, const char *wanted)
{
	SCOPED(vec_free) struct buffer got = { 0 };
	assert_ok(transcribe(bytes, false, &got));
	assert_string_equal(buffer_text(&got), wanted);
}

void assert_text_reads_as(const char *text, const char *wanted)
{
	assert_bytes_read_as((struct bytes){ (const uint8_t *)text, strlen(text) }, wanted);
}

void assert_bytes_mean(struct bytes bytes, const char *wanted)
{
	SCOPED(vec_free) struct buffer got = { 0 };
	assert_ok(transcribe(bytes, true, &got));
	assert_string_equal(buffer_text(&got), wanted);
}

void assert_bytes_refused(struct bytes bytes, const char *part)
{
	SCOPED(vec_free) struct buffer got = { 0 };
	assert_fails(transcribe(bytes, false, &got), part);
}
