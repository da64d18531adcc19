/* Weighs samples and delivers them, holding back those that wait for user frames. */
#include "formats/perf/session.h"

/* Bounds what a capture without the promised chains can make pdb hold, per thread. */
#define MAX_WAITING_SAMPLES 65536

static uint32_t event_index(const struct perf_session *session, const struct perf_attr *attr)
{
	return (uint32_t)(attr - session->attrs.list.items);
}

/* Counters are running totals: per id, and per thread as well when children inherit them.
 * False if this is the first reading, and the counter may have run before the file began. */
static bool counter_delta(struct perf_session *session, const struct perf_sample *sample,
			  uint64_t id, uint64_t total, uint64_t *delta)
{
	uint32_t thread = sample->attr->inherit ? (uint32_t)sample->origin.tid : 0;
	uint32_t *slot = idmap_at(&session->counter_index, id, thread);
	bool is_first = !*slot;
	if (is_first) {
		vec_push(&session->counter_totals, 0);
		*slot = (uint32_t)session->counter_totals.count;
	}
	uint64_t *last = &session->counter_totals.items[*slot - 1];
	*delta = total >= *last ? total - *last : total;
	*last = total;
	return !(is_first && session->counters_start_midway);
}

/* Leaves the sample's own weight first in session->weights, then those of its group. */
static void weigh(struct perf_session *session, const struct perf_sample *sample)
{
	uint32_t own = event_index(session, sample->attr);
	uint64_t format = sample->attr->read_format;
	session->weights.count = 0;
	vec_push(&session->weights, (struct perf_weight){ .event = own, .value = sample->period });

	struct cursor c = sample->counters;
	for (uint32_t member = own; cursor_left(&c); member++) {
		uint64_t total = cursor_u64(&c);
		if (!(format & READ_GROUP))
			cursor_skip(&c,
				    8 * words_in(format & (READ_TIME_ENABLED | READ_TIME_RUNNING)));
		uint64_t id = format & READ_ID ? cursor_u64(&c)
					       : pack_ids(member, (uint32_t)sample->origin.cpu);
		if (format & READ_LOST)
			cursor_skip(&c, 8);

		const struct perf_attr *attr = NULL;
		if ((format & READ_ID) && (format & READ_GROUP))
			attr = perf_attrs_find(&session->attrs, id);
		if (!attr && member < session->attrs.list.count)
			attr = &session->attrs.list.items[member];
		if (!attr || (attr != sample->attr && !perf_attr_is_only_read(attr)))
			continue; /* it takes its own samples */
		uint64_t delta;
		if (!counter_delta(session, sample, id, total, &delta))
			session->tallies.estimated_weights += attr == sample->attr;
		else if (attr == sample->attr)
			session->weights.items[0].value = delta;
		else if (delta)
			vec_push(&session->weights,
				 (struct perf_weight){ .event = event_index(session, attr),
						       .value = delta });
	}
}

/* The record of a sample, but for its event, weight and stack. */
static struct record *describe(struct perf_session *session, const struct perf_sample *sample,
			       uint32_t late_stack)
{
	struct record *record = &session->sample;
	struct sample_record *out = &record->sample;
	const struct tracepoint *tracepoint = sample->attr->tracepoint;
	record->type = RECORD_SAMPLE;
	record->time = sample->origin.time;
	record->pid = sample->origin.pid;
	record->tid = sample->origin.tid;
	out->cpu = sample->origin.cpu;
	out->count = 1;
	out->late_stack = late_stack;
	out->fields = session->fields.items;
	out->field_count = 0;
	out->context = CONTEXT_UNKNOWN;
	out->kernel_tid = 0;
	out->has_kernel_tid = out->has_declared_fields = false;
	if (sample->attr->type != TYPE_TRACEPOINT || !sample->raw.size)
		return record;
	tracepoint_decode_common(sample->raw, out);
	if (!tracepoint)
		return record;
	out->field_count = tracepoint_decode(&session->tracing, tracepoint, sample->raw,
					     session->fields.items);
	out->has_declared_fields = out->field_count == tracepoint->field_count;
	return record;
}

static struct error *deliver(struct perf_session *session, const struct perf_sample *sample,
			     struct cursor deferred, uint32_t late_stack,
			     const struct perf_weight *weights, size_t count)
{
	const struct tracepoint *tracepoint = sample->attr->tracepoint;
	struct record *out = describe(session, sample, late_stack);
	if (sample->attr->type == TYPE_TRACEPOINT && sample->raw.size) {
		session->tallies.samples_without_format += !tracepoint;
		session->tallies.short_raw_data +=
			tracepoint && out->sample.field_count < tracepoint->field_count;
	}
	struct chain_recorder recorder = { .adjusts_callers = session->simpleperf.adjusts_callers,
					   .gives_link_register = session->chains_have_link,
					   .follows_frame_pointers =
						   !session->is_simpleperf ||
						   session->simpleperf.follows_frame_pointers };
	perf_stack_build(&session->stack, sample, deferred, recorder);
	out->sample.depth = session->stack.addresses.count;
	out->sample.addresses = session->stack.addresses.items;
	out->sample.flags = session->stack.flags.items;
	out->sample.user = sample->user;
	for (size_t i = 0; i < count; i++) {
		out->sample.event = weights[i].event;
		out->sample.weight = (double)weights[i].value;
		TRY(sink_emit(session->sink, out));
		out->sample.field_count = 0;
		out->sample.has_declared_fields = false;
	}
	return NULL;
}

static void free_waiting_sample(struct perf_waiting *waiting)
{
	free((void *)waiting->record.body.data);
	free(waiting->weights);
}

static struct error *release_list(struct perf_session *session, struct perf_waiting_list *list,
				  uint64_t cookie, struct cursor chain)
{
	vec_each(waiting, &list->samples) {
		const struct perf_attr *attr =
			&session->attrs.list.items[waiting->weights[0].event];
		bool joined = chain.data && waiting->cookie == cookie;
		struct perf_sample sample;
		session->tallies.unjoined_chains += !joined;
		TRY(perf_sample_parse(attr, &waiting->record, session->big_endian, &sample));
		TRY(perf_unpack_wait(session, &sample));
		TRY(deliver(session, &sample, joined ? chain : (struct cursor){ 0 },
			    waiting->number, waiting->weights, waiting->weight_count));
	}
	vec_each(waiting, &list->samples)
		free_waiting_sample(waiting);
	list->samples.count = 0;
	return NULL;
}

struct error *perf_release_waiting(struct perf_session *session, int32_t tid, uint64_t cookie,
				   struct cursor chain)
{
	uint32_t id = idmap_get(&session->waiting_index, (uint32_t)tid, 0);
	return id ? release_list(session, &session->waiting.items[id - 1], cookie, chain) : NULL;
}

struct error *perf_release_all_waiting(struct perf_session *session)
{
	vec_each(list, &session->waiting)
		TRY(release_list(session, list, 0, (struct cursor){ 0 }));
	return NULL;
}

void perf_free_waiting(struct perf_session *session)
{
	vec_each(list, &session->waiting) {
		vec_each(waiting, &list->samples)
			free_waiting_sample(waiting);
		vec_free(&list->samples);
	}
	vec_free(&session->waiting);
	idmap_free(&session->waiting_index);
}

static struct error *wait_for_chain(struct perf_session *session, const struct perf_record *record,
				    const struct perf_sample *sample, uint64_t cookie)
{
	uint32_t *id = idmap_at(&session->waiting_index, (uint32_t)sample->origin.tid, 0);
	if (!*id) {
		vec_extend_to(&session->waiting, session->waiting.count + 1);
		*id = (uint32_t)session->waiting.count;
	}
	struct perf_waiting_list *list = &session->waiting.items[*id - 1];
	if (list->samples.count == MAX_WAITING_SAMPLES)
		TRY(release_list(session, list, 0, (struct cursor){ 0 }));

	size_t weight_bytes = session->weights.count * sizeof(struct perf_weight);
	struct perf_waiting waiting = {
		.record = *record,
		.cookie = cookie,
		.number = ++session->waiting_count,
		.weights = memcpy(xmalloc(weight_bytes), session->weights.items, weight_bytes),
		.weight_count = session->weights.count,
	};
	waiting.record.body.data =
		memcpy(xmalloc(record->body.size), record->body.data, record->body.size);
	vec_push(&list->samples, waiting);

	struct record notice = *describe(session, sample, waiting.number);
	notice.sample.depth = 0;
	notice.sample.user = (struct user_state){ 0 };
	notice.sample.is_notice = true;
	notice.sample.event = waiting.weights[0].event;
	notice.sample.weight = (double)waiting.weights[0].value;
	return sink_emit(session->sink, &notice);
}

struct error *perf_apply_sample(struct perf_session *session, const struct perf_record *record)
{
	const struct perf_attr *attr =
		perf_attrs_of_record(&session->attrs, record, session->big_endian);
	if (!attr) {
		session->tallies.samples_without_event++;
		return NULL;
	}
	struct perf_sample sample;
	uint64_t cookie;
	if (session->declared_events < session->attrs.list.count)
		TRY(perf_declare_events(session));
	TRY(perf_sample_parse(attr, record, session->big_endian, &sample));
	TRY(perf_unpack_wait(session, &sample));
	weigh(session, &sample);
	if (perf_chain_is_deferred(&sample, &cookie))
		return wait_for_chain(session, record, &sample, cookie);
	return deliver(session, &sample, (struct cursor){ 0 }, 0, session->weights.items,
		       session->weights.count);
}
