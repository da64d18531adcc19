#include "formats/perfetto/annotations.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "formats/trace_event/json.h"

enum { EVENT_ANNOTATION = 4, EVENT_TASK = 5 };
enum { TASK_POSTED_FROM = 1 };
enum { LOCATION_FILE = 2, LOCATION_FUNCTION, LOCATION_LINE };
enum {
	ANNOTATION_NAME_ID = 1,
	ANNOTATION_BOOLEAN,
	ANNOTATION_UNSIGNED,
	ANNOTATION_SIGNED,
	ANNOTATION_DOUBLE,
	ANNOTATION_TEXT,
	ANNOTATION_POINTER,
	ANNOTATION_NESTED,
	ANNOTATION_JSON,
	ANNOTATION_NAME,
	ANNOTATION_MEMBER,
	ANNOTATION_ELEMENT,
	ANNOTATION_TEXT_ID = 17,
};
/* The older form of a value that has parts. */
enum {
	NESTED_TYPE = 1,
	NESTED_KEY,
	NESTED_MEMBER,
	NESTED_ELEMENT,
	NESTED_SIGNED,
	NESTED_DOUBLE,
	NESTED_BOOLEAN,
	NESTED_TEXT,
};
enum { NESTED_OBJECT = 1, NESTED_ARRAY };

struct writer {
	yajl_gen json;
	const struct sequence *sequence;
	struct name_budget *names;
	struct error *error;
	int depth;
};

static void put_text(struct writer *writer, struct bytes text)
{
	if (!writer->error)
		writer->error = name_budget_spend(writer->names, text.size);
	yajl_gen_string(writer->json, text.data, writer->error ? 0 : text.size);
}

static void put_key(struct writer *writer, const char *key)
{
	put_text(writer, (struct bytes){ (const uint8_t *)key, strlen(key) });
}

static void put_scalar(struct writer *writer, int kind, const struct protobuf_field *field)
{
	char digits[32];
	if (kind == ANNOTATION_BOOLEAN) {
		yajl_gen_bool(writer->json, field->value != 0);
	} else if (kind == ANNOTATION_SIGNED) {
		yajl_gen_integer(writer->json, (long long)field->value);
	} else if (kind == ANNOTATION_UNSIGNED) {
		snprintf(digits, sizeof(digits), "%" PRIu64, field->value);
		yajl_gen_number(writer->json, digits, strlen(digits));
	} else if (kind == ANNOTATION_DOUBLE && isfinite(wire_double(field->value))) {
		snprintf(digits, sizeof(digits), "%.15g", wire_double(field->value));
		yajl_gen_number(writer->json, digits, strlen(digits));
	} else if (kind == ANNOTATION_POINTER) {
		snprintf(digits, sizeof(digits), "0x%" PRIx64, field->value);
		put_key(writer, digits);
	} else if (kind == ANNOTATION_TEXT) {
		put_text(writer, wire_bytes(field));
	} else if (kind == ANNOTATION_TEXT_ID) {
		put_text(writer,
			 sequence_text(writer->sequence, INTERNED_ARGUMENT_TEXT, field->value));
	} else if (kind == ANNOTATION_JSON && field->bytes.size) {
		yajl_gen_number(writer->json, (const char *)field->bytes.data, field->bytes.size);
	} else {
		yajl_gen_null(writer->json);
	}
}

static bool next_field(struct cursor *message, uint64_t number, struct protobuf_field *field)
{
	while (protobuf_next(message, field)) {
		if (field->number == number)
			return true;
	}
	return false;
}

/* False, with null in its place, for a value that is too deep. */
static bool open_value(struct writer *writer, bool is_object)
{
	if (writer->depth == MAX_JSON_DEPTH / 2) {
		yajl_gen_null(writer->json);
		return false;
	}
	writer->depth++;
	(is_object ? yajl_gen_map_open : yajl_gen_array_open)(writer->json);
	return true;
}

static void close_value(struct writer *writer, bool is_object)
{
	writer->depth--;
	(is_object ? yajl_gen_map_close : yajl_gen_array_close)(writer->json);
}

static void put_nested(struct writer *writer, struct cursor value)
{
	static const int kinds[] = { [NESTED_SIGNED] = ANNOTATION_SIGNED,
				     [NESTED_DOUBLE] = ANNOTATION_DOUBLE,
				     [NESTED_BOOLEAN] = ANNOTATION_BOOLEAN,
				     [NESTED_TEXT] = ANNOTATION_TEXT };
	struct wire_fields fields = wire_fields_of(value);
	bool is_object = fields.at[NESTED_TYPE].value == NESTED_OBJECT;
	if (!is_object && fields.at[NESTED_TYPE].value != NESTED_ARRAY) {
		int number = NESTED_TEXT;
		while (number > NESTED_ELEMENT && !wire_has(&fields.at[number]))
			number--;
		put_scalar(writer, kinds[number], &fields.at[number]);
		return;
	}
	if (!open_value(writer, is_object))
		return;
	struct cursor keys = value;
	for (struct protobuf_field key, part;
	     next_field(&value, is_object ? NESTED_MEMBER : NESTED_ELEMENT, &part) &&
	     (!is_object || next_field(&keys, NESTED_KEY, &key));) {
		if (is_object)
			put_text(writer, wire_bytes(&key));
		put_nested(writer, part.bytes);
	}
	close_value(writer, is_object);
}

static void put_annotation(struct writer *writer, struct cursor annotation, bool has_name)
{
	struct wire_fields fields = wire_fields_of(annotation);
	if (has_name)
		put_text(writer, wire_has(&fields.at[ANNOTATION_NAME])
					 ? wire_bytes(&fields.at[ANNOTATION_NAME])
					 : sequence_text(writer->sequence, INTERNED_ARGUMENT_NAME,
							 fields.at[ANNOTATION_NAME_ID].value));
	int kind = ANNOTATION_TEXT_ID;
	while (kind > ANNOTATION_NAME_ID &&
	       (kind == ANNOTATION_NAME || !wire_has(&fields.at[kind])))
		kind--;
	bool is_object = kind == ANNOTATION_MEMBER;
	if (kind == ANNOTATION_NESTED) {
		put_nested(writer, fields.at[kind].bytes);
	} else if (!is_object && kind != ANNOTATION_ELEMENT) {
		put_scalar(writer, kind, &fields.at[kind]);
	} else if (open_value(writer, is_object)) {
		for (struct protobuf_field part; next_field(&annotation, (uint64_t)kind, &part);)
			put_annotation(writer, part.bytes, is_object);
		close_value(writer, is_object);
	}
}

/* Chromium's tasks all have one name, and differ in where they were posted from. */
static void put_task(struct writer *writer, struct cursor task)
{
	struct cursor message = sequence_interned(writer->sequence, INTERNED_SOURCE_LOCATION,
						  wire_fields_of(task).at[TASK_POSTED_FROM].value);
	if (writer->error || (writer->error = name_budget_spend(writer->names, message.size)))
		return;
	struct wire_fields location = wire_fields_of(message);
	put_key(writer, "src_file");
	put_text(writer, wire_bytes(&location.at[LOCATION_FILE]));
	put_key(writer, "src_func");
	put_text(writer, wire_bytes(&location.at[LOCATION_FUNCTION]));
	put_key(writer, "src_line");
	put_scalar(writer, ANNOTATION_UNSIGNED, &location.at[LOCATION_LINE]);
}

struct error *annotations_generate(struct trace *trace, const struct sequence *sequence,
				   struct cursor track_event)
{
	struct writer writer = { .json = trace->arguments,
				 .sequence = sequence,
				 .names = &trace->held.names };
	yajl_gen_map_open(writer.json);
	wire_each(field, &track_event) {
		if (field.number == EVENT_ANNOTATION)
			put_annotation(&writer, field.bytes, true);
		else if (field.number == EVENT_TASK)
			put_task(&writer, field.bytes);
	}
	yajl_gen_map_close(writer.json);
	return writer.error;
}
