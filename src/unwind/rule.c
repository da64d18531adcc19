#include "unwind/rule.h"

#include "unwind/expression.h"

struct rule rule_from_row(const struct rule_row *row, struct arena *arena)
{
	struct rule rule = { .cfa = row->cfa,
			     .return_register = row->return_register,
			     .is_signal_frame = row->is_signal_frame };
	struct register_rule register_rules[REGISTER_COUNT];
	size_t count = 0;
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		if (row->registers[number].kind == RULE_SAME)
			continue;
		rule.changed |= REGISTER_BIT(number);
		register_rules[count++] = row->registers[number];
	}
	if (count)
		rule.register_rules =
			arena_copy(arena, register_rules, count * sizeof(*register_rules));
	return rule;
}

struct register_rule rule_for_register(const struct rule *rule, unsigned number)
{
	if (!(rule->changed & REGISTER_BIT(number)))
		return (struct register_rule){ .kind = RULE_SAME };
	return rule->register_rules[__builtin_popcount(rule->changed & (REGISTER_BIT(number) - 1))];
}

/* `cfa` is NULL while the frame address itself is being found. */
static inline enum evaluation locate(const struct register_rule *how,
				     const struct stack_dump *stack,
				     const struct registers *registers, const uint64_t *cfa,
				     uint64_t *out)
{
	uint64_t value;
	if (how->kind == RULE_VALUE || how->kind == RULE_MEMORY) {
		if (how->base == BASE_CFA && cfa)
			value = *cfa;
		else if (register_is_known(registers, how->base))
			value = registers->values[how->base];
		else
			return EVALUATION_FAILED;
		value += (uint64_t)(int64_t)how->offset;
	} else if (how->expression) {
		struct bytes program = { .data = how->expression, .size = (size_t)how->offset };
		enum evaluation result =
			expression_evaluate(program, stack, registers, cfa, &value);
		if (result != EVALUATED)
			return result;
	} else {
		return EVALUATION_FAILED;
	}
	*out = stack_wrap_to_word(stack, value);
	if (how->kind == RULE_MEMORY || how->kind == RULE_MEMORY_EXPRESSION)
		return stack_read(stack, *out, stack->word_size, out);
	return EVALUATED;
}

enum evaluation rule_apply(const struct rule *rule, const struct stack_dump *stack,
			   const struct registers *callee, unsigned sp, uint32_t preserved,
			   struct registers *caller)
{
	uint64_t cfa;
	enum evaluation result = locate(&rule->cfa, stack, callee, NULL, &cfa);
	if (result != EVALUATED)
		return result;

	*caller = *callee;
	register_set(caller, sp, cfa);
	const struct register_rule *how = rule->register_rules;
	for (uint32_t left = rule->changed; left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctz(left);
		uint64_t value;
		result = locate(how++, stack, callee, &cfa, &value);
		if (result == EVALUATED)
			register_set(caller, number, value);
		else if (number == rule->return_register && result == EVALUATION_BEYOND_DUMP)
			return result;
		/* Tables go on naming a slot after an epilogue has popped it. */
		else if (result != EVALUATION_BELOW_DUMP)
			caller->known &= ~REGISTER_BIT(number);
	}
	if (!register_is_known(caller, rule->return_register) || !register_is_known(caller, sp))
		return EVALUATION_FAILED;
	caller->pc = caller->values[rule->return_register];
	if (!rule->is_signal_frame)
		caller->known &=
			((preserved | rule->changed) & ~REGISTER_BIT(rule->return_register)) |
			REGISTER_BIT(sp);
	return EVALUATED;
}
