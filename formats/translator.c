#include "formats/translator.h"

#include "base/bounds.h"
#include "base/kernel_roles.h"
#include "base/text.h"
#include "formats/atrace.h"
#include "formats/span_rules.h"

static int32_t id_field(const struct translation *t, const char *name)
{
	uint64_t id;
	return translation_number(t, name, &id) && id <= INT32_MAX ? (int32_t)id : NO_ID;
}

static void read_task(const struct translation *t, const char *id, const char *comm,
		      struct named_task *out)
{
	struct str name = translation_text(t, comm);
	*out = (struct named_task){ .kernel_tid = id_field(t, id) };
	memcpy(out->comm, name.at, MIN(str_size(name), sizeof(out->comm) - 1));
}

static struct tracepoint_origin origin_of(const struct translation *t)
{
	return (struct tracepoint_origin){ .kernel_tid = t->sample->has_kernel_tid
								 ? t->sample->kernel_tid
								 : NO_ID,
					   .late_stack = t->sample->late_stack };
}

/* Without the format's letters, only the bits that have never moved can be read. */
static const char *state_letters(uint64_t bits)
{
	enum { UNINTERRUPTIBLE = 2, DEAD = 0x30, LOW_BITS = 0xff, NO_LOAD = 0x400 };
	if (!(bits & LOW_BITS))
		return "R";
	if (bits & DEAD)
		return "X";
	return bits & UNINTERRUPTIBLE && !(bits & NO_LOAD) ? "D" : "S";
}

static void read_previous_state(const struct translation *t, struct switch_record *out)
{
	struct str letters = translation_text(t, "prev_state");
	uint64_t bits;
	if (str_empty(letters) && translation_number(t, "prev_state", &bits))
		letters = str_of(state_letters(bits));
	if (str_empty(letters))
		return;
	out->is_last = strchr("XZx", *letters.at);
	/* Old kernels keep the state that a preempted task was about to sleep in, as in "S+". An
	 * idle kernel thread is "I", or "D|N" before Linux 4.14. */
	if (*letters.at == 'R' || str_ends(letters, "+"))
		out->state = THREAD_RUNNABLE;
	else if (*letters.at == 'D' && !str_first(letters, 'N'))
		out->state = THREAD_UNINTERRUPTIBLE;
	else
		out->state = THREAD_SLEEPING;
}

/* Even with no fields, the sample says that its thread left the CPU. */
static bool translate_switch(struct translation *t)
{
	t->out.type = RECORD_SWITCH;
	t->out.context_switch = (struct switch_record){
		.kind = t->sample->weight > 1 ? SWITCH_SAMPLED : SWITCH_TRACED,
		.cpu = t->sample->cpu,
		.origin = origin_of(t),
	};
	read_task(t, "next_pid", "next_comm", &t->out.context_switch.next);
	int32_t previous = id_field(t, "prev_pid");
	if (previous != NO_ID)
		t->out.context_switch.origin.kernel_tid = previous;
	read_previous_state(t, &t->out.context_switch);
	return true;
}

static enum kernel_role role_of(struct translator *translator, const char *function)
{
	uint32_t id = strpool_id(&translator->functions, function, strlen(function));
	if (id > translator->roles.count)
		vec_push(&translator->roles, (uint8_t)kernel_role_of(function));
	return translator->roles.items[id - 1];
}

/* perf script prints no interrupt flags. Only a stack that names the waker's callers can tell. */
static enum cpu_context context_of_stack(const struct translation *t)
{
	const struct named_frame *frames = t->sample->frames;
	size_t depth = 0, named = 0;
	for (; frames && depth < t->sample->depth && dso_kind_is_kernel(frames[depth].kind);
	     depth++) {
		named += frames[depth].function != NULL;
		enum kernel_role role = frames[depth].function
						? role_of(t->translator, frames[depth].function)
						: ROLE_ORDINARY;
		if (role == ROLE_BACK_IN_TASK)
			return CONTEXT_TASK;
		if (role != ROLE_ORDINARY)
			return role == ROLE_HARD_ENTRY ? CONTEXT_HARDIRQ : CONTEXT_SOFTIRQ;
	}
	return named > 1 && named == depth ? CONTEXT_TASK : CONTEXT_UNKNOWN;
}

static bool translate_wakeup(struct translation *t)
{
	t->out.type = RECORD_WAKEUP;
	t->out.wakeup = (struct wakeup_record){ .kind = (enum wakeup_kind)t->event->rule->variant,
						.cpu = t->sample->cpu,
						.context = t->sample->context ? t->sample->context
									      : context_of_stack(t),
						.origin = origin_of(t) };
	read_task(t, "pid", "comm", &t->out.wakeup.woken);
	/* Old kernels also trace the attempts on a task that is awake. */
	return t->out.wakeup.woken.kernel_tid > 0 && id_field(t, "success") != 0;
}

/* False if the sample lacks the field that has the value. */
static bool start_counter(struct translation *t, const char *field, const char *unit)
{
	uint64_t bits = 0;
	bool has_value = translation_number(t, field, &bits);
	t->out.type = RECORD_COUNTER;
	t->out.counter = (struct counter_record){ .name = t->event->rule->name,
						  .unit = unit,
						  .value = (double)(int64_t)bits };
	return has_value;
}

static bool set_instance(struct translation *t, enum counter_scope scope, int32_t instance)
{
	t->out.counter.scope = scope;
	t->out.counter.instance = instance;
	return instance != NO_ID;
}

static bool set_device(struct translation *t, const char *field)
{
	struct str name = translation_text(t, field);
	t->out.counter.scope = COUNTER_OF_DEVICE;
	t->out.counter.instance_name = t->name = xstrndup(name.at, str_size(name));
	return !str_empty(name);
}

static bool translate_frequency(struct translation *t)
{
	return start_counter(t, "state", "kHz") &&
	       set_instance(t, COUNTER_OF_CPU, id_field(t, "cpu_id"));
}

/* A CPU that wakes goes to the state -1, as an unsigned number. */
static bool translate_idle(struct translation *t)
{
	if (!start_counter(t, "state", NULL))
		return false;
	t->out.counter.kind = COUNTER_STATE;
	if (t->out.counter.value == UINT32_MAX)
		t->out.counter.value = -1;
	return set_instance(t, COUNTER_OF_CPU, id_field(t, "cpu_id"));
}

static bool translate_temperature(struct translation *t)
{
	return start_counter(t, "temp", "m°C") && set_device(t, "thermal_zone");
}

static bool translate_cooling(struct translation *t)
{
	return start_counter(t, "target", NULL) && set_device(t, "type");
}

/* The pid 0 stands for all processes. */
static bool translate_gpu_memory(struct translation *t)
{
	int32_t gpu = id_field(t, "gpu_id"), pid = id_field(t, "pid");
	if (!start_counter(t, "size", "bytes"))
		return false;
	if (gpu > 0)
		t->out.counter.name = t->name = xasprintf("gpu_mem_total.gpu%d", gpu);
	return !pid || set_instance(t, COUNTER_OF_PROCESS, pid);
}

/* A task may change another's memory, as kswapd does, and the event then names only the address
 * space. Its owner lets go of it in that way too, and it may soon be another's. */
static int32_t owner_of_memory(const struct translation *t, int32_t task)
{
	uint64_t space, is_own;
	if (!translation_number(t, "mm_id", &space) || !translation_number(t, "curr", &is_own))
		return task;
	uint32_t *owner = idmap_at(&t->translator->memory_owners, space, 0);
	if (is_own)
		*owner = (uint32_t)task + 1;
	else if (*owner == (uint32_t)task + 1)
		*owner = 0;
	return (int32_t)(*owner - 1);
}

static bool translate_resident_size(struct translation *t)
{
	static const char *const types[] = { "MM_FILEPAGES", "MM_ANONPAGES", "MM_SWAPENTS",
					     "MM_SHMEMPAGES" };
	static const char *const names[] = { "rss_stat.file", "rss_stat.anon", "rss_stat.swap",
					     "rss_stat.shmem" };
	uint64_t member = 0;
	if (!translation_number(t, "member", &member)) {
		while (member < COUNT_OF(types) &&
		       !str_is(translation_text(t, "type"), types[member]))
			member++;
	}
	if (member >= COUNT_OF(names) || !start_counter(t, "size", "bytes"))
		return false;
	t->out.counter.name = names[member];
	if (t->out.pid == NO_ID)
		return set_instance(t, COUNTER_OF_THREAD, owner_of_memory(t, t->out.tid));
	return set_instance(t, COUNTER_OF_PROCESS, owner_of_memory(t, t->out.pid));
}

static bool translate_marker(struct translation *t)
{
	struct str text = translation_text(t, "buf");
	if (str_empty(text))
		text = translation_text(t, "message");
	/* trace-cmd prints the function that wrote the text before it, or else its address. */
	struct str rest = text;
	if (str_take(&rest, "tracing_mark_write: ") ||
	    (str_take(&rest, "0x") && str_take_hex(&rest, &(uint64_t){ 0 }) &&
	     str_take(&rest, ": ")))
		text = rest;
	return atrace_parse(text, t->sample->cpu, &t->out, &t->name);
}

static const struct translation_rule rules[] = {
	{ "sched_switch", translate_switch },
	{ "sched_waking", translate_wakeup, WAKEUP_BEGUN },
	{ "sched_wakeup", translate_wakeup, WAKEUP_DONE },
	{ "sched_wakeup_new", translate_wakeup, WAKEUP_OF_NEW_TASK },
	{ "cpu_frequency", translate_frequency },
	{ "cpu_idle", translate_idle },
	{ "thermal_temperature", translate_temperature },
	{ "cdev_update", translate_cooling },
	{ "gpu_mem_total", translate_gpu_memory },
	{ "rss_stat", translate_resident_size },
	{ "rss_stat_throttled", translate_resident_size },
	{ "tracing_mark_write", translate_marker },
	{ "print", translate_marker },
	{ "0", translate_marker }, /* as kernels before 3.2 print a marker's event */
	{ 0 },
};

/* "sched:sched_switch/period=1/", "sched:sched_switch:k" and "sched_switch" are one tracepoint. */
static struct str tracepoint_name(const char *event)
{
	struct str name = { event, event + strcspn(event, "/") };
	const char *colon = str_first(name, ':');
	if (colon)
		name.at = colon + 1;
	colon = str_first(name, ':');
	return (struct str){ name.at, colon ? colon : name.end };
}

static const struct translation_rule *find_rule(const struct translation_rule *rule,
						struct str *name)
{
	for (; rule->name; rule++) {
		struct str rest = *name;
		if (str_take(&rest, rule->name) &&
		    str_empty(rest) != text_ends_with(rule->name, "_")) {
			*name = rest;
			return rule;
		}
	}
	return NULL;
}

static void add_event(struct translator *translator, const struct event_record *record)
{
	struct translated_event event = { 0 };
	struct str name = tracepoint_name(record->name);
	if (!record->derived) {
		event.rule = find_rule(rules, &name);
		event.rule = event.rule ? event.rule : find_rule(span_rules, &name);
		event.suffix = str_copy(&translator->names, name);
		event.may_be_probe = !event.rule;
		event.is_in_probe_system = text_starts_with(record->name, "probe:") ||
					   text_starts_with(record->name, "probe_");
	}
	vec_push(&translator->events, event);
}

static struct error *deliver_labels(struct translator *translator,
				    const struct sample_record *sample)
{
	for (size_t i = 0; i < sample->field_count; i++) {
		const struct field_value *field = &sample->fields[i];
		if (!field->label)
			continue;
		uint32_t *is_known = idmap_at(&translator->labelled, field->number,
					      sample->event * MAX_FIELDS + (uint32_t)i);
		if (*is_known)
			continue;
		*is_known = true;
		struct label_record label = { .event = sample->event,
					      .field = field->name,
					      .value = field->number,
					      .text = field->label };
		TRY(sink_emit(translator->sink,
			      &(struct record){ .type = RECORD_LABEL, .label = label }));
	}
	return NULL;
}

static struct error *translate(struct translator *translator, const struct record *record)
{
	struct translated_event *event = &translator->events.items[record->sample.event];
	if (!(event->rule || event->may_be_probe) || record->time == NO_TIME ||
	    record->sample.may_be_off_cpu)
		return NULL;
	struct translation t;
	t.translator = translator;
	t.event = event;
	t.sample = &record->sample;
	t.name = NULL;
	t.out.time = record->time;
	t.out.pid = record->pid;
	t.out.tid = record->tid;
	if (event->may_be_probe)
		event->rule = span_rule_for_probe(&t);
	event->may_be_probe = false;
	struct error *error = event->rule && event->rule->translate(&t)
				      ? sink_emit(translator->sink, &t.out)
				      : NULL;
	if (t.name)
		free(t.name);
	return error;
}

static struct error *accept_record(void *context, const struct record *record)
{
	struct translator *translator = context;
	if (record->type == RECORD_SAMPLE && record->sample.is_notice)
		return translate(translator, record);
	TRY(sink_emit(translator->sink, record));
	if (record->type == RECORD_EVENT)
		add_event(translator, &record->event);
	if (record->type == RECORD_FACT && text_equal(record->fact.key, FACT_BYTE_ORDER))
		translator->is_big_endian = text_equal(record->fact.value, "big");
	if (record->type != RECORD_SAMPLE)
		return NULL;
	if (!record->sample.late_stack)
		TRY(translate(translator, record));
	return deliver_labels(translator, &record->sample);
}

struct record_sink translator_sink(struct translator *translator)
{
	return (struct record_sink){ .accept = accept_record, .context = translator };
}

void translator_free(struct translator *translator)
{
	vec_free(&translator->events);
	idmap_free(&translator->labelled);
	idmap_free(&translator->memory_owners);
	arena_free(&translator->names);
	strpool_free(&translator->functions);
	vec_free(&translator->roles);
	idmap_free(&translator->binder_calls);
	idmap_free(&translator->probe_sites);
	strpool_free(&translator->probe_names);
}
