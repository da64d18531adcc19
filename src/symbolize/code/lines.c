/* The line table of each piece of code, with its inlined calls. */
#include "symbolize/code/state.h"

static bool is_same_answer(const struct source_query *a, const struct source_query *b)
{
	if (a->depth != b->depth)
		return false;
	for (size_t i = 0; i < a->depth; i++) {
		const struct source_frame *left = &a->frames[i], *right = &b->frames[i];
		if (left->line != right->line || left->file != right->file ||
		    left->function != right->function)
			return false;
	}
	return true;
}

static uint32_t place_of(struct code *code, const struct source_query *answer,
			 struct code_names *names, struct idmap *index)
{
	uint32_t caller = 0;
	for (size_t i = answer->depth <= MAX_INLINE_DEPTH ? answer->depth : 0; i--;) {
		const struct source_frame *frame = &answer->frames[i];
		struct code_place place = { .caller = caller,
					    .function = code_name_id(names, frame->function),
					    .file = code_name_id(names, frame->file),
					    .line = frame->line };
		uint32_t *id = idmap_at(
			index, hash_pair(pack_ids(place.function, place.file), place.line), caller);
		if (!*id) {
			vec_push(&code->places, place);
			*id = (uint32_t)code->places.count;
		}
		caller = *id;
	}
	return caller;
}

static void add_lines(struct code *code, const struct source_query *query, struct code_names *names)
{
	struct idmap index = { 0 };
	const struct source_query *last = &(struct source_query){ 0 };
	for (size_t i = 0; i <= query->later_count; i++) {
		const struct source_query *answer = i ? &query->later[i - 1] : query;
		if (is_same_answer(answer, last))
			continue;
		struct code_line line = { .offset = (uint32_t)(answer->address - code->address),
					  .place = place_of(code, answer, names, &index) };
		if (code->lines.count && vec_last(&code->lines)->offset == line.offset)
			code->lines.count--;
		vec_push(&code->lines, line);
		last = answer;
	}
	idmap_free(&index);
	if (code->places.count && code->quality != CODE_FRAGMENT)
		code->quality = CODE_WITH_LINES;
}

void code_find_lines(struct binary *binary, unsigned jobs, struct code_names *names,
		     struct codes *codes)
{
	SCOPED(vec_free) VEC(struct source_query) queries = { 0 };
	vec_each(code, codes)
		vec_push(&queries,
			 (struct source_query){ .address = code->address,
						.end = code->address + code->bytes.size });
	binary_find_sources(binary, queries.items, queries.count, jobs);
	for (size_t i = 0; i < queries.count; i++)
		add_lines(&codes->items[i], &queries.items[i], names);
}
