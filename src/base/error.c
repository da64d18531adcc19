#include "base/error.h"

#include <errno.h>
#include <string.h>

struct error *error_of_kind(enum error_kind kind, const char *format, ...)
{
	struct error *error = xmalloc(sizeof(*error));
	va_list arguments;
	va_start(arguments, format);
	*error = (struct error){ .kind = kind, .message = xvasprintf(format, arguments) };
	va_end(arguments);
	return error;
}

/* These causes are nearly always a limit that the user can raise. */
static const char *limit_behind(int cause)
{
	if (cause == EFBIG)
		return " (past `ulimit -f`, or the file system's limit)";
	return cause == EMFILE ? " (past `ulimit -n`)" : "";
}

struct error *error_errno(const char *format, ...)
{
	int cause = errno;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *context = xvasprintf(format, arguments);
	va_end(arguments);
	struct error *error = error_new("%s: %s%s", context, strerror(cause), limit_behind(cause));
	error->cause = cause;
	return error;
}

void error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *context = xvasprintf(format, arguments);
	va_end(arguments);
	SCOPED(free_at) char *cause = error->message;
	error->message = xasprintf("%s: %s", context, cause);
}

void error_add_line(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	error->lines = xreallocarray(error->lines, error->line_count + 1, sizeof(*error->lines));
	error->lines[error->line_count++] = xvasprintf(format, arguments);
	va_end(arguments);
}

void error_free(struct error *error)
{
	if (!error)
		return;
	for (size_t i = 0; i < error->line_count; i++)
		free(error->lines[i]);
	free(error->lines);
	free(error->message);
	free(error);
}
