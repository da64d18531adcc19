/* Lines for standard error. */
#include "output/escape.h"
#include "output/output.h"

static void print_prefixed(const char *prefix, const char *text)
{
	SCOPED(vec_free) struct buffer safe = { 0 };
	escape_terminal(&safe, text);
	fprintf(stderr, "%s%s\n", prefix, buffer_text(&safe));
}

void output_print_diagnostic(const char *text)
{
	print_prefixed("pdb: ", text);
}

void output_print_warning(const char *text)
{
	print_prefixed("pdb: warning: ", text);
}

void output_print_indented(const char *text)
{
	print_prefixed("  ", text);
}
