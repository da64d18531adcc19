/* Runs the instructions that describe one function's frame. */
#pragma once

#include "unwind/rule.h"

struct cfi_program {
	struct cursor common, own; /* the instructions of the CIE and of the FDE */
	uint64_t start, code_factor;
	int64_t data_factor;
	unsigned word_size;
};

/* Fills in the register rules of `row` as they are at `address`. */
bool cfi_program_run(const struct cfi_program *program, uint64_t address, struct rule_row *row);
