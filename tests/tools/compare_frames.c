/*
 * compare_frames BINARY [--no-symbols] < "objdump -d BINARY"
 *
 * Holds the unwinder's code analysis against the compiler's tables, at every
 * instruction and every return address. Prints each difference, then the totals.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "unwind/site.h"
#include "unwind/tables/exidx.h"

enum verdict { SAME, STALE_TABLE, NO_RULE, DIFFERENT, VERDICT_COUNT };

struct comparison {
	struct binary *binary;
	const struct arch *arch;
	struct cfi_table eh_frame, debug_frame;
	bool hides_symbols;
	bool has_moved_sp; /* the instruction before this one */
	int32_t previous_size;
	unsigned long totals[2][VERDICT_COUNT]; /* of leaves, and of return addresses */
};

/* Where a register is saved, from the frame address; 0 if it is not in the frame. */
static int64_t slot_of(const struct rule_row *row, unsigned number)
{
	struct register_rule at = row->registers[number];
	if (at.kind != RULE_MEMORY)
		return 0;
	return at.base == BASE_CFA        ? at.offset
	       : at.base == row->cfa.base ? at.offset - row->cfa.offset
					  : 1;
}

/* Between its saving and its first change, a register is rightly found in two places. */
static bool rows_agree(const struct comparison *c, const struct rule_row *table,
		       const struct rule_row *code, bool is_return)
{
	/* MIPS16 call stubs give a false frame address, and then the stack pointer by a rule. */
	struct register_rule sp = table->registers[c->arch->sp];
	int32_t size = table->cfa.offset + (sp.kind == RULE_VALUE_EXPRESSION ? 4 : 0);
	if (table->cfa.base == code->cfa.base && size != code->cfa.offset)
		return false;
	uint32_t link = REGISTER_BIT(c->arch->link);
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		int64_t expected = slot_of(table, number), found = slot_of(code, number);
		if (!((c->arch->preserved | link) & REGISTER_BIT(number)) || expected == found)
			continue;
		if ((expected && found) || (is_return && number == c->arch->link))
			return false;
	}
	return true;
}

static void print_row(const struct comparison *c, const char *source, const struct rule_row *row)
{
	printf(" %s cfa=r%d%+d link=%" PRId64, source, row->cfa.base, row->cfa.offset,
	       slot_of(row, c->arch->link));
}

static bool find_in_tables(const struct comparison *c, const struct place *place,
			   struct rule_row *row)
{
	uint64_t start, address = place->is_return ? place->address - 1
						   : place->address + place->has_mode_bit;
	return cfi_find(&c->eh_frame, address, row, &start) ||
	       cfi_find(&c->debug_frame, address, row, &start) ||
	       (place->is_return && exidx_find(place->binary, address, row));
}

static void compare_at(struct comparison *c, uint64_t address, bool is_return, const char *line)
{
	struct place place;
	struct rule_row table, code;
	if (!place_at(c->arch, c->binary, address, is_return, &place))
		return;
	if (!find_in_tables(c, &place, &table) || table.cfa.kind != RULE_VALUE ||
	    table.registers[table.return_register].kind == RULE_UNDEFINED)
		return;
	if (c->hides_symbols)
		place.function = NULL;
	enum certainty certainty = analyser_of(c->arch)->analyse(&place, CERTAINTY_LIKELY, &code);
	enum verdict verdict = !certainty                                ? NO_RULE
			       : rows_agree(c, &table, &code, is_return) ? SAME
									 : DIFFERENT;
	if (!is_return) {
		if (verdict == DIFFERENT && c->has_moved_sp && table.cfa.base == c->arch->sp &&
		    table.cfa.offset == c->previous_size)
			verdict = STALE_TABLE;
		c->previous_size = table.cfa.offset;
	}
	c->totals[is_return][verdict]++;
	if (verdict == SAME || verdict == STALE_TABLE)
		return;
	printf("%s %s", is_return ? "return" : "leaf",
	       !certainty                      ? "none"
	       : certainty == CERTAINTY_PROVEN ? "proven"
					       : "likely");
	print_row(c, "table", &table);
	if (certainty)
		print_row(c, "code", &code);
	printf(" %s", line);
}

/* An instruction's line is "address:<tab>bytes<tab>mnemonic<tab>operands". */
static void compare_listing(struct comparison *c)
{
	bool is_mips = c->arch == &arch_mips, is_delay_slot = false;
	char line[512];
	while (fgets(line, sizeof(line), stdin)) {
		char *bytes;
		uint64_t address = strtoull(line, &bytes, 16);
		const char *text = text_starts_with(bytes, ":\t") ? strchr(bytes + 2, '\t') : NULL;
		if (!text)
			continue;
		text++;
		bool is_compressed = strcspn(bytes + 2, " ") == 4;
		bool has_slot =
			is_mips &&
			(is_compressed ? text[0] == 'j' && !strstr(text, "rc\t")
				       : text[0] == 'j' || (text[0] == 'b' && text[1] != 'r'));
		/* A sample in a delay slot is reported at the branch. Padding never runs. */
		if (!is_delay_slot && text[0] != '.' && !text_starts_with(text, "nop"))
			compare_at(c, address + is_compressed, false, line);
		is_delay_slot = has_slot;
		c->has_moved_sp = text_starts_with(text, "add") && strstr(text, "\tsp,");

		struct place after;
		uint64_t target;
		if (!text_starts_with(text, "jal") &&
		    !text_starts_with(text, is_mips ? "bal\t" : "bl\t") &&
		    !text_starts_with(text, "blx\t") && !text_starts_with(text, "blr\t"))
			continue;
		bool is_narrow = is_compressed && bytes[7] == ' ';
		uint64_t return_address = address + (is_narrow ? 2 : 4) +
					  (!has_slot       ? 0
					   : is_compressed ? 2
							   : 4) +
					  is_compressed;
		if (place_at(c->arch, c->binary, return_address, true, &after) &&
		    analyser_of(c->arch)->follows_call(&after, &target))
			compare_at(c, return_address, true, line);
		else
			c->totals[true][DIFFERENT]++;
	}
}

int main(int argc, char **argv)
{
	struct comparison c = { .hides_symbols = argc > 2 };
	struct error *error = argc > 1 ? binary_open(argv[1], &c.binary) : error_usage("no binary");
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		error_free(error);
		return 1;
	}
	c.arch = binary_arch(c.binary);
	cfi_load_eh_frame(&c.eh_frame, c.binary, c.arch->word_size);
	cfi_load_debug_frame(&c.debug_frame, c.binary, c.arch->word_size);
	compare_listing(&c);
	for (int i = 0; i < 2; i++)
		printf("total %s: %lu same, %lu with a stale table, %lu without a rule, %lu different\n",
		       i ? "returns" : "leaves", c.totals[i][SAME], c.totals[i][STALE_TABLE],
		       c.totals[i][NO_RULE], c.totals[i][DIFFERENT]);
	cfi_free(&c.eh_frame);
	cfi_free(&c.debug_frame);
	binary_close(c.binary);
	return 0;
}
