/* Reads the header's feature sections: facts, build ids and event names. */
#include "arch/arch.h"
#include "base/bounds.h"
#include "base/text.h"
#include "formats/perf/session.h"

#define BUILD_ID_FIELD_BYTES 24
#define EVENT_TYPE_NAME_BYTES 64

/* A u32 length and that many bytes, padded with NULs. The caller owns the result. */
static char *read_string(struct cursor *c)
{
	struct bytes text = cursor_bytes(c, cursor_u32(c));
	return xstrndup((const char *)text.data, text.size);
}

static struct error *read_text_fact(struct perf_session *session, struct cursor *c, const char *key)
{
	SCOPED(free_at) char *value = read_string(c);
	return sink_fact(session->sink, key, value);
}

static struct error *read_arch(struct perf_session *session, struct cursor *c, const char *key)
{
	session->knows_arch = true;
	SCOPED(free_at) char *name = read_string(c);
	session->chains_have_link = arch_from_name(name)->chains_have_link;
	return sink_fact(session->sink, key, name);
}

static struct error *read_version(struct perf_session *session, struct cursor *c, const char *key)
{
	SCOPED(free_at) char *version = read_string(c);
	SCOPED(free_at) char *recorder = xasprintf("perf%s%s", *version ? " " : "", version);
	return sink_fact(session->sink, key, recorder);
}

static struct error *read_cpu_count(struct perf_session *session, struct cursor *c, const char *key)
{
	cursor_skip(c, 4); /* available; then those online */
	SCOPED(free_at) char *count = xasprintf("%u", cursor_u32(c));
	return sink_fact(session->sink, key, count);
}

/* The list in "-C 0,2" or "--cpu=0,2", or NULL. `before` is the command so far. */
static const char *cpu_list_of(const char *before, const char *word)
{
	const char *list = "";
	if (text_ends_with(before, " -C") || text_ends_with(before, " --cpu"))
		list = word;
	else if (text_starts_with(word, "--cpu="))
		list = word + strlen("--cpu=");
	else if (text_starts_with(word, "-C"))
		list = word + strlen("-C");
	return *list && !list[strspn(list, "0123456789,-")] ? list : NULL;
}

static struct error *read_command(struct perf_session *session, struct cursor *c, const char *key)
{
	static const char *const system_wide[] = { "-a", "-ag", "-ga", "--all-cpus", NULL };
	SCOPED(vec_free) struct buffer command = { 0 };
	bool in_options = true;
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		SCOPED(free_at) char *word = read_string(c);
		/* The earliest simpleperf files have no other mark. */
		if (!command.count && strstr(path_base_name(word), "simpleperf"))
			session->is_simpleperf = true;
		in_options &= !text_equal(word, "--");
		bool overwrites = in_options && text_equal(word, "--overwrite");
		session->counters_start_midway |=
			overwrites || (in_options && text_starts_with(word, "--switch-output"));
		session->maps_come_last |=
			overwrites || (in_options && text_equal(word, "--tail-synthesize"));
		/* Only a first guess: a later thread map, or simpleperf's meta info, is sure. */
		if (in_options && !session->knows_scope && text_index(system_wide, word) >= 0)
			TRY(sink_fact(session->sink, FACT_SCOPE, "system"));
		const char *cpus = in_options ? cpu_list_of(buffer_text(&command), word) : NULL;
		if (cpus)
			TRY(sink_fact(session->sink, FACT_CPU_LIST, cpus));
		buffer_join(&command, " ", word);
	}
	session->simpleperf.follows_frame_pointers =
		strstr(buffer_text(&command), "--call-graph fp");
	return sink_fact(session->sink, key, buffer_text(&command));
}

struct error *perf_read_build_id(struct perf_session *session, uint16_t misc, struct cursor body)
{
	cursor_skip(&body, 4); /* pid */
	struct bytes id = cursor_bytes(&body, BUILD_ID_FIELD_BYTES);
	if (body.failed)
		return error_new("a build id entry is too short");
	if ((misc & MISC_MODE_MASK) > MISC_MODE_USER)
		return NULL; /* a guest's */
	struct bytes name = cursor_bytes(&body, cursor_left(&body));
	SCOPED(free_at) char *path = xstrndup((const char *)name.data, name.size);
	size_t size = misc & MISC_BUILD_ID_SIZE ? id.data[MAX_BUILD_ID_BYTES] : MAX_BUILD_ID_BYTES;
	struct build_id_record entry = { .path = path, .id = build_id_from_bytes(id.data, size) };
	return sink_emit(session->sink,
			 &(struct record){ .type = RECORD_BUILD_ID, .build_id = entry });
}

static struct error *read_build_ids(struct perf_session *session, struct cursor *c, const char *key)
{
	(void)key;
	while (cursor_left(c)) {
		cursor_skip(c, 4); /* type */
		uint16_t misc = cursor_u16(c), size = cursor_u16(c);
		TRY(perf_read_build_id(session, misc,
				       cursor_slice(c, (uint64_t)size - PERF_RECORD_HEADER_BYTES)));
	}
	return NULL;
}

static struct error *read_event_names(struct perf_session *session, struct cursor *c,
				      const char *key)
{
	(void)key;
	uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);
	for (uint32_t i = 0; i < count && !c->failed; i++) {
		cursor_skip(c, attr_size);
		uint32_t id_count = cursor_u32(c);
		struct bytes name = cursor_bytes(c, cursor_u32(c));
		struct cursor ids = cursor_over(cursor_array(c, id_count, 8), c->big_endian);
		struct perf_attr *attr = perf_attrs_find(&session->attrs, cursor_u64(&ids));
		if (!attr && i < session->attrs.list.count)
			attr = &session->attrs.list.items[i];
		if (attr)
			perf_attr_rename(attr, name);
	}
	return NULL;
}

/* The oldest way to name events: by config alone, so several types may share an entry. */
void perf_read_event_type(struct perf_session *session, struct cursor body)
{
	/* Each costs a search, and no file names more events than it may have. */
	if (session->event_types++ >= MAX_EVENTS)
		return;
	uint64_t config = cursor_u64(&body);
	struct bytes name = cursor_bytes(&body, MIN(cursor_left(&body), EVENT_TYPE_NAME_BYTES));
	vec_each(attr, &session->attrs.list) {
		if (!attr->name && attr->config == config && attr->type >= TYPE_TRACEPOINT) {
			perf_attr_rename(attr, name);
			break;
		}
	}
}

static struct error *read_tracing(struct perf_session *session, struct cursor *c, const char *key)
{
	(void)key;
	return tracing_read_data(&session->tracing, cursor_bytes(c, cursor_left(c)));
}

static struct error *read_directory(struct perf_session *session, struct cursor *c, const char *key)
{
	(void)key;
	session->is_directory = true;
	return cursor_u64(c) == 1 ? NULL : error_new("its version is unknown");
}

/* `perf record -k` reads its clock and the wall clock at one moment. */
static struct error *read_clock(struct perf_session *session, struct cursor *c, const char *key)
{
	static const char *const names[] = { [0] = "realtime",
					     [1] = "monotonic",
					     [4] = "monotonic_raw",
					     [7] = "boottime",
					     [11] = "tai" };
	uint32_t version = cursor_u32(c), clock = cursor_u32(c);
	uint64_t wall_time = cursor_u64(c), own_time = cursor_u64(c);
	if (version != 1 || c->failed)
		return NULL;
	if (clock < COUNT_OF(names) && names[clock])
		TRY(sink_fact(session->sink, FACT_CLOCK, names[clock]));
	SCOPED(free_at) char *offset = xasprintf("%lld", (long long)(wall_time - own_time));
	return sink_fact(session->sink, key, offset);
}

static const struct feature_reader {
	enum perf_feature feature;
	const char *name; /* also the key of its fact */
	struct error *(*read)(struct perf_session *session, struct cursor *c, const char *key);
} readers[] = {
	{ FEATURE_TRACING_DATA, "tracepoints", read_tracing },
	{ FEATURE_BUILD_ID, "build ids", read_build_ids },
	{ FEATURE_HOSTNAME, FACT_HOSTNAME, read_text_fact },
	{ FEATURE_OS_RELEASE, FACT_KERNEL_RELEASE, read_text_fact },
	{ FEATURE_VERSION, FACT_RECORDER, read_version },
	{ FEATURE_ARCH, FACT_ARCH, read_arch },
	{ FEATURE_CPU_COUNT, "cpus", read_cpu_count },
	{ FEATURE_CPU_DESCRIPTION, "cpu", read_text_fact },
	{ FEATURE_COMMAND_LINE, FACT_COMMAND, read_command },
	{ FEATURE_EVENT_DESCRIPTION, "event names", read_event_names },
	{ FEATURE_DIRECTORY, "directory format", read_directory },
	{ FEATURE_CLOCK_DATA, FACT_WALL_CLOCK_OFFSET, read_clock },
};

static const struct feature_reader *find_reader(uint64_t feature)
{
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		if (readers[i].feature == feature)
			return &readers[i];
	}
	return NULL;
}

bool perf_wants_feature(uint64_t feature)
{
	return find_reader(feature) || simpleperf_wants_feature(feature);
}

struct error *perf_read_feature(struct perf_session *session, uint64_t feature, struct cursor body)
{
	const struct feature_reader *reader = find_reader(feature);
	if (!cursor_left(&body))
		return NULL;
	if (!reader)
		return simpleperf_read_feature(&session->simpleperf, feature, body);
	struct error *error = reader->read(session, &body, reader->name);
	if (!error && body.failed)
		error = error_new("it is shorter than what it claims to hold");
	return error_wrap(error, "%s", reader->name);
}
