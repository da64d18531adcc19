#include "cli/sources.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/read_set.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/progress.h"
#include "formats/reader.h"
#include "output/output.h"

#define ADDRESS_SPACE_PER_JOB (512 << 20)

static const struct option symfs_option = {
	.name = "symfs",
	.type = OPTION_LIST,
	.placeholder = "DIR",
	.help = "look for binaries in DIR: a sysroot, a build-id tree or a build tree; may be repeated",
};
static const struct option kallsyms_option = {
	.name = "kallsyms",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "the device's /proc/kallsyms, plain or compressed",
};
static const struct option vmlinux_option = {
	.name = "vmlinux",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "the device's kernel image",
};
static const struct option no_lines_option = {
	.name = "no-lines",
	.type = OPTION_FLAG,
	.help = "skip source lines and inline frames, for speed",
};
static const struct option jobs_option = {
	.name = "jobs",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "use N threads (default: one for each CPU)",
	.letter = 'j',
};

const struct option input_format_option = {
	.name = "input-format",
	.type = OPTION_CHOICE,
	.help = "read the capture as this format, instead of recognising it",
	.choices = capture_format_names,
};

const struct option *const capture_options[] = {
	&input_format_option, &symfs_option, &kallsyms_option, &vmlinux_option, &no_lines_option,
	&jobs_option,         NULL
};
const struct option *const symbol_options[] = { &symfs_option,    &kallsyms_option, &vmlinux_option,
						&no_lines_option, &jobs_option,     NULL };

/* A job may start as many again, and each thread reserves a stack and 64 MiB of heap. Under
 * `ulimit -v` those would leave no room for data. */
static size_t fit_to_address_space(size_t jobs)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
		return jobs;
	size_t most = MIN(MAX(limit.rlim_cur / ADDRESS_SPACE_PER_JOB, 1), MAX_JOBS);
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, (int)most);
#endif
	return MIN(jobs, most);
}

static void report_refusal(const char *why)
{
	SCOPED(free_at) char *text = xasprintf("not using %s", why);
	print_warning(text);
}

struct symbol_sources symbol_sources_from(const struct arguments *arguments)
{
	struct name_list symfs = option_list(arguments, &symfs_option);
	size_t jobs = option_count(arguments, &jobs_option, 0);
	jobs = fit_to_address_space(jobs ? jobs : usable_cores());
	struct symbol_sources sources = {
		.symfs = symfs.items,
		.symfs_count = symfs.count,
		.kallsyms = option_text(arguments, &kallsyms_option),
		.vmlinux = option_text(arguments, &vmlinux_option),
		.no_lines = option_given(arguments, &no_lines_option),
		.jobs = (unsigned)MIN(jobs, MAX_JOBS),
		.report_refusal = report_refusal,
	};
	/* They are inputs even if no address turns out to need them. */
	if (sources.kallsyms)
		read_set_add(sources.kallsyms);
	if (sources.vmlinux)
		read_set_add(sources.vmlinux);
	return sources;
}

const char *input_format_from(const struct arguments *arguments)
{
	return option_given(arguments, &input_format_option)
		       ? capture_format_names[option_choice(arguments, &input_format_option, 0)]
		       : NULL;
}

struct error *output_database_from(const struct arguments *arguments, const char *usual,
				   const char **out)
{
	const char *path = option_text(arguments, &output_option);
	*out = path ? path : usual;
	if (path && (!*path || text_equal(path, "-")))
		return error_usage(
			"-o needs the name of a file: a database cannot go to standard output");
	return NULL;
}

/* Recording again and forgetting to import would give yesterday's answer without a word. */
static void warn_if_stale(const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	for (uint32_t run = 1; run < catalog->runs.count; run++) {
		const char *capture = catalog_fact(catalog, run, FACT_PATH);
		SCOPED(free_at) char *here = xrealpath(DEFAULT_CAPTURE);
		struct stat status;
		if (capture && here && text_equal(capture, here) && stat(here, &status) == 0 &&
		    status.st_mtim.tv_sec > catalog->runs.items[run].recorded_at / 1000000000)
			print_warning(DEFAULT_CAPTURE " has changed since " DEFAULT_DATABASE
						      " was made from it; run `pdb import`");
	}
}

static struct error *open_default(struct database **out)
{
	if (access(DEFAULT_DATABASE, F_OK) != 0 && errno == ENOENT)
		return error_new(
			"there is no " DEFAULT_DATABASE " here; %s",
			access(DEFAULT_CAPTURE, F_OK) == 0
				? "`pdb import` makes it from " DEFAULT_CAPTURE
				: "run `pdb import CAPTURE` first, or name a database or a capture");
	TRY(database_open(DEFAULT_DATABASE, DEFAULT_DATABASE, out));
	warn_if_stale(*out);
	return NULL;
}

static struct error *open_or_import(const struct arguments *arguments, const char *path,
				    struct database **out)
{
	struct import_options options = { .symbols = symbol_sources_from(arguments),
					  .input_format = input_format_from(arguments) };
	const struct symbol_sources *symbols = &options.symbols;
	if (path && (text_equal(path, "-") || file_kind_of(path) == FILE_OTHER)) {
		SCOPED(progress_clear) struct progress progress;
		progress_attach(&progress, &options);
		return import_to_temporary(path, &options, out);
	}
	read_set_add(path ? path : DEFAULT_DATABASE);
	TRY(path ? database_open(path, path, out) : open_default(out));
	if (symbols->symfs_count || symbols->kallsyms || symbols->vmlinux) {
		SCOPED(free_at) char *text = xasprintf(
			"%s is a database, so its names are settled; `pdb symbolize` applies "
			"--symfs, --kallsyms and --vmlinux to it",
			(*out)->name);
		print_warning(text);
	}
	return NULL;
}

struct error *open_database(const struct arguments *arguments, const char *path,
			    struct database **out)
{
	TRY(open_or_import(arguments, path, out));
	const struct catalog *catalog = (*out)->catalog;
	if (option_given(arguments, &include_private_option))
		redaction_turn_off();
	redaction_learn_name((*out)->name);
	each_row(fact, &catalog->facts)
		redaction_learn_fact(fact->key, fact->value);
	each_row(dso, &catalog->dsos)
		redaction_learn_path(dso->path);
	return NULL;
}
