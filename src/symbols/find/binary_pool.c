#include "symbols/find/binary_pool.h"

#include <inttypes.h>

#define LARGEST_PAGE_BYTES 65536
#define CHUNK_BYTES 16384

struct search_answer {
	bool is_known;
	uint64_t start; /* of the map that it was sought for */
	struct binary *binary;
	struct search_log log;
};

struct binary_bucket {
	struct binary **items;
	size_t count, capacity;
};

/* Texts go in with their NUL, so that no two keys run together. */
static void append_text(struct buffer *key, const char *text)
{
	buffer_append(key, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* All that a search depends on, but for the map's start, which differs from run to run. */
static void describe_question(struct buffer *key, const struct places *places,
			      const struct wanted_binary *wanted)
{
	const struct origin *origin = &places->origin;
	bool is_here = host_is(origin);
	buffer_printf(key, "%d %s %d %s %" PRIu64 " %" PRIu64 ";", is_here, origin->arch->name,
		      wanted->kind, build_id_hex(&wanted->build_id).text, wanted->map.length,
		      wanted->map.offset);
	/* Without a build id, this host's files are judged by their inodes and dates. */
	if (is_here && !wanted->build_id.size)
		buffer_printf(key, "%" PRId64 " %" PRIu64 " %" PRIu64 ";", origin->recorded_at,
			      wanted->inode.number, wanted->inode.generation);
	if (wanted->kind == DSO_USER)
		buffer_printf(key, "%" PRIu64 " %d;", wanted->map.start % LARGEST_PAGE_BYTES,
			      wanted->map.start > UINT32_MAX);
	append_text(key, wanted->path);
	append_text(key, build_id_hex(&wanted->kernel_id).text);
	append_text(key, wanted->given);
	append_text(key, origin->kernel_release);
	append_text(key, origin->byte_order);
	vec_each(tree, &places->given)
		append_text(key, tree_root(*tree));
}

static struct search_answer *answer_to(struct binary_pool *pool, const struct buffer *question)
{
	uint32_t id = strpool_id(&pool->questions, question->items, question->count);
	vec_extend_to(&pool->answers, (size_t)id + 1);
	return &pool->answers.items[id];
}

/* What is quick to compare. The kind keeps the kernel's binaries apart from those of programs,
 * which other threads may be loading meanwhile. */
static void describe_outline(struct buffer *key, enum dso_kind kind, const struct binary *binary)
{
	buffer_printf(key, "%d %" PRIu64, kind, binary_archive_offset(binary));
	const struct elf_file *file;
	for (size_t i = 0; (file = binary_part(binary, i)); i++)
		buffer_printf(key, ";%" PRIu64 " %s", file->size,
			      build_id_hex(&file->build_id).text);
	/* A debug file's segments may have been placed by the map. */
	vec_each(segment, &binary_file(binary)->segments)
		buffer_printf(key, ",%" PRIu64 " %" PRIu64, segment->offset, segment->file_size);
}

static bool has_same_bytes(const struct elf_file *a, const struct elf_file *b)
{
	uint8_t left[CHUNK_BYTES], right[CHUNK_BYTES];
	for (uint64_t at = 0; at < a->size; at += CHUNK_BYTES) {
		size_t size = (size_t)MIN(a->size - at, CHUNK_BYTES);
		if (!elf_file_read(a, at, left, size) || !elf_file_read(b, at, right, size) ||
		    memcmp(left, right, size) != 0)
			return false;
	}
	return true;
}

/* For two of one outline. */
static bool is_same_binary(const struct binary *a, const struct binary *b)
{
	const struct elf_file *file;
	for (size_t i = 0; (file = binary_part(a, i)); i++) {
		const struct elf_file *other = binary_part(b, i);
		if (!file->build_id.size && strcmp(file->path, other->path) != 0 &&
		    !has_same_bytes(file, other))
			return false;
	}
	return true;
}

/* Takes over `binary`, and returns it or the same one from an earlier search. */
static struct binary *adopt(struct binary_pool *pool, enum dso_kind kind, struct binary *binary)
{
	SCOPED(vec_free) struct buffer outline = { 0 };
	describe_outline(&outline, kind, binary);
	uint32_t id = strpool_id(&pool->outlines, outline.items, outline.count);
	vec_extend_to(&pool->binaries, (size_t)id + 1);
	struct binary_bucket *known = &pool->binaries.items[id];
	vec_each(other, known) {
		if (is_same_binary(*other, binary)) {
			binary_close(binary);
			return *other;
		}
	}
	vec_push(known, binary);
	return binary;
}

static struct search_log copy_of(const struct search_log *log)
{
	struct search_log copy = *log;
	copy.lines = (struct buffer){ 0 };
	if (log->lines.count)
		buffer_append(&copy.lines, log->lines.items, log->lines.count);
	return copy;
}

struct binary *binary_pool_find(struct binary_pool *pool, const struct places *places,
				const struct wanted_binary *wanted, struct search_log *log)
{
	SCOPED(vec_free) struct buffer question = { 0 };
	describe_question(&question, places, wanted);
	struct search_answer *answer = answer_to(pool, &question);
	if (answer->log.depends_on_start && answer->start != wanted->map.start) {
		buffer_printf(&question, "%" PRIu64, wanted->map.start);
		answer = answer_to(pool, &question);
	}
	if (!answer->is_known) {
		struct binary *binary = find_binary(places, wanted, &answer->log);
		answer->binary = binary ? adopt(pool, wanted->kind, binary) : NULL;
		answer->start = wanted->map.start;
		answer->is_known = true;
	}
	*log = copy_of(&answer->log);
	return answer->binary;
}

void binary_pool_free(struct binary_pool *pool)
{
	vec_each(answer, &pool->answers)
		vec_free(&answer->log.lines);
	vec_each(known, &pool->binaries) {
		vec_each(binary, known)
			binary_close(*binary);
		vec_free(known);
	}
	vec_free(&pool->answers);
	vec_free(&pool->binaries);
	strpool_free(&pool->questions);
	strpool_free(&pool->outlines);
}
