#include "manual/completion.h"

#include <stdio.h>

#include "base/text.h"

static enum completion placeholder_completion(const char *placeholder)
{
	static const char *const files[] = { "FILE", "DB", "CAPTURE", "BEFORE", "AFTER", NULL };
	if (text_equal(placeholder, "DIR"))
		return COMPLETE_DIRECTORY;
	return text_index(files, placeholder) >= 0 ? COMPLETE_FILE : COMPLETE_NOTHING;
}

enum completion completion_of_option(const struct option *option, struct buffer *words)
{
	for (size_t i = 0; option->choices && option->choices[i]; i++)
		buffer_join(words, " ", option->choices[i]);
	for (size_t i = 0; option->suggest && option->suggest(i); i++)
		buffer_join(words, " ", option->suggest(i));
	if (words->count)
		return COMPLETE_WORD;
	return option->placeholder ? placeholder_completion(option->placeholder) : COMPLETE_NOTHING;
}

bool completion_next_operand(const char **synopsis, struct operand_completion *out)
{
	if (!**synopsis)
		return false;
	out->is_optional = **synopsis == '[';
	const char *name = *synopsis + out->is_optional;
	int length = (int)strcspn(name, ".] ");
	snprintf(out->name, sizeof(out->name), "%.*s", length, name);
	out->repeats = name[length] == '.';
	out->completion = placeholder_completion(out->name);
	*synopsis = name + length + strspn(name + length, ".] ");

	/* An operand that is left out gives its place to the next. */
	const char *rest = *synopsis;
	struct operand_completion next;
	if (out->is_optional && !out->completion && completion_next_operand(&rest, &next))
		out->completion = next.completion;
	return true;
}
