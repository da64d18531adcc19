#include "cli/provenance.h"

#include <sys/stat.h>

#include "base/text.h"

/* A pipe cannot be named again, so the user will have to fill in `placeholder`. */
static void append_path(struct buffer *words, const char *path, const char *placeholder)
{
	struct stat status;
	SCOPED(free_at) char *real = text_equal(path, "-") ? NULL : xrealpath(path);
	bool is_lasting = real && !strchr(real, '\n') && !stat(real, &status) &&
			  (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
	buffer_puts(words, is_lasting ? real : placeholder);
}

static void append_option(struct buffer *words, const struct option *option, const char *value)
{
	buffer_printf(words, "--%s%s", option->name, value ? "=" : "");
	if (value && option->placeholder &&
	    text_index((const char *[]){ "FILE", "DIR", NULL }, option->placeholder) >= 0)
		append_path(words, value, option->placeholder);
	else if (value)
		buffer_puts(words, value);
	buffer_puts(words, "\n");
}

void provenance_add_options(struct buffer *words, const struct arguments *arguments,
			    const struct option *const *options)
{
	for (; *options; options++) {
		if (!option_given(arguments, *options))
			continue;
		if ((*options)->type == OPTION_FLAG) {
			append_option(words, *options, NULL);
			continue;
		}
		struct name_list values = option_list(arguments, *options);
		for (size_t i = 0; i < values.count; i++)
			append_option(words, *options, values.items[i]);
	}
}

void provenance_add_captures(struct buffer *words, struct name_list captures)
{
	for (size_t i = 0; i < captures.count; i++) {
		append_path(words, captures.items[i], "CAPTURE");
		buffer_puts(words, "\n");
	}
}
