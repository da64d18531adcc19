#include "fleet/schema.h"

#include "base/macros.h"
#include "base/text.h"
#include "fleet/rowbinary.h"

#define SCHEMA_VERSION 1

/* `schema_version` comes last, since it says that the others are there. */
static const struct table {
	const char *name, *columns, *engine, *sharding;
} tables[] = {
	{ .name = "frames",
	  .columns =
		  "id UInt64, function String, dso String, dso_kind String, file String, inlined UInt8, has_namesake UInt8",
	  .engine = "ReplacingMergeTree() ORDER BY id",
	  .sharding = "id" },
	{ .name = "stacks",
	  .columns = "id UInt64, leaf UInt64, frames Array(UInt64)",
	  .engine = "ReplacingMergeTree() ORDER BY id SETTINGS index_granularity = 1024",
	  .sharding = "id" },
	{ .name = "threads",
	  .columns = "id UInt64, process String, thread String",
	  .engine = "ReplacingMergeTree() ORDER BY id",
	  .sharding = "id" },
	{ .name = "totals",
	  .columns =
		  "upload UInt64, event UInt64, stack UInt64, thread UInt64, samples Float64, weight Float64",
	  .engine =
		  "MergeTree() ORDER BY (upload, event, thread) SETTINGS index_granularity = 2048",
	  .sharding = "upload" },
	{ .name = "captures",
	  .columns =
		  "id String, upload UInt64, revision UInt64, pushed_at DateTime, total_rows UInt64, "
		  "lost UInt64, is_damaged UInt8, label_keys Array(String), label_values Array(String), "
		  "label_ids Array(UInt64), event_ids Array(UInt64), event_names Array(String), "
		  "event_units Array(String), event_call_graphs Array(String), event_flags Array(UInt8), "
		  "event_samples Array(Float64), event_weights Array(Float64)",
	  .engine = "ReplacingMergeTree(revision) ORDER BY id",
	  .sharding = "cityHash64(id)" },
	{ .name = "schema_version",
	  .columns = "version UInt32",
	  .engine = "ReplacingMergeTree() ORDER BY version",
	  .sharding = "version" },
};

static struct error *create_table(struct client *client, const struct table *table,
				  const char *cluster)
{
	SCOPED(free_at) char *local =
		xasprintf("CREATE TABLE IF NOT EXISTS {db}.%s%s (%s) ENGINE = %s", table->name,
			  cluster ? "_local" : "", table->columns, table->engine);
	TRY(client_execute(client, local));
	if (!cluster)
		return NULL;
	SCOPED(free_at) char *spread = xasprintf(
		"CREATE TABLE IF NOT EXISTS {db}.%s (%s) ENGINE = Distributed('%s', '%s', '%s_local', %s)",
		table->name, table->columns, cluster, client_database(client), table->name,
		table->sharding);
	return client_execute(client, spread);
}

/* Tables that stay as they are would take every row for themselves. */
static struct error *check_kind(struct client *client, const char *cluster)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	SCOPED(free_at) char *query = xasprintf(
		"SELECT engine = 'Distributed' FROM system.tables WHERE database = '%s' AND name = 'captures'",
		client_database(client));
	TRY(client_select(client, query, NULL, &answer));
	if (!answer.count || (answer.items[0] != 0) == (cluster != NULL))
		return NULL;
	return error_new("%s already has the tables of %s; choose another database",
			 client_address(client), cluster ? "a single server" : "a cluster");
}

struct error *fleet_schema_create(struct client *client, const char *cluster)
{
	if (cluster && (!*cluster || strpbrk(cluster, "'\\{`")))
		return error_usage("'%s' cannot be the name of a cluster", cluster);
	TRY(check_kind(client, cluster));
	TRY(client_execute(client, "CREATE DATABASE IF NOT EXISTS {db}"));
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		TRY(create_table(client, &tables[i], cluster));
	SCOPED(vec_free) struct buffer row = { 0 };
	rowbinary_put_number(&row, SCHEMA_VERSION, 4);
	return client_insert(client, cluster ? "schema_version_local" : "schema_version", &row);
}

/* It may be another shard that lacks them. */
static struct error *is_missing_here(struct client *client, bool *is_missing)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	SCOPED(free_at) char *query = xasprintf(
		"SELECT engine FROM system.tables WHERE database = '%s' AND name = 'schema_version' AND engine = 'Distributed'",
		client_database(client));
	TRY(client_select(client, query, NULL, &answer));
	*is_missing = !answer.count;
	return NULL;
}

struct error *fleet_schema_check(struct client *client, bool *exists)
{
	SCOPED(vec_free) struct buffer answer = { 0 };
	struct error *error = client_select(
		client, "SELECT toUInt64(max(version)) FROM {db}.schema_version", NULL, &answer);
	*exists = false;
	if (error && client_lacks_tables(client)) {
		bool is_missing;
		error_free(error);
		TRY(is_missing_here(client, &is_missing));
		return is_missing
			       ? NULL
			       : error_new(
					 "%s: a shard lacks pdb's tables; run `pdb fleet init --cluster NAME` on each",
					 client_address(client));
	}
	TRY(error);
	struct cursor rows = client_rows(&answer);
	uint64_t version = answer.count ? cursor_u64(&rows) : 0;
	if (rows.failed || cursor_left(&rows))
		return client_bad_answer(client);
	if (version > SCHEMA_VERSION)
		return error_new(
			"%s has schema version %llu, which is newer than this pdb's %d; upgrade pdb",
			client_address(client), (unsigned long long)version, SCHEMA_VERSION);
	*exists = version;
	return NULL;
}
