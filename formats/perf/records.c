/* Sends each record to what applies it, at once or in time order. */
#include "formats/perf/session.h"
#include "formats/perf/stream.h"

enum event_update { EVENT_UPDATE_UNIT, EVENT_UPDATE_SCALE, EVENT_UPDATE_NAME };

static void count_unknown(struct perf_session *session, uint32_t type)
{
	if (!session->tallies.unknown_records++)
		session->tallies.first_unknown_type = type;
}

static struct error *apply_comm(struct perf_session *session, uint16_t misc, struct cursor *body,
				struct record *out)
{
	out->type = RECORD_COMM;
	out->pid = (int32_t)cursor_u32(body);
	out->tid = (int32_t)cursor_u32(body);
	struct bytes text = cursor_bytes(body, cursor_left(body));
	SCOPED(free_at) char *name = xstrndup((const char *)text.data, text.size);
	perf_note_thread(session, out->pid, out->tid);
	out->comm.name = name;
	out->comm.is_exec = misc & MISC_COMM_EXEC;
	return body->failed ? NULL : sink_emit(session->sink, out);
}

static struct error *apply_task(struct perf_session *session, const struct perf_record *record,
				struct cursor *body, struct record *out)
{
	out->type = record->type == PERF_FORK ? RECORD_FORK : RECORD_EXIT;
	out->pid = (int32_t)cursor_u32(body);
	out->fork.parent_pid = (int32_t)cursor_u32(body);
	out->tid = (int32_t)cursor_u32(body);
	out->fork.parent_tid = (int32_t)cursor_u32(body);
	out->fork.existed = record->misc & MISC_FORK_EXISTED;
	if (body->failed)
		return NULL;
	perf_note_thread(session, out->pid, out->tid);
	if (out->type == RECORD_EXIT)
		TRY(perf_release_waiting(session, out->tid, 0, (struct cursor){ 0 }));
	return sink_emit(session->sink, out);
}

static void count_lost_samples(struct perf_session *session, uint16_t misc, uint64_t count,
			       int64_t time)
{
	if (misc & MISC_LOST_TO_FILTER)
		return;
	*(time == NO_TIME ? &session->tallies.lost_restated : &session->tallies.lost_samples) +=
		count;
}

static struct error *apply_deferred_chain(struct perf_session *session, struct cursor *body,
					  int32_t tid)
{
	uint64_t cookie = cursor_u64(body), count = cursor_u64(body);
	struct cursor chain = cursor_over(cursor_array(body, count, 8), body->big_endian);
	return body->failed ? NULL : perf_release_waiting(session, tid, cookie, chain);
}

static struct error *apply_side_record(struct perf_session *session,
				       const struct perf_record *record, struct cursor *body)
{
	const struct perf_attr *attr =
		perf_attrs_of_record(&session->attrs, record, session->big_endian);
	struct perf_origin origin;
	perf_trailer_parse(attr, body, &origin);
	/* Each case sets its own part of the record, as clearing all of it takes long. */
	struct record out;
	/* Time 0 marks a record that the recorder made up. */
	out.time = origin.time ? origin.time : NO_TIME;
	out.pid = origin.pid;
	out.tid = origin.tid;
	switch (record->type) {
	case PERF_MMAP:
	case PERF_MMAP2:
		return perf_apply_map(session, record, *body, out.time);
	case PERF_KSYMBOL:
		return perf_apply_ksymbol(session, *body, out.time);
	case PERF_COMM:
		return apply_comm(session, record->misc, body, &out);
	case PERF_FORK:
	case PERF_EXIT:
		return apply_task(session, record, body, &out);
	case PERF_SWITCH:
	case PERF_SWITCH_CPU_WIDE:
		out.type = RECORD_SWITCH;
		out.context_switch = (struct switch_record){
			.kind = record->misc & MISC_SWITCH_OUT ? SWITCH_OUT : SWITCH_IN,
			.cpu = origin.cpu,
			.state = record->misc & MISC_SWITCH_PREEMPTED ? THREAD_RUNNABLE
								      : THREAD_UNKNOWN,
		};
		return sink_emit(session->sink, &out);
	case PERF_CALLCHAIN_DEFERRED:
		return apply_deferred_chain(session, body, origin.tid);
	case PERF_LOST:
		cursor_skip(body, 8); /* id */
		session->tallies.lost_records += cursor_u64(body);
		out.type = RECORD_LOSS;
		out.loss = (struct loss_record){ .cpu = origin.cpu, .may_be_late = true };
		return sink_emit(session->sink, &out);
	case PERF_LOST_SAMPLES:
		count_lost_samples(session, record->misc, cursor_u64(body), out.time);
		return NULL;
	case PERF_THROTTLE:
		session->tallies.throttles++;
		return NULL;
	case PERF_AUX:
		session->tallies.hardware_traces++;
		return NULL;
	default:
		return NULL;
	}
}

struct error *perf_apply_record(void *context, const struct perf_record *record)
{
	struct perf_session *session = context;
	struct cursor body = cursor_over(record->body, session->big_endian);
	struct error *error = record->type == PERF_SAMPLE
				      ? perf_apply_sample(session, record)
				      : apply_side_record(session, record, &body);
	if (!error && body.failed)
		error = error_new("it is too short for its type, %u", record->type);
	return error ? perf_error_at(error, record->offset) : NULL;
}

static struct error *read_pipe_attr(struct perf_session *session, struct cursor *body)
{
	struct cursor size_field = *body;
	cursor_skip(&size_field, 4);
	uint32_t size = cursor_u32(&size_field);
	TRY(perf_attrs_add(&session->attrs, cursor_slice(body, size ? size : ATTR_MIN_BYTES)));
	perf_attrs_add_ids(&session->attrs, session->attrs.list.count - 1, *body);
	return NULL;
}

static void read_event_update(struct perf_session *session, struct cursor *body)
{
	uint64_t kind = cursor_u64(body);
	struct perf_attr *attr = perf_attrs_find(&session->attrs, cursor_u64(body));
	if (attr && kind == EVENT_UPDATE_NAME)
		perf_attr_rename(attr, cursor_bytes(body, cursor_left(body)));
	if (attr && kind == EVENT_UPDATE_UNIT && !attr->unit && cursor_left(body)) {
		struct bytes unit = cursor_bytes(body, cursor_left(body));
		attr->unit = xstrndup((const char *)unit.data, unit.size);
	}
	if (attr && kind == EVENT_UPDATE_SCALE) {
		uint64_t bits = cursor_u64(body);
		memcpy(&attr->scale, &bits, sizeof(bits));
	}
}

static void read_event_ids(struct perf_session *session, struct cursor *body)
{
	for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
		uint64_t index = cursor_u64(body);
		struct cursor id = cursor_slice(body, 8);
		if (index < session->attrs.list.count)
			perf_attrs_add_ids(&session->attrs, index, id);
	}
}

static struct error *read_thread_map(struct perf_session *session, struct cursor *body)
{
	if (!cursor_u64(body))
		return NULL;
	bool any_task = (int32_t)cursor_u64(body) == NO_ID;
	session->knows_scope = true;
	return sink_fact(session->sink, FACT_SCOPE, any_task ? "system" : "tasks");
}

static struct error *read_tracing_record(struct perf_session *session, struct cursor *body)
{
	/* simpleperf puts a length first; perf's data comes bare, after its record. */
	struct bytes data = cursor_bytes(body, cursor_left(body));
	if (data.size > 4 && !bytes_start_with(data, "\x17\x08\x44t", 4))
		data = (struct bytes){ data.data + 4, data.size - 4 };
	return tracing_read_data(&session->tracing, data);
}

static struct error *read_recorder_record(struct perf_session *session,
					  const struct perf_record *record, struct cursor *body)
{
	switch (record->type) {
	case PERF_ATTR:
		return read_pipe_attr(session, body);
	case PERF_EVENT_TYPE:
		perf_read_event_type(session, *body);
		return NULL;
	case PERF_EVENT_UPDATE:
		read_event_update(session, body);
		return NULL;
	case SIMPLEPERF_EVENT_ID:
		read_event_ids(session, body);
		return NULL;
	case PERF_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		return read_tracing_record(session, body);
	case PERF_BUILD_ID:
		return perf_read_build_id(session, record->misc, *body);
	case PERF_THREAD_MAP:
		return read_thread_map(session, body);
	case PERF_STAT_CONFIG:
		stat_records_read_config(&session->stat, body);
		return NULL;
	case PERF_STAT:
		stat_records_read_count(&session->stat, &session->attrs, body);
		return NULL;
	case PERF_STAT_ROUND:
		stat_records_read_round(&session->stat, body);
		return NULL;
	case PERF_FEATURE: {
		uint64_t feature = cursor_u64(body);
		return perf_read_feature(session, feature, *body);
	}
	default:
		return simpleperf_read_record(&session->simpleperf, record->type, body);
	}
}

static bool is_known_type(uint32_t type)
{
	return (type && type <= PERF_LAST_KERNEL_TYPE) ||
	       (type >= PERF_ATTR && type <= PERF_LAST_RECORDER_TYPE) ||
	       (type > SIMPLEPERF_FIRST_TYPE && type <= SIMPLEPERF_LAST_TYPE);
}

struct error *perf_take_record(void *context, const struct perf_record *record)
{
	struct perf_session *session = context;
	if (!is_known_type(record->type)) {
		count_unknown(session, record->type);
		return NULL;
	}
	/* A round releases samples, which must not happen while what they need is still to come. */
	if (record->type == PERF_FINISHED_ROUND)
		return session->is_directory || session->maps_come_last
			       ? NULL
			       : perf_order_end_pass(session->order);
	if (record->type >= PERF_ATTR) {
		struct cursor body = cursor_over(record->body, session->big_endian);
		session->is_simpleperf |= record->type >= SIMPLEPERF_FIRST_TYPE;
		struct error *error = read_recorder_record(session, record, &body);
		if (!error && body.failed)
			error = error_new("it is too short for its type, %u", record->type);
		return perf_error_at(error, record->offset);
	}

	/* simpleperf has merged its CPUs already, and puts the records that it makes up where they
	 * belong. Without sample_id_all only samples have times, so file order is all there is. */
	const struct perf_attr *attr =
		perf_attrs_of_record(&session->attrs, record, session->big_endian);
	bool is_sorted = !session->is_simpleperf && attr && attr->sample_id_all;
	uint64_t time = is_sorted ? perf_record_time(attr, record, session->big_endian) : 0;
	return time ? perf_order_add(session->order, time, record)
		    : perf_apply_record(session, record);
}
