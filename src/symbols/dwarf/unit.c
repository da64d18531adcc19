#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/text.h"

#define MAX_NESTING 1000

/* A function, or an inlined call, that holds some of the addresses. */
struct scope {
	size_t caller; /* 0 for a function */
	size_t depth;
	const char *function;
	const char *call_file;
	uint32_t call_line;
};

/* An address to answer: a query's own, or a later one before its end. */
struct point {
	uint64_t address;
	struct source_query *query;
	size_t scope;
};

struct walk {
	struct unit_reader *reader;
	Dwarf_Die *root;
	const struct split_unit *split;
	const char *directory;
	VEC(struct point) points; /* by address */
	size_t unplaced;
	bool has_spans;
	/* Also looks inside the functions that hold no address, for lambdas and local classes. */
	bool is_thorough;
	VEC(struct scope) scopes; /* the first stands for none */
	struct idmap path_of_name;
	VEC(const struct source_frame *) answers; /* each once */
	struct idmap answer_index, file_numbers;
};

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
	dwarf_check_memory();
	return text;
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;
	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

static const char *function_name(Dwarf_Die *die)
{
	const char *name = text_attribute(die, DW_AT_linkage_name);
	if (!name)
		name = text_attribute(die, DW_AT_MIPS_linkage_name);
	return name ? name : text_attribute(die, DW_AT_name);
}

/* libdw joins a file to its directory, but not a relative directory to the unit's. The result
 * outlasts libdw's handle. */
static const char *full_path(struct walk *walk, const char *name)
{
	const char *directory = walk->directory;
	if (!name)
		return NULL;
	uint32_t *id = idmap_at(&walk->path_of_name, (uintptr_t)name, 0);
	if (!*id) {
		bool is_whole =
			name[0] == '/' || !directory || !directory[0] ||
			(text_starts_with(name, directory) && name[strlen(directory)] == '/');
		SCOPED(free_at) char *path =
			is_whole ? xstrdup(name) : xasprintf("%s/%s", directory, name);
		*id = strpool_id(&walk->reader->paths, path, strlen(path));
	}
	return strpool_text(&walk->reader->paths, *id);
}

static size_t add_scope(struct walk *walk, Dwarf_Die *die, size_t caller)
{
	struct scope scope = { .caller = caller,
			       .depth = walk->scopes.items[caller].depth + 1,
			       .function = function_name(die) };
	Dwarf_Word number;
	Dwarf_Files *files;
	if (number_attribute(die, DW_AT_call_line, &number))
		scope.call_line = (uint32_t)number;
	if (number_attribute(die, DW_AT_call_file, &number) &&
	    !dwarf_getsrcfiles(walk->root, &files, NULL))
		scope.call_file = full_path(walk, dwarf_filesrc(files, number, NULL, NULL));
	vec_push(&walk->scopes, scope);
	return walk->scopes.count - 1;
}

static size_t count_below(const struct walk *walk, uint64_t address)
{
	return count_while(i, walk->points.count, walk->points.items[i].address < address);
}

/* An inlined call may begin or end in the middle of a row of the line table. */
static void split_at(struct walk *walk, uint64_t address)
{
	size_t next = count_below(walk, address + 1);
	struct point before = next ? walk->points.items[next - 1] : (struct point){ 0 };
	if (!before.scope || before.address == address || address >= before.query->end)
		return;
	vec_push(&walk->points, before);
	struct point *slot = &walk->points.items[next];
	memmove(slot + 1, slot, (walk->points.count - 1 - next) * sizeof(*slot));
	*slot = (struct point){ .address = address, .query = before.query, .scope = before.scope };
}

/* Moves the caller's addresses that `die` covers into a new scope, and returns that or 0. */
static size_t claim_addresses(struct walk *walk, Dwarf_Die *die, size_t caller)
{
	size_t scope = 0;
	Dwarf_Addr base, start, end;
	ptrdiff_t at = walk->split ? split_unit_first_range(walk->split, die, &base) : 0;
	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		if (!dwarf_is_live_range(start, end, walk->reader->has_code_at_0))
			continue;
		if (caller && walk->has_spans) {
			split_at(walk, start);
			split_at(walk, end);
		}
		for (size_t i = count_below(walk, start);
		     i < walk->points.count && walk->points.items[i].address < end; i++) {
			if (walk->points.items[i].scope != caller)
				continue;
			scope = scope ? scope : add_scope(walk, die, caller);
			walk->points.items[i].scope = scope;
			walk->unplaced -= !caller;
		}
	}
	return scope;
}

/* Whether to look inside `die`, and if so in which scope. */
static bool enter(struct walk *walk, Dwarf_Die *die, size_t *scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		*scope = claim_addresses(walk, die, 0);
		return *scope || walk->is_thorough;
	case DW_TAG_inlined_subroutine:
		*scope = *scope ? claim_addresses(walk, die, *scope) : 0;
		return *scope;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->is_thorough;
	default:
		return false;
	}
}

static void unit_omit(struct unit_reader *reader, Dwarf_Die *die)
{
	dwarf_check_memory();
	*idmap_at(&reader->omitted, dwarf_dieoffset(die), 0) = 1;
}

static void visit_children(struct walk *walk, Dwarf_Die *parent, size_t scope, unsigned nesting)
{
	Dwarf_Die die;
	/* As libdw has it: 0 for an entry, 1 for no more, and -1 for damage. */
	int status = dwarf_child(parent, &die);
	if (!status && nesting > MAX_NESTING)
		status = -1;
	while (!status) {
		size_t inner = scope;
		if (enter(walk, &die, &inner))
			visit_children(walk, &die, inner, nesting + 1);
		status = scope || walk->unplaced ? dwarf_siblingof(&die, &die) : 1;
	}
	if (status < 0)
		unit_omit(walk->reader, parent);
}

static void answer(struct walk *walk, const struct point *placed, struct source_query *out)
{
	struct source_frame frame = { 0 };
	Dwarf_Line *row = dwarf_getsrc_die(walk->root, placed->address);
	int line;
	if (row && !dwarf_lineno(row, &line)) {
		frame.file = full_path(walk, dwarf_linesrc(row, NULL, NULL));
		frame.line = (uint32_t)line;
	}
	const struct scope *scope = &walk->scopes.items[placed->scope];
	size_t depth = MAX(scope->depth, 1);
	out->depth = row || placed->scope ? depth : 0;
	/* Optimized code comes back to each line many times. */
	uint32_t *known =
		idmap_at(&walk->answer_index, pack_ids((uint32_t)placed->scope, frame.line),
			 idmap_number(&walk->file_numbers, (uintptr_t)frame.file, 0));
	if (*known) {
		out->frames = walk->answers.items[*known - 1];
		return;
	}
	struct source_frame *frames = arena_alloc(&walk->reader->answers, depth * sizeof(*frames));
	for (size_t i = 0; i < depth; i++, scope = &walk->scopes.items[scope->caller]) {
		frames[i] = (struct source_frame){ .function = scope->function,
						   .file = frame.file,
						   .line = frame.line };
		frame = (struct source_frame){ .function = NULL,
					       .file = scope->call_file,
					       .line = scope->call_line };
	}
	out->frames = frames;
	vec_push(&walk->answers, frames);
	*known = (uint32_t)walk->answers.count;
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static void add_later_points(struct walk *walk, struct source_query *query)
{
	Dwarf_Lines *rows;
	size_t count;
	if (query->end <= query->address || dwarf_getsrclines(walk->root, &rows, &count))
		return;
	walk->has_spans = true;
	size_t low = count_while(i, count, row_address(rows, i) <= query->address);
	for (uint64_t address; low < count && (address = row_address(rows, low)) < query->end;
	     low++) {
		if (address > vec_last(&walk->points)->address)
			vec_push(&walk->points,
				 (struct point){ .address = address, .query = query });
	}
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

static void add_points(struct walk *walk, const struct unit_query *queries, size_t count)
{
	bool is_sorted = true;
	for (size_t i = 0; i < count; i++) {
		struct source_query *query = queries[i].query;
		is_sorted &= !i || vec_last(&walk->points)->address <= query->address;
		vec_push(&walk->points,
			 (struct point){ .address = query->address, .query = query });
		add_later_points(walk, query);
	}
	if (!is_sorted)
		vec_sort(&walk->points, compare_points);
	walk->unplaced = walk->points.count;
}

static void answer_points(struct walk *walk)
{
	vec_each(point, &walk->points)
		point->query->later_count += point->address != point->query->address;
	vec_each(point, &walk->points) {
		struct source_query *query = point->query, *out = query;
		if (point->address != query->address) {
			out = &query->later[query->later_count++];
			*out = (struct source_query){ .address = point->address };
		} else if (query->later_count) {
			query->later = arena_alloc(&walk->reader->answers,
						   query->later_count * sizeof(*query));
			query->later_count = 0;
		}
		answer(walk, point, out);
	}
}

void unit_answer(struct unit_reader *reader, Dwarf_Die *root, struct split_unit *split,
		 const struct unit_query *queries, size_t count)
{
	struct walk walk = { .reader = reader,
			     .root = root,
			     .split = split,
			     .directory = text_attribute(root, DW_AT_comp_dir) };
	if (dwarf_hasattr(root, DW_AT_stmt_list) &&
	    dwarf_getsrclines(root, &(Dwarf_Lines *){ NULL }, &(size_t){ 0 }))
		unit_omit(reader, root);
	add_points(&walk, queries, count);
	vec_extend_to(&walk.scopes, 1);
	Dwarf_Die *entries = split ? &split->root : root;
	visit_children(&walk, entries, 0, 0);
	walk.is_thorough = true;
	if (walk.unplaced)
		visit_children(&walk, entries, 0, 0);
	answer_points(&walk);
	vec_free(&walk.points);
	vec_free(&walk.scopes);
	idmap_free(&walk.path_of_name);
	vec_free(&walk.answers);
	idmap_free(&walk.answer_index);
	idmap_free(&walk.file_numbers);
}
