#include "cli/sources.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/parallel.h"
#include "base/read_set.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "formats/reader.h"
#include "output/output.h"

#define ADDRESS_SPACE_PER_JOB (512 << 20)

static const struct option symfs_option = {
	.name = "symfs",
	.type = OPTION_LIST,
	.placeholder = "DIR",
	.help = "look for binaries in DIR, a sysroot or build tree, or in a tar, zip or single file; may be repeated",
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
static const struct option proguard_option = {
	.name = "proguard-mapping",
	.type = OPTION_TEXT,
	.placeholder = "FILE",
	.help = "the mapping.txt of ProGuard or R8, to restore obfuscated Java names",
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
	.placeholder = "NAME",
	.help = "read the capture as this format",
	.choices = capture_format_names,
};

static const char *suggest_arch(size_t index)
{
	return arch_all[index] ? arch_all[index]->name : NULL;
}

static struct error *check_arch(const char *name)
{
	if (!name || arch_is_known(arch_from_name(name)))
		return NULL;
	SCOPED(vec_free) struct buffer names = { 0 };
	for (const struct arch *const *arch = arch_all; *arch; arch++)
		buffer_join(&names, arch[1] ? ", " : " or ", (*arch)->name);
	return error_usage("--arch takes %s, not '%s'", buffer_text(&names), name);
}

const struct option arch_option = {
	.name = "arch",
	.type = OPTION_TEXT,
	.placeholder = "NAME",
	.help = "the machine of a capture that does not say: x86_64, i386, arm64, arm, mips, mips64 or riscv64",
	.suggest = suggest_arch,
};
const struct option formats_option = {
	.name = "formats",
	.type = OPTION_TEXT,
	.placeholder = "DIR",
	.help = "a copy of the device's tracefs events/, for a capture that has lost its tracepoint formats",
};

const struct option *const capture_options[] = {
	&input_format_option, &arch_option,     &formats_option,  &symfs_option, &kallsyms_option,
	&vmlinux_option,      &proguard_option, &no_lines_option, &jobs_option,  NULL
};
const struct option *const lasting_options[] = { &input_format_option, &arch_option,
						 &formats_option,      &symfs_option,
						 &kallsyms_option,     &vmlinux_option,
						 &proguard_option,     NULL };
const struct option *const symbol_options[] = { &symfs_option,
						&kallsyms_option,
						&vmlinux_option,
						&proguard_option,
						&no_lines_option,
						&jobs_option,
						NULL };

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
	output_print_warning(text);
}

struct symbol_sources sources_for_symbols(const struct arguments *arguments)
{
	struct name_list symfs = option_list(arguments, &symfs_option);
	size_t jobs = option_count(arguments, &jobs_option, 0);
	jobs = fit_to_address_space(jobs ? jobs : parallel_usable_cores());
	struct symbol_sources sources = {
		.symfs = symfs.items,
		.symfs_count = symfs.count,
		.kallsyms = option_text(arguments, &kallsyms_option),
		.vmlinux = option_text(arguments, &vmlinux_option),
		.proguard_mapping = option_text(arguments, &proguard_option),
		.no_lines = option_given(arguments, &no_lines_option),
		.jobs = (unsigned)MIN(jobs, MAX_JOBS),
		.report_refusal = report_refusal,
	};
	/* They are inputs even if no address turns out to need them. */
	if (sources.kallsyms)
		read_set_add(sources.kallsyms);
	if (sources.proguard_mapping)
		read_set_add(sources.proguard_mapping);
	if (sources.vmlinux)
		read_set_add(sources.vmlinux);
	return sources;
}

struct error *sources_import_options(const struct arguments *arguments, struct import_options *out)
{
	*out = (struct import_options){
		.symbols = sources_for_symbols(arguments),
		.arch = option_text(arguments, &arch_option),
		.input_format = option_text(arguments, &input_format_option),
		.formats = option_text(arguments, &formats_option),
	};
	return check_arch(out->arch);
}

void sources_append_symbol_options(struct buffer *command, const struct arguments *arguments)
{
	const struct option *options[] = { &symfs_option, &kallsyms_option, &vmlinux_option,
					   &proguard_option };
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		struct name_list values = option_list(arguments, options[i]);
		for (size_t value = 0; value < values.count; value++)
			option_append(command, options[i], values.items[value]);
	}
}

struct error *sources_output_database(const struct arguments *arguments, const char *usual,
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
	SCOPED(free_at) char *here = xrealpath(DEFAULT_CAPTURE);
	struct stat status;
	if (!here || stat(here, &status))
		return;
	for (uint32_t run = 1; run < catalog->runs.count; run++) {
		const char *capture = catalog_fact(catalog, run, FACT_PATH);
		if (!capture || !text_equal(capture, here) ||
		    status.st_mtim.tv_sec <= catalog->runs.items[run].recorded_at / 1000000000)
			continue;
		SCOPED(free_at) char *text =
			xasprintf(DEFAULT_CAPTURE " has changed since " DEFAULT_DATABASE
						  " was made from it; run `%s`",
				  remedy_import_anew(database));
		output_print_warning(text);
		return;
	}
}

static struct error *open_default(struct database **out)
{
	if (access(DEFAULT_DATABASE, F_OK) != 0 && errno == ENOENT)
		return error_new("there is no " DEFAULT_DATABASE
				 " here; run `pdb import CAPTURE` first, "
				 "or name a database or a capture");
	TRY(database_open(DEFAULT_DATABASE, DEFAULT_DATABASE, out));
	warn_if_stale(*out);
	return NULL;
}

static void warn_of_unused_options(const struct arguments *arguments,
				   const struct database *database)
{
	SCOPED(vec_free) struct buffer symbols = { 0 };
	sources_append_symbol_options(&symbols, arguments);
	if (symbols.count) {
		SCOPED(free_at) char *text = xasprintf(
			"%s is a database, so its names are settled; `%s` changes them",
			database->name, remedy_symbolize(database, buffer_text(&symbols)));
		output_print_warning(text);
	}
	const struct option *options[] = { &input_format_option, &arch_option, &formats_option };
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		if (!option_given(arguments, options[i]))
			continue;
		SCOPED(vec_free) struct buffer given = { 0 };
		option_append(&given, options[i], option_text(arguments, options[i]));
		SCOPED(free_at) char *text = xasprintf(
			"%s is a database, so --%s comes too late; `%s` applies it", database->name,
			options[i]->name, remedy_import(database, buffer_text(&given)));
		output_print_warning(text);
	}
}

static struct error *open_or_import(const struct arguments *arguments, const char *path,
				    struct database **out)
{
	struct import_options options;
	TRY(sources_import_options(arguments, &options));
	if (!path && access(DEFAULT_DATABASE, F_OK) != 0 && errno == ENOENT &&
	    access(DEFAULT_CAPTURE, F_OK) == 0) {
		path = DEFAULT_CAPTURE;
		output_print_diagnostic("reading " DEFAULT_CAPTURE
					"; `pdb import` would keep it as " DEFAULT_DATABASE
					", which is quicker");
	}
	if (path && (text_equal(path, "-") || file_kind_of(path) == FILE_OTHER)) {
		SCOPED(vec_free) struct buffer words = { 0 };
		provenance_add_captures(&words, (struct name_list){ .items = &path, .count = 1 });
		provenance_add_options(&words, arguments, lasting_options);
		options.arguments = buffer_text(&words);
		SCOPED(progress_clear) struct progress progress;
		progress_attach(&progress, &options);
		return import_to_temporary((const char *[]){ path }, 1, &options, out);
	}
	read_set_add(path ? path : DEFAULT_DATABASE);
	keep_heap_in_huge_pages();
	TRY(path ? database_open(path, path, out) : open_default(out));
	warn_of_unused_options(arguments, *out);
	return NULL;
}

struct error *sources_open_database(const struct arguments *arguments, const char *path,
				    struct database **out)
{
	struct database *opened = arguments->opened ? *arguments->opened : NULL;
	if (opened && (!path || text_equal(path, "-") || text_equal(path, opened->name))) {
		*out = opened;
		*arguments->opened = NULL;
	} else {
		TRY(open_or_import(arguments, path, out));
	}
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
