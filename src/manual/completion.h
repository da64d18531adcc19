/* What a shell can offer for a value, going by its placeholder in the help. */
#pragma once

#include "base/buffer.h"
#include "cli/arguments.h"

enum completion { COMPLETE_NOTHING, COMPLETE_FILE, COMPLETE_DIRECTORY, COMPLETE_WORD };

/* For COMPLETE_WORD it appends the words, with spaces between, to `words`. */
enum completion completion_of_option(const struct option *option, struct buffer *words);

struct operand_completion {
	char name[16];
	enum completion completion;
	bool is_optional, repeats;
};

/* Reads the first operand of a synopsis such as "FUNCTION [DB]", and steps over it. False at the
 * end. */
bool completion_next_operand(const char **synopsis, struct operand_completion *out);
