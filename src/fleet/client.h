/* Talks to the one ClickHouse server that PDB_FLEET names, over HTTP. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

struct client;

/* The caller owns *out. */
struct error *client_open(struct client **out);
void client_close(struct client *client);
DEFINE_GUARD(struct client, client_close)

/* Only letters, digits and underscores. A statement says {db} for it. */
const char *client_database(const struct client *client);
/* "http://host:8123/profiles", with no user or password. */
const char *client_address(const struct client *client);

/* Rows that go with a query as a temporary table, so that users' text never becomes SQL. */
struct attachment {
	const char *name, *columns; /* "id UInt64" */
	const struct buffer *rows;
};

/* Replaces *answer with the rows, in RowBinary. `attachments` may be NULL, or ends with one that
 * has no name. */
struct error *client_select(struct client *client, const char *query,
			    const struct attachment *attachments, struct buffer *answer);
/* Returns once every shard has stored its rows. `table` is its name and then its columns. */
struct error *client_insert(struct client *client, const char *table, const struct buffer *rows);
struct error *client_execute(struct client *client, const char *statement);

/* Whether the last request failed because this server lacks the database or a table. */
bool client_lacks_tables(const struct client *client);

static inline struct cursor client_rows(const struct buffer *answer)
{
	return cursor_over(
		(struct bytes){ .data = (const uint8_t *)answer->items, .size = answer->count },
		false);
}

/* For rows that failed their cursor. */
NEVER_NULL struct error *client_bad_answer(const struct client *client);
/* For totals that are not as many as the rows of `captures` say. */
NEVER_NULL struct error *client_totals_differ(const struct client *client);
