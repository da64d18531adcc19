#include "query/field_filter.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/quantity.h"
#include "base/text.h"
#include "query/events.h"
#include "query/field_text.h"
#include "query/labels.h"

enum { LESS = 1 << 0, EQUAL = 1 << 1, GREATER = 1 << 2 };

/* Whole numbers of either sign keep all their 64 bits. */
struct number {
	bool is_whole, is_negative;
	uint64_t bits;
	double value;
};

struct condition {
	char *name, *value;
	unsigned outcomes; /* of comparing the field with the value, those that pass */
	bool is_number;
	struct number number;
	uint32_t *fields; /* by event */
};

struct field_filter {
	const struct catalog *catalog;
	VEC(struct condition) conditions;
	struct labels labels;
	struct buffer text;
};

static struct number whole_number(uint64_t bits, bool is_signed)
{
	bool is_negative = is_signed && (int64_t)bits < 0;
	return (struct number){ .is_whole = true,
				.is_negative = is_negative,
				.bits = bits,
				.value = is_negative ? (double)(int64_t)bits : (double)bits };
}

static bool parse_number(const char *text, struct number *out)
{
	const char *digits = text + (*text == '-');
	if (*digits < '0' || *digits > '9')
		return false;
	int base = text_starts_with(digits, "0x") || text_starts_with(digits, "0X") ? 16 : 10;
	char *end;
	errno = 0;
	*out = *text == '-' ? whole_number((uint64_t)strtoll(text, &end, base), true)
			    : whole_number(strtoull(text, &end, base), false);
	if (!*end && !errno)
		return true;
	*out = (struct number){ .value = strtod(text, &end) };
	return !*end;
}

static unsigned compare_numbers(struct number a, struct number b)
{
	int order = !a.is_whole || !b.is_whole       ? COMPARE(a.value, b.value)
		    : a.is_negative != b.is_negative ? b.is_negative - a.is_negative
						     : COMPARE(a.bits, b.bits);
	return order < 0 ? LESS : order ? GREATER : EQUAL;
}

static char *trimmed(const char *start, const char *end)
{
	start += strspn(start, " ");
	while (end > start && end[-1] == ' ')
		end--;
	return xstrndup(start, (size_t)MAX(end - start, 0));
}

static bool is_of_order(const struct condition *condition)
{
	return condition->outcomes != EQUAL && condition->outcomes != (LESS | GREATER);
}

static void condition_free(struct condition *condition)
{
	free(condition->name);
	free(condition->value);
	free(condition->fields);
}

static struct error *parse_condition(const char *text, struct condition *out)
{
	static const char *const signs[] = { "=", "==", "!=", "<", "<=", ">", ">=", NULL };
	static const unsigned outcomes[] = { EQUAL,        EQUAL,   LESS | GREATER, LESS,
					     LESS | EQUAL, GREATER, GREATER | EQUAL };
	const char *sign = text + strcspn(text, "=!<>"), *value = sign + strspn(sign, "=!<>");
	SCOPED(free_at) char *typed = trimmed(sign, value);
	int index = text_index(signs, typed);
	out->name = trimmed(text, sign);
	out->value = trimmed(value, value + strlen(value));
	if (index < 0 || !*out->name)
		return error_usage("--field takes a field, one of = != < <= > >= and a value, in "
				   "quotes as in 'size>=4096', not '%s'",
				   text);
	out->outcomes = outcomes[index];
	out->is_number = parse_number(out->value, &out->number) ||
			 quantity_parse(out->value, QUANTITY_SIZE, &out->number.value);
	return is_of_order(out) && !out->is_number
		       ? error_usage("--field needs a number after %s, not '%s'", typed, out->value)
		       : NULL;
}

struct error *field_condition_name(const char *text, char **name)
{
	SCOPED(condition_free) struct condition condition = { 0 };
	TRY(parse_condition(text, &condition));
	*name = xstrdup(condition.name);
	return NULL;
}

static struct error *find_fields(const struct catalog *catalog, struct condition *condition,
				 bool may_match_nothing)
{
	SCOPED(choices_free) struct choices names = { 0 };
	bool is_found = false;
	condition->fields = xcalloc(catalog->events.count, sizeof(*condition->fields));
	each_row(field, &catalog->fields) {
		choices_add(&names, field->name);
		if (!text_equal(field->name, condition->name))
			continue;
		condition->fields[field->event] = row_id(&catalog->fields, field);
		is_found = true;
	}
	return is_found || may_match_nothing ? NULL
					     : choices_error(&names, "field", condition->name);
}

struct error *field_filter_new(const struct catalog *catalog, const char *const *texts,
			       size_t count, bool may_match_nothing, struct field_filter **out)
{
	struct field_filter *filter = *out = xcalloc(1, sizeof(*filter));
	filter->catalog = catalog;
	labels_init(&filter->labels, catalog);
	vec_extend_to(&filter->conditions, count);
	for (size_t i = 0; i < count; i++) {
		TRY(parse_condition(texts[i], &filter->conditions.items[i]));
		TRY(find_fields(catalog, &filter->conditions.items[i], may_match_nothing));
	}
	return NULL;
}

void field_filter_free(struct field_filter *filter)
{
	if (!filter)
		return;
	vec_each(condition, &filter->conditions)
		condition_free(condition);
	vec_free(&filter->conditions);
	labels_free(&filter->labels);
	vec_free(&filter->text);
	free(filter);
}

void field_filter_want(const struct field_filter *filter, bool *fields)
{
	vec_each(condition, &filter->conditions) {
		for (size_t event = 1; event < filter->catalog->events.count; event++)
			fields[condition->fields[event]] = true;
	}
}

static bool matches(const char *pattern, const char *text)
{
	return text && (text_equal(pattern, text) || fnmatch(pattern, text, 0) == 0);
}

/* By the kernel's word for it, by how it is shown, or for code by its function alone. */
static bool is_called(struct field_filter *filter, const char *name, uint32_t run, uint32_t field,
		      const struct field_reading *reading)
{
	const struct catalog *catalog = filter->catalog;
	if (reading->kind == READING_NUMBER &&
	    matches(name,
		    labels_find(&filter->labels, catalog, run, field, (uint64_t)reading->number)))
		return true;
	if (reading->location &&
	    matches(name,
		    catalog->functions.items[catalog_holder(catalog, reading->location)].name))
		return true;
	filter->text.count = 0;
	field_text_append(&filter->text, catalog, field, reading);
	return matches(name, buffer_text(&filter->text));
}

static bool holds(struct field_filter *filter, const struct condition *condition, uint32_t run,
		  uint32_t field, const struct field_reading *reading)
{
	if (!field || reading->kind == READING_ABSENT)
		return false;
	struct number number =
		whole_number((uint64_t)reading->number,
			     filter->catalog->fields.items[field].type == FIELD_SIGNED);
	if (condition->is_number && (reading->kind == READING_NUMBER ||
				     (reading->kind == READING_TEXT &&
				      parse_number((const char *)reading->data.data, &number))))
		return condition->outcomes & compare_numbers(number, condition->number);
	return !is_of_order(condition) && is_called(filter, condition->value, run, field,
						    reading) == (condition->outcomes == EQUAL);
}

bool field_filter_keeps(struct field_filter *filter, uint32_t run, uint32_t event,
			const struct field_reading *fields)
{
	vec_each(condition, &filter->conditions) {
		uint32_t field = condition->fields[event];
		if (!holds(filter, condition, run, field, &fields[field]))
			return false;
	}
	return true;
}
