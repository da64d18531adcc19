#include "query/remedy.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/option.h"
#include "base/text.h"

/* More would bury the message. */
#define MAX_LISTED_CAPTURES 12
#define MAX_LISTED_OPTIONS 64
#define NANOSECONDS_PER_SECOND 1000000000

struct words {
	char *text;
	VEC(const char *) captures;
	VEC(const char *) options;
};

static void words_free(struct words *words)
{
	free(words->text);
	vec_free(&words->captures);
	vec_free(&words->options);
}

static const char *stored_words(const struct catalog *catalog)
{
	const char *stored =
		catalog->runs.count > 1 ? catalog->runs.items[1].import_arguments : NULL;
	return stored ? stored : "";
}

bool remedy_was_symbolized(const struct database *database)
{
	return strstr(stored_words(database->catalog), "\n\n");
}

static struct words words_of(const struct catalog *catalog)
{
	struct words words = { .text = xstrdup(stored_words(catalog)) };
	for (char *rest = words.text, *word; (word = strsep(&rest, "\n"));) {
		if (text_starts_with(word, "--"))
			vec_push(&words.options, word);
		else if (*word)
			vec_push(&words.captures, word);
	}
	/* Format 1 has only the first file of each run. */
	bool is_stored = words.captures.count;
	for (uint32_t run = 1; !is_stored && run < catalog->runs.count; run++) {
		const char *path = catalog_fact(catalog, run, FACT_PATH);
		vec_push(&words.captures, path && *path == '/' ? path : "CAPTURE");
	}
	return words;
}

bool remedy_has_option(const struct database *database, const char *flag)
{
	SCOPED(words_free) struct words words = words_of(database->catalog);
	vec_each(word, &words.options) {
		if (text_equal(*word, flag))
			return true;
	}
	return false;
}

/* What follows `folder` and a slash; NULL if the path lies elsewhere. */
static const char *beneath(const char *folder, const char *path)
{
	size_t length = folder ? strlen(folder) : 0;
	return length > 1 && text_starts_with(path, folder) && path[length] == '/' &&
			       path[length + 1]
		       ? path + length + 1
		       : NULL;
}

/* Short paths are easier to read, and keep the user's name out of what is passed on. */
static void append_path(struct buffer *command, const char *path)
{
	SCOPED(free_at) char *here = xrealpath(".");
	const char *inner = beneath(here, path), *at_home = beneath(getenv("HOME"), path);
	if (here && text_equal(path, here))
		inner = ".";
	bool passes_home = at_home && inner && strlen(inner) > strlen(at_home);
	if (at_home && (!inner || passes_home)) {
		SCOPED(vec_free) struct buffer word = { 0 };
		command_append_word(&word, at_home);
		buffer_printf(command, " ~/%s", buffer_text(&word));
		return;
	}
	inner = inner ? inner : path;
	SCOPED(free_at) char *word = xasprintf("%s%s", *inner == '-' ? "./" : "", inner);
	command_append_word(command, word);
}

static bool is_same_option(const char *word, const char *other)
{
	size_t length = strcspn(word, "=");
	return length == strcspn(other, "= ") && !strncmp(word, other, length);
}

/* Only lists may be given twice. */
static bool is_overridden(const struct words *words, size_t index, const char *addition)
{
	const char *word = words->options.items[index];
	bool is_list = is_same_option(word, "--symfs") || text_starts_with(word, "--source-");
	for (size_t i = index + 1; i < words->options.count; i++) {
		if ((is_list ? text_equal : is_same_option)(word, words->options.items[i]))
			return true;
	}
	return !is_list && is_same_option(word, addition);
}

static void append_options(struct buffer *command, const struct words *words, const char *addition)
{
	for (size_t i = 0; i < words->options.count && i < MAX_LISTED_OPTIONS; i++) {
		const char *word = words->options.items[i], *value = strchr(word, '=');
		bool is_gone = value && value[1] == '/' && access(value + 1, F_OK);
		if (is_gone || is_overridden(words, i, addition))
			continue;
		SCOPED(free_at) char *name = xstrndup(word, strcspn(word, "="));
		command_append_word(command, name);
		if (value)
			append_path(command, value + 1);
	}
	if (*addition)
		buffer_join(command, " ", addition);
}

static void append_captures(struct buffer *command, const struct words *words, bool is_known)
{
	if (!is_known || words->captures.count > MAX_LISTED_CAPTURES) {
		buffer_puts(command, words->captures.count > 1 ? " CAPTURE..." : " CAPTURE");
		return;
	}
	vec_each(path, &words->captures)
		append_path(command, *path);
}

static const char *finish(const struct database *database, struct buffer *command)
{
	SCOPED(free_at) char *text = buffer_take(command);
	return catalog_text(database->catalog, text);
}

const char *remedy_query(const struct database *database, const char *command, const char *operand)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "pdb %s", command);
	if (operand)
		command_append_word(&text, operand);
	if (database->is_temporary) {
		SCOPED(words_free) struct words words = words_of(database->catalog);
		append_captures(&text, &words, true);
		append_options(&text, &words, "");
	} else if (!text_equal(database->name, DEFAULT_DATABASE)) {
		append_path(&text, database->name);
	}
	return finish(database, &text);
}

bool remedy_has_captures(const struct database *database)
{
	const struct catalog *catalog = database->catalog;
	SCOPED(words_free) struct words words = words_of(catalog);
	struct stat status;
	vec_each(path, &words.captures) {
		if (**path != '/' || stat(*path, &status))
			return false;
	}
	each_row(run, &catalog->runs) {
		const char *path = catalog_fact(catalog, row_id(&catalog->runs, run), FACT_PATH);
		if (!path || stat(path, &status) ||
		    (S_ISREG(status.st_mode) &&
		     status.st_mtim.tv_sec > run->recorded_at / NANOSECONDS_PER_SECOND))
			return false;
	}
	return true;
}

static const char *import_command(const struct database *database, bool has_captures,
				  const char *addition)
{
	struct buffer text = { 0 };
	SCOPED(words_free) struct words words = words_of(database->catalog);
	buffer_puts(&text, "pdb import");
	append_captures(&text, &words, has_captures);
	append_options(&text, &words, addition);
	if (!database->is_temporary) {
		buffer_puts(&text, " -o");
		append_path(&text, database->name);
	}
	return finish(database, &text);
}

const char *remedy_import(const struct database *database, const char *addition)
{
	return import_command(database, remedy_has_captures(database), addition);
}

const char *remedy_import_anew(const struct database *database)
{
	return import_command(database, true, "");
}

const char *remedy_symbolize(const struct database *database, const char *addition)
{
	if (database->is_temporary)
		return remedy_import(database, addition);
	struct buffer text = { 0 };
	buffer_puts(&text, "pdb symbolize");
	append_path(&text, database->name);
	if (*addition)
		buffer_join(&text, " ", addition);
	return finish(database, &text);
}
