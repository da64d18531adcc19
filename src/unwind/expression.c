#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_OPERANDS 32
/* Expressions can loop. */
#define MAX_OPERATIONS 256

struct evaluator {
	struct cursor program;
	const struct stack_dump *stack;
	const struct registers *registers;
	uint64_t operands[MAX_OPERANDS];
	size_t count;
	enum evaluation result;
};

static void fail(struct evaluator *e, enum evaluation result)
{
	if (e->result == EVALUATED)
		e->result = result;
}

static void push(struct evaluator *e, uint64_t value)
{
	if (e->count == MAX_OPERANDS)
		fail(e, EVALUATION_FAILED);
	else
		e->operands[e->count++] = stack_wrap_to_word(e->stack, value);
}

static uint64_t peek(struct evaluator *e, size_t depth)
{
	if (depth < e->count)
		return e->operands[e->count - 1 - depth];
	fail(e, EVALUATION_FAILED);
	return 0;
}

static uint64_t pop(struct evaluator *e)
{
	uint64_t value = peek(e, 0);
	e->count -= e->count > 0;
	return value;
}

static int64_t as_signed(const struct evaluator *e, uint64_t value)
{
	return sign_extend(value, e->stack->word_size * 8);
}

static void push_register(struct evaluator *e, uint64_t number, bool has_offset)
{
	uint64_t offset = has_offset ? (uint64_t)cursor_sleb(&e->program) : 0;
	if (register_is_known(e->registers, number))
		push(e, e->registers->values[number] + offset);
	else
		fail(e, EVALUATION_FAILED);
}

static void dereference(struct evaluator *e, unsigned width)
{
	uint64_t value = 0;
	fail(e,
	     width && width <= 8 ? stack_read(e->stack, pop(e), width, &value) : EVALUATION_FAILED);
	push(e, value);
}

/* Moves the top operand below the `depth` that follow it. */
static void sink(struct evaluator *e, size_t depth)
{
	peek(e, depth);
	if (e->result != EVALUATED)
		return;
	uint64_t *bottom = &e->operands[e->count - 1 - depth], top = bottom[depth];
	memmove(bottom + 1, bottom, depth * sizeof(*bottom));
	*bottom = top;
}

static void branch(struct evaluator *e, bool taken)
{
	int64_t distance = sign_extend(cursor_u16(&e->program), 16);
	if (taken)
		cursor_seek(&e->program, e->program.position + (uint64_t)distance);
}

static uint64_t combine(struct evaluator *e, uint8_t operation, uint64_t a, uint64_t b)
{
	int64_t signed_a = as_signed(e, a), signed_b = as_signed(e, b);
	switch (operation) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(signed_a >> (b < 64 ? b : 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return signed_a < signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	default:
		break;
	}
	if (operation == DW_OP_mod && b)
		return a % b;
	if (operation == DW_OP_div && signed_b)
		return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	fail(e, EVALUATION_FAILED);
	return 0;
}

static bool push_constant(struct evaluator *e, uint8_t operation)
{
	switch (operation) {
	case DW_OP_const1u:
		push(e, cursor_u8(&e->program));
		return true;
	case DW_OP_const2u:
		push(e, cursor_u16(&e->program));
		return true;
	case DW_OP_const4u:
		push(e, cursor_u32(&e->program));
		return true;
	case DW_OP_const1s:
		push(e, (uint64_t)sign_extend(cursor_u8(&e->program), 8));
		return true;
	case DW_OP_const2s:
		push(e, (uint64_t)sign_extend(cursor_u16(&e->program), 16));
		return true;
	case DW_OP_const4s:
		push(e, (uint64_t)sign_extend(cursor_u32(&e->program), 32));
		return true;
	case DW_OP_const8u:
	case DW_OP_const8s:
		push(e, cursor_u64(&e->program));
		return true;
	case DW_OP_constu:
		push(e, cursor_uleb(&e->program));
		return true;
	case DW_OP_consts:
		push(e, (uint64_t)cursor_sleb(&e->program));
		return true;
	default:
		return false;
	}
}

static bool push_operand(struct evaluator *e, uint8_t operation)
{
	if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
		push(e, operation - DW_OP_lit0);
	} else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
		push_register(e, operation - DW_OP_breg0, true);
	} else if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
		/* Not allowed here, but GCC's MIPS16 call stubs rely on it. */
		push_register(e, operation - DW_OP_reg0, false);
	} else {
		return push_constant(e, operation);
	}
	return true;
}

static void operate(struct evaluator *e, uint8_t operation)
{
	switch (operation) {
	case DW_OP_nop:
		break;
	case DW_OP_bregx:
		push_register(e, cursor_uleb(&e->program), true);
		break;
	case DW_OP_dup:
		push(e, peek(e, 0));
		break;
	case DW_OP_over:
		push(e, peek(e, 1));
		break;
	case DW_OP_pick:
		push(e, peek(e, cursor_u8(&e->program)));
		break;
	case DW_OP_drop:
		pop(e);
		break;
	case DW_OP_swap:
		sink(e, 1);
		break;
	case DW_OP_rot:
		sink(e, 2);
		break;
	case DW_OP_deref:
		dereference(e, e->stack->word_size);
		break;
	case DW_OP_deref_size:
		dereference(e, cursor_u8(&e->program));
		break;
	case DW_OP_neg:
		push(e, -pop(e));
		break;
	case DW_OP_not:
		push(e, ~pop(e));
		break;
	case DW_OP_plus_uconst:
		push(e, pop(e) + cursor_uleb(&e->program));
		break;
	case DW_OP_skip:
		branch(e, true);
		break;
	case DW_OP_bra:
		branch(e, pop(e) != 0);
		break;
	case DW_OP_abs: {
		uint64_t value = pop(e);
		push(e, as_signed(e, value) < 0 ? -value : value);
		break;
	}
	default: {
		uint64_t b = pop(e), a = pop(e);
		push(e, combine(e, operation, a, b));
	}
	}
}

enum evaluation expression_evaluate(struct bytes program, const struct stack_dump *stack,
				    const struct registers *registers, const uint64_t *initial,
				    uint64_t *out)
{
	struct evaluator e = { .program = cursor_over(program, stack->big_endian),
			       .stack = stack,
			       .registers = registers };
	if (initial)
		push(&e, *initial);
	for (int i = 0; i < MAX_OPERATIONS && cursor_left(&e.program) && e.result == EVALUATED;
	     i++) {
		uint8_t operation = cursor_u8(&e.program);
		if (!push_operand(&e, operation))
			operate(&e, operation);
	}
	if (e.program.failed || cursor_left(&e.program))
		fail(&e, EVALUATION_FAILED);
	*out = pop(&e);
	return e.result;
}
