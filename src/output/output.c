#include "output/backend.h"
#include "output/escape.h"

const char *const output_format_names[] = { "table", "json", "csv", "markdown", NULL };

struct output *output_new(struct output_settings settings)
{
	static const struct output_backend *const backends[] = { &terminal_backend, &json_backend,
								 &csv_backend, &markdown_backend };
	struct output *output = xmalloc(sizeof(*output));
	*output = (struct output){ .settings = settings, .backend = backends[settings.format] };
	return output;
}

void output_free(struct output *output)
{
	if (!output)
		return;
	vec_each(warning, &output->warnings)
		free(*warning);
	vec_free(&output->warnings);
	vec_free(&output->pending);
	vec_free(&output->scratch);
	vec_free(&output->redacted);
	vec_free(&output->held);
	vec_free(&output->widths);
	arena_free(&output->held_text);
	free(output);
}

static void flush(struct output *output)
{
	if (!output->pending.count)
		return;
	FILE *stream = output->settings.stream;
	const char *text = output->pending.items, *end = text + output->pending.count;
	for (const char *line_end;
	     output->is_nested && (line_end = memchr(text, '\n', (size_t)(end - text)));
	     text = line_end + 1)
		fprintf(stream, "%.*s\n    ", (int)(line_end - text), text);
	fwrite(text, 1, (size_t)(end - text), stream);
	output->pending.count = 0;
	output->has_content = true;
}

static void call(struct output *output, void (*step)(struct output *output))
{
	if (step)
		step(output);
	flush(output);
}

void output_finish(struct output *output)
{
	call(output, output->backend->finish);
}

enum output_format output_format_of(const struct output *output)
{
	return output->settings.format;
}

size_t output_width_of(const struct output *output)
{
	return output->settings.width;
}

void output_line(struct output *output, enum colour colour, const char *format, ...)
{
	if (!output->backend->line)
		return;
	va_list arguments;
	va_start(arguments, format);
	SCOPED(free_at) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	output->backend->line(output, colour, text);
	flush(output);
}

void output_warning(struct output *output, const char *text)
{
	if (output->backend->warning)
		output->backend->warning(output, text);
	else
		output_line(output, YELLOW, "Warning: %s", text);
}

void output_value(struct output *output, const char *key, struct value value)
{
	if (output->backend->value)
		output->backend->value(output, key, &value);
	flush(output);
}

void output_begin_table(struct output *output, const struct table *table)
{
	output->table = output->backend->shows(table) ? table : NULL;
	output->row_count = 0;
	if (output->table)
		call(output, output->backend->begin_table);
}

void output_row(struct output *output, const struct value *values)
{
	if (!output->table)
		return;
	output->backend->row(output, values);
	output->row_count++;
	flush(output);
}

void output_end_table(struct output *output)
{
	if (output->table)
		call(output, output->backend->end_table);
	output->table = NULL;
}

void output_subresults(struct output *output, const char *key, size_t count,
		       void (*put)(struct output *output, size_t index, void *context),
		       void *context)
{
	for (size_t i = 0; !output->backend->nest && i < count; i++) {
		output_line(output, PLAIN, "%s", "");
		put(output, i, context);
	}
	for (size_t i = 0; output->backend->nest && i <= count; i++) {
		output->backend->nest(output, key, i, count);
		flush(output);
		if (i == count)
			break;
		struct output *nested = output_new(output->settings);
		nested->is_nested = true;
		put(nested, i, context);
		output_finish(nested);
		output_free(nested);
	}
}
