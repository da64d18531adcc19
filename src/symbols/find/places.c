#include "symbols/find/places.h"

#include <unistd.h>

#include "base/bounds.h"
#include "base/input.h"

#define MAX_LOG_LINES 8

void search_note(struct search_log *log, enum search_outcome outcome, const char *place,
		 const char *format, ...)
{
	log->outcome = MAX(log->outcome, outcome);
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *verdict = xvasprintf(format, arguments);
	va_end(arguments);
	SCOPED(free_at) char *line = xasprintf("%s: %s", place, verdict);
	if (strstr(buffer_text(&log->lines), line))
		return;
	if (++log->line_count <= MAX_LOG_LINES || outcome >= SEARCH_UNVERIFIED)
		buffer_join(&log->lines, "\n", line);
	else if (log->line_count == MAX_LOG_LINES + 1)
		buffer_join(&log->lines, "\n", "and more");
}

char *build_id_path(const struct build_id *id, bool padded)
{
	struct build_id spelled = *id;
	spelled.size = MAX_BUILD_ID_BYTES;
	/* The usual lengths are 8, 16 and 20. */
	for (uint8_t size = 16; !padded && size; size -= 8) {
		if (!build_id_from_bytes(id->bytes + size, MAX_BUILD_ID_BYTES - size).size)
			spelled.size = MIN(size, id->size);
	}
	struct build_id_text hex = build_id_hex(&spelled);
	return xasprintf("%.2s/%s", hex.text, hex.text + 2);
}

static struct error *read_whole(const char *path, struct buffer *out)
{
	int fd;
	struct stat status;
	TRY(regular_file_open(path, &fd, &status));
	close(fd);
	SCOPED(input_close_at) struct input *input = NULL;
	struct error *error = input_open(path, &input);
	if (!error)
		error = input_read_all(input, MAX_SECTION_BYTES, out);
	/* A running program's map grows, which does no harm. */
	return error ? regular_file_unless_changed(path, &status, error) : NULL;
}

struct error *places_read_symbol_list(const char *path, struct read_faults *faults,
				      struct buffer *out)
{
	return read_faults_add(faults, path, read_whole(path, out));
}
