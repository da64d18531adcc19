#include "unwind/recover.h"

/* How far to look for the end of a frame whose size is unknown. */
#define MAX_SEARCH_BYTES 2048

#define MAX_TRIAL_FRAMES 256
/* What starts a thread leaves a few addresses of its own on the stack, and takes some room. */
#define MAX_START_ADDRESSES 4
#define MIN_START_BYTES 96

static bool returns_into_known_code(const struct walk *walk, struct walk_frame *frame)
{
	frame->is_return = true;
	return walk_locate(walk, frame) && frame->site && frame->site->follows_call;
}

/* Whether rules alone lead from `start` to an entry, through nothing but return addresses. */
static bool leads_to_entry(const struct walk *walk, const struct walk_frame *start)
{
	struct walk_frame frame = *start, caller;
	for (int i = 0; i < MAX_TRIAL_FRAMES; i++) {
		if (!frame.site)
			return !walk->request->is_main_thread && recover_thread_start(walk, &frame);
		if (!frame.site->follows_call)
			return false;
		if (frame.site->is_entry)
			return true;
		if (frame.site->source == SOURCE_NONE ||
		    step_to_caller(walk, &frame, &caller) != STEPPED)
			return false;
		frame = caller;
	}
	return false;
}

/*
 * Tries values for one register, upwards from the stack pointer. The stack is full of stale return
 * addresses, so it takes two things: a call that names this very function, and a chain from there
 * to an entry. The first will do for the lowest value, which is nearly always the right one.
 */
static bool search_register(const struct walk *walk, struct walk_frame *frame, unsigned number)
{
	uint64_t lowest = walk_sp(walk, frame);
	struct walk_frame trial = *frame, caller;
	for (uint64_t distance = 0; distance <= MAX_SEARCH_BYTES;
	     distance += walk->stack.word_size) {
		register_set(&trial.registers, number, lowest + distance);
		enum unwind_outcome outcome = step_to_caller(walk, &trial, &caller);
		if (outcome == UNWIND_DUMP_TOO_SMALL || outcome == UNWIND_NO_RULE)
			return false;
		if (outcome != STEPPED || !walk_frame_calls(&caller, frame))
			continue;
		/* One round of a recursion looks like another. */
		if (caller.site->function == frame->site->function)
			return false;
		if (!distance || leads_to_entry(walk, &caller)) {
			*frame = trial;
			return true;
		}
	}
	return false;
}

bool recover_frame_base(const struct walk *walk, struct walk_frame *frame)
{
	struct register_rule cfa = frame->site->rule.cfa;
	return cfa.kind == RULE_VALUE && cfa.base < REGISTER_COUNT &&
	       !register_is_known(&frame->registers, cfa.base) &&
	       search_register(walk, frame, cfa.base);
}

/* The frame pointer is then the caller's, or points at the leaf's record, which holds that. */
static bool caller_from_link_and_record(const struct walk *walk, const struct walk_frame *leaf,
					struct walk_frame *caller)
{
	const struct arch *arch = walk->arch;
	caller->is_return = caller->has_rough_sp = true;
	if (!register_is_known(&leaf->registers, arch->fp) || !walk_locate(walk, caller))
		return false;
	if (caller->site ? !caller->site->follows_call
			 : caller->code.is_vdso || !leaf->code.is_vdso)
		return false;
	uint64_t record = leaf->registers.values[arch->fp];
	struct walk_frame recorded = { .is_return = true };
	if (stack_read(&walk->stack, record + arch->word_size, arch->word_size,
		       &recorded.registers.pc) == EVALUATED &&
	    walk_locate(walk, &recorded) && recorded.registers.pc == caller->registers.pc)
		stack_read(&walk->stack, record, arch->word_size, &record);
	register_set(&caller->registers, arch->fp, record);
	return true;
}

/* A link register that points into another binary has not been used since the leaf was called. */
static bool caller_from_link(const struct walk *walk, const struct walk_frame *leaf,
			     struct walk_frame *caller, bool *is_last)
{
	const struct arch *arch = walk->arch;
	if (leaf->site || !register_is_known(&leaf->registers, arch->link))
		return false;
	*caller = (struct walk_frame){ .registers.pc = leaf->registers.values[arch->link] };
	register_set(&caller->registers, arch->sp, walk_sp(walk, leaf));
	if (arch->requires_frame_records)
		return caller_from_link_and_record(walk, leaf, caller);
	if (!returns_into_known_code(walk, caller))
		return false;
	if (caller->site->source != SOURCE_NONE && !caller->site->is_entry &&
	    (recover_frame_base(walk, caller) || search_register(walk, caller, arch->sp)))
		return true;
	*is_last = true;
	return !arch->link_can_be_stale || caller->site->is_entry;
}

/* Takes the word at `slot` for the leaf's return address, if a chain of callers bears that out. */
static bool caller_from_stack(const struct walk *walk, const struct walk_frame *leaf, uint64_t slot,
			      struct walk_frame *caller)
{
	const struct arch *arch = walk->arch;
	*caller = (struct walk_frame){ .registers = leaf->registers };
	caller->registers.known &= arch->preserved;
	register_set(&caller->registers, arch->sp, slot + arch->word_size);
	if (stack_read(&walk->stack, slot, arch->word_size, &caller->registers.pc) != EVALUATED ||
	    !returns_into_known_code(walk, caller))
		return false;
	if (leaf->site)
		return walk_frame_calls(caller, leaf);
	/* A stale address may lead to an entry too, but hardly through a call that names its
	 * function. */
	struct walk_frame outer;
	return !caller->site->callee && leads_to_entry(walk, caller) &&
	       (leaf->code.is_vdso || caller->site->is_entry ||
		(step_to_caller(walk, caller, &outer) == STEPPED &&
		 walk_frame_calls(&outer, caller)));
}

/* The vdso calls nothing outside itself, and it is the C library that calls it. */
static bool caller_of_vdso(const struct walk *walk, const struct walk_frame *leaf,
			   struct walk_frame *caller)
{
	uint64_t sp = walk_sp(walk, leaf);
	for (uint64_t slot = sp; slot < sp + MAX_VDSO_BYTES; slot += walk->stack.word_size) {
		if (caller_from_stack(walk, leaf, slot, caller) && caller->code.is_c_library)
			return true;
	}
	return false;
}

bool recover_leaf_caller(const struct walk *walk, const struct walk_frame *leaf,
			 struct walk_frame *caller, bool *is_last)
{
	const struct arch *arch = walk->arch;
	bool has_link = arch->link != REGISTER_NONE;
	if (leaf->code.is_jit)
		return false;
	if (leaf->code.is_vdso && !leaf->site && !arch->requires_frame_records &&
	    caller_of_vdso(walk, leaf, caller))
		return true;
	if (has_link)
		return caller_from_link(walk, leaf, caller, is_last);
	return caller_from_stack(walk, leaf, walk_sp(walk, leaf), caller);
}

static bool is_in_start_code(const struct walk *walk, const struct walk_frame *frame)
{
	return frame->site->is_outermost ||
	       (walk->request->is_main_thread &&
		site_is_near_entry(frame->code.binary, frame->code.address));
}

/*
 * The library might also have called back, as qsort does. Then the program's own return addresses
 * follow further up, or many of the library's.
 */
bool recover_thread_start(const struct walk *walk, const struct walk_frame *frame)
{
	if (!frame->is_return ||
	    !(frame->code.is_c_library || (frame->site && frame->site->role == ROLE_MAYBE_ENTRY)))
		return false;
	if (walk->arch->requires_frame_records &&
	    register_is_known(&frame->registers, walk->arch->fp) &&
	    !frame->registers.values[walk->arch->fp])
		return true;
	unsigned word = walk->arch->word_size, library_addresses = 0;
	uint64_t sp = walk_sp(walk, frame), slot = sp;
	struct walk_frame found = { .is_return = true };
	for (; slot < sp + MAX_SEARCH_BYTES &&
	       stack_read(&walk->stack, slot, word, &found.registers.pc) == EVALUATED;
	     slot += word) {
		if (!walk_locate(walk, &found))
			continue;
		bool is_return = !found.site || found.site->follows_call;
		if (found.code.is_c_library)
			library_addresses += is_return;
		else if (found.site && is_in_start_code(walk, &found))
			return true;
		else if (found.site && is_return &&
			 (frame->code.is_c_library || slot - sp >= MIN_START_BYTES))
			return false;
	}
	return !walk->request->is_main_thread && slot - sp >= MIN_START_BYTES &&
	       library_addresses <= MAX_START_ADDRESSES;
}
