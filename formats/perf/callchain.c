#include "formats/perf/callchain.h"

#include "base/chain.h"

/* Values from here up say whose frames follow. */
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_USER_DEFERRED ((uint64_t)-640)

/* How far a precise sample's IP may be from the interrupted one and still be the same frame. */
#define MAX_SKID_BYTES 128

struct builder {
	uint64_t *addresses;
	uint8_t *flags;
	size_t depth;
	uint8_t context;
	uint8_t return_flag;
	uint8_t user_leaf_flags, user_caller_flags; /* enum chain_flags */
	bool context_has_frames;
};

static void push(struct builder *builder, uint64_t address, uint8_t flags)
{
	builder->addresses[builder->depth] = address;
	builder->flags[builder->depth++] = flags;
}

static uint8_t first_flags(const struct builder *builder)
{
	return builder->context ? builder->context : builder->user_leaf_flags;
}

static uint8_t caller_flags(const struct builder *builder)
{
	return builder->return_flag |
	       (builder->context ? builder->context : builder->user_caller_flags);
}

static void enter_context(struct builder *builder, uint64_t marker)
{
	uint8_t context = FRAME_FOREIGN;
	if (marker == MARKER_KERNEL)
		context = FRAME_KERNEL;
	else if (marker == MARKER_USER || marker == MARKER_USER_DEFERRED)
		context = 0;
	builder->context_has_frames &= context == builder->context;
	builder->context = context;
}

/* Whether the first frame of a chain is only the sample's IP again. */
static bool repeats_leaf(const struct perf_sample *sample, uint64_t address)
{
	uint64_t distance = address > sample->ip ? address - sample->ip : sample->ip - address;
	return distance <= (sample->attr->is_precise ? MAX_SKID_BYTES : 0);
}

/* Takes callers up to the next marker or zero, and returns how many. Most frames come this way. */
static size_t push_callers(struct builder *builder, const uint8_t *words, size_t count,
			   bool big_endian)
{
	uint64_t *out = builder->addresses + builder->depth;
	size_t taken = 0;
	for (; taken < count; taken++) {
		uint64_t address = load_u64(words + 8 * taken, big_endian);
		if (address - 1 >= FIRST_MARKER - 1)
			break;
		out[taken] = address;
	}
	memset(builder->flags + builder->depth, caller_flags(builder), taken);
	builder->depth += taken;
	return taken;
}

static void add_chain(struct builder *builder, const struct perf_sample *sample,
		      struct cursor chain)
{
	/* Kernel frames are not callers of a user leaf: the interrupt came after the sample. */
	bool leaf_is_user = sample->mode == MISC_MODE_USER;
	/* An arm64 tracepoint has its own address in its first frame record too. */
	bool drop_repeats =
		sample->attr->type == TYPE_TRACEPOINT && sample->mode == MISC_MODE_KERNEL;
	size_t count = cursor_left(&chain) / 8;
	const uint8_t *words = cursor_array(&chain, count, 8).data;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = load_u64(words + 8 * i, chain.big_endian);
		if (address >= FIRST_MARKER) {
			enter_context(builder, address);
			if (address == MARKER_USER_DEFERRED)
				return; /* only the cookie follows */
			continue;
		}
		if (!address || (leaf_is_user && builder->context == FRAME_KERNEL))
			continue;
		bool is_first = !builder->context_has_frames;
		builder->context_has_frames = true;
		if (builder->depth == 1 && is_first && repeats_leaf(sample, address)) {
			if (leaf_is_user && !builder->context)
				builder->flags[0] = first_flags(builder);
			continue;
		}
		if (builder->depth == 1 && drop_repeats && sample->ip - address <= 2)
			continue;
		push(builder, address, is_first ? first_flags(builder) : caller_flags(builder));
		i += push_callers(builder, words + 8 * (i + 1), count - i - 1, chain.big_endian);
	}
}

/* Each entry is a call that has not returned: from, to, flags. */
static void add_branch_call_stack(struct builder *builder, struct cursor branches)
{
	size_t kernel_frames = 0;
	while (kernel_frames < builder->depth && builder->flags[kernel_frames] & FRAME_KERNEL)
		kernel_frames++;
	builder->depth = MIN(builder->depth, kernel_frames + 1);
	while (cursor_left(&branches)) {
		uint64_t from = cursor_u64(&branches), to = cursor_u64(&branches);
		cursor_skip(&branches, 8);
		if (builder->depth == kernel_frames && to)
			push(builder, to, 0);
		if (from)
			push(builder, from, 0);
	}
}

bool perf_chain_is_deferred(const struct perf_sample *sample, uint64_t *cookie)
{
	struct cursor chain = sample->chain;
	if (chain.size < 16 || !cursor_seek(&chain, chain.size - 16) ||
	    cursor_u64(&chain) != MARKER_USER_DEFERRED)
		return false;
	*cookie = cursor_u64(&chain);
	return true;
}

/* For user frames that the kernel found by following frame pointers. */
static void mark_user_frames(struct builder *builder, const struct perf_sample *sample,
			     bool callers_adjusted)
{
	uint8_t adjusted = callers_adjusted ? CHAIN_ADJUSTED : 0;
	bool is_probe = sample->attr->type == TYPE_TRACEPOINT;
	builder->user_caller_flags = CHAIN_CALLER | adjusted;
	/* simpleperf adjusts all but the sample's own address. */
	builder->user_leaf_flags = CHAIN_LEAF | (sample->mode != MISC_MODE_USER ? adjusted
						 : is_probe                     ? CHAIN_PROBE
										: 0);
}

void perf_stack_build(struct perf_stack *stack, const struct perf_sample *sample,
		      struct cursor deferred, struct chain_recorder recorder)
{
	size_t most = 1 + (sample->chain.size + deferred.size + sample->branches.size) / 8;
	vec_reserve(&stack->addresses, most);
	vec_reserve(&stack->flags, most);
	struct builder builder = {
		.addresses = stack->addresses.items,
		.flags = stack->flags.items,
		.context = sample->mode == MISC_MODE_KERNEL ? FRAME_KERNEL
			   : sample->mode > MISC_MODE_USER  ? FRAME_FOREIGN
							    : 0,
		.return_flag = recorder.adjusts_callers ? 0 : FRAME_RETURN,
	};
	bool has_branches =
		sample->branches.size && (sample->attr->branch_type & BRANCH_CALL_STACK);
	if (recorder.follows_frame_pointers && !has_branches &&
	    !(sample->attr->sample_type & SAMPLE_STACK_USER))
		mark_user_frames(&builder, sample, recorder.adjusts_callers);
	push(&builder, sample->ip, builder.context);
	add_chain(&builder, sample, sample->chain);
	add_chain(&builder, sample, deferred);
	if (has_branches)
		add_branch_call_stack(&builder, sample->branches);
	for (size_t i = 1; recorder.gives_link_register && i < builder.depth; i++) {
		if (builder.flags[i - 1] & CHAIN_LEAF && builder.flags[i] & CHAIN_CALLER)
			builder.flags[i] ^= CHAIN_CALLER | CHAIN_LINK_REGISTER;
	}
	stack->addresses.count = stack->flags.count = builder.depth;
}

void perf_stack_free(struct perf_stack *stack)
{
	vec_free(&stack->addresses);
	vec_free(&stack->flags);
}
