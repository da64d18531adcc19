#include "formats/print_format.h"

#include "formats/print_expression.h"

struct conversion {
	char letter;
	bool follows_another; /* with no text between them */
	size_t arguments;     /* a * for a width takes one more */
};

static bool take_conversion(struct str *format, struct conversion *out)
{
	const char *start = format->at;
	for (const char *percent; (percent = str_first(*format, '%'));) {
		format->at = percent + 1;
		*out = (struct conversion){ .follows_another = percent == start, .arguments = 1 };
		for (; !str_empty(*format) && strchr("#-+ .*0123456789hlLzZtj", *format->at);
		     format->at++)
			out->arguments += *format->at == '*';
		if (!str_empty(*format) && (out->letter = *format->at++) != '%')
			return true;
	}
	return false;
}

enum field_use { NOT_USED, USED_ALONE, USED_WITH_OTHERS };

static enum field_use use_of(struct str argument, const char *field)
{
	bool has_field = false, has_other = false;
	for (const char *found; (found = str_find(argument, "REC->"));) {
		argument.at = found + strlen("REC->");
		*(str_is(print_take_name(&argument), field) ? &has_field : &has_other) = true;
	}
	return !has_field ? NOT_USED : has_other ? USED_WITH_OTHERS : USED_ALONE;
}

const char *print_format_labeller(struct arena *arena, const char *print_format, const char *field)
{
	struct str text = { print_format, print_format + strcspn(print_format, "\r\n") };
	struct str format, found = { 0 };
	text.at = str_first(text, '"');
	if (!text.at || !print_take_string(&text, &format))
		return NULL;
	bool was_previous = false;
	for (struct conversion conversion; take_conversion(&format, &conversion);) {
		struct str argument = { 0 };
		for (size_t i = 0; i < conversion.arguments; i++) {
			if (!str_take(&text, ","))
				return NULL;
			argument = print_take_argument(&text);
		}
		enum field_use use = use_of(argument, field);
		bool has_table = use && (str_find(argument, "__print_flags") ||
					 str_find(argument, "__print_symbolic"));
		/* prev_state is "%s%s": its letter, then a plus if the task was preempted. */
		bool continues = was_previous && conversion.follows_another && use == USED_ALONE;
		if ((use && conversion.letter != 's') ||
		    (has_table && (use != USED_ALONE || (found.at && !continues))))
			return NULL;
		was_previous = has_table || continues;
		if (was_previous)
			found = (struct str){ found.at ? found.at : argument.at, argument.end };
	}
	return found.at ? str_copy(arena, found) : NULL;
}

bool print_format_label(const char *labeller, uint64_t value, struct buffer *out)
{
	struct str text = str_of(labeller);
	do {
		if (!print_expression_evaluate(print_take_argument(&text), value, out))
			return false;
	} while (str_take(&text, ","));
	return true;
}
