#include "cli/browse/scope.h"

#include "base/text.h"
#include "cli/commands.h"

static void words_free(struct words *words)
{
	vec_each(word, words)
		free(*word);
	vec_free(words);
}

static const struct option *offered(const struct command *command, const char *name)
{
	each_option(option, command) {
		if (text_equal(option->name, name))
			return option_is_offered(command, option) ? option : NULL;
	}
	return NULL;
}

static void add_setting(struct scope *scope, const struct option *option, const char *value)
{
	vec_push(&scope->settings,
		 (struct setting){ .option = option,
				   .value = option->type == OPTION_FLAG ? NULL : xstrdup(value) });
}

static struct error *load(struct scope *scope, struct scope **out)
{
	SCOPED(scope_release_at) struct scope *held = scope_hold(scope);
	scope->words = scope_words(scope, &(struct recipe){ .command = &top_command });
	TRY(arguments_parse(&top_command, scope->words.items, &scope->arguments));
	TRY(query_request(&scope->arguments, TABLES_FOLD_INLINES, &scope->request));
	TRY(profile_open(scope->database, &scope->request, &scope->profile));
	query_find_warnings(scope->profile, &scope->warnings);
	*out = scope_hold(held);
	return NULL;
}

struct error *scope_open(const struct arguments *arguments, struct database *database,
			 struct scope **out)
{
	struct scope *scope = xcalloc(1, sizeof(*scope));
	scope->database = database;
	scope->path = arguments_operand(arguments, 0);
	vec_each(given, &arguments->options) {
		vec_each(value, &given->values)
			add_setting(scope, given->option, *value);
	}
	return load(scope, out);
}

struct error *scope_narrow(const struct scope *scope, const char *name, const char *value,
			   struct scope **out)
{
	struct scope *narrow = xcalloc(1, sizeof(*narrow));
	narrow->database = scope->database;
	narrow->path = scope->path;
	bool is_event = text_equal(name, event_option.name);
	vec_each(setting, &scope->settings) {
		const char *own = setting->option->name;
		/* Fields are those of one event. */
		bool is_of_event = text_equal(own, "field") || text_equal(own, weight_option.name);
		if (!text_equal(own, name) && !(is_event && is_of_event))
			add_setting(narrow, setting->option, setting->value);
	}
	if (value)
		add_setting(narrow, offered(&top_command, name), value);
	return load(narrow, out);
}

struct scope *scope_hold(struct scope *scope)
{
	scope->users++;
	return scope;
}

void scope_release(struct scope *scope)
{
	if (!scope || --scope->users)
		return;
	warnings_free(&scope->warnings);
	profile_close(scope->profile);
	arguments_free(&scope->arguments);
	words_free(&scope->words);
	vec_each(setting, &scope->settings)
		free(setting->value);
	vec_free(&scope->settings);
	free(scope);
}

const char *scope_value(const struct scope *scope, const char *name)
{
	vec_each(setting, &scope->settings) {
		if (text_equal(setting->option->name, name))
			return setting->value;
	}
	return NULL;
}

static void add_options(struct words *words, const struct scope *scope, const struct recipe *recipe)
{
	for (const char *const *word = recipe->options; *word; word++)
		vec_push(words, xstrdup(*word));
	vec_each(setting, &scope->settings) {
		const char *name = setting->option->name;
		bool chooses_event =
			text_equal(name, event_option.name) || text_equal(name, weight_option.name);
		if (!offered(recipe->command, name) || (chooses_event && recipe->chooses_own_event))
			continue;
		vec_push(words, xasprintf("--%s", name));
		if (setting->value)
			vec_push(words, xstrdup(setting->value));
	}
}

struct words scope_words(const struct scope *scope, const struct recipe *recipe)
{
	struct words words = { 0 };
	/* After one operand, a second is needed where the first could be taken for the database. */
	bool needs_path = recipe->command == &diff_command ||
			  (recipe->command == &annotate_command && strpbrk(recipe->operand, "./"));
	const char *operands[] = { recipe->operand, scope->path || !needs_path
							    ? scope->path
							    : scope->database->name };
	bool looks_like_option = false;
	for (size_t i = 0; i < COUNT_OF(operands); i++)
		looks_like_option |= operands[i] && operands[i][0] == '-' && operands[i][1];
	if (looks_like_option) {
		add_options(&words, scope, recipe);
		vec_push(&words, xstrdup("--"));
	}
	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		if (operands[i])
			vec_push(&words, xstrdup(operands[i]));
	}
	if (!looks_like_option)
		add_options(&words, scope, recipe);
	vec_push(&words, NULL);
	return words;
}

char *scope_command_line(const struct scope *scope, const struct recipe *recipe)
{
	SCOPED(words_free) struct words words = scope_words(scope, recipe);
	struct buffer line = { 0 };
	buffer_printf(&line, "pdb %s", recipe->command->name);
	for (char **word = words.items; *word; word++)
		command_append_word(&line, *word);
	return buffer_take(&line);
}
