#include "formats/perf/simpleperf.h"

#include <limits.h>

#include "base/text.h"
#include "formats/perf/layout.h"
#include "formats/perf/simpleperf_meta.h"
#include "formats/protobuf.h"

#define NO_FILE_OFFSET UINT64_MAX
#define PAGE_MASK UINT64_C(0xfff)

enum file_type { FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP };

/* One entry of either file feature. */
struct file_entry {
	const char *path;
	uint64_t type, min_vaddr;
	uint64_t min_vaddr_offset; /* in an ELF's file, or in a module's memory */
	VEC(struct recorded_symbol) symbols;
	struct arena strings;
};

static void file_entry_free(struct file_entry *entry)
{
	vec_free(&entry->symbols);
	arena_free(&entry->strings);
}

static uint32_t path_id(struct simpleperf *simpleperf, const char *path)
{
	return strpool_id(&simpleperf->strings, path, strlen(path));
}

static struct symbols_record addressing_of(const struct file_entry *entry)
{
	struct symbols_record table = { .path = entry->path, .base = SYMBOLS_BY_ADDRESS };
	bool has_offset = entry->min_vaddr_offset != NO_FILE_OFFSET;
	if (entry->type == FILE_DEX) {
		table.base = SYMBOLS_BY_FILE_OFFSET;
	} else if (entry->type == FILE_ELF || entry->type == FILE_MODULE) {
		table.base = entry->type == FILE_ELF && has_offset ? SYMBOLS_BY_FILE_OFFSET
								   : SYMBOLS_BY_MAP_OFFSET;
		table.bias = entry->min_vaddr - (has_offset ? entry->min_vaddr_offset : 0);
	}
	return table;
}

/* perf-PID.map has no MMAP record: the pages of its symbols count as mapped from the start. */
static struct error *map_symbol_pages(struct simpleperf *simpleperf, const struct file_entry *entry)
{
	const char *name = path_base_name(entry->path);
	if (!text_starts_with(name, "perf-"))
		return NULL;
	int32_t pid = (int32_t)strtol(name + strlen("perf-"), NULL, 10);
	vec_each(symbol, &entry->symbols) {
		uint64_t start = symbol->address & ~PAGE_MASK;
		uint64_t end = (symbol->address + symbol->size + PAGE_MASK) & ~PAGE_MASK;
		struct map_record map = {
			.kind = DSO_JIT, .path = entry->path, .start = start, .length = end - start
		};
		TRY(sink_emit(simpleperf->sink, &(struct record){ .type = RECORD_MAP,
								  .time = NO_TIME,
								  .pid = pid,
								  .tid = pid,
								  .map = map }));
	}
	return NULL;
}

/* Each of the file's symbols may repeat its path. */
static struct error *check_path(const char *path)
{
	if (strlen(path) < PATH_MAX)
		return NULL;
	return error_new("a binary's path is longer than the limit of %d bytes", PATH_MAX - 1);
}

static struct error *emit_entry(struct simpleperf *simpleperf, struct file_entry *entry)
{
	TRY(check_path(entry->path));
	if (entry->type == FILE_ELF || entry->type == FILE_DEX)
		*idmap_at(&simpleperf->kinds, path_id(simpleperf, entry->path), 0) =
			1 + (entry->type == FILE_DEX ? DSO_DEX : DSO_USER);
	/* The kernel's table spells a module's functions "name [module]". */
	vec_each(symbol, &entry->symbols) {
		const char *suffix = entry->type <= FILE_MODULE ? strstr(symbol->name, " [") : NULL;
		if (suffix)
			symbol->name = arena_text(&entry->strings, symbol->name,
						  (size_t)(suffix - symbol->name));
	}
	struct symbols_record table = addressing_of(entry);
	table.symbols = entry->symbols.items;
	table.count = entry->symbols.count;
	TRY(sink_emit(simpleperf->sink,
		      &(struct record){ .type = RECORD_SYMBOLS, .symbols = table }));
	return entry->type == FILE_SYMBOL_MAP ? map_symbol_pages(simpleperf, entry) : NULL;
}

static void parse_plain_entry(struct cursor *c, struct file_entry *entry)
{
	entry->path = cursor_string(c);
	entry->type = cursor_u32(c);
	entry->min_vaddr = cursor_u64(c);
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		struct recorded_symbol symbol = { .address = cursor_u64(c) };
		symbol.size = cursor_u32(c);
		symbol.name = cursor_string(c);
		vec_push(&entry->symbols, symbol);
	}
	/* Old entries end here. */
	bool has_offset = entry->type != FILE_DEX && cursor_left(c) >= 8;
	entry->min_vaddr_offset = has_offset ? cursor_u64(c) : NO_FILE_OFFSET;
}

static const char *copy_text(struct file_entry *entry, struct cursor text)
{
	return arena_text(&entry->strings, (const char *)text.data, text.size);
}

static bool parse_protobuf_symbol(struct cursor message, struct file_entry *entry)
{
	enum { ADDRESS = 1, LENGTH, NAME };
	struct recorded_symbol symbol = { .name = "" };
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == ADDRESS)
			symbol.address = field.value;
		else if (field.number == LENGTH)
			symbol.size = field.value;
		else if (field.number == NAME)
			symbol.name = copy_text(entry, field.bytes);
	}
	vec_push(&entry->symbols, symbol);
	return !message.failed;
}

static void parse_protobuf_entry(struct cursor *c, struct file_entry *entry)
{
	enum { PATH = 1, TYPE, MIN_VADDR, SYMBOL, DEX, ELF, MODULE };
	for (struct protobuf_field field, offset; protobuf_next(c, &field);) {
		if (field.number == PATH)
			entry->path = copy_text(entry, field.bytes);
		else if (field.number == TYPE)
			entry->type = field.value;
		else if (field.number == MIN_VADDR)
			entry->min_vaddr = field.value;
		else if (field.number == SYMBOL)
			c->failed = !parse_protobuf_symbol(field.bytes, entry);
		else if ((field.number == ELF || field.number == MODULE) &&
			 protobuf_next(&field.bytes, &offset))
			entry->min_vaddr_offset = offset.value;
	}
}

static struct error *read_files(struct simpleperf *simpleperf, struct cursor *c,
				void (*parse)(struct cursor *, struct file_entry *))
{
	for (size_t number = 1; cursor_left(c); number++) {
		SCOPED(file_entry_free) struct file_entry entry = { .path = "" };
		struct cursor bytes = cursor_slice(c, cursor_u32(c));
		parse(&bytes, &entry);
		if (bytes.failed)
			return error_new("symbols: the entry of file %zu is damaged", number);
		TRY(emit_entry(simpleperf, &entry));
	}
	return NULL;
}

bool simpleperf_wants_feature(uint64_t feature)
{
	return feature == FEATURE_SIMPLEPERF_FILE || feature == FEATURE_SIMPLEPERF_FILE2 ||
	       feature == FEATURE_SIMPLEPERF_META_INFO;
}

struct error *simpleperf_read_feature(struct simpleperf *simpleperf, uint64_t feature,
				      struct cursor body)
{
	switch (feature) {
	case FEATURE_SIMPLEPERF_FILE:
		return read_files(simpleperf, &body, parse_plain_entry);
	case FEATURE_SIMPLEPERF_FILE2:
		return read_files(simpleperf, &body, parse_protobuf_entry);
	case FEATURE_SIMPLEPERF_META_INFO:
		TRY(simpleperf_read_meta_info(simpleperf, &body));
		return body.failed ? error_new("meta info: its last value has no end") : NULL;
	default:
		return NULL;
	}
}

/* Before the file features, each binary and each symbol had a record of its own. */
static struct error *read_old_dso(struct simpleperf *simpleperf, struct cursor *body)
{
	struct file_entry entry = { .type = cursor_u64(body), .min_vaddr_offset = NO_FILE_OFFSET };
	uint64_t id = cursor_u64(body);
	entry.min_vaddr = cursor_u64(body);
	entry.path = strpool_intern(&simpleperf->strings, cursor_string(body));
	vec_push(&simpleperf->old_dsos, addressing_of(&entry));
	*idmap_at(&simpleperf->old_dso_index, id, 0) = (uint32_t)simpleperf->old_dsos.count;
	return check_path(entry.path);
}

static struct error *read_old_symbol(struct simpleperf *simpleperf, struct cursor *body)
{
	struct recorded_symbol symbol = { .address = cursor_u64(body) };
	symbol.size = cursor_u64(body);
	uint32_t dso = idmap_get(&simpleperf->old_dso_index, cursor_u64(body), 0);
	symbol.name = cursor_string(body);
	if (!dso)
		return error_new("its symbol belongs to no binary");
	struct symbols_record table = simpleperf->old_dsos.items[dso - 1];
	table.symbols = &symbol;
	table.count = 1;
	return sink_emit(simpleperf->sink,
			 &(struct record){ .type = RECORD_SYMBOLS, .symbols = table });
}

struct error *simpleperf_read_record(struct simpleperf *simpleperf, uint32_t type,
				     struct cursor *body)
{
	if (type == SIMPLEPERF_DSO)
		return read_old_dso(simpleperf, body);
	if (type == SIMPLEPERF_SYMBOL)
		return read_old_symbol(simpleperf, body);
	if (type != SIMPLEPERF_KERNEL_SYMBOL)
		return NULL;
	struct symbols_record table = { .path = KERNEL_NAME,
					.base = SYMBOLS_BY_ADDRESS,
					.kallsyms = cursor_bytes(body, cursor_u32(body)) };
	return sink_emit(simpleperf->sink,
			 &(struct record){ .type = RECORD_SYMBOLS, .symbols = table });
}

enum dso_kind simpleperf_map_kind(struct simpleperf *simpleperf, const char *path,
				  enum dso_kind fallback)
{
	uint32_t kind = idmap_get(&simpleperf->kinds, path_id(simpleperf, path), 0);
	return kind ? (enum dso_kind)(kind - 1) : fallback;
}

void simpleperf_free(struct simpleperf *simpleperf)
{
	vec_free(&simpleperf->events);
	strpool_free(&simpleperf->strings);
	idmap_free(&simpleperf->kinds);
	idmap_free(&simpleperf->old_dso_index);
	vec_free(&simpleperf->old_dsos);
}
