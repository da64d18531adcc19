/*
 * Builds a catalog from commands on standard input, symbolizes it and prints the result. This
 * makes cases that would be hard to record. Numbers are as in C, and "-" is no build id.
 *
 *	fact KEY VALUE
 *	recorded_at UNIX_NANOSECONDS
 *	dso KIND PATH BUILD_ID INODE START LENGTH OFFSET [ANCHOR]
 *	at|return OFFSET [RECORDED_NAME]                in the last dso
 *	resolve [symfs DIR]... [kallsyms FILE] [vmlinux FILE] [no_lines]
 *
 * Each dso prints as "dso STATUS", then its detail as "# ..." lines, and each location as
 * "ADDRESS FRAME < FRAME...", a frame being FUNCTION[@FILE:LINE] with the file's base name.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "symbolize/symbolizer.h"

#define RUN 1

static const char *word(char **rest)
{
	return strtok_r(NULL, " \n", rest);
}

static uint64_t number(char **rest)
{
	const char *text = word(rest);
	return text ? strtoull(text, NULL, 0) : 0;
}

static void add_dso(struct catalog *catalog, char **rest)
{
	struct dso dso = { RUN, (enum dso_kind)text_index(dso_kind_names, word(rest)), .pid = 42 };
	const char *path = word(rest);
	dso.path = dso.name = catalog_text(catalog, text_equal(path, "-") ? "" : path);
	dso.build_id = build_id_from_hex(word(rest));
	dso.inode = number(rest);
	dso.map_start = number(rest);
	dso.map_length = number(rest);
	dso.map_offset = number(rest);
	dso.anchor_symbol = catalog_text(catalog, word(rest));
	vec_push(&catalog->dsos, dso);
}

static void add_location(struct catalog *catalog, bool is_return, char **rest)
{
	uint32_t dso = last_id(&catalog->dsos);
	uint64_t offset = number(rest);
	const char *name = word(rest);
	vec_last(&catalog->dsos)->has_recorded_names |= name != NULL;
	vec_push(&catalog->locations,
		 (struct location){ dso, is_return, true, .offset = offset, .address = offset });
	struct frame frame = { catalog_function(catalog, (struct function){ dso, name }) };
	catalog_set_frames(catalog, last_id(&catalog->locations), &frame, 1);
}

static struct error *resolve(struct catalog *catalog, char **rest)
{
	const char *symfs[8];
	struct symbol_sources sources = { .symfs = symfs, .jobs = 2 };
	for (const char *option; (option = word(rest));) {
		if (text_equal(option, "symfs") && sources.symfs_count < COUNT_OF(symfs))
			symfs[sources.symfs_count++] = word(rest);
		else if (text_equal(option, "kallsyms"))
			sources.kallsyms = word(rest);
		else if (text_equal(option, "vmlinux"))
			sources.vmlinux = word(rest);
		else
			sources.no_lines = true;
	}
	SCOPED(symbolizer_free_at) struct symbolizer *symbolizer = NULL;
	TRY(symbolizer_new(&sources, catalog, &symbolizer));
	return symbolizer_resolve(symbolizer, NULL);
}

static struct error *run_command(struct catalog *catalog, char *line)
{
	char *rest;
	const char *command = strtok_r(line, " \n", &rest);
	if (!command)
		return NULL;
	if (text_equal(command, "fact")) {
		const char *key = word(&rest);
		catalog_set_fact(catalog, RUN, key, word(&rest));
	} else if (text_equal(command, "recorded_at")) {
		catalog->runs.items[RUN].recorded_at = (int64_t)number(&rest);
	} else if (text_equal(command, "dso")) {
		add_dso(catalog, &rest);
	} else if (text_equal(command, "at") || text_equal(command, "return")) {
		add_location(catalog, command[0] == 'r', &rest);
	} else {
		return text_equal(command, "resolve") ? resolve(catalog, &rest)
						      : error_usage("unknown command %s", command);
	}
	return NULL;
}

static void print_location(const struct catalog *catalog, const struct location *location)
{
	printf("%#" PRIx64, location->address);
	for (uint32_t i = 0; i < location->frame_count; i++) {
		const struct frame *frame = &catalog->frames.items[location->first_frame + i];
		const char *name = catalog->functions.items[frame->function].name;
		printf("%s%s", i ? " < " : " ", name ? name : UNKNOWN_NAME);
		if (frame->file)
			printf("@%s:%" PRIu32, path_base_name(frame->file), frame->line);
	}
	putchar('\n');
}

static void print_catalog(const struct catalog *catalog)
{
	each_row(dso, &catalog->dsos) {
		printf("dso %s\n", dso_status_names[dso->status]);
		for (const char *line = dso->detail; line && *line; line += *line == '\n') {
			int length = (int)strcspn(line, "\n");
			printf("# %.*s\n", length, line);
			line += length;
		}
		each_row(location, &catalog->locations) {
			if (location->dso == row_id(&catalog->dsos, dso))
				print_location(catalog, location);
		}
	}
}

int main(void)
{
	SCOPED(catalog_free_at) struct catalog *catalog = catalog_new();
	vec_extend_to(&catalog->runs, RUN + 1);
	struct error *error = NULL;
	for (char line[4096]; !error && fgets(line, sizeof(line), stdin);)
		error = run_command(catalog, line);
	if (!error) {
		print_catalog(catalog);
		return 0;
	}
	fprintf(stderr, "%s\n", error->message);
	error_free(error);
	return 1;
}
