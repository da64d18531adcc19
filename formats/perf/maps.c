/* The records that map code: mmap, mmap2 and ksymbol. */
#include "base/text.h"
#include "formats/perf/session.h"

#define MMAP2_IDENTITY_BYTES 24
#define PROT_SIMPLEPERF_JIT 0x4000
#define KSYMBOL_UNREGISTER 1

/* MMAP2 identifies its file by build id, or by device and inode. */
static void read_identity(struct cursor identity, uint16_t misc, struct map_record *map)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(&identity);
		cursor_skip(&identity, 3);
		struct bytes id = cursor_bytes(&identity, MAX_BUILD_ID_BYTES);
		map->build_id = build_id_from_bytes(id.data, MIN(size, id.size));
	} else {
		map->device = cursor_u64(&identity);
		map->inode = cursor_u64(&identity);
		map->inode_generation = cursor_u64(&identity);
	}
}

static struct error *emit_kernel_map(struct perf_session *session, struct record *out, char *path)
{
	struct map_record *map = &out->map;
	map->kind = dso_kind_of_path(path, true);
	session->has_64_bit_kernel |= map->start > UINT32_MAX;
	if (session->is_simpleperf && !map->length)
		return NULL;
	/* simpleperf lays this over the whole address space, for any code the kernel makes. */
	if (session->is_simpleperf && text_equal(path, "[bpf]"))
		map->kind = DSO_KERNEL;
	if (map->kind != DSO_KERNEL)
		return sink_emit(session->sink, out);

	/* "[kernel.kallsyms]_text", or long ago "[kernel.kallsyms._text]". */
	if (text_starts_with(path, "[kernel.kallsyms") && strlen(path) > strlen(KERNEL_NAME)) {
		path += strlen(KERNEL_NAME);
		path[strcspn(path, "]")] = '\0';
		map->anchor_symbol = path;
	}
	map->path = KERNEL_NAME;
	/* perf could not read the kernel's addresses. */
	if (!map->start && !map->length)
		map->length = UINT64_MAX;
	return sink_emit(session->sink, out);
}

/* A runtime that may not write where it runs maps shared memory twice, as .NET and Erlang do. */
static bool is_shared_memory(const struct map_record *map)
{
	return !map->build_id.size && text_ends_with(map->path, DELETED_SUFFIX) &&
	       (text_starts_with(map->path, "/memfd:") || text_starts_with(map->path, "/dev/shm/"));
}

static struct error *emit_user_map(struct perf_session *session, struct record *out, uint16_t misc,
				   uint32_t protection)
{
	struct map_record *map = &out->map;
	SCOPED(free_at) char *jit_path = NULL;
	TRY(perf_guess_arch(session, map->path));
	map->kind = dso_kind_of_path(map->path, false);
	if (dso_kind_is_kernel(map->kind))
		map->kind = DSO_USER; /* a program may have any name */
	if (session->is_simpleperf) {
		map->kind =
			protection & PROT_SIMPLEPERF_JIT
				? DSO_JIT
				: simpleperf_map_kind(&session->simpleperf, map->path, map->kind);
	} else if (map->kind == DSO_JIT || is_shared_memory(map)) {
		map->kind = DSO_JIT;
		jit_path = xasprintf("/tmp/perf-%d.map", out->pid);
		map->path = jit_path;
	}
	/* Data holds no code, but it does replace what was mapped there before. */
	if ((misc & MISC_MMAP_DATA) && map->kind != DSO_DEX && !(protection & PROT_SIMPLEPERF_JIT))
		map->kind = DSO_UNKNOWN;
	return sink_emit(session->sink, out);
}

struct error *perf_apply_map(struct perf_session *session, const struct perf_record *record,
			     struct cursor body, int64_t time)
{
	struct record out = { .type = RECORD_MAP, .time = time };
	uint32_t protection = 0;
	out.pid = (int32_t)cursor_u32(&body);
	out.tid = (int32_t)cursor_u32(&body);
	out.map = (struct map_record){ .start = cursor_u64(&body) };
	out.map.length = cursor_u64(&body);
	out.map.offset = cursor_u64(&body);
	if (record->type == PERF_MMAP2) {
		read_identity(cursor_slice(&body, MMAP2_IDENTITY_BYTES), record->misc, &out.map);
		protection = cursor_u32(&body);
		cursor_skip(&body, 4); /* flags */
	}
	struct bytes name = cursor_bytes(&body, cursor_left(&body));
	if (body.failed)
		return error_new("it is too short for a map");
	SCOPED(free_at) char *path = xstrndup((const char *)name.data, name.size);
	out.map.path = path;

	session->tallies.map_timeouts += (record->misc & MISC_MAPS_TIMED_OUT) != 0;
	uint16_t mode = record->misc & MISC_MODE_MASK;
	if (mode > MISC_MODE_USER)
		return NULL; /* a guest's */
	if (mode == MISC_MODE_KERNEL || (mode != MISC_MODE_USER && out.pid == NO_ID))
		return emit_kernel_map(session, &out, path);
	return emit_user_map(session, &out, record->misc, protection);
}

/* Each piece of code gets a path of its own, since a later one may reuse its addresses. */
struct error *perf_apply_ksymbol(struct perf_session *session, struct cursor body, int64_t time)
{
	struct recorded_symbol symbol = { .address = cursor_u64(&body) };
	symbol.size = cursor_u32(&body);
	cursor_skip(&body, 2); /* type */
	uint16_t flags = cursor_u16(&body);
	struct bytes text = cursor_bytes(&body, cursor_left(&body));
	if (body.failed)
		return error_new("it is too short for a kernel symbol");
	if (flags & KSYMBOL_UNREGISTER)
		return NULL;
	SCOPED(free_at) char *name = xstrndup((const char *)text.data, text.size);
	symbol.name = name;
	struct symbols_record symbols = {
		.path = name, .base = SYMBOLS_BY_ADDRESS, .symbols = &symbol, .count = 1
	};
	struct map_record map = {
		.kind = DSO_BPF, .path = name, .start = symbol.address, .length = symbol.size
	};
	TRY(sink_emit(session->sink,
		      &(struct record){ .type = RECORD_SYMBOLS, .symbols = symbols }));
	return sink_emit(
		session->sink,
		&(struct record){
			.type = RECORD_MAP, .time = time, .pid = NO_ID, .tid = NO_ID, .map = map });
}
