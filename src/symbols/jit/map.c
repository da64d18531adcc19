#include "symbols/jit/map.h"

#include "base/bounds.h"
#include "base/vec.h"
#include "symbols/words.h"

struct line {
	uint64_t start, size;
	struct bytes name;
};

/* A query, and where to look for one that is still open: at itself, until it is answered. */
struct slot {
	struct jit_query *query;
	size_t next_open;
};

static int compare_slots(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;
	return COMPARE(a->query->address, b->query->address);
}

static size_t count_below(const struct slot *slots, size_t count, uint64_t address)
{
	return count_while(i, count, slots[i].query->address < address);
}

static size_t first_open(struct slot *slots, size_t from)
{
	while (slots[from].next_open != from)
		from = slots[from].next_open = slots[slots[from].next_open].next_open;
	return from;
}

static bool parse_line(struct bytes text, struct line *out)
{
	if (!parse_hex(take_word(&text), &out->start) || !parse_hex(take_word(&text), &out->size))
		return false;
	skip_blanks(&text);
	out->name = text;
	return text.size && text.size <= MAX_NAME_BYTES;
}

bool jit_name_has_inlines(struct bytes name)
{
	return memmem(name.data, name.size, "->", 2) && !memchr(name.data, ' ', name.size) &&
	       !memmem(name.data, name.size, "operator->", strlen("operator->")) &&
	       !bytes_start_with(name, "RegExp:", strlen("RegExp:"));
}

void jit_map_find(struct bytes text, struct jit_query *queries, size_t count, struct arena *names)
{
	SCOPED(vec_free) VEC(struct line) lines = { 0 };
	for (struct line line; text.size;) {
		if (parse_line(take_line(&text), &line))
			vec_push(&lines, line);
	}

	SCOPED(free_at) struct slot *slots = xcalloc(count + 1, sizeof(*slots));
	for (size_t i = 0; i < count; i++) {
		queries[i].symbol = (struct symbol){ 0 };
		slots[i].query = &queries[i];
	}
	qsort(slots, count, sizeof(*slots), compare_slots);
	for (size_t i = 0; i <= count; i++)
		slots[i].next_open = i;

	for (size_t number = lines.count; number--;) {
		const struct line *line = &lines.items[number];
		struct symbol symbol = { .address = line->start, .size = line->size };
		for (size_t i = first_open(slots, count_below(slots, count, line->start));
		     i < count && slots[i].query->address - line->start < line->size;
		     i = first_open(slots, i)) {
			if (!symbol.name)
				symbol.name = arena_text(names, (const char *)line->name.data,
							 line->name.size);
			slots[i].query->symbol = symbol;
			slots[i].next_open = i + 1;
		}
	}
}
