#include "formats/newlines.h"

#define PROBE_BYTES (256 << 10)
/* An intact file could have one CR LF and no other LF by chance. */
#define MIN_NEWLINES 2

static size_t added_returns(struct bytes start)
{
	size_t fewest = MAX_ADDED_RETURNS, newlines = 0;
	for (size_t i = 0; i < start.size && fewest; i++) {
		if (start.data[i] != '\n')
			continue;
		size_t returns = 0;
		while (returns < fewest && returns < i && start.data[i - 1 - returns] == '\r')
			returns++;
		fewest = returns;
		newlines++;
	}
	return newlines >= MIN_NEWLINES ? fewest : 0;
}

static struct error *read_mended(void *state, struct input *source, uint8_t *out, size_t room,
				 size_t *size)
{
	size_t returns = *(size_t *)state, taken = 0;
	const char *newline = &"\r\r\n"[MAX_ADDED_RETURNS - returns];
	struct bytes in;
	TRY(input_peek(source, returns + 1, &in));
	/* Stop short of a sequence that the end of the window may have cut. */
	size_t safe = in.size > returns ? in.size - returns : in.size;
	for (*size = 0; taken < safe && *size < room;) {
		struct bytes rest = { in.data + taken, in.size - taken };
		if (rest.data[0] == '\r' && bytes_start_with(rest, newline, returns + 1))
			taken += returns;
		out[(*size)++] = in.data[taken++];
	}
	input_consume(source, taken);
	return NULL;
}

void newlines_remove_returns(struct input *input, size_t returns)
{
	if (!returns)
		return;
	size_t *state = xmalloc(sizeof(*state));
	*state = returns;
	input_add_filter(input, (struct input_filter){
					.read = read_mended, .release = free, .state = state });
}

struct error *newlines_check_intact(struct input *input)
{
	struct bytes start;
	TRY(input_peek(input, PROBE_BYTES, &start));
	size_t returns = added_returns(start);
	if (!returns)
		return NULL;
	return error_new("every LF was turned into CRLF, as `adb shell cat` does; copy the capture "
			 "with `adb pull`, or undo that with: perl -pe 's/%s\\n/\\n/'",
			 returns == 1 ? "\\r" : "\\r\\r");
}

struct error *newlines_mend(struct input *input, bool *was_mended)
{
	struct bytes start;
	TRY(input_peek(input, PROBE_BYTES, &start));
	size_t returns = added_returns(start);
	*was_mended = returns;
	newlines_remove_returns(input, returns);
	return NULL;
}
