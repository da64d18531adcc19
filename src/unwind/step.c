#include "unwind/step.h"

/* Between a signal trampoline's stack pointer and the interrupted one, vector state included. */
#define MAX_SIGNAL_FRAME_BYTES 65536

/* A signature fills the bits above the address, and the capture does not say how many those are. */
static bool find_signed_code(const struct walk *walk, struct walk_frame *frame)
{
	static const unsigned address_bits[] = { 48, 47, 42, 39 };
	const struct unwind_request *request = walk->request;
	for (size_t i = 0; i < COUNT_OF(address_bits); i++) {
		uint64_t pc = frame->registers.pc & ((UINT64_C(1) << address_bits[i]) - 1);
		if (request->find_code(request->context, pc, &frame->code)) {
			frame->registers.pc = pc;
			return true;
		}
	}
	return false;
}

static uint64_t mode_bit(const struct walk *walk, const struct walk_frame *frame)
{
	return walk->arch->has_mode_bit ? frame->registers.pc & 1 : 0;
}

bool walk_find_code(const struct walk *walk, struct walk_frame *frame)
{
	const struct unwind_request *request = walk->request;
	uint64_t pc = frame->registers.pc - mode_bit(walk, frame);
	frame->code = (struct unwind_code){ .binary = NULL };
	return request->find_code(request->context, pc, &frame->code) ||
	       (walk->arch->signs_pointers && find_signed_code(walk, frame));
}

bool walk_locate(const struct walk *walk, struct walk_frame *frame)
{
	const struct arch *arch = walk->arch;
	if (arch->pc && !frame->is_return)
		register_set(&frame->registers, arch->pc, frame->registers.pc);
	frame->site = NULL;
	if (!walk_find_code(walk, frame))
		return false;
	if (frame->code.binary)
		frame->site =
			site_at(walk->cache, arch, frame->code.binary,
				frame->code.address + mode_bit(walk, frame), frame->is_return);
	return true;
}

bool walk_frame_calls(const struct walk_frame *caller, const struct walk_frame *callee)
{
	return caller->site && caller->site->callee && caller->code.binary == callee->code.binary &&
	       caller->site->callee == callee->site->function;
}

static bool read_signal_frame(const struct walk *walk, const struct signal_layout *layout,
			      uint64_t sp, struct walk_frame *caller)
{
	uint64_t value;
	if (stack_read(&walk->stack, sp + layout->marker_offset, 4, &value) != EVALUATED ||
	    (value & layout->marker_mask) != layout->marker)
		return false;
	*caller = (struct walk_frame){ .is_return = false };
	for (size_t i = 0; i < layout->order.size; i++) {
		uint64_t address = sp + layout->offset + i * layout->slot_size;
		if (stack_read(&walk->stack, address, layout->slot_size, &value) != EVALUATED)
			return false;
		uint8_t number = layout->order.data[i];
		if (number == REGISTER_PC)
			caller->registers.pc = stack_wrap_to_word(&walk->stack, value);
		else if (number != REGISTER_NONE)
			register_set(&caller->registers, number,
				     stack_wrap_to_word(&walk->stack, value));
	}
	uint64_t size = walk_sp(walk, caller) - sp;
	return size > layout->marker_offset && size < MAX_SIGNAL_FRAME_BYTES &&
	       walk_locate(walk, caller);
}

bool step_over_signal(const struct walk *walk, const struct walk_frame *frame,
		      struct walk_frame *caller)
{
	const struct arch *arch = walk->arch;
	for (size_t i = 0; i < COUNT_OF(arch->signal_layouts); i++) {
		const struct signal_layout *layout = &arch->signal_layouts[i];
		if (layout->slot_size &&
		    read_signal_frame(walk, layout, walk_sp(walk, frame), caller))
			return true;
	}
	return false;
}

/* A return address follows a call, unless the kernel or a runtime put it there. */
static bool can_be_caller(const struct walk *walk, const struct walk_frame *caller)
{
	const struct site *site = caller->site;
	struct walk_frame interrupted;
	return !caller->is_return || !site || site->follows_call || site->returns_from_signal ||
	       site->is_planted || step_over_signal(walk, caller, &interrupted);
}

/* Works out the stack pointer from where the rule says that the frame record is. */
static bool settle_sp(const struct walk *walk, const struct rule *rule, struct registers *registers)
{
	const struct arch *arch = walk->arch;
	if (rule->cfa.kind == RULE_VALUE && rule->cfa.base == arch->fp)
		return true;
	struct register_rule record = rule_for_register(rule, arch->fp);
	if (rule->cfa.kind != RULE_VALUE || rule->cfa.base != arch->sp ||
	    record.kind != RULE_MEMORY || !register_is_known(registers, arch->fp))
		return false;
	int64_t above_sp =
		(int64_t)record.offset + (record.base == BASE_CFA ? rule->cfa.offset : 0);
	uint64_t sp = registers->values[arch->fp] - (uint64_t)above_sp;
	if (sp < registers->values[arch->sp])
		return false;
	registers->values[arch->sp] = sp;
	return true;
}

static enum unwind_outcome step_by_rule(const struct walk *walk, const struct walk_frame *frame,
					struct walk_frame *caller)
{
	const struct arch *arch = walk->arch;
	const struct rule *rule = &frame->site->rule;
	const struct registers *registers = &frame->registers;
	/* As below a signal handler that runs on a stack of its own. */
	if (walk_sp(walk, frame) < walk->stack.address)
		return UNWIND_DUMP_TOO_SMALL;
	struct registers settled;
	if (frame->has_rough_sp) {
		settled = *registers;
		if (!settle_sp(walk, rule, &settled))
			return UNWIND_NO_RULE;
		registers = &settled;
	}
	enum evaluation result = rule_apply(rule, &walk->stack, registers, arch->sp,
					    arch->preserved, &caller->registers);
	if (result != EVALUATED)
		return result == EVALUATION_BEYOND_DUMP ? UNWIND_DUMP_TOO_SMALL : UNWIND_NO_RULE;

	/* With a link register, an injected call also leaves a frame that no table describes. */
	bool is_injected = frame->site->role == ROLE_INJECTED && arch->link == REGISTER_NONE;
	caller->is_return = !rule->is_signal_frame && !is_injected;
	caller->has_rough_sp = false;
	/* Only a function that keeps its return address in a register can do without a frame. */
	uint64_t sp = walk_sp(walk, frame), caller_sp = walk_sp(walk, caller);
	bool has_advanced =
		caller_sp > sp || rule->is_signal_frame ||
		(caller_sp == sp && (!frame->is_return || caller->registers.pc != registers->pc));
	if (!has_advanced || !walk_locate(walk, caller))
		return UNWIND_BAD_FRAME;
	/* A table's word is taken where there is no code to check it by. */
	bool is_trusted = frame->site->source == SOURCE_CFI && !frame->has_rough_sp &&
			  caller->site && !caller->site->knows_calls;
	return is_trusted || can_be_caller(walk, caller) ? STEPPED : UNWIND_BAD_FRAME;
}

/* Whether the caller called some other function that has tables, which this frame's lacks. */
static bool calls_another(const struct walk *walk, const struct walk_frame *caller)
{
	return caller->site->callee &&
	       site_at(walk->cache, walk->arch, caller->code.binary, caller->site->callee, false)
			       ->source == SOURCE_CFI;
}

/*
 * Code that keeps no frame pointer leaves that of some outer function in the register. Following
 * it would drop frames without a trace, so it takes evidence.
 */
static bool owns_frame_record(const struct walk *walk, const struct walk_frame *frame,
			      const struct walk_frame *caller)
{
	if (frame->code.is_jit)
		return true;
	if (frame->site && caller->site)
		return !calls_another(walk, caller);
	if (frame->site)
		return caller->code.is_jit || walk->arch->requires_frame_records;
	if (caller->site && caller->site->callee)
		return false;
	if (walk->arch->requires_frame_records)
		return true;
	/* The x86_64 vdso has frame pointers and small frames. */
	return frame->code.is_vdso && walk->arch->word_size == 8 &&
	       walk_sp(walk, caller) - walk_sp(walk, frame) <= MAX_VDSO_BYTES &&
	       (caller->code.is_vdso || caller->code.is_c_library);
}

static enum unwind_outcome step_by_frame_pointer(const struct walk *walk,
						 const struct walk_frame *frame,
						 struct walk_frame *caller)
{
	const struct arch *arch = walk->arch;
	enum unwind_outcome failure =
		frame->site || frame->code.is_jit ? UNWIND_NO_RULE : UNWIND_BINARY_MISSING;
	if (!register_is_known(&frame->registers, arch->fp))
		return failure;
	unsigned word = arch->word_size;
	uint64_t record = frame->registers.values[arch->fp] - arch->frame_record_below,
		 outer_record;
	if (record < walk_sp(walk, frame) || record % word)
		return failure;

	*caller = (struct walk_frame){ .is_return = true,
				       .has_rough_sp = arch->requires_frame_records };
	if (stack_read(&walk->stack, record, word, &outer_record) != EVALUATED ||
	    stack_read(&walk->stack, record + word, word, &caller->registers.pc) != EVALUATED)
		return failure == UNWIND_NO_RULE &&
				       record - walk_sp(walk, frame) < MAX_SIGNAL_FRAME_BYTES
			       ? UNWIND_DUMP_TOO_SMALL
			       : failure;
	register_set(&caller->registers, arch->fp, outer_record);
	register_set(&caller->registers, arch->sp, record + 2 * (uint64_t)word);
	return walk_locate(walk, caller) && can_be_caller(walk, caller) &&
			       owns_frame_record(walk, frame, caller)
		       ? STEPPED
		       : failure;
}

enum unwind_outcome step_to_caller(const struct walk *walk, const struct walk_frame *frame,
				   struct walk_frame *caller)
{
	if (!frame->site || frame->site->source == SOURCE_NONE)
		return step_by_frame_pointer(walk, frame, caller);
	enum unwind_outcome outcome = step_by_rule(walk, frame, caller);
	/* Generated code that is linked into a binary moves its stack pointer as no compiler does.
	 */
	bool has_record = walk->arch->requires_frame_records && frame->is_return &&
			  frame->site->source == SOURCE_CODE;
	if (outcome != STEPPED && has_record &&
	    step_by_frame_pointer(walk, frame, caller) == STEPPED)
		return STEPPED;
	return outcome;
}
