#include "cli/annotate_query.h"

#include <sys/stat.h>

#include "names/demangle.h"

enum syntax { SYNTAX_ATT, SYNTAX_INTEL };

static const char *const syntax_names[] = { "att", "intel", NULL };

static const struct option syntax_option = {
	.name = "syntax",
	.type = OPTION_CHOICE,
	.help = "for x86 (default: att)",
	.choices = syntax_names,
};
static const struct option source_dir_option = {
	.name = "source-dir",
	.type = OPTION_LIST,
	.placeholder = "DIR",
	.help = "look for source files here, by the end of their path",
};
static const struct option source_map_option = {
	.name = "source-map",
	.type = OPTION_LIST,
	.placeholder = "FROM=TO",
	.help = "look for the source files of FROM in TO",
};

const struct option *const code_options[] = { &syntax_option, &source_dir_option,
					      &source_map_option, NULL };

struct error *annotate_options_from(const struct arguments *arguments, struct annotate_options *out)
{
	*out = (struct annotate_options){
		.demangle = demangle,
		.intel_syntax =
			option_choice(arguments, &syntax_option, SYNTAX_ATT) == SYNTAX_INTEL,
		.source_dirs = option_list(arguments, &source_dir_option),
		.source_maps = option_list(arguments, &source_map_option),
	};
	for (size_t i = 0; i < out->source_maps.count; i++) {
		const char *map = out->source_maps.items[i];
		if (map[0] == '=' || !strchr(map, '='))
			return error_usage("--source-map takes FROM=TO, not '%s'", map);
	}
	for (size_t i = 0; i < out->source_dirs.count; i++) {
		const char *path = out->source_dirs.items[i];
		struct stat status;
		if (stat(path, &status))
			return error_errno("--source-dir %s", path);
		if (!S_ISDIR(status.st_mode))
			return error_new("--source-dir %s: not a directory", path);
	}
	return NULL;
}
