#include "unwind/tables/go.h"

#include "symbols/go/table.h"

bool go_find_rule(struct binary *binary, uint64_t address, struct rule_row *row, uint64_t *start)
{
	const struct arch *arch = binary_arch(binary);
	const struct go_table *table = binary_go_table(binary);
	int32_t size, word = (int32_t)arch->word_size;
	struct go_function function;
	if (!table || !go_function_at(table, address, &function) ||
	    !go_frame_size(table, &function, address, &size) || size > INT32_MAX - word)
		return false;
	*start = function.start;
	if (arch->link == REGISTER_NONE) {
		*row = (struct rule_row){ .cfa = rule_value(arch->sp, size + word),
					  .return_register = arch->pc };
		row->registers[arch->pc] = rule_memory(BASE_CFA, -word);
		return true;
	}
	/* A function that has a frame keeps the link register at the bottom of it. */
	*row = (struct rule_row){ .cfa = rule_value(arch->sp, size),
				  .return_register = arch->link };
	if (function.is_outermost)
		row->registers[arch->link].kind = RULE_UNDEFINED;
	else if (size)
		row->registers[arch->link] = rule_memory(BASE_CFA, -size);
	return true;
}
