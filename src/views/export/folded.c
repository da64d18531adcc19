#include "views/export/folded.h"

#include "output/escape.h"
#include "output/value.h"
#include "query/call_tree.h"

static void append_frame(struct buffer *line, const struct call_label *label)
{
	static const char *const marks[CALL_KINDS] = {
		[CALL_KERNEL] = "_[k]", [CALL_JIT] = "_[j]", [CALL_INLINED] = "_[i]"
	};
	size_t start = line->count;
	escape_terminal(line, label->name);
	/* Java signatures hold semicolons, which would split the frame. */
	for (size_t i = start; i < line->count; i++) {
		if (line->items[i] == ';')
			line->items[i] = ':';
	}
	if (marks[label->kind])
		buffer_puts(line, marks[label->kind]);
}

void export_folded(FILE *stream, const struct profile *profile)
{
	SCOPED(call_tree_free) struct call_tree tree;
	SCOPED(vec_free) struct buffer line = { 0 };
	SCOPED(vec_free) VEC(size_t) lengths = { 0 }; /* of the line, at each depth */
	call_tree_build(&tree, profile,
			(struct call_tree_options){ .root = ROOT_COMM, .merge_binaries = true });
	size_t depth = 0;
	vec_push(&lengths, 0);
	for (uint32_t id = 0; (id = call_tree_next(&tree, id, &depth));) {
		const struct call_node *node = &tree.nodes.items[id];
		vec_extend_to(&lengths, depth + 1);
		line.count = lengths.items[depth - 1];
		buffer_puts(&line, depth > 1 ? ";" : "");
		append_frame(&line, call_label_of(&tree, id));
		lengths.items[depth] = line.count;
		if (node->is_leaf)
			fprintf(stream, "%s %s\n", buffer_text(&line),
				format_number(node->self.weight, STYLE_PLAIN).text);
	}
}
