#include "views/annotate/quote.h"

#include "views/annotate/state.h"

/* Only the lines next to each other, since the database may keep a file with gaps. */
static void fill_quote(struct annotator *annotator, struct source_quote *quote)
{
	annotator->dso = quote->dso;
	quote->first = quote->line;
	quote->advice = source_advice(annotator, quote->file);
	if (!source_line(annotator, quote->file, quote->line))
		return;
	while (quote->line - quote->first < QUOTE_REACH &&
	       source_line(annotator, quote->file, quote->first - 1))
		quote->first--;
	for (uint32_t line = quote->first; line <= (uint64_t)quote->line + QUOTE_REACH; line++) {
		const char *text = source_line(annotator, quote->file, line);
		if (!text)
			return;
		quote->lines[quote->count++] = text;
	}
}

struct error *quote_sources(const struct database *database, const struct annotate_options *options,
			    struct source_quote *quotes, size_t count, struct annotation *home)
{
	struct annotator annotator = {
		.annotation = home,
		.recorded_at = INT64_MAX,
		.search = { .directories = options->source_dirs, .maps = options->source_maps },
	};
	each_row(run, &database->catalog->runs)
		annotator.recorded_at = MIN(annotator.recorded_at, run->recorded_at);
	annotator.failure = source_text_open(&annotator.kept, database);
	for (size_t i = 0; i < count && !annotator.failure; i++)
		fill_quote(&annotator, &quotes[i]);
	source_files_free(&annotator);
	return error_wrap(annotator.failure, "%s", database->name);
}
