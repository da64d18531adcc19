/* ARM's exception tables. They describe a function's body, but not its prologue or epilogue. */
#pragma once

#include "symbols/binary.h"
#include "unwind/rule.h"

bool exidx_find(struct binary *binary, uint64_t address, struct rule_row *row);
/* Turns the unwinding instructions of one table entry into a row. */
bool exidx_interpret(struct bytes instructions, struct rule_row *row);
