#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"

#define HELP_COLUMN 25
#define HELP_WIDTH 80

void help_print_overview(FILE *stream)
{
	fputs("pdb answers questions about perf.data and traces, from one SQLite file.\n\n"
	      "Usage: pdb COMMAND [OPTION...] [ARGUMENT...]\n\nCommands:\n",
	      stream);
	for (size_t i = 0; commands[i]; i++)
		fprintf(stream, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n  pdb import perf.data\n  pdb top --limit 20\n  pdb flame > out.svg\n\n"
	      "`pdb COMMAND --help` describes one command, and `pdb --version` this build.\n"
	      "Exit status: 0 done, 1 failed, 2 wrong usage, 3 --fail-above was crossed.\n",
	      stream);
}

/* Fills lines from `indent`, where the cursor already is. A blank line ends a paragraph, and
 * indented lines, to the end of the text, stay as they are. */
static void print_wrapped(FILE *stream, const char *text, int indent)
{
	for (int column = indent; *text;) {
		int length = (int)strcspn(text, " \n");
		if (column > indent && column + 1 + length > HELP_WIDTH)
			column = fprintf(stream, "\n%*s", indent, "") - 1;
		column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (text_starts_with(text, "\n\n"))
			column = fprintf(stream, "\n\n%*s", indent, "") - 2;
		if (text_starts_with(text, "\n\n ")) {
			fputs(text + 2, stream);
			break;
		}
		text += strspn(text, " \n");
	}
	fputc('\n', stream);
}

static void print_option(FILE *stream, const struct option *option)
{
	SCOPED(vec_free) struct buffer usage = { 0 };
	if (option->letter)
		buffer_printf(&usage, "-%c, ", option->letter);
	SCOPED(free_at) char *value = option_value_label(option);
	buffer_printf(&usage, "--%s%s%s", option->name, *value ? " " : "", value);
	if (fprintf(stream, "  %-*s", HELP_COLUMN - 3, buffer_text(&usage)) < HELP_COLUMN)
		fputc(' ', stream);
	else
		fprintf(stream, "\n%*s", HELP_COLUMN, "");
	SCOPED(free_at) char *description = option_description(option);
	print_wrapped(stream, description, HELP_COLUMN);
}

void help_print_command(FILE *stream, const struct command *command)
{
	fprintf(stream, "Usage: pdb %s [OPTION...] %s\n\n", command->name, command->operands);
	print_wrapped(stream, command->description, 0);
	fputs("\nExamples:\n", stream);
	for (const char *line = command->examples; *line;) {
		int length = (int)strcspn(line, "\n");
		fprintf(stream, "  %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
	each_group(group, command) {
		fprintf(stream, "\n%s:\n", group->title);
		each_option_in(option, group) {
			if (option_is_offered(command, option))
				print_option(stream, option);
		}
	}
}
