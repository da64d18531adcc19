#include "fleet/client.h"

#include <curl/curl.h>

#include "base/macros.h"
#include "base/text.h"

#define ADDRESS_FORM "such as http://user@localhost:8123/profiles"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define MAX_ANSWER_BYTES (1 << 30)
#define CONNECT_SECONDS 10L
#define SILENT_SECONDS 600L
#define SHOWN_MESSAGE_BYTES 300

/* Whatever the user's profile says: an answer is whole or an error, and an insert is stored. */
#define SETTINGS                                                                                   \
	"wait_end_of_query=1&skip_unavailable_shards=0&insert_distributed_sync=1"                  \
	"&fallback_to_stale_replicas_for_distributed_queries=0"

enum server_code {
	UNKNOWN_TABLE = 60,
	UNKNOWN_DATABASE = 81,
};

struct client {
	CURL *curl;
	char *endpoint, *address, *database;
	struct buffer *answer;
	bool is_too_long;
	long server_code;
	char failure[CURL_ERROR_SIZE];
};

static void free_part_at(char **part)
{
	curl_free(*part);
}

static void free_url_at(CURLU **url)
{
	curl_url_cleanup(*url);
}

static char *part_of(CURLU *url, CURLUPart part, unsigned flags)
{
	char *text = NULL;
	return curl_url_get(url, part, &text, flags) == CURLUE_OK ? text : NULL;
}

/* No message shows the text itself, which may hold a password. */
static struct error *read_address(struct client *client, const char *text)
{
	SCOPED(free_url_at) CURLU *url = curl_url();
	if (!url || curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
		return error_usage("PDB_FLEET is no address, " ADDRESS_FORM);
	SCOPED(free_part_at) char *scheme = part_of(url, CURLUPART_SCHEME, 0);
	SCOPED(free_part_at) char *host = part_of(url, CURLUPART_HOST, 0);
	SCOPED(free_part_at) char *port = part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
	SCOPED(free_part_at) char *path = part_of(url, CURLUPART_PATH, 0);
	SCOPED(free_part_at) char *user = part_of(url, CURLUPART_USER, CURLU_URLDECODE);
	SCOPED(free_part_at) char *password = part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
	SCOPED(free_part_at) char *query = part_of(url, CURLUPART_QUERY, 0);
	SCOPED(free_part_at) char *fragment = part_of(url, CURLUPART_FRAGMENT, 0);
	if (!scheme || !host || !port || !path ||
	    (!text_equal(scheme, "http") && !text_equal(scheme, "https")))
		return error_usage("PDB_FLEET must begin with http:// or https://, " ADDRESS_FORM);
	size_t length = strspn(path + 1, NAME_CHARACTERS);
	if (!length || query || fragment ||
	    (path[1 + length] && !text_equal(path + 1 + length, "/")))
		return error_usage(
			"PDB_FLEET must end in the name of a database, of letters, digits "
			"and underscores, " ADDRESS_FORM);
	client->database = xstrndup(path + 1, length);
	client->address = xasprintf("%s://%s:%s/%s", scheme, host, port, client->database);

	const char *secret = password ? password : getenv("PDB_FLEET_PASSWORD");
	/* libcurl looks a user up in .netrc only if the name comes in the URL. */
	SCOPED(free_part_at) char *login = secret ? NULL : part_of(url, CURLUPART_USER, 0);
	client->endpoint = xasprintf("%s://%s%s%s:%s/", scheme, login ? login : "",
				     login ? "@" : "", host, port);
	if (secret) {
		curl_easy_setopt(client->curl, CURLOPT_USERNAME, user ? user : "default");
		curl_easy_setopt(client->curl, CURLOPT_PASSWORD, secret);
	} else {
		curl_easy_setopt(client->curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
	}
	return NULL;
}

static size_t take_answer(char *data, size_t size, size_t count, void *context)
{
	struct client *client = context;
	client->is_too_long = size * count > MAX_ANSWER_BYTES - client->answer->count;
	if (client->is_too_long)
		return 0;
	buffer_append(client->answer, data, size * count);
	return size * count;
}

struct error *client_open(struct client **out)
{
	const char *address = getenv("PDB_FLEET"), *authorities = getenv("PDB_FLEET_CA");
	if (!address || !*address)
		return error_usage("set PDB_FLEET to the server and its database, " ADDRESS_FORM);
	struct client *client = *out = xcalloc(1, sizeof(*client));
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(client->curl = curl_easy_init()))
		return error_new("libcurl cannot start");
	/* libcurl verifies TLS and follows no redirect unless told to, but it would use a proxy. */
	curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
	if (authorities)
		curl_easy_setopt(client->curl, CURLOPT_CAINFO, authorities);
	curl_easy_setopt(client->curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(client->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(client->curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
	curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->failure);
	curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, take_answer);
	curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client);
	return read_address(client, address);
}

void client_close(struct client *client)
{
	if (!client)
		return;
	curl_easy_cleanup(client->curl);
	curl_global_cleanup();
	free(client->endpoint);
	free(client->address);
	free(client->database);
	free(client);
}

const char *client_database(const struct client *client)
{
	return client->database;
}

const char *client_address(const struct client *client)
{
	return client->address;
}

static const char *cause_of(long status, long code, const char *message)
{
	static const struct {
		long codes[6];
		const char *cause;
	} causes[] = {
		{ { 192, 193, 194, 516 },
		  "the server refused the user or the password; pdb takes the user from PDB_FLEET, and the password from PDB_FLEET_PASSWORD or ~/.netrc" },
		{ { 164, 291, 497 },
		  "the user lacks the right to do this; for queries, readonly must be 0 or 2" },
		{ { 243 }, "the server's disk is full" },
		{ { 241 },
		  "the server has too little memory for this; choose fewer captures with --where" },
		{ { 32, 209, 210, 279, 369, 519 },
		  "a shard cannot be reached, and pdb does without none" },
	};
	if (strstr(message, "No space left on device"))
		code = 243;
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		for (size_t j = 0; j < COUNT_OF(causes[i].codes) && code; j++) {
			if (causes[i].codes[j] == code)
				return causes[i].cause;
		}
	}
	return status == 401 ? causes[0].cause : "the server failed";
}

/* It begins "Code: 60". */
static struct error *server_error(struct client *client, long status, const char *message)
{
	if (!text_starts_with(message, "Code: ") && status != 401)
		return error_new("%s answered with HTTP status %ld, and not as ClickHouse does",
				 client->address, status);
	client->server_code =
		text_starts_with(message, "Code: ") ? strtol(message + 6, NULL, 10) : 0;
	const char *cause = cause_of(status, client->server_code, message);
	/* What it says of a login is left out, in case it repeats what was sent. */
	if (strstr(cause, "password"))
		return error_new("%s: %s", client->address, cause);
	const char *detail = strstr(message, "Exception: ");
	detail = detail ? detail + strlen("Exception: ") : message;
	int length = (int)MIN(strcspn(detail, "\n"), SHOWN_MESSAGE_BYTES);
	const char *end = strstr(detail, ", e.what()");
	length = end && end - detail < length ? (int)(end - detail) : length;
	return error_new("%s: %s (code %ld: %.*s)", client->address, cause, client->server_code,
			 length, detail);
}

static struct error *perform(struct client *client, const char *statement, struct buffer *answer)
{
	SCOPED(vec_free) struct buffer text = { 0 };
	for (const char *mark; (mark = strstr(statement, "{db}"));
	     statement = mark + strlen("{db}"))
		buffer_printf(&text, "%.*s`%s`", (int)(mark - statement), statement,
			      client->database);
	buffer_puts(&text, statement);
	SCOPED(free_part_at) char *escaped = curl_easy_escape(client->curl, buffer_text(&text), 0);
	if (!escaped)
		return error_new("out of memory");
	SCOPED(free_at) char *url =
		xasprintf("%s?" SETTINGS "&query=%s", client->endpoint, escaped);
	curl_easy_setopt(client->curl, CURLOPT_URL, url);
	client->answer = answer;
	answer->count = 0;
	client->server_code = 0;
	client->failure[0] = '\0';
	CURLcode result = curl_easy_perform(client->curl);
	if (client->is_too_long)
		return error_new(
			"%s: its answer is longer than the limit of 1 GiB; choose fewer captures with --where",
			client->address);
	if (result != CURLE_OK)
		return error_new("cannot reach %s: %s", client->address,
				 *client->failure ? client->failure : curl_easy_strerror(result));
	long status = 0;
	curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
	return status == 200 ? NULL : server_error(client, status, buffer_text(answer));
}

static void set_body(struct client *client, const struct buffer *body)
{
	curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->count);
	curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body->count ? body->items : "");
}

static void add_part(curl_mime *form, const char *name, const char *suffix, const char *data,
		     size_t size)
{
	SCOPED(free_at) char *field = xasprintf("%s%s", name, suffix);
	curl_mimepart *part = curl_mime_addpart(form);
	curl_mime_name(part, field);
	if (!*suffix)
		curl_mime_filename(part, name);
	curl_mime_data(part, size ? data : "", size);
}

struct error *client_select(struct client *client, const char *query,
			    const struct attachment *attachments, struct buffer *answer)
{
	SCOPED(free_at) char *statement = xasprintf("%s FORMAT RowBinary", query);
	if (!attachments) {
		set_body(client, &(struct buffer){ 0 });
		return perform(client, statement, answer);
	}
	curl_mime *form = curl_mime_init(client->curl);
	for (const struct attachment *table = attachments; table->name; table++) {
		add_part(form, table->name, "_format", "RowBinary", CURL_ZERO_TERMINATED);
		add_part(form, table->name, "_structure", table->columns, CURL_ZERO_TERMINATED);
		add_part(form, table->name, "", table->rows->items, table->rows->count);
	}
	curl_easy_setopt(client->curl, CURLOPT_MIMEPOST, form);
	struct error *error = perform(client, statement, answer);
	curl_easy_setopt(client->curl, CURLOPT_MIMEPOST, NULL);
	curl_mime_free(form);
	return error;
}

struct error *client_insert(struct client *client, const char *table, const struct buffer *rows)
{
	SCOPED(free_at) char *statement = xasprintf("INSERT INTO {db}.%s FORMAT RowBinary", table);
	SCOPED(vec_free) struct buffer answer = { 0 };
	set_body(client, rows);
	return rows->count ? perform(client, statement, &answer) : NULL;
}

struct error *client_execute(struct client *client, const char *statement)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	set_body(client, &(struct buffer){ 0 });
	return perform(client, statement, &answer);
}

bool client_lacks_tables(const struct client *client)
{
	return client->server_code == UNKNOWN_TABLE || client->server_code == UNKNOWN_DATABASE;
}

struct error *client_bad_answer(const struct client *client)
{
	return error_new("%s: its answer is not of the tables that pdb made", client->address);
}

struct error *client_totals_differ(const struct client *client)
{
	return error_new(
		"%s does not have the totals that its captures were pushed with; a shard or a table may have been lost or restored",
		client->address);
}
