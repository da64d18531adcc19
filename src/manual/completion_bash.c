#include "cli/commands.h"
#include "manual/completion.h"
#include "manual/manual.h"

/* As completion.bash spells them. */
static const char *const completion_names[] = { "nothing", "file", "directory", "word" };

void manual_put_bash_commands(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++)
		buffer_printf(out, "\t\t%s\n", commands[i]->name);
}

static void put_option(struct buffer *out, const struct option *option)
{
	SCOPED(vec_free) struct buffer words = { 0 }, value = { 0 };
	if (option->type != OPTION_FLAG)
		buffer_puts(&value, completion_names[completion_of_option(option, &words)]);
	if (words.count)
		buffer_join(&value, " ", buffer_text(&words));
	buffer_printf(out, "\t\toptions[--%s]='%s'\n", option->name, buffer_text(&value));
	if (option->letter)
		buffer_printf(out, "\t\toptions[-%c]='%s'\n", option->letter, buffer_text(&value));
}

void manual_put_bash_arguments(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++) {
		buffer_printf(out, "\t%s)\n", commands[i]->name);
		struct operand_completion operand;
		for (const char *rest = commands[i]->operands;
		     completion_next_operand(&rest, &operand);)
			buffer_printf(
				out, operand.repeats ? "\t\tothers='%s'\n" : "\t\toperands+=(%s)\n",
				completion_names[operand.completion]);
		each_option(option, commands[i]) {
			if (option_is_offered(commands[i], option))
				put_option(out, option);
		}
		buffer_puts(out, "\t\t;;\n");
	}
}
