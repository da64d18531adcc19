/* Lines for standard error. */
#include "output/escape.h"
#include "output/output.h"

static void print_prefixed(const char *prefix, const char *text)
{
	SCOPED(vec_free) struct buffer safe = { 0 };
	escape_terminal(&safe, text);
	fprintf(stderr, "pdb: %s%s\n", prefix, buffer_text(&safe));
}

void output_print_diagnostic(const char *text)
{
	print_prefixed("", text);
}

void output_print_warning(const char *text)
{
	print_prefixed("warning: ", text);
}
