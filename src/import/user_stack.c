#include "import/user_stack.h"

#include "base/chain.h"
#include "base/text.h"

/* A small dump can give many frames. Past this, the rest of a batch is left to the review. */
#define MAX_RESULT_BYTES (1 << 20)

struct user_stack_worker {
	struct unwinder *unwinder;
	VEC(uint64_t) addresses;
	VEC(uint8_t) flags;
	VEC(struct binary_choice) choices;
	bool lacks_hint;
};

struct code_finder {
	const struct address_space *maps;
	struct binary_chooser chooser;
	bool has_given_up;
	/* Callers tend to be in their callee's map. */
	const struct map_range *last_range;
	struct unwind_code last_code;
};

struct user_stack_worker *user_stack_worker_new(struct shared_sites *sites)
{
	struct user_stack_worker *worker = xmalloc(sizeof(*worker));
	*worker = (struct user_stack_worker){ .unwinder = unwinder_new(sites) };
	return worker;
}

void user_stack_worker_free(struct user_stack_worker *worker)
{
	if (!worker)
		return;
	unwinder_free(worker->unwinder);
	vec_free(&worker->addresses);
	vec_free(&worker->flags);
	vec_free(&worker->choices);
	free(worker);
}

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

static struct unwind_code describe_code(struct code_finder *finder, struct mapping *mapping,
					uint64_t offset)
{
	struct binary_choice choice = { .mapping = mapping, .offset = offset };
	if (mapping->map.kind == DSO_USER)
		finder->has_given_up = !finder->chooser.choose(finder->chooser.context, &choice);
	return (struct unwind_code){ .binary = choice.binary,
				     .is_vdso = text_equal(mapping->map.path, "[vdso]"),
				     .is_jit = mapping->map.kind == DSO_JIT,
				     .is_c_library = is_c_library(mapping->map.path) };
}

static bool find_code(void *context, uint64_t address, struct unwind_code *out)
{
	struct code_finder *finder = context;
	const struct map_range *range = finder->last_range;
	if (!range || address < range->start || address >= range->end)
		range = address_space_find(finder->maps, address);
	if (!range || finder->has_given_up)
		return false;
	uint64_t offset = mapping_file_offset(range->mapping, address);
	if (range != finder->last_range)
		finder->last_code = describe_code(finder, range->mapping, offset);
	finder->last_range = range;
	*out = finder->last_code;
	if (out->binary && !binary_address_of_offset(out->binary, offset, &out->address))
		out->binary = NULL;
	return true;
}

static void push(struct user_stack_worker *worker, uint64_t address, uint8_t flags)
{
	vec_push(&worker->addresses, address);
	vec_push(&worker->flags, flags);
}

static void push_recorded(struct user_stack_worker *worker, const struct sample_record *sample,
			  size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		push(worker, sample->addresses[i], sample->flags[i]);
}

static struct completed_stack unwind_dump(struct user_stack_worker *worker,
					  const struct batch_entry *entry,
					  const struct unwind_request *request, size_t kernel_depth)
{
	const struct sample_record *sample = &entry->record.sample;
	struct unwind_result result = unwind_stack(worker->unwinder, request);
	/* A user sample's own IP is its leaf, even where the registers have skidded on. */
	size_t kept = !kernel_depth || !result.count ? sample->depth : kernel_depth;
	push_recorded(worker, sample, 0, kept);
	for (size_t i = kept - kernel_depth; i < result.count; i++)
		push(worker, result.frames[i].address,
		     result.frames[i].is_return ? FRAME_RETURN : 0);

	bool is_truncated = result.outcome != UNWIND_COMPLETE;
	const struct map_range *last =
		is_truncated && result.count
			? address_space_find(entry->maps->user,
					     result.frames[result.count - 1].address)
			: NULL;
	return (struct completed_stack){ .stack.is_truncated = is_truncated,
					 .is_from_dump = true,
					 .outcome = result.outcome,
					 .stopped_in = last ? last->mapping : NULL };
}

static bool is_mapped(void *context, uint64_t address, struct unwind_code *out)
{
	(void)out;
	const struct code_finder *finder = context;
	return address_space_find(finder->maps, address);
}

static const struct mapping *mapping_at(const struct address_space *maps, uint64_t address)
{
	const struct map_range *range = address_space_find(maps, address);
	return range ? range->mapping : NULL;
}

/* A link register that points out of the leaf's map has not been used since the leaf was called.
 * Any other is judged later, by the leaf's code. */
static void add_link_register(struct user_stack_worker *worker, const struct sample_record *sample,
			      struct unwind_request *request, size_t leaf)
{
	const struct code_finder *finder = request->context;
	request->find_code = is_mapped;
	uint64_t link = unwind_link_register(request);
	const struct mapping *own = mapping_at(finder->maps, sample->addresses[leaf]);
	if (!link || !own || own->map.kind != DSO_USER)
		return;
	bool is_caller = mapping_at(finder->maps, link) != own;
	if (is_caller && link == sample->addresses[leaf + 1])
		return;
	push_recorded(worker, sample, 0, leaf + 1);
	if (is_caller)
		*vec_last(&worker->flags) &= (uint8_t)~CHAIN_RECORDED;
	push(worker, link, FRAME_RETURN | (is_caller ? CHAIN_CALLER : CHAIN_LINK_REGISTER));
	push_recorded(worker, sample, leaf + 1, sample->depth);
}

struct completed_stack user_stack_complete(struct user_stack_worker *worker,
					   const struct batch_entry *entry,
					   struct binary_chooser chooser)
{
	const struct sample_record *sample = &entry->record.sample;
	struct code_finder finder = { .maps = entry->maps->user, .chooser = chooser };
	struct unwind_request request = {
		.arch = entry->user_stack->arch,
		.big_endian = sample->user.big_endian,
		.register_mask = sample->user.mask,
		.registers = sample->user.registers,
		.stack = sample->user.stack,
		.is_main_thread = entry->task.is_main,
		.find_code = find_code,
		.context = &finder,
	};
	size_t kernel_depth = 0;
	while (kernel_depth < sample->depth && sample->flags[kernel_depth] & FRAME_KERNEL)
		kernel_depth++;
	bool has_user_chain = sample->depth > kernel_depth + 1;

	worker->addresses.count = worker->flags.count = 0;
	struct completed_stack completed = { 0 };
	if (entry->user_stack->has_dump && !has_user_chain)
		completed = unwind_dump(worker, entry, &request, kernel_depth);
	else if (has_user_chain && sample->flags[kernel_depth] & CHAIN_LEAF)
		add_link_register(worker, sample, &request, kernel_depth);

	bool is_changed = worker->addresses.count;
	completed.stack.addresses = is_changed ? worker->addresses.items : sample->addresses;
	completed.stack.flags = is_changed ? worker->flags.items : sample->flags;
	completed.stack.depth = is_changed ? worker->addresses.count : sample->depth;
	return completed;
}

static bool choose_by_hint(void *context, struct binary_choice *choice)
{
	struct user_stack_worker *worker = context;
	const struct binary_hint *hint = choice->mapping->hint;
	worker->lacks_hint = !hint->is_set;
	if (worker->lacks_hint)
		return false;
	choice->binary = hint->binary;
	vec_push(&worker->choices, *choice);
	return true;
}

static void unwind_by_hints(struct user_stack_worker *worker, struct batch *batch,
			    const struct batch_entry *entry)
{
	worker->choices.count = 0;
	worker->lacks_hint = false;
	struct completed_stack completed = user_stack_complete(
		worker, entry,
		(struct binary_chooser){ .choose = choose_by_hint, .context = worker });
	if (worker->lacks_hint)
		return;
	struct raw_stack *stack = &completed.stack;
	if (stack->addresses != entry->record.sample.addresses) {
		stack->addresses =
			batch_copy(batch, stack->addresses, stack->depth * sizeof(uint64_t));
		stack->flags = batch_copy(batch, stack->flags, stack->depth);
	}
	struct user_stack *out = entry->user_stack;
	out->is_unwound = true;
	out->completed = completed;
	out->choice_count = worker->choices.count;
	out->choices = batch_copy(batch, worker->choices.items,
				  out->choice_count * sizeof(struct binary_choice));
}

void user_stack_unwind_batch(struct user_stack_worker *worker, struct batch *batch)
{
	size_t limit = batch->bytes + MAX_RESULT_BYTES;
	vec_each(entry, &batch->entries) {
		if (entry->user_stack && batch->bytes < limit)
			unwind_by_hints(worker, batch, entry);
	}
}
