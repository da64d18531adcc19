#include "cli/finish.h"

#include "output/output.h"

int program_finish(struct error *error)
{
	if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
		error = error_errno("cannot write to standard output");
	if (!error)
		return EXIT_SUCCESS;
	int status = (int)error->kind;
	output_print_diagnostic(error->message);
	for (size_t i = 0; i < error->line_count; i++)
		output_print_indented(error->lines[i]);
	error_free(error);
	return status;
}
