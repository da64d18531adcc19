/* The man page's sections on commands and options, in roff. */
#include "base/text.h"
#include "cli/commands.h"
#include "manual/manual.h"

static bool starts_with_command_line(const char *text)
{
	if (!text_starts_with(text, "pdb "))
		return false;
	for (size_t i = 0; commands[i]; i++) {
		if (text_starts_with(text + strlen("pdb "), commands[i]->name))
			return true;
	}
	return false;
}

/* Escaped so that what a reader copies from the page is what the shell expects. */
static void put_text(struct buffer *out, const char *text, size_t length)
{
	static const char specials[] = "\\-'\"`^~";
	static const char *const escapes[] = { "\\e",   "\\-",   "\\(aq", "\\(dq",
					       "\\(ga", "\\(ha", "\\(ti" };
	if (*text == '.')
		buffer_puts(out, "\\&");
	for (const char *end = text + length; text < end; text++) {
		const char *special = strchr(specials, *text);
		if (starts_with_command_line(text)) {
			buffer_puts(out, PROGRAM_MARK " ");
			text += strlen("pdb");
		} else if (special) {
			buffer_puts(out, escapes[special - specials]);
		} else {
			buffer_append(out, text, 1);
		}
	}
}

static void put_in_font(struct buffer *out, char font, const char *text)
{
	buffer_printf(out, "\\f%c", font);
	put_text(out, text, strlen(text));
	buffer_puts(out, "\\fR");
}

static void put_lines(struct buffer *out, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		size_t length = strcspn(text, "\n");
		put_text(out, text, length);
		buffer_puts(out, "\n");
		text += length + 1;
	}
}

static void put_verbatim(struct buffer *out, const char *text)
{
	buffer_puts(out, ".EX\n");
	put_lines(out, text, strlen(text));
	buffer_puts(out, ".EE\n");
}

static void put_description(struct buffer *out, const char *text)
{
	const char *verbatim = strstr(text, "\n\n");
	put_lines(out, text, verbatim ? (size_t)(verbatim - text) : strlen(text));
	if (verbatim) {
		buffer_puts(out, ".PP\n");
		put_verbatim(out, verbatim + 2);
	}
}

static void put_option(struct buffer *out, const struct option *option)
{
	SCOPED(free_at) char *name = xasprintf("--%s", option->name);
	SCOPED(free_at) char *value = option_value_label(option);
	buffer_puts(out, ".TP\n");
	if (option->letter)
		buffer_printf(out, "\\fB\\-%c\\fR, ", option->letter);
	put_in_font(out, 'B', name);
	if (*value) {
		buffer_puts(out, " ");
		put_in_font(out, option->placeholder ? 'I' : 'B', value);
	}
	buffer_puts(out, "\n");
	SCOPED(free_at) char *description = option_description(option);
	put_lines(out, description, strlen(description));
}

static bool has_options(const struct command *command, const struct option_group *options)
{
	each_group(group, command) {
		if (group->options == options->options && group->generate == options->generate)
			return true;
	}
	return false;
}

/* A table of options is described once, by itself, if most commands have it. */
static bool is_shared(const struct option_group *options)
{
	size_t count = 0, users = 0;
	for (; commands[count]; count++)
		users += has_options(commands[count], options);
	return 2 * users > count;
}

static void put_shared_titles(struct buffer *out, const struct command *command)
{
	SCOPED(vec_free) struct buffer titles = { 0 }, refused = { 0 };
	each_group(group, command) {
		if (is_shared(group))
			buffer_join(&titles, "; ", group->title);
	}
	each_option(option, command) {
		if (!option->help)
			buffer_printf(&refused, " It has no \\-\\-%s.", option->name);
	}
	if (titles.count)
		buffer_printf(out, ".PP\nShared options: %s.%s\n", buffer_text(&titles),
			      buffer_text(&refused));
}

static void put_command(struct buffer *out, const struct command *command)
{
	buffer_printf(out, ".SS " PROGRAM_MARK " %s \\fR[\\fIOPTION\\fR...] ", command->name);
	put_in_font(out, 'I', command->operands);
	buffer_puts(out, "\n");
	put_description(out, command->description);
	each_group(group, command) {
		each_option_in(option, group) {
			if (!is_shared(group) && option_is_offered(command, option))
				put_option(out, option);
		}
	}
	put_shared_titles(out, command);
	buffer_puts(out, ".PP\nExamples:\n.RS 2\n");
	put_verbatim(out, command->examples);
	buffer_puts(out, ".RE\n");
}

void manual_put_man_commands(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++)
		put_command(out, commands[i]);
}

static bool is_first_user(size_t index, const struct option_group *options)
{
	for (size_t i = 0; i < index; i++) {
		if (has_options(commands[i], options))
			return false;
	}
	return true;
}

void manual_put_man_shared_options(struct buffer *out)
{
	for (size_t i = 0; commands[i]; i++) {
		each_group(group, commands[i]) {
			if (!is_shared(group) || !is_first_user(i, group))
				continue;
			buffer_printf(out, ".SS %s\n", group->title);
			each_option_in(option, group)
				put_option(out, option);
		}
	}
}
