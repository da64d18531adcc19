#include "formats/trace_event/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <yajl/yajl_parse.h>

#include "base/arena.h"
#include "base/text.h"
#include "formats/text/str.h"

#define CHUNK_BYTES (64 << 10)
#define MAX_PIECE_BYTES (256 << 20)
#define MAX_PIECE_VALUES (1 << 23)

struct open_value {
	struct json_value *value, **tail;
};

struct parser {
	struct json_handler handler;
	yajl_handle yajl;
	struct error *error;
	bool is_object, in_array_of_pieces, has_progressed;
	size_t depth;
	struct buffer section, key;
	bool has_key;

	/* The piece that is being built. */
	struct arena arena;
	VEC(struct open_value) open;
	size_t values, bytes;
};

static int stop(struct parser *parser, struct error *error)
{
	parser->error = error;
	return !error;
}

static int deliver(struct parser *parser, const struct json_value *piece)
{
	const char *section = parser->is_object ? buffer_text(&parser->section) : NULL;
	struct error *error = parser->handler.accept(parser->handler.context, section, piece);
	arena_reset(&parser->arena);
	parser->values = parser->bytes = 0;
	return stop(parser, error);
}

static int add_value(struct parser *parser, enum json_type type, const char *text, size_t size)
{
	parser->has_progressed = true;
	parser->bytes += size + parser->key.count;
	if (++parser->values > MAX_PIECE_VALUES || parser->bytes > MAX_PIECE_BYTES)
		return stop(parser,
			    error_new("one event is past the limit of %d values or %d bytes",
				      MAX_PIECE_VALUES, MAX_PIECE_BYTES));
	struct json_value *value = arena_alloc(&parser->arena, sizeof(*value));
	*value = (struct json_value){ .type = type,
				      .text = size ? arena_text(&parser->arena, text, size) : "",
				      .size = size };
	if (parser->has_key)
		value->key =
			arena_text(&parser->arena, buffer_text(&parser->key), parser->key.count);
	parser->has_key = false;
	parser->key.count = 0;
	if (parser->open.count) {
		*vec_last(&parser->open)->tail = value;
		vec_last(&parser->open)->tail = &value->next;
	}
	if (type >= JSON_ARRAY)
		vec_push(&parser->open, (struct open_value){ value, &value->first });
	return parser->open.count ? true : deliver(parser, value);
}

static int open_container(struct parser *parser, enum json_type type)
{
	if (++parser->depth > MAX_JSON_DEPTH)
		return stop(parser, error_new("it nests deeper than the limit of %d levels",
					      MAX_JSON_DEPTH));
	if (parser->depth == 1)
		parser->is_object = type == JSON_OBJECT;
	if (parser->depth > 1U + parser->is_object)
		return add_value(parser, type, NULL, 0);
	parser->in_array_of_pieces = type == JSON_ARRAY;
	return true;
}

static int on_close(void *context)
{
	struct parser *parser = context;
	parser->depth--;
	if (!parser->open.count) {
		parser->in_array_of_pieces = false;
		return true;
	}
	const struct json_value *value = parser->open.items[--parser->open.count].value;
	return parser->open.count ? true : deliver(parser, value);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
	struct parser *parser = context;
	parser->has_key = parser->depth > 1;
	struct buffer *key = parser->has_key ? &parser->key : &parser->section;
	key->count = 0;
	buffer_append(key, text, size);
	return true;
}

static int on_null(void *parser)
{
	return add_value(parser, JSON_NULL, NULL, 0);
}

static int on_boolean(void *parser, int value)
{
	const char *text = value ? "true" : "false";
	return add_value(parser, JSON_BOOLEAN, text, strlen(text));
}

static int on_number(void *parser, const char *text, size_t size)
{
	return add_value(parser, JSON_NUMBER, text, size);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
	return add_value(parser, JSON_STRING, (const char *)text, size);
}

static int on_array(void *parser)
{
	return open_container(parser, JSON_ARRAY);
}

static int on_object(void *parser)
{
	return open_container(parser, JSON_OBJECT);
}

/* Starts the library's parser, as if it had just read `prefix`. */
static void restart(struct parser *parser, const char *prefix)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_close,
		.yajl_start_array = on_array,
		.yajl_end_array = on_close,
	};
	if (parser->yajl)
		yajl_free(parser->yajl);
	parser->yajl = yajl_alloc(&callbacks, NULL, parser);
	yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
	yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
	parser->depth = 0;
	yajl_parse(parser->yajl, (const unsigned char *)prefix, strlen(prefix));
}

/* `rest` starts at the last byte that the library read. */
static struct error *syntax_error(const struct parser *parser, struct str rest)
{
	enum { SHOWN_BYTES = 16 };
	const char *line_end = str_first(rest, '\n');
	size_t shown = MIN(line_end ? (size_t)(line_end - rest.at) : str_size(rest), SHOWN_BYTES);
	unsigned char *message = yajl_get_error(parser->yajl, 0, NULL, 0);
	struct str cause = str_trim(str_of((const char *)message));
	const char *colon = str_first(cause, ':');
	cause.at = colon ? colon + strlen(": ") : cause.at;
	str_drop(&cause, "\n");
	str_drop(&cause, ".");
	struct error *error = error_new("this is not JSON, near `%.*s`: %.*s", (int)shown, rest.at,
					(int)str_size(cause), cause.at);
	yajl_free_error(parser->yajl, message);
	return error;
}

/* *taken is how much was read, or with an error where that is. */
static struct error *parse_chunk(struct parser *parser, struct bytes chunk, size_t *taken)
{
	*taken = chunk.size;
	if (yajl_parse(parser->yajl, chunk.data, chunk.size) == yajl_status_ok)
		return NULL;
	*taken = MIN(yajl_get_bytes_consumed(parser->yajl), chunk.size);
	if (parser->error)
		return parser->error;
	struct str rest = str_over(chunk);
	rest.at += *taken - (*taken > 0);
	/* Programs that write an event at a time put a comma after the last one too. */
	if (!parser->in_array_of_pieces || parser->open.count || !str_starts(rest, "]"))
		return syntax_error(parser, rest);
	restart(parser, parser->is_object ? "{\"\":[]" : "[]");
	return NULL;
}

static uint64_t count_newlines(struct bytes bytes)
{
	uint64_t count = 0;
	for (struct str rest = str_over(bytes); (rest.at = str_first(rest, '\n')); rest.at++)
		count++;
	return count;
}

static struct error *parse_all(struct parser *parser, struct input *input)
{
	uint64_t line = 1;
	struct bytes chunk;
	TRY(input_peek(input, CHUNK_BYTES, &chunk));
	input_consume(input, bytes_start_with(chunk, "\xef\xbb\xbf", 3) ? 3 : 0);
	for (size_t unfinished = 0, taken;;) {
		TRY(input_peek(input, MAX(unfinished / 4, CHUNK_BYTES), &chunk));
		if (!chunk.size)
			break;
		parser->has_progressed = false;
		struct error *error = parse_chunk(parser, chunk, &taken);
		line += count_newlines((struct bytes){ chunk.data, taken });
		input_consume(input, taken);
		TRY(error_wrap(error, "line %" PRIu64 ", at byte %" PRIu64, line,
			       input_offset(input)));
		/* The library reads an unfinished string again with each chunk, so those grow. */
		unfinished = parser->has_progressed ? 0 : unfinished + taken;
		if (unfinished > MAX_PIECE_BYTES)
			return error_new("line %" PRIu64
					 ": a string is longer than the limit of %d bytes",
					 line, MAX_PIECE_BYTES);
	}
	if (parser->depth > !parser->is_object)
		input_mark_cut_off(input);
	return NULL;
}

struct error *json_read(struct input *input, struct json_handler handler)
{
	struct parser parser = { .handler = handler };
	restart(&parser, "");
	struct error *error = parse_all(&parser, input);
	yajl_free(parser.yajl);
	vec_free(&parser.section);
	vec_free(&parser.key);
	vec_free(&parser.open);
	arena_free(&parser.arena);
	return error;
}

const struct json_value *json_first(const struct json_value *value)
{
	return value ? value->first : NULL;
}

const struct json_value *json_member(const struct json_value *object, const char *key)
{
	if (!object || object->type != JSON_OBJECT)
		return NULL;
	json_each(member, object) {
		if (*member->key == *key && text_equal(member->key, key))
			return member;
	}
	return NULL;
}

static bool has_text(const struct json_value *value)
{
	return value && (value->type == JSON_NUMBER || value->type == JSON_STRING);
}

const char *json_text(const struct json_value *object, const char *key)
{
	const struct json_value *member = json_member(object, key);
	return has_text(member) ? member->text : NULL;
}

bool json_to_integer(const struct json_value *value, int64_t *out)
{
	if (!has_text(value))
		return false;
	char *end;
	errno = 0;
	int64_t number = strtoll(value->text, &end, 10);
	/* Some languages write every number as 12.0. */
	if (errno || end == value->text || (*end && !text_equal(end, ".0")))
		return false;
	*out = number;
	return true;
}

bool json_to_double(const struct json_value *value, double *out)
{
	if (!has_text(value))
		return false;
	char *end;
	double number = strtod(value->text, &end);
	if (end == value->text || *end || !isfinite(number))
		return false;
	*out = number;
	return true;
}

bool json_to_weight(const struct json_value *value, double *out)
{
	double weight;
	if (!json_to_double(value, &weight) || weight < 0)
		return false;
	*out = weight;
	return true;
}

bool json_to_nanoseconds(const struct json_value *value, int64_t limit, int64_t *out)
{
	enum { THOUSAND = 1000 };
	if (!has_text(value))
		return false;
	struct str text = str_of(value->text);
	bool is_negative = str_take(&text, "-");
	uint64_t whole, tenths = 0; /* of a nanosecond */
	bool is_plain = str_take_decimal(&text, &whole) && whole < (uint64_t)limit / THOUSAND;
	if (is_plain && str_take(&text, "."))
		for (uint64_t scale = THOUSAND; !str_empty(text) && is_digit(*text.at); scale /= 10)
			tenths += scale * (uint64_t)(*text.at++ - '0');
	if (is_plain && str_empty(text)) {
		*out = (int64_t)(whole * THOUSAND + (tenths + 5) / 10) * (is_negative ? -1 : 1);
		return true;
	}
	double number;
	if (!json_to_double(value, &number) || fabs(number) * THOUSAND >= (double)limit)
		return false;
	*out = (int64_t)number * THOUSAND + llround(fmod(number, 1) * THOUSAND);
	return true;
}

void json_generate(yajl_gen generator, const struct json_value *value)
{
	bool is_object = value->type == JSON_OBJECT;
	if (value->type == JSON_NULL) {
		yajl_gen_null(generator);
	} else if (value->type == JSON_STRING) {
		yajl_gen_string(generator, (const unsigned char *)value->text, value->size);
	} else if (value->type < JSON_ARRAY) {
		yajl_gen_number(generator, value->text, value->size);
	} else {
		(is_object ? yajl_gen_map_open : yajl_gen_array_open)(generator);
		json_each(child, value) {
			if (is_object)
				yajl_gen_string(generator, (const unsigned char *)child->key,
						strlen(child->key));
			json_generate(generator, child);
		}
		(is_object ? yajl_gen_map_close : yajl_gen_array_close)(generator);
	}
}
