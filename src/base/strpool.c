#include "base/strpool.h"

uint32_t strpool_id(struct strpool *pool, const void *data, size_t length)
{
	uint64_t hash = hash_bytes(data, length);
	for (uint32_t collisions = 0;; collisions++) {
		uint32_t *id = idmap_at(&pool->index, hash, collisions);
		if (!*id) {
			const char *copy = arena_text(&pool->arena, data, length);
			vec_push(&pool->strings,
				 (struct pooled_string){ .text = copy, .length = length });
			return *id = (uint32_t)pool->strings.count;
		}
		const struct pooled_string *known = &pool->strings.items[*id - 1];
		if (known->length == length && (!length || memcmp(known->text, data, length) == 0))
			return *id;
	}
}

const char *strpool_text(const struct strpool *pool, uint32_t id)
{
	return pool->strings.items[id - 1].text;
}

const char *strpool_intern(struct strpool *pool, const char *text)
{
	return text ? strpool_text(pool, strpool_id(pool, text, strlen(text))) : NULL;
}

void strpool_free(struct strpool *pool)
{
	arena_free(&pool->arena);
	idmap_free(&pool->index);
	vec_free(&pool->strings);
}
