/* Usage: fill-template PROGRAM <TEMPLATE >FILE */
#include <stdio.h>

#include "cli/commands.h"
#include "manual/manual.h"

/* A part replaces the whole line that has its mark, so the mark can stand in a comment. */
static const struct {
	const char *mark;
	void (*put)(struct buffer *out);
} parts[] = {
	{ "@MAN_COMMANDS@", manual_put_man_commands },
	{ "@MAN_SHARED_OPTIONS@", manual_put_man_shared_options },
	{ "@BASH_COMMANDS@", manual_put_bash_commands },
	{ "@BASH_ARGUMENTS@", manual_put_bash_arguments },
	{ "@ZSH_COMMANDS@", manual_put_zsh_commands },
	{ "@ZSH_ARGUMENTS@", manual_put_zsh_arguments },
};

static void put_line(struct buffer *out, const char *line)
{
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (strstr(line, parts[i].mark)) {
			parts[i].put(out);
			return;
		}
	}
	buffer_puts(out, line);
}

static void replace_all(struct buffer *text, const char *mark, const char *replacement)
{
	SCOPED(free_at) char *old = buffer_take(text);
	const char *rest = old;
	for (const char *found; (found = strstr(rest, mark)); rest = found + strlen(mark))
		buffer_printf(text, "%.*s%s", (int)(found - rest), rest, replacement);
	buffer_puts(text, rest);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return ERROR_USAGE;
	SCOPED(vec_free) struct buffer text = { 0 };
	SCOPED(free_at) char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, stdin) >= 0;)
		put_line(&text, line);
	replace_all(&text, PROGRAM_MARK, argv[1]);
	replace_all(&text, "@VERSION@", PDB_VERSION);
	fputs(buffer_text(&text), stdout);
	return ferror(stdin) || fflush(stdout) != 0 || ferror(stdout) ? ERROR_FAILED : 0;
}
