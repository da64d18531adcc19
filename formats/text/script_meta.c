#include "formats/text/script_meta.h"

#include "base/bounds.h"
#include "base/text.h"

static struct error *emit_text(struct text_stream *stream, const char *key, const char *prefix,
			       struct str value)
{
	SCOPED(free_at) char *text = xasprintf("%s%.*s", prefix, (int)str_size(value), value.at);
	return sink_fact(stream->sink, key, text);
}

/* "name = cycles, type = 0, { sample_period, sample_freq } = 4000, freq = 1" */
static void declare_event(struct text_stream *stream, struct str text)
{
	static const char rate_key[] = "sample_freq } = ";
	if (!str_take(&text, "name = ") || stream->declared.count == MAX_EVENTS)
		return;
	const char *end = str_find(text, ", "), *rate_at = str_find(text, rate_key);
	struct str name = { text.at, end ? end : text.end };
	if (str_starts(name, "dummy"))
		return;
	uint64_t rate = 0;
	if (rate_at)
		str_take_decimal(&(struct str){ rate_at + strlen(rate_key), text.end }, &rate);
	bool is_frequency = str_find(text, ", freq = 1");
	vec_push(&stream->declared,
		 (struct declared_event){ .name = xstrndup(name.at, str_size(name)),
					  .period = is_frequency ? 0 : rate,
					  .frequency = is_frequency ? rate : 0 });
}

/* NULL if the command does not say. */
static const char *scope_of_command(struct str command)
{
	static const char *const system[] = {
		"-a", "-ag", "-ga", "--all-cpus", "-C", "--cpu", NULL
	};
	static const char *const tasks[] = { "-p", "--pid", "-t", "--tid", "--app", "--", NULL };
	for (struct str word; word = str_take_word(&command), !str_empty(word);) {
		if (str_is_any(word, system))
			return "system";
		if (str_is_any(word, tasks))
			return "tasks";
	}
	return NULL;
}

struct error *script_read_comment(struct text_stream *stream, struct str line)
{
	static const struct {
		const char *label, *key, *prefix;
	} facts[] = {
		{ "hostname", FACT_HOSTNAME, "" },
		{ "os release", FACT_KERNEL_RELEASE, "" },
		{ "kernel_version", FACT_KERNEL_RELEASE, "" },
		{ "arch", FACT_ARCH, "" },
		{ "cmdline", FACT_COMMAND, "" },
		{ "perf version", FACT_RECORDER, "perf " },
		{ "simpleperf_version", FACT_RECORDER, "simpleperf " },
		{ "cpudesc", "cpu", "" },
	};
	const char *colon = str_first(line, ':');
	if (!colon)
		return NULL;
	struct str label = str_trim((struct str){ line.at + 1, colon });
	struct str value = str_trim((struct str){ colon + 1, line.end });
	if (str_is(label, "event"))
		declare_event(stream, value);
	if (str_is(label, "time of first sample"))
		str_to_time(value, &stream->announced_start);
	if (str_is(label, "time of last sample"))
		str_to_time(value, &stream->announced_end);
	if (str_is(label, "cmdline"))
		TRY(sink_fact(stream->sink, FACT_SCOPE, scope_of_command(value)));
	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		if (str_is(label, facts[i].label) && !str_empty(value))
			return emit_text(stream, facts[i].key, facts[i].prefix, value);
	}
	return NULL;
}

/* "(pid:tid)" */
static bool take_task(struct str *text, int32_t *pid, int32_t *tid)
{
	return str_take(text, "(") && str_take_id(text, pid) && str_take(text, ":") &&
	       str_take_id(text, tid) && str_take(text, ")");
}

/* ": name:pid/tid", or " exec: name:pid/tid" */
static bool parse_comm(struct text_stream *stream, struct str text, struct record *record)
{
	record->comm.is_exec = str_take(&text, " exec");
	const char *colon = str_take(&text, ": ") ? str_last(text, ':') : NULL;
	if (!colon)
		return false;
	record->comm.name = str_copy(&stream->arena, (struct str){ text.at, colon });
	text.at = colon + 1;
	return str_take_id(&text, &record->pid) && str_take(&text, "/") &&
	       str_to_id(text, &record->tid);
}

static bool count_lost(struct text_stream *stream, struct str text)
{
	uint64_t count;
	struct str word = str_drop_word(&text);
	str_take(&word, ":");
	if (!str_to_decimal(word, &count))
		return false;
	stream->lost += count;
	return true;
}

struct error *script_read_side_band(struct text_stream *stream, const struct script_head *head)
{
	struct str text = str_trim(head->rest);
	struct record record = { .time = head->sample.time,
				 .pid = head->sample.pid,
				 .tid = head->sample.tid };
	bool understood = true;
	str_take(&text, "PERF_RECORD_");
	if (str_take(&text, "COMM")) {
		record.type = RECORD_COMM;
		understood = parse_comm(stream, text, &record);
	} else if (str_take(&text, "FORK")) {
		record.type = RECORD_FORK;
		record.fork.existed = record.time == 0;
		understood = take_task(&text, &record.pid, &record.tid) && str_take(&text, ":") &&
			     take_task(&text, &record.fork.parent_pid, &record.fork.parent_tid);
	} else if (str_take(&text, "EXIT")) {
		record.type = RECORD_EXIT;
		understood = take_task(&text, &record.pid, &record.tid);
	} else if (str_take(&text, "SWITCH_CPU_WIDE ") || str_take(&text, "SWITCH ")) {
		record.type = RECORD_SWITCH;
		record.context_switch = (struct switch_record){
			.kind = str_starts(text, "IN") ? SWITCH_IN : SWITCH_OUT,
			.cpu = head->sample.cpu,
			.state = str_starts(text, "OUT preempt") ? THREAD_RUNNABLE : THREAD_UNKNOWN,
		};
		understood = str_starts(text, "IN") || str_starts(text, "OUT");
	} else if (str_take(&text, "LOST")) {
		record.type = RECORD_LOSS;
		record.loss = (struct loss_record){ .cpu = head->sample.cpu, .may_be_late = true };
		understood = count_lost(stream, text);
	}
	if (!understood)
		lines_skip(&stream->lines, stream->lines.number);
	/* Other records, such as maps, add nothing to frames that have their names already. */
	if (!understood || record.type == RECORD_FACT)
		return NULL;
	struct error *error = text_stream_deliver_task(stream, record);
	arena_reset(&stream->arena);
	return error;
}
