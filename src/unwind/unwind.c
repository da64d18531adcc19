#include "unwind/unwind.h"

#include "unwind/recover.h"

/* A dump is under 64 KiB, and nearly every frame takes a word of it. */
#define MAX_FRAMES 16384

const char *const unwind_outcome_names[] = { "complete",       "dump_too_small",
					     "binary_missing", "no_rule",
					     "bad_frame",      "unsupported",
					     "other_stack",    NULL };

struct unwinder {
	struct site_cache cache;
	VEC(struct unwound_frame) frames;
};

struct shared_sites *shared_sites_new(void)
{
	struct shared_sites *sites = xcalloc(1, sizeof(*sites));
	pthread_mutex_init(&sites->lock, NULL);
	return sites;
}

void shared_sites_free(struct shared_sites *sites)
{
	site_cache_free(&sites->cache);
	pthread_mutex_destroy(&sites->lock);
	free(sites);
}

void shared_sites_lock(struct shared_sites *sites)
{
	pthread_mutex_lock(&sites->lock);
}

void shared_sites_unlock(struct shared_sites *sites)
{
	pthread_mutex_unlock(&sites->lock);
}

struct unwinder *unwinder_new(struct shared_sites *sites)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	unwinder->cache.shared = sites;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	site_cache_free(&unwinder->cache);
	vec_free(&unwinder->frames);
	free(unwinder);
}

static struct registers read_registers(const struct walk *walk)
{
	const struct unwind_request *request = walk->request;
	struct bytes order = walk->arch->perf_order;
	struct cursor c = cursor_over(request->registers, request->big_endian);
	struct registers registers = { 0 };
	for (size_t bit = 0; bit < order.size; bit++) {
		if (!(request->register_mask >> bit & 1))
			continue;
		uint64_t value = stack_wrap_to_word(&walk->stack, cursor_u64(&c));
		if (c.failed)
			break;
		if (order.data[bit] == REGISTER_PC)
			registers.pc = value;
		else if (order.data[bit] != REGISTER_NONE)
			register_set(&registers, order.data[bit], value);
	}
	return registers;
}

static bool begin_walk(struct site_cache *cache, const struct unwind_request *request,
		       struct walk *walk, struct walk_frame *leaf)
{
	const struct arch *arch = request->arch;
	if (!arch->perf_order.size)
		return false;
	*walk = (struct walk){ .request = request,
			       .arch = arch,
			       .cache = cache,
			       .stack = { 0, request->stack, arch->word_size,
					  request->big_endian } };
	*leaf = (struct walk_frame){ .registers = read_registers(walk) };
	walk->stack.address = walk_sp(walk, leaf);
	return true;
}

static void add_frame(struct unwinder *unwinder, const struct walk *walk,
		      const struct walk_frame *frame)
{
	uint64_t address = frame->registers.pc & ~(uint64_t)walk->arch->has_mode_bit;
	bool is_made_up =
		frame->site && (frame->site->returns_from_signal || frame->site->is_planted);
	vec_push(&unwinder->frames,
		 (struct unwound_frame){ .address = address,
					 .is_return = frame->is_return && !is_made_up });
}

static bool may_be_trampoline(const struct walk_frame *frame)
{
	const struct site *site = frame->site;
	if (!site)
		return !frame->code.is_jit;
	if (site->rule.is_signal_frame)
		return false;
	return frame->is_return ? !site->follows_call : site->source == SOURCE_NONE;
}

static enum unwind_outcome find_caller(struct unwinder *unwinder, const struct walk *walk,
				       struct walk_frame *frame, struct walk_frame *caller,
				       bool *is_last)
{
	if (may_be_trampoline(frame) && step_over_signal(walk, frame, caller)) {
		vec_last(&unwinder->frames)->is_return = false;
		return STEPPED;
	}
	bool has_rule = frame->site && frame->site->source != SOURCE_NONE;
	if (!has_rule && !frame->is_return && recover_leaf_caller(walk, frame, caller, is_last))
		return STEPPED;
	*is_last = false;
	enum unwind_outcome outcome = step_to_caller(walk, frame, caller);
	if (outcome == UNWIND_NO_RULE && has_rule && recover_frame_base(walk, frame))
		return step_to_caller(walk, frame, caller);
	return outcome;
}

/* `frames` starts with the leaf. Its two members take turns as callee and caller. */
static enum unwind_outcome walk_frames(struct unwinder *unwinder, const struct walk *walk,
				       struct walk_frame frames[2])
{
	bool has_reached_entry = false, is_last = false;
	enum unwind_outcome outcome = STEPPED;
	struct walk_frame *frame = NULL;
	for (size_t depth = 0; outcome == STEPPED; depth++) {
		frame = &frames[depth % 2];
		add_frame(unwinder, walk, frame);
		has_reached_entry |= frame->site && frame->site->is_entry;
		if ((frame->site && frame->site->is_outermost) ||
		    (has_reached_entry && !frame->site))
			return UNWIND_COMPLETE;
		if (frame->site && frame->site->role == ROLE_SWITCHES_STACK)
			return UNWIND_OTHER_STACK;
		if (is_last)
			outcome = UNWIND_BINARY_MISSING;
		else if (depth == MAX_FRAMES)
			outcome = UNWIND_BAD_FRAME;
		else
			outcome = find_caller(unwinder, walk, frame, &frames[(depth + 1) % 2],
					      &is_last);
	}
	if (has_reached_entry ||
	    (outcome != UNWIND_DUMP_TOO_SMALL && recover_thread_start(walk, frame)))
		return UNWIND_COMPLETE;
	return outcome;
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_request *request)
{
	struct walk walk;
	struct walk_frame frames[2], *leaf = &frames[0];
	if (!begin_walk(&unwinder->cache, request, &walk, leaf) || !leaf->registers.pc ||
	    !register_is_known(&leaf->registers, walk.arch->sp))
		return (struct unwind_result){ .outcome = UNWIND_UNSUPPORTED };

	unwinder->frames.count = 0;
	enum unwind_outcome outcome = UNWIND_BINARY_MISSING;
	if (walk_locate(&walk, leaf)) {
		if (leaf->site)
			leaf->registers.known &= ~leaf->site->unrecorded;
		outcome = walk_frames(unwinder, &walk, frames);
	} else {
		add_frame(unwinder, &walk, leaf);
	}
	return (struct unwind_result){ .frames = unwinder->frames.items,
				       .count = unwinder->frames.count,
				       .outcome = outcome };
}

uint64_t unwind_link_register(const struct unwind_request *request)
{
	struct walk walk;
	struct walk_frame leaf;
	if (!begin_walk(NULL, request, &walk, &leaf) || !walk.arch->requires_frame_records ||
	    !register_is_known(&leaf.registers, walk.arch->link))
		return 0;
	struct walk_frame caller = { .registers.pc = leaf.registers.values[walk.arch->link] };
	return walk_find_code(&walk, &caller) ? caller.registers.pc : 0;
}
