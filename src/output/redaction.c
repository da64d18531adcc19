#include "output/redaction.h"

#include <ctype.h>
#include <sys/utsname.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/text.h"
#include "base/vocabulary.h"

#define LEFT_OUT "(left out; --include-private shows it)"
#define MAX_NAME_BYTES 64

enum secret { SECRET_HOST, SECRET_USER, SECRET_COMMAND, SECRET_INPUT };

static struct {
	bool is_off, knows_machine;
	struct idmap secrets; /* by hash and kind */
	char *homes[2];       /* $HOME, and where its links lead; or NULL */
} known;

static void add_secret(enum secret kind, const char *text, size_t length)
{
	*idmap_at(&known.secrets, hash_bytes(text, length), kind) = 1;
}

static bool is_secret(enum secret kind, const char *text, size_t length)
{
	return idmap_get(&known.secrets, hash_bytes(text, length), kind);
}

static bool is_letter(char c)
{
	return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

static bool is_name_byte(char c)
{
	return is_letter(c) || (c && strchr("._-+@~", c));
}

static bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

static void add_host(const char *name)
{
	size_t first_label = strcspn(name, ".");
	if (text_starts_with(name, "localhost"))
		return;
	add_secret(SECRET_HOST, name, strlen(name));
	if (!isdigit((unsigned char)*name))
		add_secret(SECRET_HOST, name, first_label);
}

static void learn_machine(void)
{
	struct utsname machine;
	const char *home = getenv("HOME");
	known.knows_machine = true;
	if (!uname(&machine))
		add_host(machine.nodename);
	size_t length = home && *home == '/' ? strlen(home) : 0;
	while (length && home[length - 1] == '/')
		length--;
	if (!length)
		return;
	known.homes[0] = xstrndup(home, length);
	known.homes[1] = xrealpath(home);
}

/* The length of our own home folder, if `text` starts with it; else 0. */
static size_t own_home_at(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(known.homes); i++) {
		const char *home = known.homes[i];
		if (home && home[1] && text_starts_with(text, home) &&
		    !is_name_byte(text[strlen(home)]))
			return strlen(home);
	}
	return 0;
}

/* At a separator: the user's name in "/home/NAME" or "/Users/NAME"; else its length is 0. */
static struct bytes user_at(const char *text)
{
	bool is_users = text_starts_with(text + 1, "Users");
	size_t start = is_users ? 6 : text_starts_with(text + 1, "home") ? 5 : 0;
	if (!start || !is_separator(text[start++]))
		return (struct bytes){ 0 };
	const char *name = text + start;
	size_t length = 0;
	while (is_name_byte(name[length]))
		length++;
	/* Windows and macOS allow spaces. */
	size_t spaced = length;
	while (is_users && spaced < MAX_NAME_BYTES &&
	       (is_name_byte(name[spaced]) || name[spaced] == ' '))
		spaced++;
	bool has_spaces = spaced > length && is_separator(name[spaced]) && name[spaced - 1] != ' ';
	return (struct bytes){ .data = (const uint8_t *)name,
			       .size = has_spaces ? spaced : length };
}

/* The length of the home folder that an absolute path starts with; else 0. */
static size_t home_at(const char *path)
{
	struct bytes user = user_at(path);
	size_t length = user.size ? (size_t)((const char *)user.data - path) + user.size : 0;
	if (text_starts_with(path, "/root") && !is_name_byte(path[5]))
		length = 5;
	return MAX(length, own_home_at(path));
}

/* The length of the longest host name that `text` starts with, as a word; else 0. */
static size_t host_at(const char *text)
{
	size_t found = 0;
	for (size_t end = 1; end <= MAX_NAME_BYTES && is_name_byte(text[end - 1]); end++) {
		if (!is_letter(text[end]) && is_secret(SECRET_HOST, text, end))
			found = end;
	}
	return found;
}

void redaction_turn_off(void)
{
	known.is_off = true;
}

void redaction_learn_path(const char *path)
{
	for (; (path = strchr(path, '/')); path++) {
		struct bytes user = user_at(path);
		if (user.size)
			add_secret(SECRET_USER, (const char *)user.data, user.size);
	}
}

static bool names_host(const char *key)
{
	return text_equal(key, FACT_HOSTNAME) || text_equal(key, "label:host");
}

void redaction_learn_fact(const char *key, const char *value)
{
	if (names_host(key))
		add_host(value);
	if (text_equal(key, FACT_COMMAND))
		add_secret(SECRET_COMMAND, value, strlen(value));
	if (text_equal(key, FACT_PATH))
		redaction_learn_name(value);
	redaction_learn_path(value);
}

void redaction_learn_name(const char *name)
{
	const char *end = name + strlen(name), *last_word = end;
	while (last_word > name && is_name_byte(last_word[-1]))
		last_word--;
	if (last_word < end)
		add_secret(SECRET_INPUT, last_word, (size_t)(end - last_word));
}

const char *redaction_of_fact(const char *key, const char *value)
{
	bool is_private = names_host(key) || text_equal(key, FACT_COMMAND);
	return is_private && !known.is_off ? LEFT_OUT : value;
}

static bool starts_path(const char *word)
{
	return is_separator(*word) || text_starts_with(word, "~/") ||
	       text_starts_with(word, "./") || text_starts_with(word, "../");
}

static bool ends_in_input(const char *word)
{
	const char *name = word;
	for (; is_name_byte(*word) || is_separator(*word); word++)
		name = is_separator(*word) ? word + 1 : name;
	return is_secret(SECRET_INPUT, name, (size_t)(word - name));
}

/* A shell expands no ~ inside quotes, so the quote moves behind it. */
static size_t put_home(struct buffer *out, const char *path, size_t length)
{
	bool is_quoted = out->count && *vec_last(out) == '\'' && path[length] == '/';
	out->count -= is_quoted;
	buffer_puts(out, is_quoted ? "~/'" : "~");
	return length + is_quoted;
}

/* At a separator within a word. Returns how many bytes it replaced. */
static size_t put_inner_home(struct buffer *out, const char *text, bool is_file)
{
	struct bytes user = user_at(text);
	const char *name = (const char *)user.data;
	if (user.size && ((is_file && is_separator(name[user.size])) ||
			  is_secret(SECRET_USER, name, user.size))) {
		buffer_printf(out, "%.*s[user]", (int)(name - text), text);
		return (size_t)(name - text) + user.size;
	}
	size_t length = own_home_at(text);
	/* A single folder, such as /root, may be anything there. */
	if (!length || !memchr(text + 1, '/', length - 1))
		return 0;
	buffer_puts(out, "/~");
	return length;
}

/* Functions may be called "net/home/x.F" or after a host, so only words that are surely files lose
 * more than the home folders that are known. */
static void redact_paths(struct buffer *out, const char *text)
{
	bool is_file = false;
	for (const char *at = text; *at;) {
		char before = *(at > text ? at - 1 : " ");
		bool starts_word = !is_name_byte(before) && !is_separator(before);
		/* A path may have spaces in it. */
		if (isspace((unsigned char)before) && !is_separator(at[strcspn(at, "/\\ \t\n")]))
			is_file = false;
		is_file |= starts_word && (starts_path(at) || ends_in_input(at));
		size_t taken = 0;
		if (*at == '/' && starts_word && (taken = home_at(at)))
			taken = put_home(out, at, taken);
		else if (is_separator(*at))
			taken = put_inner_home(out, at, is_file);
		else if (is_file && !is_letter(before) && (taken = host_at(at)))
			buffer_puts(out, "[host]");
		if (!taken)
			vec_push(out, *at);
		at += MAX(taken, 1);
	}
}

const char *redaction_apply(enum redaction level, const char *text, struct buffer *scratch)
{
	if (!level || known.is_off)
		return text;
	if (!known.knows_machine)
		learn_machine();
	if (level == REDACT_FACTS_TOO && (is_secret(SECRET_HOST, text, strlen(text)) ||
					  is_secret(SECRET_COMMAND, text, strlen(text))))
		return LEFT_OUT;
	scratch->count = 0;
	redact_paths(scratch, text);
	return buffer_text(scratch);
}
