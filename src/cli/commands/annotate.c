#include <unistd.h>

#include "base/text.h"
#include "cli/annotate_query.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "query/remedy.h"
#include "views/annotate/listing.h"

enum view { BY_INSTRUCTION, BY_SOURCE_LINE };

static const char *const view_names[] = { "instruction", "line", NULL };

static const struct option by_option = {
	.name = "by",
	.type = OPTION_CHOICE,
	.help = "instructions (the default), or source lines alone",
	.choices = view_names,
};
static const struct option full_option = {
	.name = "full",
	.type = OPTION_FLAG,
	.help = "all of a long function, not only its hot regions",
};
static const struct option annotate_limit_option = {
	.name = "limit",
	.type = OPTION_COUNT,
	.placeholder = "N",
	.help = "only the regions around the N hottest rows (0: all)",
	.letter = 'n',
};

static const struct option *const listing_options[] = { &by_option, &full_option,
							&annotate_limit_option, NULL };

/* A lone operand is a function, unless it is a database or a file that is named like a capture. A
 * program often lies in the current directory under the name of one of its functions. */
static bool names_input(const char *word)
{
	if (file_kind_of(word) == FILE_PDB_DATABASE || text_ends_with(word, ".db") ||
	    text_ends_with(word, ".data") || text_equal(word, "-"))
		return true;
	return strpbrk(word, "./") && access(word, F_OK) == 0;
}

static void put_function(struct output *output, const struct profile *profile,
			 const struct annotation *annotation)
{
	const struct cost *cost = &annotation->cost;
	output_line(output, PLAIN, "%s", "");
	output_line(output, BOLD, "%s in %s", annotation->shown, annotation->dso);
	output_line(
		output, PLAIN, "  %s sample%s of its own, %s of all%s%s",
		format_number(cost->samples, STYLE_COUNT).text, plural(cost->samples),
		format_number(share_value(cost->weight, profile->sum.weight).number, STYLE_PERCENT)
			.text,
		annotation->isa ? "; " : "", annotation->isa ? isa_names[annotation->isa] : "");
	if (annotation_has_callees(annotation))
		output_line(
			output, PLAIN,
			"  %s with what it calls, %s of all; the shares below are of these",
			format_number(annotation->total.samples, STYLE_COUNT).text,
			format_number(
				share_value(annotation->total.weight, profile->sum.weight).number,
				STYLE_PERCENT)
				.text);
	query_put_warnings(output, &annotation->warnings);
	output_value(output, "function", text_value(annotation->function));
	output_value(output, "dso", text_value(annotation->dso));
	output_value(output, "file", text_value(annotation->file));
	output_value(output, "isa",
		     text_value(annotation->isa ? isa_names[annotation->isa] : NULL));
	output_value(output, "self_samples", number_value(cost->samples));
	output_value(output, "self_weight", number_value(cost->weight));
	output_value(output, "total_samples", number_value(annotation->total.samples));
	output_value(output, "total_weight", number_value(annotation->total.weight));
}

static void put_listing(struct output *output, const struct arguments *arguments,
			const struct annotation *annotation, enum view view)
{
	size_t limit = option_given(arguments, &full_option)
			       ? 0
			       : option_count(arguments, &limit_option, AUTOMATIC_LIMIT);
	bool is_partial = view == BY_SOURCE_LINE
				  ? listing_put_source_lines(output, annotation, limit)
				  : listing_put_instructions(output, annotation, limit);
	bool has_remarks = is_partial;
	vec_each(file, &annotation->files)
		has_remarks |= !file->path;
	if (has_remarks)
		output_line(output, PLAIN, "%s", "");
	if (is_partial)
		output_line(output, DIM, "These are the hot regions; --full shows it all.");
	vec_each(file, &annotation->files) {
		if (!file->path)
			output_line(output, DIM, "No source for %s: %s.", file->name, file->advice);
	}
}

static struct error *run(const struct arguments *arguments)
{
	const char *typed = arguments_operand(arguments, 0),
		   *path = arguments_operand(arguments, 1);
	if (typed && !path && names_input(typed)) {
		path = typed;
		typed = NULL;
	}
	enum view view = option_choice(arguments, &by_option, BY_INSTRUCTION);
	struct annotate_options options;
	struct profile_request request;
	uint32_t function;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(annotation_free) struct annotation annotation = { 0 };
	TRY(annotate_options_from(arguments, &options));
	TRY(query_request(arguments, TABLES_FOLD_INLINES, &request));
	TRY(query_load(&query, arguments, path, &request));
	TRY(annotate_choose(query.profile, typed, &annotation.warnings, &function));
	TRY(annotate(query.profile, function, &options, &annotation));
	if (view == BY_SOURCE_LINE && !annotation.lines.count)
		return error_new("%s has no source lines: they need DWARF for %s, which "
				 "`%s` adds from a build with -g",
				 annotation.function, annotation.dso,
				 remedy_symbolize(query.database, "--symfs DIR"));

	TRY(destination_open_tables(&query.destination, arguments));
	query_put_heading(query.destination.output, query.profile);
	put_function(query.destination.output, query.profile, &annotation);
	put_listing(query.destination.output, arguments, &annotation, view);
	return destination_finish(&query.destination);
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "[FUNCTION] [DB]",
	.max_operands = 2,
	.summary = "show a function's hot instructions and source lines",
	.description =
		"Disassembles a function, by default the hottest, from the code that import\n"
		"stored, and shows the samples of each instruction. A unique part of its name is\n"
		"enough. Source lines and inlined calls come between the instructions where the\n"
		"binary had DWARF. It needs no binary and no objdump.",
	.examples = "pdb annotate\n"
		    "pdb annotate crc32_frame --source-dir router/src\n"
		    "pdb annotate acl_match --by line",
	.groups = { { "Listing", listing_options },
		    { "Code", code_options },
		    FILTER_OPTIONS,
		    TABLE_OPTIONS,
		    CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
