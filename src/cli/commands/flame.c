#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "query/run_filter.h"
#include "views/flame/flame.h"
#include "views/top/moved.h"
#include "views/why/profile.h"

#define TERMINAL_OUTPUT "flame.svg"
#define NARROWEST_PAGE 200
#define WIDEST_PAGE 100000

static const char *suggest_root(size_t index)
{
	return index ? grouping_key_name(index - 1) : call_root_names[ROOT_NONE];
}

static const struct option reverse_option = {
	.name = "reverse",
	.excludes = "chart",
	.type = OPTION_FLAG,
	.help = "start from the functions that were running, with their callers on top",
};
static const struct option chart_option = {
	.name = "chart",
	.type = OPTION_FLAG,
	.help = "keep each thread's samples in time order",
};
static const struct option root_option = {
	.name = "root",
	.type = OPTION_TEXT,
	.placeholder = "KEY,...",
	.help = "what stacks grow from: none, or as for top --by (default: comm, a thread's name; with --chart thread, with --reverse none)",
	.suggest = suggest_root,
};
static const struct option why_option = {
	.name = "why",
	.type = OPTION_FLAG,
	.help = "draw wall time as `pdb why` explains it, with each waker's stack on top of the wait that it ended",
	.excludes = "chart",
};
static const struct option icicle_option = {
	.name = "icicle",
	.type = OPTION_FLAG,
	.help = "draw it from the top down",
};
static const struct option title_option = {
	.name = "title",
	.type = OPTION_TEXT,
	.placeholder = "TEXT",
	.help = "the heading",
};
static const struct option width_option = {
	.name = "width",
	.type = OPTION_COUNT,
	.placeholder = "PIXELS",
	.help = "a fixed width (default: 1200, or the browser's)",
};
static const struct option min_width_option = {
	.name = "min-width",
	.type = OPTION_NUMBER,
	.placeholder = "PIXELS",
	.help = "show narrower frames only on zooming in (default: 0.25, or more in a crowded graph)",
};

static const struct option *const options[] = { &reverse_option, &chart_option,     &root_option,
						&why_option,     &icicle_option,    &title_option,
						&width_option,   &min_width_option, NULL };

static struct error *flame_from(const struct arguments *arguments, struct flame *out)
{
	size_t width = option_count(arguments, &width_option, 0);
	if (option_given(arguments, &width_option) &&
	    (width < NARROWEST_PAGE || width > WIDEST_PAGE))
		return error_usage("--width takes from %d to %d pixels", NARROWEST_PAGE,
				   WIDEST_PAGE);
	const char *title = option_text(arguments, &title_option);
	if (!title && option_given(arguments, &chart_option))
		title = "Flame chart";
	if (!title && option_given(arguments, &why_option))
		title = "What the wall time was spent on";
	if (!title && option_given(arguments, &reverse_option))
		title = "Reversed flame graph";
	*out = (struct flame){ .title = title,
			       .counted = option_given(arguments, &why_option) ? WHY_COUNTED : NULL,
			       .is_icicle = option_given(arguments, &icicle_option),
			       .width = (unsigned)width,
			       .has_min_width = option_given(arguments, &min_width_option),
			       .min_width = option_number(arguments, &min_width_option, 0) };
	return NULL;
}

/* The caller owns *grouping, which stays NULL for the roots that go by threads. */
static struct error *roots_from(const struct arguments *arguments, struct profile_request *request,
				struct grouping **grouping, struct call_tree_options *out)
{
	enum call_root usual = option_given(arguments, &chart_option)     ? ROOT_THREAD
			       : option_given(arguments, &reverse_option) ? ROOT_NONE
									  : ROOT_COMM;
	const char *keys = option_text(arguments, &root_option);
	int root = keys ? text_index(call_root_names, keys) : (int)usual;
	*out = (struct call_tree_options){ .root = root < 0 ? ROOT_NONE : (enum call_root)root };
	if (root >= 0)
		return NULL;
	TRY(grouping_parse(keys, grouping));
	grouping_prepare_request(*grouping, request);
	out->root_grouping = *grouping;
	if (option_given(arguments, &why_option) &&
	    ((*grouping)->is_of_frames || request->by_cpu || request->filter.traits.context))
		return error_usage(
			"with --why, --root takes none, comm, thread, process and labels");
	return NULL;
}

/* The caller owns it. */
static char *why_subtitle_of(const struct profile *profile)
{
	SCOPED(free_at) char *filters = filter_describe(&profile->selection.filter);
	return xasprintf(
		"%s of wall time%s%s\nAbove a wait, → names the thread that ended it, and that thread's stack follows",
		format_number(profile->sum.weight, STYLE_NANOSECONDS).text,
		filters ? ", with " : "", filters ? filters : "");
}

/* The caller owns it. */
static char *subtitle_of(const struct arguments *arguments, const struct profile *profile,
			 const struct flame_excerpt *excerpt)
{
	if (option_given(arguments, &why_option))
		return why_subtitle_of(profile);
	struct buffer text = { 0 };
	SCOPED(free_at) char *summary = query_describe_profile(profile);
	SCOPED(free_at) char *shares = query_describe_shares(profile);
	buffer_puts(&text, summary);
	if (shares)
		buffer_printf(&text, "\n%s", shares);
	SCOPED(free_at) char *moved = moved_cost_describe(profile);
	if (moved)
		buffer_printf(&text, "\n%s", moved);
	if (option_given(arguments, &reverse_option))
		buffer_puts(
			&text,
			"\nStacks start from the function that was running and go on to its callers");
	if (option_given(arguments, &chart_option))
		buffer_puts(
			&text,
			"\nEach root's samples run from left to right in time order, with no gaps between them");
	if (excerpt->is_condensed)
		buffer_puts(
			&text,
			"\nEach thin slice shows the frames that most of its samples have; a shorter --time shows more");
	return buffer_take(&text);
}

static struct error *check_drawable(const struct arguments *arguments,
				    const struct profile *profile)
{
	if (option_given(arguments, &chart_option) && selection_run_count(&profile->selection) > 1)
		return error_usage("--chart follows one run; choose it with --run, from 1 to %zu",
				   profile->catalog->runs.count - 1);
	vec_each(entry, &profile->entries) {
		if (entry->cost.weight < 0)
			return error_new(
				"some stacks have a negative weight, which no width can show");
	}
	return NULL;
}

static struct error *write_to_destination(struct query *query, const struct arguments *arguments,
					  const struct flame *flame)
{
	const char *path = option_text(arguments, &output_option);
	bool spares_terminal = !path && isatty(STDOUT_FILENO);
	TRY(destination_open(&query->destination, arguments,
			     spares_terminal ? TERMINAL_OUTPUT : path));
	flame_write(query->destination.stream, flame);
	TRY(destination_finish(&query->destination));
	if (spares_terminal)
		output_print_diagnostic("wrote " TERMINAL_OUTPUT "; open it in a browser");
	return NULL;
}

static struct error *load(struct query *query, const struct arguments *arguments,
			  const struct profile_request *request, struct warnings *warnings)
{
	if (option_given(arguments, &why_option)) {
		TRY(sources_open_database(arguments, arguments_operand(arguments, 0),
					  &query->database));
		warnings_add_losses(warnings, query->database->catalog,
				    run_filter_choose(&request->filter, query->database), 0);
		return why_open_profile(query->database, request, WHY_STACKS, warnings,
					&query->profile);
	}
	TRY(query_load(query, arguments, arguments_operand(arguments, 0), request));
	TRY(check_drawable(arguments, query->profile));
	query_find_warnings(query->profile, warnings);
	return NULL;
}

static struct error *run(const struct arguments *arguments)
{
	struct flame flame;
	SCOPED(free_at) struct grouping *grouping = NULL;
	struct profile_request request;
	SCOPED(query_close) struct query query = { 0 };
	SCOPED(warnings_free) struct warnings warnings = { 0 };
	TRY(flame_from(arguments, &flame));
	TRY(query_request(arguments, STACKS_SHOW_INLINES, &request));
	request.filter.view.may_be_coarse =
		!option_given(arguments, &why_option) && !option_given(arguments, &chart_option);
	struct call_tree_options roots;
	TRY(roots_from(arguments, &request, &grouping, &roots));
	TRY(load(&query, arguments, &request, &warnings));
	if (grouping)
		TRY(grouping_check_profile(grouping, query.profile));
	query_print_warnings(&warnings);

	SCOPED(call_tree_free) struct call_tree tree;
	SCOPED(flame_excerpt_free) struct flame_excerpt excerpt = { 0 };
	call_tree_build(&tree, query.profile, roots);
	flame.tree = &tree;
	if (option_given(arguments, &reverse_option))
		flame_reverse(&excerpt, &tree, flame_excerpt_least(&flame));
	if (option_given(arguments, &chart_option))
		TRY(flame_chart(&excerpt, &tree, query.profile, roots,
				flame_excerpt_least(&flame)));
	SCOPED(free_at) char *subtitle = subtitle_of(arguments, query.profile, &excerpt);
	flame.excerpt = excerpt.nodes.count ? &excerpt : NULL;
	flame.unit = query.profile->unit;
	flame.subtitle = subtitle;
	flame.warnings = &warnings;
	return write_to_destination(&query, arguments, &flame);
}

const struct command flame_command = {
	.name = "flame",
	.operands = "[DB]",
	.max_operands = 1,
	.summary = "draw a flame graph",
	.description =
		"Draws one event of DB (default: " DEFAULT_DATABASE
		") as one self-contained SVG. In a browser,\n"
		"click a frame to zoom, and press Ctrl-F to search. On a terminal, with no -o, it\n"
		"writes " TERMINAL_OUTPUT ". DB may also be a capture.",
	.examples = "pdb flame > out.svg\n"
		    "pdb flame --reverse --icicle --comm RenderThread -o hot.svg\n"
		    "pdb flame --event kmalloc --weight bytes_alloc -o bytes.svg",
	.groups = { { "Options", options }, FILTER_OPTIONS, FILE_OPTIONS, CAPTURE_SYMBOL_OPTIONS },
	.run = run,
};
