/* Opens an input, and takes off its compression. */
#include "base/decompress.h"
#include "base/input.h"

#define MAX_WRAPPERS 2

static struct error *unwrap(struct input *input)
{
	for (int wrappers = 0; wrappers < MAX_WRAPPERS; wrappers++) {
		struct bytes start;
		struct input_filter filter;
		TRY(input_peek(input, DECOMPRESS_MAGIC_BYTES, &start));
		if (!decompress_filter_for(start, &filter))
			break;
		input_add_filter(input, filter);
	}
	return NULL;
}

static struct error *start_reading(struct input *input, struct input **out)
{
	struct error *error = unwrap(input);
	if (error)
		input_close(input);
	else
		*out = input;
	return error;
}

struct error *input_open(const char *path, struct input **out)
{
	struct input *input;
	TRY(input_open_stored(path, &input));
	return start_reading(input, out);
}

struct error *input_open_memory(struct bytes bytes, struct input **out)
{
	return start_reading(input_over_stored(bytes), out);
}
