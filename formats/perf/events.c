/* Declares the capture's events, from their attrs. */
#include "formats/perf/event_name.h"
#include "formats/perf/session.h"

static enum call_graph call_graph_of(const struct perf_attr *attr)
{
	if (attr->sample_type & SAMPLE_STACK_USER)
		return CALL_GRAPH_DWARF;
	if ((attr->sample_type & SAMPLE_BRANCH_STACK) && (attr->branch_type & BRANCH_CALL_STACK))
		return CALL_GRAPH_LBR;
	return attr->sample_type & SAMPLE_CALLCHAIN ? CALL_GRAPH_CHAIN : CALL_GRAPH_NONE;
}

static enum unit unit_of_attr(const struct perf_attr *attr)
{
	/* Such samples all weigh the frequency, as in perf, and that is no time. */
	if (attr->uses_frequency && !(attr->sample_type & (SAMPLE_PERIOD | SAMPLE_READ)))
		return UNIT_COUNT;
	if (perf_attr_is_clock(attr))
		return UNIT_NANOSECONDS;
	/* Without its own period a tracepoint's sample is one firing, whatever that measures. */
	return attr->sample_type & SAMPLE_PERIOD ? unit_of_event(attr->name) : UNIT_COUNT;
}

static void complete_attr(struct perf_session *session, struct perf_attr *attr)
{
	if (attr->type == TYPE_TRACEPOINT)
		attr->tracepoint = tracing_find(&session->tracing, attr->config);
	if (attr->name)
		return;
	const char *base = attr->tracepoint ? attr->tracepoint->name
					    : simpleperf_event_name(&session->simpleperf,
								    attr->type, attr->config);
	attr->name = perf_event_name(attr, base, session->is_simpleperf);
}

struct error *perf_declare_events(struct perf_session *session)
{
	while (session->declared_events < session->attrs.list.count) {
		struct perf_attr *attr = &session->attrs.list.items[session->declared_events++];
		complete_attr(session, attr);

		size_t field_count = attr->tracepoint ? attr->tracepoint->field_count : 0;
		vec_reserve(&session->fields, field_count);
		for (size_t i = 0; i < field_count; i++) {
			const struct tracepoint_field *field = &attr->tracepoint->fields[i];
			session->fields.items[i] =
				(struct field_value){ .name = field->name, .type = field->type };
		}
		bool derived = perf_attr_is_only_read(attr);
		struct event_record event = {
			.name = attr->name,
			.unit = unit_of_attr(attr),
			.is_tracepoint = attr->type == TYPE_TRACEPOINT && !derived,
			.derived = derived,
			.period = attr->uses_frequency || derived ? 0 : attr->period,
			.frequency = attr->uses_frequency ? attr->period : 0,
			.call_graph = call_graph_of(derived ? session->attrs.list.items : attr),
			.fields = session->fields.items,
			.field_count = derived ? 0 : field_count,
		};
		TRY(sink_emit(session->sink,
			      &(struct record){ .type = RECORD_EVENT, .event = event }));
	}
	return NULL;
}
