/* Go's function table, which gives the size of the frame at each instruction. */
#pragma once

#include "symbols/binary.h"
#include "unwind/rule.h"

/* The rule in force at `address`, and where its function starts. */
bool go_find_rule(struct binary *binary, uint64_t address, struct rule_row *row, uint64_t *start);
