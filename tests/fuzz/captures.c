/* The readers, into a sink that holds them to formats/record.h, and the whole importer. */
#include "targets.h"

#include <assert.h>
#include <math.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/counters/perf_stat.h"
#include "formats/counters/proc_dumps.h"
#include "formats/counters/sadf.h"
#include "formats/counters/sysstat.h"
#include "formats/counters/time_table.h"
#include "formats/counters/vmstat.h"
#include "formats/ftrace/dat.h"
#include "formats/ftrace/systrace.h"
#include "formats/ftrace/text.h"
#include "formats/perf/reader.h"
#include "formats/perfetto/reader.h"
#include "formats/pprof/reader.h"
#include "formats/simpleperf/report_sample.h"
#include "formats/simpleperf/report_sample_text.h"
#include "formats/text/bcc.h"
#include "formats/text/bpftrace.h"
#include "formats/text/folded.h"
#include "formats/text/script.h"
#include "formats/trace_event/reader.h"
#include "formats/tracing.h"
#include "formats/translator.h"
#include "import/importer.h"

static void check_fields(const struct field_value *fields, size_t count)
{
	assert(count <= MAX_FIELDS);
	for (size_t i = 0; i < count; i++) {
		assert(fields[i].name && fields[i].type <= FIELD_BYTES);
		touch_text(fields[i].name);
		touch_text(fields[i].label);
		touch(fields[i].data.data, fields[i].data.size);
	}
}

static void check_sample(const struct sample_record *sample, size_t events)
{
	assert(!sample->is_notice && sample->context <= CONTEXT_HARDIRQ);
	assert(sample->event < events && sample->depth <= MAX_STACK_DEPTH);
	assert(isfinite(sample->count) && sample->count >= 0);
	assert(isfinite(sample->weight) && sample->weight >= 0);
	touch_text(sample->comm);
	touch_text(sample->process_name);
	for (size_t i = 0; sample->frames && i < sample->depth; i++) {
		assert(sample->frames[i].build_id.size <= MAX_BUILD_ID_BYTES);
		touch_text(sample->frames[i].function);
		touch_text(sample->frames[i].path);
		touch_text(sample->frames[i].file);
	}
	if (!sample->frames) {
		touch(sample->addresses, sample->depth * sizeof(*sample->addresses));
		touch(sample->flags, sample->depth);
	}
	assert(sample->user.registers.size == 8 * (size_t)__builtin_popcountll(sample->user.mask));
	touch(sample->user.registers.data, sample->user.registers.size);
	touch(sample->user.stack.data, sample->user.stack.size);
	check_fields(sample->fields, sample->field_count);
}

static void check_name(const char *name)
{
	assert(name);
	touch_text(name);
}

static void check_task(const struct named_task *task)
{
	assert(task->kernel_tid >= NO_ID && memchr(task->comm, '\0', sizeof(task->comm)));
}

static struct error *check_record(void *context, const struct record *record)
{
	size_t *events = context;
	assert(record->type < RECORD_MAP || record->time >= NO_TIME);
	switch (record->type) {
	case RECORD_FACT:
		check_name(record->fact.key);
		check_name(record->fact.value);
		break;
	case RECORD_NOTE:
		check_name(record->note.message);
		break;
	case RECORD_EVENT:
		*events += 1;
		check_name(record->event.name);
		check_fields(record->event.fields, record->event.field_count);
		break;
	case RECORD_BUILD_ID:
		assert(record->build_id.id.size <= MAX_BUILD_ID_BYTES);
		check_name(record->build_id.path);
		break;
	case RECORD_SYMBOLS:
		check_name(record->symbols.path);
		for (size_t i = 0; i < record->symbols.count; i++)
			check_name(record->symbols.symbols[i].name);
		touch(record->symbols.kallsyms.data, record->symbols.kallsyms.size);
		break;
	case RECORD_MAP:
		assert(record->map.build_id.size <= MAX_BUILD_ID_BYTES);
		check_name(record->map.path);
		touch_text(record->map.anchor_symbol);
		break;
	case RECORD_COMM:
		check_name(record->comm.name);
		break;
	case RECORD_SAMPLE:
		check_sample(&record->sample, *events);
		break;
	case RECORD_LABEL:
		assert(record->label.event < *events);
		check_name(record->label.field);
		check_name(record->label.text);
		break;
	case RECORD_SWITCH:
		assert(record->context_switch.state != THREAD_RUNNING);
		check_task(&record->context_switch.next);
		break;
	case RECORD_WAKEUP:
		assert(record->time != NO_TIME && record->wakeup.woken.kernel_tid > 0);
		check_task(&record->wakeup.woken);
		break;
	case RECORD_STATE:
		assert(record->state.duration >= 0 && record->state.duration <= record->time);
		break;
	case RECORD_SPAN_EDGE:
		assert(record->time != NO_TIME && record->span.edge <= SPAN_GAP);
		touch_text(record->span.name);
		touch_text(record->span.track);
		break;
	case RECORD_COUNTER:
		assert(record->time >= NO_TIME && isfinite(record->counter.value));
		check_name(record->counter.name);
		touch_text(record->counter.unit);
		touch_text(record->counter.source);
		touch_text(record->counter.instance_name);
		break;
	default:
		break;
	}
	return NULL;
}

static void read_as(struct bytes bytes, bool (*recognise)(struct bytes),
		    struct error *(*read)(struct input *, const struct read_options *,
					  const struct record_sink *))
{
	if (!recognise(bytes))
		return;
	SCOPED(input_close_at) struct input *input = NULL;
	size_t events = 0;
	struct record_sink checker = { .accept = check_record, .context = &events };
	SCOPED(translator_free) struct translator translator = { .sink = &checker };
	struct record_sink sink = translator_sink(&translator);
	struct error *error = input_open_memory(bytes, &input);
	if (!error)
		error = read(input, &(struct read_options){ 0 }, &sink);
	assert(!error || *error->message);
	error_free(error);
}

void fuzz_perf(struct bytes input)
{
	read_as(input, perf_recognise, perf_read);
}

void fuzz_script(struct bytes input)
{
	read_as(input, script_recognise, script_read);
}

void fuzz_ftrace(struct bytes input)
{
	read_as(input, ftrace_recognise, ftrace_read);
}

void fuzz_systrace(struct bytes input)
{
	read_as(input, systrace_recognise, systrace_read);
}

void fuzz_trace_dat(struct bytes input)
{
	read_as(input, trace_dat_recognise, trace_dat_read);
}

void fuzz_folded(struct bytes input)
{
	read_as(input, folded_recognise, folded_read);
}

void fuzz_bpftrace(struct bytes input)
{
	read_as(input, bpftrace_recognise, bpftrace_read);
}

void fuzz_perf_stat(struct bytes input)
{
	read_as(input, perf_stat_recognise, perf_stat_read);
}

void fuzz_sysstat(struct bytes input)
{
	read_as(input, sysstat_recognise, sysstat_read);
}

void fuzz_sadf(struct bytes input)
{
	read_as(input, sadf_recognise, sadf_read);
}

void fuzz_vmstat(struct bytes input)
{
	read_as(input, vmstat_recognise, vmstat_read);
}

void fuzz_proc_dumps(struct bytes input)
{
	read_as(input, proc_dumps_recognise, proc_dumps_read);
}

void fuzz_time_table(struct bytes input)
{
	read_as(input, time_table_recognise, time_table_read);
}

void fuzz_bcc(struct bytes input)
{
	read_as(input, bcc_recognise, bcc_read);
}

void fuzz_report_sample(struct bytes input)
{
	read_as(input, report_sample_recognise, report_sample_read);
}

void fuzz_report_sample_text(struct bytes input)
{
	read_as(input, report_sample_text_recognise, report_sample_text_read);
}

void fuzz_pprof(struct bytes input)
{
	read_as(input, pprof_recognise, pprof_read);
}

void fuzz_perfetto(struct bytes input)
{
	read_as(input, perfetto_recognise, perfetto_read);
}

void fuzz_trace_event(struct bytes input)
{
	read_as(input, trace_event_recognise, trace_event_read);
}

/* The input's last bytes double as a sample's raw data. */
void fuzz_tracing(struct bytes input)
{
	SCOPED(tracing_free) struct tracing tracing = { 0 };
	error_free(tracing_read_data(&tracing, input));
	struct cursor c = cursor_over(input, input.size % 2);
	cursor_skip(&c, input.size - MIN(input.size, 96));
	struct cursor raw = cursor_slice(&c, cursor_left(&c));
	vec_each(tracepoint, &tracing.tracepoints) {
		struct field_value values[MAX_FIELDS];
		assert(tracing_find(&tracing, (*tracepoint)->id));
		check_fields(values, tracepoint_decode(&tracing, *tracepoint, raw, values));
	}
}

/* Any format, with the fixtures' programs at hand so that stack dumps are unwound. */
void fuzz_import(struct bytes input)
{
	static const char *const symfs[] = { "testdata/x86_64/sysroot", "testdata/arm64/sysroot",
					     "testdata/arm/sysroot", "testdata/mips/sysroot",
					     "testdata/mipsel/sysroot" };
	struct import_options options = { .symbols = { symfs, COUNT_OF(symfs), .jobs = 1 } };
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input);
	SCOPED(database_close_at) struct database *database = NULL;
	struct error *error =
		import_to_temporary((const char *[]){ file.path }, 1, &options, &database);
	/* Whatever the readers accept must make a database that pdb accepts. */
	assert(!error || (text_starts_with(error->message, file.path) &&
			  !strstr(error->message, "database is damaged")));
	error_free(error);
}
