#include "query/call_tree.h"

#include "base/text.h"
#include "query/top.h"

const char *const call_root_names[] = { "none", "comm", "thread", "process", NULL };

void call_tree_start(struct call_tree *tree)
{
	*tree = (struct call_tree){ 0 };
	vec_push(&tree->labels, (struct call_label){ .name = "all", .dso = "", .kind = CALL_TASK });
	vec_extend_to(&tree->nodes, 1);
}

uint32_t call_tree_label(struct call_tree *tree, struct call_label label)
{
	uint32_t name = strpool_id(&tree->names, label.name, strlen(label.name));
	uint32_t dso = strpool_id(&tree->names, label.dso, strlen(label.dso));
	uint32_t shown =
		label.shown ? strpool_id(&tree->names, label.shown, strlen(label.shown)) : 0;
	uint32_t *id =
		idmap_at(&tree->label_index, pack_ids(name, dso), shown * CALL_KINDS + label.kind);
	if (!*id) {
		vec_push(&tree->labels,
			 (struct call_label){ .name = strpool_text(&tree->names, name),
					      .dso = strpool_text(&tree->names, dso),
					      .shown = shown ? strpool_text(&tree->names, shown)
							     : NULL,
					      .kind = label.kind });
		*id = last_id(&tree->labels);
	}
	return *id;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t label)
{
	/* Most nodes have one child, which then costs no hashing. */
	uint32_t *slot = &tree->nodes.items[parent].first_child;
	if (*slot && tree->nodes.items[*slot].label != label)
		slot = idmap_at(&tree->later_children, parent, label);
	if (*slot)
		return *slot;
	*slot = (uint32_t)tree->nodes.count;
	vec_push(&tree->nodes, (struct call_node){ .parent = parent, .label = label });
	return last_id(&tree->nodes);
}

int call_label_compare(const struct call_label *a, const struct call_label *b)
{
	int order = strcmp(a->name, b->name);
	order = order ? order : strcmp(a->dso, b->dso);
	order = order || !a->shown || !b->shown ? order : strcmp(a->shown, b->shown);
	return order ? order : COMPARE(a->kind, b->kind);
}

static int compare_later_first(const void *left, const void *right)
{
	return call_label_compare(*(struct call_label *const *)right,
				  *(struct call_label *const *)left);
}

/* Only the labels are sorted: their nodes then go before their siblings, last name first. */
void call_tree_finish(struct call_tree *tree)
{
	struct call_node *nodes = tree->nodes.items;
	SCOPED(free_at) uint32_t *first_of_label = xcalloc(tree->labels.count, sizeof(uint32_t));
	SCOPED(free_at) uint32_t *next_of_label = xcalloc(tree->nodes.count, sizeof(uint32_t));
	for (uint32_t id = last_id(&tree->nodes); id; id--) {
		struct call_node *node = &nodes[id], *parent = &nodes[node->parent];
		cost_add(&node->total, &node->self);
		cost_add(&parent->total, &node->total);
		/* The eldest child comes by last, so here it is an only one. */
		if (parent->first_child == id)
			continue;
		parent->first_child = 0;
		next_of_label[id] = first_of_label[node->label];
		first_of_label[node->label] = id;
	}
	cost_add(&nodes->total, &nodes->self);

	SCOPED(vec_free) VEC(struct call_label *) order = { 0 };
	vec_each(label, &tree->labels) {
		if (first_of_label[row_id(&tree->labels, label)])
			vec_push(&order, label);
	}
	vec_sort(&order, compare_later_first);
	vec_each(label, &order) {
		for (uint32_t id = first_of_label[row_id(&tree->labels, *label)]; id;
		     id = next_of_label[id]) {
			nodes[id].next_sibling = nodes[nodes[id].parent].first_child;
			nodes[nodes[id].parent].first_child = id;
		}
	}
	idmap_free(&tree->later_children);
}

void call_tree_free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->labels);
	strpool_free(&tree->names);
	idmap_free(&tree->label_index);
	idmap_free(&tree->later_children);
}

static uint32_t call_tree_skip(const struct call_tree *tree, uint32_t node, size_t *depth)
{
	const struct call_node *nodes = tree->nodes.items;
	for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
		--*depth;
	return nodes[node].next_sibling;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, size_t *depth)
{
	if (!tree->nodes.items[node].first_child)
		return call_tree_skip(tree, node, depth);
	++*depth;
	return tree->nodes.items[node].first_child;
}

bool call_label_is_library(const char *name)
{
	return text_ends_with(name, ".so") || strstr(name, ".so.") ||
	       text_starts_with(name, "[vdso") || text_equal(name, "linker") ||
	       text_equal(name, "linker64") || text_ends_with(name, ".oat");
}

static enum call_kind kind_of(const struct call_labeller *labeller, const struct frame *frame)
{
	const struct catalog *catalog = labeller->profile->catalog;
	const struct function *function = &catalog->functions.items[frame->function];
	const struct dso *dso = catalog_dso_of(catalog, frame->function);
	bool is_detailed = !labeller->options.merge_binaries;
	if (!*dso->name)
		return CALL_TASK;
	if (frame->inlined)
		return CALL_INLINED;
	if (is_detailed && (!function_is_named(function) || function_is_marker(function) ||
			    text_equal(dso->name, HIDDEN_NAME)))
		return CALL_UNKNOWN;
	if (dso_kind_is_kernel(dso->kind))
		return CALL_KERNEL;
	if (dso->kind == DSO_JIT || path_is_jitted(dso->name) ||
	    (is_detailed && dso->kind == DSO_DEX))
		return CALL_JIT;
	return is_detailed && call_label_is_library(dso->name) ? CALL_LIBRARY : CALL_APPLICATION;
}

static uint32_t add_frame_label(struct call_labeller *labeller, const struct frame *frame)
{
	const struct catalog *catalog = labeller->profile->catalog;
	const char *name = catalog->functions.items[frame->function].name;
	const char *dso = catalog_dso_of(catalog, frame->function)->name, *shown = NULL;
	struct function_rows *functions = labeller->profile->view->functions;
	struct function_row row = function_rows_get(functions, frame->function);
	if ((name || !text_equal(row.name, UNKNOWN_NAME)) && *dso &&
	    !labeller->options.merge_binaries) {
		name = row.name;
		dso = catalog_dso_of(catalog, row.key)->name;
		shown = function_rows_shown(functions, row.key);
	}
	SCOPED(free_at) char *bracketed = name || dso[0] == '[' ? NULL : xasprintf("[%s]", dso);
	if (!name)
		name = bracketed ? bracketed : dso;
	if (labeller->options.merge_binaries || text_equal(dso, UNKNOWN_NAME))
		dso = "";
	return call_tree_label(labeller->tree,
			       (struct call_label){ .name = name,
						    .dso = dso,
						    .shown = shown,
						    .kind = kind_of(labeller, frame) });
}

static void prepare(struct call_labeller *labeller)
{
	const struct catalog *catalog = labeller->profile->catalog;
	labeller->frames = xcalloc(catalog->frames.count, sizeof(uint32_t));
	labeller->functions = xcalloc(2 * catalog->functions.count, sizeof(uint32_t));
	labeller->threads = xcalloc(catalog->threads.count, sizeof(uint32_t));
}

uint32_t call_label_of_frame(struct call_labeller *labeller, uint32_t id)
{
	if (!labeller->frames)
		prepare(labeller);
	if (labeller->frames[id])
		return labeller->frames[id];
	const struct frame *frame = &labeller->profile->catalog->frames.items[id];
	uint32_t *label = &labeller->functions[2 * (size_t)frame->function + frame->inlined];
	if (!*label)
		*label = add_frame_label(labeller, frame);
	return labeller->frames[id] = *label;
}

/* The caller owns it. */
static char *root_name(const struct catalog *catalog, uint32_t id, enum call_root root)
{
	const struct thread *thread = &catalog->threads.items[id];
	const struct process *process = catalog_process_of(catalog, id);
	const char *name = root == ROOT_PROCESS && process->name ? process->name : thread->name;
	int32_t number = root == ROOT_PROCESS ? process->pid : thread->tid;
	if (root == ROOT_PROCESS && !process->name && number != NO_ID)
		name = NULL;
	if (root == ROOT_COMM || !name || number == NO_ID)
		return top_task_label(name, number);
	return xasprintf("%s %d", name, number);
}

uint32_t call_label_of_thread(struct call_labeller *labeller, uint32_t id)
{
	const struct catalog *catalog = labeller->profile->catalog;
	const struct thread *thread = &catalog->threads.items[id];
	if (!labeller->threads)
		prepare(labeller);
	uint32_t *label = &labeller->threads[id];
	if (*label || labeller->options.root == ROOT_NONE ||
	    (!thread->name && thread->tid == NO_ID))
		return *label;
	SCOPED(free_at) char *name = root_name(catalog, id, labeller->options.root);
	return *label = call_tree_label(
		       labeller->tree,
		       (struct call_label){ .name = name, .dso = "", .kind = CALL_TASK });
}

uint32_t call_label_of_root(struct call_labeller *labeller, struct sample_origin origin,
			    uint32_t node)
{
	const struct grouping *grouping = labeller->options.root_grouping;
	if (!grouping)
		return call_label_of_thread(labeller, origin.thread);
	const struct selection *selection = &labeller->profile->selection;
	struct group of_frame =
		group_of_frame(grouping, selection, node_frame(&selection->view, node));
	struct group of_task = group_of_task(grouping, selection, origin);
	struct group group = group_join(grouping, &of_frame, &of_task);
	SCOPED(free_at) char *name = group_describe(grouping, &group);
	return call_tree_label(labeller->tree,
			       (struct call_label){ .name = name, .dso = "", .kind = CALL_TASK });
}

void call_labeller_free(struct call_labeller *labeller)
{
	free(labeller->frames);
	free(labeller->functions);
	free(labeller->threads);
}

/* What a node of the view became, under the root that last reached it. */
struct merged_node {
	uint32_t root, node;
};

struct builder {
	struct call_labeller labeller;
	struct merged_node *merged;
	VEC(uint32_t) path;
};

/* Walks up only as far as the first node that has been merged already. */
static uint32_t merge_stack(struct builder *builder, uint32_t root, uint32_t node)
{
	const struct stack_node *nodes = builder->labeller.profile->view->nodes.items;
	struct merged_node *merged = builder->merged;
	for (; node && (!merged[node].node || merged[node].root != root); node = nodes[node].parent)
		vec_push(&builder->path, node);
	uint32_t leaf = node ? merged[node].node : root;
	while (builder->path.count) {
		node = builder->path.items[--builder->path.count];
		leaf = call_tree_child(builder->labeller.tree, leaf,
				       call_label_of_frame(&builder->labeller, nodes[node].frame));
		merged[node] = (struct merged_node){ .root = root, .node = leaf };
	}
	return leaf;
}

void call_tree_build(struct call_tree *tree, const struct profile *profile,
		     struct call_tree_options options)
{
	struct builder builder = { .labeller = { tree, profile, options },
				   .merged = xcalloc(profile->view->nodes.count,
						     sizeof(*builder.merged)) };

	call_tree_start(tree);
	vec_reserve(&tree->nodes, profile->view->nodes.count);

	/* Entries are taken root by root, through a list for each, counted from 1. */
	SCOPED(vec_free) VEC(uint32_t) first_of_root = { 0 };
	SCOPED(free_at) uint32_t *next = xcalloc(profile->entries.count + 1, sizeof(*next));
	for (uint32_t id = (uint32_t)profile->entries.count; id; id--) {
		const struct profile_entry *entry = &profile->entries.items[id - 1];
		uint32_t label =
			call_label_of_root(&builder.labeller, origin_of_entry(entry), entry->node);
		uint32_t root = label ? call_tree_child(tree, 0, label) : 0;
		vec_extend_to(&first_of_root, (size_t)root + 1);
		next[id] = first_of_root.items[root];
		first_of_root.items[root] = id;
	}
	for (uint32_t root = 0; root < first_of_root.count; root++) {
		for (uint32_t id = first_of_root.items[root]; id; id = next[id]) {
			const struct profile_entry *entry = &profile->entries.items[id - 1];
			uint32_t leaf = merge_stack(&builder, root, entry->node);
			cost_add(&tree->nodes.items[leaf].self, &entry->cost);
			tree->nodes.items[leaf].is_leaf = true;
		}
	}
	call_tree_finish(tree);
	call_labeller_free(&builder.labeller);
	free(builder.merged);
	vec_free(&builder.path);
}
