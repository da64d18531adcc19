/*
 *     B|pid|name    E    E|pid             on the thread that wrote it
 *     S|pid|name|cookie    F|pid|name|cookie
 *     G|pid|track|name|cookie    H|pid|track|cookie
 *     I|pid|name    N|pid|track|name
 *     C|pid|name|value
 *
 * A name may itself hold "|", so a cookie or a value is read from the end.
 */
#include "formats/atrace.h"

#include <math.h>

static bool drop_number(struct str *text, double *value, uint64_t *bits)
{
	const char *bar = str_last(*text, '|');
	if (!bar)
		return false;
	SCOPED(free_at) char *digits = xstrndup(bar + 1, (size_t)(text->end - bar - 1));
	char *end;
	*bits = strtoull(digits, NULL, 10);
	*value = strtod(digits, &end);
	text->end = bar;
	return end != digits && !*end && isfinite(*value);
}

static bool parse_counter(struct str text, int32_t process, struct record *out, char **name)
{
	uint64_t unused;
	double value;
	/* Chromium's counters end in "|category". */
	bool is_last = drop_number(&text, &value, &unused);
	if (!is_last && !drop_number(&text, &value, &unused))
		return false;
	out->type = RECORD_COUNTER;
	out->counter = (struct counter_record){ .name = *name = xstrndup(text.at, str_size(text)),
						.scope = COUNTER_OF_PROCESS,
						.instance = process,
						.value = value };
	return true;
}

/* Ends the track where the name begins. */
static bool split_track(struct span_record *span, char *text)
{
	char *bar = strchr(text, '|');
	if (!bar)
		return false;
	*bar = '\0';
	span->track = text;
	span->name = bar + 1;
	return true;
}

bool atrace_parse(struct str text, int32_t cpu, struct record *out, char **name)
{
	str_drop(&text, "\n");
	if (str_empty(text) || !*text.at || !strchr("BESFGHINC", *text.at))
		return false;
	char phase = *text.at++;
	struct span_record span = { .source = SPAN_MARKER, .cpu = cpu, .process = NO_ID };
	bool has_bar = str_take(&text, "|"),
	     has_process = has_bar && str_take_id(&text, &span.process);
	if (phase == 'E' ? !has_bar && !str_empty(text) : !has_process || !str_take(&text, "|"))
		return false;
	if (phase == 'C')
		return parse_counter(text, span.process, out, name);

	double unused;
	span.edge = strchr("BSG", phase)   ? SPAN_BEGIN
		    : strchr("EFH", phase) ? SPAN_END
					   : SPAN_INSTANT;
	span.is_asynchronous = strchr("SFGH", phase);
	if (span.is_asynchronous && !drop_number(&text, &unused, &span.key))
		return false;
	if (phase != 'E')
		*(phase == 'H' ? &span.track : &span.name) = *name =
			xstrndup(text.at, str_size(text));
	if (strchr("GN", phase) && !split_track(&span, *name))
		return false;
	out->type = RECORD_SPAN_EDGE;
	out->span = span;
	return true;
}
