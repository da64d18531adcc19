/* Completes a sample's stack with the user frames that unwinding finds. */
#include <inttypes.h>

#include "base/text.h"
#include "import/state.h"

struct code_finder {
	struct importer *importer;
	const struct task *task;
	/* Callers tend to be in their callee's map. */
	const struct map_span *last_span;
	struct unwind_code last_code;
};

static bool is_c_library(const char *path)
{
	static const char *const prefixes[] = { "libc.so", "libc-2.", "libpthread", "ld-musl-",
						"libuClibc" };
	const char *name = path_base_name(path);
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

static struct unwind_code describe_code(struct importer *importer, struct mapping *mapping,
					uint64_t offset)
{
	struct unwind_code code = { .is_vdso = text_equal(mapping->map.path, "[vdso]"),
				    .is_jit = mapping->map.kind == DSO_JIT,
				    .is_c_library = is_c_library(mapping->map.path) };
	if (mapping->map.kind == DSO_USER)
		code.binary = symbolizer_binary_at(
			importer->symbolizer, dsos_of_mapping(&importer->locations.dsos, mapping),
			offset);
	return code;
}

static bool find_code(void *context, uint64_t address, struct unwind_code *out)
{
	struct code_finder *finder = context;
	const struct map_span *span = finder->last_span;
	if (!span || address < span->start || address >= span->end)
		span = tasks_find_span(&finder->importer->tasks, finder->task, address, 0);
	if (!span)
		return false;
	uint64_t offset = mapping_file_offset(span->mapping, address);
	if (span != finder->last_span)
		finder->last_code = describe_code(finder->importer, span->mapping, offset);
	finder->last_span = span;
	*out = finder->last_code;
	if (out->binary && !binary_address_of_offset(out->binary, offset, &out->address))
		out->binary = NULL;
	return true;
}

static void tally(struct importer *importer, const struct task *task,
		  const struct unwind_result *result)
{
	struct catalog *catalog = importer->catalog;
	uint32_t run = last_id(&catalog->runs), dso = 0;
	bool is_complete = result->outcome == UNWIND_COMPLETE;
	if (!is_complete && result->count) {
		uint64_t last = result->frames[result->count - 1].address;
		const struct map_span *span = tasks_find_span(&importer->tasks, task, last, 0);
		dso = span ? dsos_of_mapping(&importer->locations.dsos, span->mapping) : 0;
	}
	uint32_t *id =
		idmap_at(&importer->user_stacks.tallies, pack_ids(run, dso), result->outcome);
	if (!*id) {
		const char *outcome =
			is_complete ? UNWIND_COMPLETE_NAME : unwind_outcome_names[result->outcome];
		vec_push(&catalog->unwind_tallies,
			 (struct unwind_tally){ run, catalog_text(catalog, outcome), dso });
		*id = last_id(&catalog->unwind_tallies);
	}
	catalog->unwind_tallies.items[*id].samples++;
}

static void push(struct user_stacks *stacks, uint64_t address, uint8_t flags)
{
	vec_push(&stacks->addresses, address);
	vec_push(&stacks->flags, flags);
}

static void push_recorded(struct user_stacks *stacks, const struct sample_record *sample,
			  size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		push(stacks, sample->addresses[i], sample->flags[i]);
}

struct raw_stack import_complete_stack(struct importer *importer, const struct task *task,
				       const struct capture_event *event,
				       const struct sample_record *sample)
{
	struct raw_stack raw = { sample->addresses, sample->flags, sample->depth };
	const struct user_state *user = &sample->user;
	if (!user->mask || (sample->flags[0] & FRAME_FOREIGN))
		return raw;
	struct user_stacks *stacks = &importer->user_stacks;
	if (!stacks->unwinder)
		stacks->unwinder = unwinder_new();
	struct code_finder finder = { importer, task };
	struct unwind_request request = {
		.arch = user->is_32_bit ? arch_compat(importer->arch) : importer->arch,
		.big_endian = user->big_endian,
		.register_mask = user->mask,
		.registers = user->registers,
		.stack = user->stack,
		.is_main_thread = task->tid == task->group->process.pid,
		.find_code = find_code,
		.context = &finder,
	};
	size_t kernel_depth = 0;
	while (kernel_depth < raw.depth && raw.flags[kernel_depth] & FRAME_KERNEL)
		kernel_depth++;

	stacks->addresses.count = stacks->flags.count = 0;
	if (event->has_dumps && raw.depth <= kernel_depth + 1) {
		struct unwind_result result = unwind_stack(stacks->unwinder, &request);
		tally(importer, task, &result);
		raw.is_truncated = result.outcome != UNWIND_COMPLETE;
		/* A user sample's own IP is its leaf, even where the registers have skidded on. */
		size_t kept = !kernel_depth || !result.count ? raw.depth : kernel_depth;
		push_recorded(stacks, sample, 0, kept);
		for (size_t i = kept - kernel_depth; i < result.count; i++)
			push(stacks, result.frames[i].address,
			     result.frames[i].is_return ? FRAME_RETURN : 0);
	} else if (request.arch == ARCH_ARM64 && raw.depth > kernel_depth + 1) {
		request.recorded_caller = raw.addresses[kernel_depth + 1];
		uint64_t caller = unwind_missed_caller(stacks->unwinder, &request,
						       raw.addresses[kernel_depth]);
		struct unwind_code leaf;
		stacks->chains++;
		stacks->unchecked_chains +=
			!caller && find_code(&finder, raw.addresses[kernel_depth], &leaf) &&
			!leaf.binary && !leaf.is_jit;
		if (!caller)
			return raw;
		push_recorded(stacks, sample, 0, kernel_depth + 1);
		push(stacks, caller, FRAME_RETURN);
		push_recorded(stacks, sample, kernel_depth + 1, raw.depth);
	} else {
		return raw;
	}
	return (struct raw_stack){ stacks->addresses.items, stacks->flags.items,
				   stacks->addresses.count, raw.is_truncated };
}

/* A few leaves in a missing libc are routine, and not worth a warning. */
void user_stacks_end_run(struct importer *importer)
{
	struct user_stacks *stacks = &importer->user_stacks;
	if (stacks->unchecked_chains > stacks->chains / 10)
		import_note(importer, NOTE_LEAF_CALLERS_UNCHECKED, stacks->unchecked_chains,
			    "%" PRIu64
			    " stacks may skip the leaf's caller: on arm64 finding it needs the "
			    "leaf's binary, so import again with --symfs",
			    stacks->unchecked_chains);
	stacks->chains = stacks->unchecked_chains = 0;
}

void user_stacks_free(struct user_stacks *stacks)
{
	unwinder_free(stacks->unwinder);
	vec_free(&stacks->addresses);
	vec_free(&stacks->flags);
	idmap_free(&stacks->tallies);
}
