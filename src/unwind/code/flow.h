/*
 * Finds a frame's layout without tables, by running its code on symbolic values. There are two
 * ways. Running on from the pc to a return shows what the epilogue will undo. Running from the
 * function's entry to the pc shows what the prologue did, also in a function that never returns.
 */
#pragma once

#include "unwind/code/machine.h"

extern const struct instruction_set instructions_mips32, instructions_mips16, instructions_arm,
	instructions_thumb, instructions_arm64;

enum certainty flow_analyse(const struct instruction_set *instructions, const struct place *place,
			    enum certainty wanted, struct rule_row *row);
