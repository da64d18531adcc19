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

static struct error *check_source_places(struct name_list dirs, struct name_list maps)
{
	for (size_t i = 0; i < maps.count; i++) {
		const char *map = maps.items[i];
		if (map[0] == '=' || !strchr(map, '='))
			return error_usage("--source-map takes FROM=TO, not '%s'", map);
	}
	for (size_t i = 0; i < dirs.count; i++) {
		const char *path = dirs.items[i];
		struct stat status;
		if (stat(path, &status))
			return error_errno("--source-dir %s", path);
		if (!S_ISDIR(status.st_mode))
			return error_new("--source-dir %s: not a directory", path);
	}
	return NULL;
}

static const struct option no_source_option = {
	.name = "no-source",
	.type = OPTION_FLAG,
	.help = "keep no source lines in the database",
};

const struct option *const source_keeping_options[] = { &source_dir_option, &source_map_option,
							&no_source_option, NULL };

struct error *source_keeping_from(const struct arguments *arguments, struct symbol_sources *out)
{
	out->keeps_source = !option_given(arguments, &no_source_option);
	out->source_dirs = option_list(arguments, &source_dir_option);
	out->source_maps = option_list(arguments, &source_map_option);
	return check_source_places(out->source_dirs, out->source_maps);
}

struct error *annotate_options_from(const struct arguments *arguments, struct annotate_options *out)
{
	*out = (struct annotate_options){
		.demangle = demangle,
		.intel_syntax =
			option_choice(arguments, &syntax_option, SYNTAX_ATT) == SYNTAX_INTEL,
		.source_dirs = option_list(arguments, &source_dir_option),
		.source_maps = option_list(arguments, &source_map_option),
	};
	return check_source_places(out->source_dirs, out->source_maps);
}
