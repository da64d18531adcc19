#include "base/option.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,:/@%"

void command_append_word(struct buffer *command, const char *word)
{
	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		buffer_join(command, " ", word);
		return;
	}
	buffer_join(command, " ", "'");
	for (; *word; word++) {
		if (*word == '\'')
			buffer_puts(command, "'\\''");
		else
			buffer_append(command, word, 1);
	}
	buffer_puts(command, "'");
}

void option_append(struct buffer *command, const struct option *option, const char *value)
{
	buffer_join(command, " ", "--");
	buffer_puts(command, option->name);
	if (value)
		command_append_word(command, value);
}
