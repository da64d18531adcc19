#include "cli/arguments.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

static const struct option *command_option(const struct command *command, const char *name)
{
	each_option(option, command) {
		if (text_equal(option->name, name))
			return option;
	}
	return NULL;
}

bool option_is_offered(const struct command *command, const struct option *option)
{
	return option->help && command_option(command, option->name) == option;
}

char *option_value_label(const struct option *option)
{
	struct buffer label = { 0 };
	buffer_puts(&label, option->placeholder ? option->placeholder : "");
	for (size_t i = 0; !option->placeholder && option->choices && option->choices[i]; i++)
		buffer_join(&label, "|", option->choices[i]);
	return buffer_take(&label);
}

char *option_description(const struct option *option)
{
	struct buffer text = { 0 };
	buffer_puts(&text, option->help);
	for (size_t i = 0; option->placeholder && option->choices && option->choices[i]; i++)
		buffer_printf(&text, "%s %s", i ? "," : ":", option->choices[i]);
	return buffer_take(&text);
}

static const struct option *find_letter(const struct command *command, char letter)
{
	each_option(option, command) {
		if (option->letter == letter)
			return command_option(command, option->name);
	}
	return NULL;
}

static struct error *unknown_option(const struct command *command, const char *word)
{
	SCOPED(free_at) char *shown = xstrndup(word, strcspn(word, "="));
	struct suggestion suggestion = { .typed = shown + strspn(shown, "-") };
	each_option(option, command)
		suggestion_consider(&suggestion, option->name);
	if (suggestion.best)
		return error_usage("unknown option '%s'; did you mean --%s?", shown,
				   suggestion.best);
	return error_usage("unknown option '%s'; see `pdb %s --help`", shown, command->name);
}

static struct error *check_choice(const struct option *option, const char *value)
{
	if (text_index(option->choices, value) >= 0)
		return NULL;
	SCOPED(vec_free) struct buffer list = { 0 };
	struct suggestion suggestion = { .typed = value };
	for (size_t i = 0; option->choices[i]; i++) {
		buffer_join(&list, option->choices[i + 1] ? ", " : " or ", option->choices[i]);
		suggestion_consider(&suggestion, option->choices[i]);
	}
	buffer_printf(&list, ", not '%s'", value);
	if (suggestion.best)
		buffer_printf(&list, "; did you mean %s?", suggestion.best);
	return error_usage("--%s takes %s", option->name, buffer_text(&list));
}

static struct error *check_value(const struct option *option, const char *value)
{
	char *end;
	switch (option->type) {
	case OPTION_CHOICE:
		return check_choice(option, value);
	case OPTION_COUNT:
		if (strtoull(value, &end, 10) <= UINT32_MAX && isdigit((uint8_t)*value) && !*end)
			return NULL;
		return error_usage("--%s takes a whole number, not '%s'", option->name, value);
	case OPTION_NUMBER: {
		double number = strtod(value, &end);
		if (end != value && isfinite(number) && number >= 0 &&
		    (!*end || text_equal(end, "%")))
			return NULL;
		return error_usage("--%s takes a number from 0 up, not '%s'", option->name, value);
	}
	default:
		return NULL;
	}
}

static struct given_option *find_given(const struct arguments *arguments,
				       const struct option *option)
{
	vec_each(given, &arguments->options) {
		if (text_equal(given->option->name, option->name))
			return given;
	}
	return NULL;
}

/* Takes "--name", "--name VALUE", "--name=VALUE", "-n VALUE" or "-nVALUE" from *words. */
static struct error *parse_option(struct arguments *arguments, char ***words)
{
	const char *word = *(*words)++, *value;
	const struct option *option;
	if (word[1] == '-') {
		size_t length = strcspn(word, "=");
		SCOPED(free_at) char *name = xstrndup(word + 2, length - 2);
		option = command_option(arguments->command, name);
		value = word[length] ? word + length + 1 : NULL;
	} else {
		option = find_letter(arguments->command, word[1]);
		value = word[2] ? word + 2 : NULL;
	}
	if (!option)
		return unknown_option(arguments->command, word);
	if (!option->help)
		return error_usage("--%s does not apply to %s", option->name,
				   arguments->command->name);
	if (option->type == OPTION_FLAG && value)
		return error_usage("--%s takes no value", option->name);
	if (option->type != OPTION_FLAG && !value) {
		if (!**words)
			return error_usage("--%s needs a value", option->name);
		value = *(*words)++;
	}
	if (value)
		TRY(check_value(option, value));

	struct given_option *given = find_given(arguments, option);
	if (!given) {
		vec_push(&arguments->options, (struct given_option){ .option = option });
		given = vec_last(&arguments->options);
	} else if (option->type != OPTION_LIST) {
		const char *first = given->values.items[0];
		return !value || text_equal(first, value)
			       ? NULL
			       : error_usage("--%s takes one value, but was given '%s' and '%s'",
					     option->name, first, value);
	}
	vec_push(&given->values, value);
	return NULL;
}

static struct error *check_exclusions(const struct arguments *arguments)
{
	vec_each(one, &arguments->options) {
		vec_each(other, &arguments->options) {
			if (one->option->excludes &&
			    text_equal(one->option->excludes, other->option->name))
				return error_usage("--%s and --%s exclude each other",
						   one->option->name, other->option->name);
		}
	}
	return NULL;
}

struct error *arguments_parse(const struct command *command, char **words, struct arguments *out)
{
	*out = (struct arguments){ .command = command };
	for (bool in_options = true; *words;) {
		const char *word = *words;
		out->wants_help =
			in_options && (text_equal(word, "--help") || text_equal(word, "-h"));
		if (out->wants_help)
			return NULL;
		if (!in_options || word[0] != '-' || !word[1]) {
			vec_push(&out->operands, word);
			in_options &= !command->passes_words_on;
			words++;
		} else if (text_equal(word, "--")) {
			in_options = false;
			words++;
		} else {
			TRY(parse_option(out, &words));
		}
	}
	if (out->operands.count < command->min_operands ||
	    out->operands.count > command->max_operands)
		return error_usage("too %s arguments; usage: pdb %s %s",
				   out->operands.count < command->min_operands ? "few" : "many",
				   command->name, command->operands);
	return check_exclusions(out);
}

void arguments_free(struct arguments *arguments)
{
	vec_each(given, &arguments->options)
		vec_free(&given->values);
	vec_free(&arguments->options);
	vec_free(&arguments->operands);
}

bool option_given(const struct arguments *arguments, const struct option *option)
{
	return find_given(arguments, option);
}

const char *option_text(const struct arguments *arguments, const struct option *option)
{
	const struct given_option *given = find_given(arguments, option);
	return given ? given->values.items[0] : NULL;
}

struct name_list option_list(const struct arguments *arguments, const struct option *option)
{
	const struct given_option *given = find_given(arguments, option);
	return given ? (struct name_list){ .items = given->values.items,
					   .count = given->values.count }
		     : (struct name_list){ 0 };
}

size_t option_count(const struct arguments *arguments, const struct option *option, size_t fallback)
{
	const char *text = option_text(arguments, option);
	return text ? strtoul(text, NULL, 10) : fallback;
}

double option_number(const struct arguments *arguments, const struct option *option,
		     double fallback)
{
	const char *text = option_text(arguments, option);
	return text ? strtod(text, NULL) : fallback;
}

int option_choice(const struct arguments *arguments, const struct option *option, int fallback)
{
	const struct given_option *given = find_given(arguments, option);
	return given ? text_index(given->option->choices, given->values.items[0]) : fallback;
}

const char *arguments_operand(const struct arguments *arguments, size_t index)
{
	return index < arguments->operands.count ? arguments->operands.items[index] : NULL;
}

struct error *option_quantity(const struct arguments *arguments, const struct option *option,
			      enum quantity quantity, double *out)
{
	const char *text = option_text(arguments, option);
	if (!text || quantity_parse(text, quantity, out))
		return NULL;
	return error_usage("--%s takes %s, not '%s'", option->name,
			   quantity == QUANTITY_SIZE ? "a size such as 4096, 64K or 10M"
						     : "a time such as 1.5, 500ms or 2h",
			   text);
}
