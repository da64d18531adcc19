/* What docs/exports.md lists beyond V8's own members is read here too. */
#include "formats/trace_event/v8_profile.h"

#include "base/text.h"

#define V8_EVENT_NAME "v8-samples"

struct v8_sample {
	int64_t elapsed; /* since the profile's start */
	uint32_t stack;
	int32_t cpu;
	double count, weight;
};

struct v8_profile {
	bool has_begun;
	int64_t start, elapsed;
	int32_t pid, tid;
	uint32_t event;
	/* The chunks are written by another thread, and so may come before the beginning. */
	VEC(struct v8_sample) waiting;
};

static struct held_stack *stack_at(const struct v8_profiles *profiles, uint32_t stack)
{
	return &profiles->trace->held.stacks.items[stack - 1];
}

static uint32_t stack_of_node(struct v8_profiles *profiles, const struct v8_profile *profile,
			      const struct json_value *node)
{
	int64_t id;
	if (!json_to_integer(node, &id))
		return 0;
	uint32_t *stack = idmap_at(&profiles->stacks, (uint64_t)id,
				   (uint32_t)(profile - profiles->all.items));
	if (!*stack)
		*stack = held_add_stack(&profiles->trace->held, (struct held_stack){ 0 });
	return *stack;
}

static const char *held_member(struct held_records *held, const struct json_value *object,
			       const char *key)
{
	const char *text = json_text(object, key);
	return text ? held_text(held, (struct bytes){ (const uint8_t *)text, strlen(text) }) : NULL;
}

static struct named_frame read_frame(struct held_records *held, const struct json_value *call)
{
	const char *kind = json_text(call, "kind");
	int known_kind = kind ? text_index(dso_kind_names, kind) : -1;
	struct named_frame frame = { .function = held_member(held, call, "functionName"),
				     .path = held_member(held, call, "url"),
				     .inlined = json_member(call, "inlined"),
				     .verbatim = true };
	if (json_member(call, "unnamed"))
		frame.function = NULL;
	else if (!frame.function)
		frame.function = "(anonymous)";
	frame.kind = known_kind >= 0 ? (enum dso_kind)known_kind
		     : frame.path    ? DSO_JIT
				     : DSO_UNKNOWN;
	return frame;
}

static void read_node(struct v8_profiles *profiles, const struct v8_profile *profile,
		      const struct json_value *node)
{
	uint32_t stack = stack_of_node(profiles, profile, json_member(node, "id"));
	uint32_t caller = stack_of_node(profiles, profile, json_member(node, "parent"));
	if (!stack)
		return;
	struct held_stack *held = stack_at(profiles, stack);
	held->frame = read_frame(&profiles->trace->held, json_member(node, "callFrame"));
	held->caller = caller ? caller : held->caller;
	held->is_hidden =
		!held->caller && held->frame.function && text_equal(held->frame.function, "(root)");
	json_each(child, json_member(node, "children")) {
		uint32_t callee = stack_of_node(profiles, profile, child);
		if (callee)
			stack_at(profiles, callee)->caller = stack;
	}
}

static struct error *add_sample(struct trace *trace, const struct v8_profile *profile,
				const struct v8_sample *sample)
{
	int64_t time = profile->start + sample->elapsed;
	if (llabs(time) >= MAX_HELD_TIME) {
		tally_add(&trace->unusable, "samples without a time", 1);
		return NULL;
	}
	struct record record = { RECORD_SAMPLE, time, profile->pid, profile->tid,
				 .sample = { .event = profile->event,
					     .cpu = sample->cpu,
					     .count = sample->count,
					     .weight = sample->weight,
					     .may_be_off_cpu = true } };
	return held_add(&trace->held, &record, sample->stack);
}

static struct error *begin_profile(struct trace *trace, struct v8_profile *profile,
				   const struct trace_event *event, const struct json_value *data,
				   const struct json_value *start)
{
	const char *name = json_text(data, "event"), *unit = json_text(data, "unit");
	struct event_record kind = { .name = name && *name ? name : V8_EVENT_NAME,
				     .unit = (enum unit)MAX(
					     text_index(unit_names, unit ? unit : ""), 0),
				     .call_graph = CALL_GRAPH_CHAIN };
	TRY(held_event(&trace->held, &kind, &profile->event));
	if (!json_to_nanoseconds(start, MAX_HELD_TIME, &profile->start))
		profile->start = event->time;
	profile->has_begun = true;
	profile->elapsed = profile->waiting.count ? profile->elapsed : 0;
	profile->pid = event->pid;
	profile->tid = event->tid;
	vec_each(sample, &profile->waiting)
		TRY(add_sample(trace, profile, sample));
	vec_free(&profile->waiting);
	return NULL;
}

/* Steps along a list that runs beside the samples, and may be missing. */
static const struct json_value *take(const struct json_value **list)
{
	const struct json_value *value = *list;
	*list = value ? value->next : NULL;
	return value;
}

static struct error *read_samples(struct v8_profiles *profiles, struct v8_profile *profile,
				  const struct json_value *data, const struct json_value *chunk)
{
	const struct json_value *deltas = json_first(json_member(data, "timeDeltas")),
				*rests = json_first(json_member(data, "nanoseconds")),
				*weights = json_first(json_member(data, "weights")),
				*counts = json_first(json_member(data, "counts")),
				*cpus = json_first(json_member(data, "cpus"));
	if (!deltas)
		deltas = json_first(json_member(chunk, "timeDeltas"));
	json_each(node, json_member(chunk, "samples")) {
		int64_t delta, rest = 0, cpu = NO_ID;
		if (!json_to_nanoseconds(take(&deltas), MAX_HELD_TIME, &delta) ||
		    llabs(profile->elapsed + delta) >= MAX_HELD_TIME) {
			tally_add(&profiles->trace->unusable, "samples without a time", 1);
			continue;
		}
		profile->elapsed += delta;
		json_to_integer(take(&rests), &rest);
		json_to_integer(take(&cpus), &cpu);
		struct v8_sample sample = { .count = 1,
					    .elapsed = profile->elapsed + rest % 1000,
					    .stack = stack_of_node(profiles, profile, node),
					    .cpu = cpu >= 0 && cpu <= INT32_MAX ? (int32_t)cpu
										: NO_ID,
					    .weight = 1 };
		json_to_weight(take(&weights), &sample.weight);
		json_to_weight(take(&counts), &sample.count);
		if (profile->has_begun)
			TRY(add_sample(profiles->trace, profile, &sample));
		else
			vec_push(&profile->waiting, sample);
	}
	return NULL;
}

struct error *v8_profiles_add(struct v8_profiles *profiles, const struct trace_event *event,
			      const struct json_value *arguments, bool *is_profile)
{
	enum { BEGINNING, CHUNK, WHOLE };
	static const char *const names[] = { "Profile", "ProfileChunk", "CpuProfile", NULL };
	const struct json_value *data = json_member(arguments, "data"),
				*chunk = json_member(data, "cpuProfile"),
				*start = json_member(data, "startTime");
	int kind = event->name && data ? text_index(names, event->name) : -1;
	*is_profile = kind >= 0;
	if (kind < 0)
		return NULL;
	/* CpuProfile is a whole profile in one event, and has no id. */
	bool is_whole = kind == WHOLE;
	uint32_t number = idmap_number(&profiles->index,
				       is_whole ? ~(uint64_t)profiles->all.count : event->id,
				       (uint32_t)event->pid);
	vec_extend_to(&profiles->all, number);
	struct v8_profile *profile = &profiles->all.items[number - 1];
	if (is_whole || kind == BEGINNING)
		TRY(begin_profile(profiles->trace, profile, event, data,
				  start ? start : json_member(chunk, "startTime")));
	json_each(node, json_member(chunk, "nodes"))
		read_node(profiles, profile, node);
	return read_samples(profiles, profile, data, chunk);
}

void v8_profiles_finish(const struct v8_profiles *profiles)
{
	vec_each(profile, &profiles->all)
		tally_add(&profiles->trace->unusable, "samples of a profile with no beginning",
			  profile->waiting.count);
}

void v8_profiles_free(struct v8_profiles *profiles)
{
	vec_each(profile, &profiles->all)
		vec_free(&profile->waiting);
	vec_free(&profiles->all);
	idmap_free(&profiles->index);
	idmap_free(&profiles->stacks);
}
