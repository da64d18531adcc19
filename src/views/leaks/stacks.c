#include "views/leaks/stacks.h"

#include <fnmatch.h>

#include "base/text.h"

#define TRACING_FUNCTIONS "trace_event_* perf_trace_* __traceiter_* trace_*alloc* *trace_buffer_*"
#define SYSTEM_CALL_FUNCTIONS "ioctl __ioctl __GI_*ioctl syscall"
#define C_LIBRARIES "libc.so* libc-*.so ld-musl-* libpthread* libuClibc*"
/* A library that makes a driver's system call within so many frames only wraps it. */
#define MAX_WRAPPER_FRAMES 3

enum answer { NOT_ASKED, NO, YES };

static uint32_t parent_of(const struct stack_view *view, uint32_t node)
{
	return view->nodes.items[node].parent;
}

static bool is_in_kernel(const struct stack_view *view, uint32_t node)
{
	return dso_kind_is_kernel(node_dso(view, node)->kind);
}

/* What a sample has in place of its address, on machines that record none. */
static bool is_blank(const struct stack_view *view, uint32_t node)
{
	return !node_function(view, node)->name && !node_location(view, node)->offset;
}

/* The outermost of the frames that share a node's address. */
static uint32_t holder_of(const struct stack_view *view, uint32_t node)
{
	while (node && node_frame(view, node)->inlined)
		node = parent_of(view, node);
	return node;
}

static bool matches_any(const char *patterns, const char *name)
{
	SCOPED(free_at) char *copy = xstrdup(patterns ? patterns : "");
	for (char *rest = copy, *pattern; (pattern = strsep(&rest, " "));) {
		if (*pattern && fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static bool is_allocator(struct leak_stacks *stacks, uint32_t node)
{
	const struct leak_preset *preset = stacks->preset;
	uint8_t *answer =
		&stacks->allocator_answers.items[node_frame(stacks->view, node)->function];
	if (*answer)
		return *answer == YES;
	const char *name = function_name(node_function(stacks->view, node));
	const char *dso = node_dso(stacks->view, node)->name;
	bool is_own = text_equal(name, GAP_NAME) || matches_any(preset->allocators, name) ||
		      matches_any(preset->libraries, dso) ||
		      (is_in_kernel(stacks->view, node) && matches_any(TRACING_FUNCTIONS, name)) ||
		      (preset->is_driver &&
		       (matches_any(SYSTEM_CALL_FUNCTIONS, name) || matches_any(C_LIBRARIES, dso)));
	*answer = is_own ? YES : NO;
	return is_own;
}

/* Stays at `node` rather than leave nothing of the stack, or nothing of its kernel part. */
static uint32_t skip_allocator(struct leak_stacks *stacks, uint32_t node)
{
	const struct stack_view *view = stacks->view;
	uint32_t at = node;
	while (at && (is_allocator(stacks, at) || is_allocator(stacks, holder_of(view, at))))
		at = parent_of(view, at);
	if (!at || is_in_kernel(view, at) != is_in_kernel(view, node))
		return node;
	return text_equal(function_name(node_function(view, at)), TRUNCATED_NAME) ? node : at;
}

static uint32_t skip_wrapper(struct leak_stacks *stacks, uint32_t node)
{
	const struct stack_view *view = stacks->view;
	const char *library = node_dso(view, node)->name;
	uint32_t at = node;
	for (int frames = 0; frames < MAX_WRAPPER_FRAMES && strstr(library, ".so"); frames++) {
		at = parent_of(view, holder_of(view, at));
		if (!at || !*node_dso(view, at)->path || is_allocator(stacks, at))
			break;
		if (node_dso(view, at)->name != library)
			return at;
	}
	return node;
}

static uint32_t find_driver_caller(struct leak_stacks *stacks, uint32_t node)
{
	const struct stack_view *view = stacks->view;
	uint32_t user = node;
	while (user && is_in_kernel(view, user))
		user = parent_of(view, user);
	if (!user)
		return skip_allocator(stacks, node);
	uint32_t caller = skip_allocator(stacks, user);
	for (; user != caller; user = parent_of(view, user)) {
		if (matches_any(stacks->preset->libraries, node_dso(view, user)->name))
			return caller;
	}
	return skip_wrapper(stacks, caller);
}

static uint32_t find_caller(struct leak_stacks *stacks, uint32_t node, uint32_t call_site)
{
	const struct stack_view *view = stacks->view;
	if (stacks->preset->is_driver)
		return find_driver_caller(stacks, node);
	/* A probed function may have any of several names. */
	if (stacks->preset->is_heap && parent_of(view, holder_of(view, node)))
		return skip_allocator(stacks, parent_of(view, holder_of(view, node)));
	const struct catalog *catalog = view->catalog;
	const char *name =
		call_site ? catalog->functions.items[catalog_holder(catalog, call_site)].name
			  : NULL;
	for (uint32_t at = node; call_site && at; at = parent_of(view, at)) {
		if (view->nodes.items[at].location == call_site ||
		    (name && node_function(view, holder_of(view, at))->name == name))
			return skip_allocator(stacks, at);
	}
	return skip_allocator(stacks, node);
}

uint32_t leak_program_frame(const struct stack_view *view, uint32_t node)
{
	while (node && (is_in_kernel(view, node) || !node_function(view, node)->name ||
			!*node_dso(view, node)->path ||
			matches_any(C_LIBRARIES, node_dso(view, node)->name)))
		node = parent_of(view, node);
	return node;
}

bool leak_stack_has_kernel_function(const struct stack_view *view, uint32_t node,
				    const char *patterns)
{
	for (; node && is_in_kernel(view, node); node = parent_of(view, node)) {
		if (matches_any(patterns, function_name(node_function(view, node))))
			return true;
	}
	return false;
}

static uint32_t descend(struct leak_stacks *stacks, uint32_t parent, uint32_t location)
{
	uint32_t *node = idmap_at(&stacks->splices, parent, location);
	if (!*node)
		*node = stack_view_descend(stacks->view, parent, location,
					   stacks->selection->filter.view.inlines);
	return *node;
}

static uint32_t with_call_site(struct leak_stacks *stacks, uint32_t node, uint32_t call_site)
{
	const struct stack_view *view = stacks->view;
	if (node && is_blank(view, node))
		node = parent_of(view, node);
	if (!call_site)
		return node;
	if (!node || !is_in_kernel(view, node))
		return descend(stacks, node, call_site);
	uint32_t leaf = view->nodes.items[node].location;
	uint32_t rest = parent_of(view, holder_of(view, node));
	if ((rest && is_in_kernel(view, rest)) || leaf == call_site)
		return node;
	return descend(stacks, descend(stacks, rest, call_site), leaf);
}

/* The stack that ends in `node`, without the callers of `root`. */
static uint32_t cut_above(struct leak_stacks *stacks, uint32_t node, uint32_t root)
{
	const struct stack_view *view = stacks->view;
	SCOPED(vec_free) VEC(uint32_t) locations = { 0 };
	for (uint32_t end = parent_of(view, root); node != end; node = parent_of(view, node)) {
		if (node == root || !node_frame(view, node)->inlined)
			vec_push(&locations, view->nodes.items[node].location);
	}
	uint32_t cut = 0;
	while (locations.count)
		cut = descend(stacks, cut, locations.items[--locations.count]);
	return cut;
}

uint32_t leak_stack_of_call(struct leak_stacks *stacks, uint32_t entry, uint32_t return_node)
{
	const struct stack_view *view = stacks->view;
	if (!entry || !return_node || is_blank(view, entry) || is_blank(view, return_node))
		return entry;
	uint32_t probed = holder_of(view, entry), caller = holder_of(view, parent_of(view, probed));
	uint32_t returned_to = node_function_key(view, holder_of(view, return_node));
	/* ftrace's stack at a return begins in the function itself. */
	if (returned_to == node_function_key(view, probed) ||
	    (caller && returned_to == node_function_key(view, caller)))
		return entry;
	return descend(stacks, return_node, view->nodes.items[entry].location);
}

uint64_t leak_frame_offset(const struct stack_view *view, uint32_t node)
{
	const struct location *location = node_location(view, node);
	uint64_t start = node_function(view, node)->address;
	return location->has_offset && start && location->address > start
		       ? location->address - start
		       : 0;
}

uint64_t leak_frame_identity(const struct stack_view *view, uint32_t node)
{
	uint32_t line = node_frame(view, node)->line;
	uint64_t place = node_function(view, node)->name ? leak_frame_offset(view, node)
							 : node_location(view, node)->address;
	return pack_ids(node_function_key(view, node), line ? ~line : (uint32_t)place);
}

static uint32_t identity_of(struct leak_stacks *stacks, uint32_t node)
{
	vec_extend_to(&stacks->identities, stacks->view->nodes.count);
	uint32_t *identities = stacks->identities.items;
	for (uint32_t at = node; at && !identities[at]; at = parent_of(stacks->view, at))
		vec_push(&stacks->path, at);
	while (stacks->path.count) {
		uint32_t at = stacks->path.items[--stacks->path.count];
		uint32_t *first = densemap_at(&stacks->identity_index,
					      identities[parent_of(stacks->view, at)],
					      leak_frame_identity(stacks->view, at));
		if (!*first)
			*first = at;
		identities[at] = *first;
	}
	return identities[node];
}

/* Where an interrupt's entry is not to be seen, only the frames up to the call site are surely its
 * own; and without one, the user's frames are surely not. */
static uint32_t guess_entry(const struct stack_view *view, uint32_t node, uint32_t call_site)
{
	uint32_t outermost = 0;
	for (; node && is_in_kernel(view, node); node = parent_of(view, node)) {
		outermost = node;
		if (view->nodes.items[node].location == call_site &&
		    !node_frame(view, node)->inlined)
			break;
	}
	return outermost;
}

struct leak_site leak_site_of(struct leak_stacks *stacks, uint32_t node, uint32_t call_site,
			      enum interrupt_kind hint)
{
	uint32_t *id = densemap_at(&stacks->site_index, node, pack_ids(hint, call_site));
	if (*id)
		return stacks->sites.items[*id - 1];
	struct leak_site site = { .node = with_call_site(stacks, node, call_site) };
	struct interrupt interrupt = interrupt_of_stack(&stacks->interrupts, site.node, hint);
	site.interrupt = interrupt.kind;
	if (interrupt.kind) {
		uint32_t entry = interrupt.entry ? interrupt.entry
						 : guess_entry(stacks->view, site.node, call_site);
		site.node = entry ? cut_above(stacks, site.node, entry) : 0;
	}
	site.caller = site.node ? find_caller(stacks, site.node, call_site) : 0;
	site.is_kept = selection_keeps_paths(stacks->selection, &site.node, 1);
	uint32_t frame = stacks->view->nodes.items[site.caller].frame;
	site.node = selection_shown_node(stacks->selection, site.node);
	site.caller = selection_shown_node(stacks->selection, site.caller);
	site.is_moved = stacks->view->nodes.items[site.caller].frame != frame;
	site.identity = identity_of(stacks, site.node);
	vec_push(&stacks->sites, site);
	*id = (uint32_t)stacks->sites.count;
	return site;
}

void leak_stacks_init(struct leak_stacks *stacks, struct selection *selection,
		      const struct leak_preset *preset)
{
	*stacks = (struct leak_stacks){ .selection = selection,
					.view = &selection->view,
					.preset = preset,
					.interrupts = { .view = &selection->view } };
	vec_extend_to(&stacks->allocator_answers, selection->catalog->functions.count);
}

void leak_stacks_free(struct leak_stacks *stacks)
{
	interrupt_finder_free(&stacks->interrupts);
	vec_free(&stacks->allocator_answers);
	vec_free(&stacks->sites);
	vec_free(&stacks->identities);
	densemap_free(&stacks->site_index);
	idmap_free(&stacks->splices);
	densemap_free(&stacks->identity_index);
	vec_free(&stacks->path);
}
