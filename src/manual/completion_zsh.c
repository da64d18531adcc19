#include "cli/commands.h"
#include "manual/completion.h"
#include "manual/manual.h"

/* Inside single quotes, as a field of a specification for _arguments or _describe. */
static void put_text(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			buffer_puts(out, "'\\''");
		else
			buffer_printf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

void manual_put_zsh_commands(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++) {
		buffer_printf(out, "\t'%s:", commands[i]->name);
		put_text(out, commands[i]->summary);
		buffer_puts(out, "'\n");
	}
}

static void put_value(struct buffer *out, const char *name, enum completion completion,
		      const char *words)
{
	static const char *const actions[] = { " ", "_files", "_files -/" };
	buffer_puts(out, ":");
	put_text(out, name);
	if (completion == COMPLETE_WORD)
		buffer_printf(out, ":(%s)", words);
	else
		buffer_printf(out, ":%s", actions[completion]);
}

static void put_option(struct buffer *out, const struct option *option)
{
	bool has_value = option->type != OPTION_FLAG;
	const char *repeat = option->type == OPTION_LIST ? "'*'" : "";
	if (option->letter)
		buffer_printf(out, "\t\t%s{-%c%s,--%s%s}'[", repeat, option->letter,
			      has_value ? "+" : "", option->name, has_value ? "=" : "");
	else
		buffer_printf(out, "\t\t%s--%s%s'[", repeat, option->name, has_value ? "=" : "");
	put_text(out, option->help);
	buffer_puts(out, "]");
	SCOPED(vec_free) struct buffer words = { 0 };
	enum completion completion = completion_of_option(option, &words);
	if (has_value)
		put_value(out, option->placeholder ? option->placeholder : option->name, completion,
			  buffer_text(&words));
	buffer_puts(out, "'\n");
}

void manual_put_zsh_arguments(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++) {
		buffer_printf(out, "%s)\n\tspecs=(\n", commands[i]->name);
		struct operand_completion operand;
		for (const char *rest = commands[i]->passes_words_on ? "" : commands[i]->operands;
		     completion_next_operand(&rest, &operand);) {
			buffer_printf(out, "\t\t'%s", operand.repeats ? "*" : "");
			put_value(out, operand.name, operand.completion, "");
			buffer_puts(out, "'\n");
		}
		each_option(option, commands[i]) {
			if (option_is_offered(commands[i], option))
				put_option(out, option);
		}
		buffer_puts(out, "\t)\n\t;;\n");
	}
}
