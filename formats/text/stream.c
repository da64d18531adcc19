#include "formats/text/stream.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"

bool event_is_tracepoint(struct str name)
{
	if (!str_first(name, ':') || str_starts(name, "mem:"))
		return false;
	struct str base = event_base_name(name);
	while (base.at < base.end && strchr("ukhIGHpPSDWeb:", *base.at))
		base.at++;
	/* Terms follow a slash, and may hold a colon. */
	const char *slash = str_first(name, '/');
	return !str_empty(base) && (!slash || slash > base.at);
}

static struct error *find_event(struct text_stream *stream, const struct sample_head *head,
				uint32_t *index)
{
	size_t known = stream->events.strings.count;
	*index = strpool_id(&stream->events, head->event.at, str_size(head->event)) - 1;
	if (*index < known)
		return NULL;
	if (known == MAX_EVENTS)
		return error_new("more events than the limit of %d", MAX_EVENTS);
	vec_push(&stream->fewest_fields, stream->fields.count);
	const char *name = strpool_text(&stream->events, *index + 1);
	struct event_record event = {
		.name = name,
		.unit = head->has_period ? unit_of_event(name) : UNIT_COUNT,
		.is_tracepoint = stream->only_tracepoints || stream->fields.count ||
				 event_is_tracepoint(head->event),
		.call_graph = stream->stack.frames.count > 1 ? CALL_GRAPH_CHAIN : CALL_GRAPH_NONE,
	};
	vec_each(declared, &stream->declared) {
		if (text_equal(declared->name, name)) {
			event.period = declared->period;
			event.frequency = declared->frequency;
		}
	}
	return sink_emit(stream->sink, &(struct record){ .type = RECORD_EVENT, .event = event });
}

static int32_t pid_of(const struct text_stream *stream, int32_t pid, int32_t tid)
{
	return pid != NO_ID ? pid : (int32_t)(idmap_get(&stream->pids, (uint32_t)tid, 0) - 1);
}

struct error *text_stream_deliver_task(struct text_stream *stream, struct record record)
{
	if (record.pid != NO_ID && record.tid != NO_ID)
		*idmap_at(&stream->pids, (uint32_t)record.tid, 0) = (uint32_t)record.pid + 1;
	record.pid = pid_of(stream, record.pid, record.tid);
	return sink_emit(stream->sink, &record);
}

static struct error *deliver_exit(struct text_stream *stream, const struct sample_head *head)
{
	if (head->tid == NO_ID || !str_is(event_base_name(head->event), "sched_process_exit"))
		return NULL;
	return text_stream_deliver_task(stream, (struct record){ .type = RECORD_EXIT,
								 .time = head->time,
								 .pid = head->pid,
								 .tid = head->tid });
}

struct error *text_stream_deliver(struct text_stream *stream, const struct sample_head *head,
				  struct str text)
{
	stream->withheld_pointers +=
		fields_parse(&stream->fields, &stream->arena, head->event, text);
	if (stream->fields.count > MAX_FIELDS)
		return error_new("a sample has more than the limit of %d fields", MAX_FIELDS);
	text_stack_finish(&stream->stack);
	if (head->time != NO_TIME)
		stream->latest = MAX(stream->latest, head->time);
	struct record record = { .type = RECORD_SAMPLE,
				 .time = head->time,
				 .pid = pid_of(stream, head->pid, head->tid),
				 .tid = head->tid };
	record.sample = (struct sample_record){
		.cpu = head->cpu,
		.count = 1,
		.weight = head->has_period ? (double)head->period : 1,
		.comm = str_empty(head->comm) ? NULL : str_copy(&stream->arena, head->comm),
		.depth = stream->stack.frames.count,
		.frames = stream->stack.frames.items,
		.fields = stream->fields.items,
		.field_count = stream->fields.count,
		.context = head->context,
	};
	TRY(find_event(stream, head, &record.sample.event));
	size_t *fewest = &stream->fewest_fields.items[record.sample.event];
	/* A last line may lack its newline, but if it lacks fields too then it was cut. */
	if (head->unended_line && stream->fields.count < *fewest) {
		lines_skip(&stream->lines, head->unended_line);
	} else {
		*fewest = MIN(*fewest, stream->fields.count);
		TRY(sink_emit(stream->sink, &record));
		TRY(deliver_exit(stream, head));
	}
	text_stream_discard(stream);
	return NULL;
}

void text_stream_discard(struct text_stream *stream)
{
	text_stack_clear(&stream->stack);
	stream->fields.count = 0;
	arena_reset(&stream->arena);
}

struct error *text_stream_finish(struct text_stream *stream)
{
	/* An event that never fired is still worth knowing: nothing may have been freed. */
	vec_each(declared, &stream->declared) {
		struct sample_head head = { .event = str_of(declared->name), .has_period = true };
		uint32_t unused;
		TRY(find_event(stream, &head, &unused));
	}
	TRY(sink_note(stream->sink, NOTE_RECORDS_LOST, stream->lost,
		      "%" PRIu64 " record%s lost while recording", stream->lost,
		      stream->lost == 1 ? " was" : "s were"));
	TRY(sink_note(stream->sink, NOTE_POINTERS_WITHHELD, stream->withheld_pointers,
		      "the kernel printed (ptrval) for %" PRIu64
		      " pointer%s, which cannot be paired; turn off the trace option hash-ptr",
		      stream->withheld_pointers, plural((double)stream->withheld_pointers)));
	return lines_report_skipped(&stream->lines, stream->sink);
}

void text_stream_free(struct text_stream *stream)
{
	vec_each(declared, &stream->declared)
		free(declared->name);
	vec_free(&stream->declared);
	strpool_free(&stream->events);
	vec_free(&stream->fewest_fields);
	idmap_free(&stream->pids);
	text_stack_free(&stream->stack);
	vec_free(&stream->fields);
	arena_free(&stream->arena);
}
