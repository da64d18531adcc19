#include "cli/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "output/escape.h"
#include "output/fit.h"
#include "output/value.h"

#define INTERVAL_MILLISECONDS 100
#define STAGE_WIDTH 32
#define CLEAR_LINE "\r\033[K"

static void show(void *context, const char *stage, double fraction, int64_t samples)
{
	struct progress *progress = context;
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	int64_t milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (stage == progress->stage && milliseconds < progress->next_due)
		return;
	*progress = (struct progress){ .next_due = milliseconds + INTERVAL_MILLISECONDS,
				       .stage = stage };

	SCOPED(vec_free) struct buffer name = { 0 };
	SCOPED(vec_free) struct buffer line = { 0 };
	escape_terminal(&name, path_base_name(stage));
	fit_text(&line, buffer_text(&name), STAGE_WIDTH);
	if (fraction >= 0)
		buffer_printf(&line, ": %.0f%%", 100 * fraction);
	fprintf(stderr, CLEAR_LINE "Reading %s, %s samples", buffer_text(&line),
		format_number((double)samples, STYLE_COUNT).text);
}

void progress_attach(struct progress *progress, struct import_options *options)
{
	*progress = (struct progress){ 0 };
	options->report_progress = isatty(STDERR_FILENO) ? show : NULL;
	options->context = progress;
}

void progress_clear(struct progress *progress)
{
	if (progress->stage)
		fputs(CLEAR_LINE, stderr);
	progress->stage = NULL;
}
