#include "store/field_writer.h"
#include "store/sample_reader.h"
#include "store/total_block.h"
#include "store/user_query.h"
#include "tests/support/imported.h"
#include "tests/support/unit.h"

#define ROWS 5000
#define FIELDS 3

static struct cursor cursor_on(const struct buffer *block)
{
	return cursor_over((struct bytes){ (const uint8_t *)block->items, block->count }, false);
}

/* Mostly repeats, as in a real capture. */
static double some_amount(uint64_t *seed)
{
	static const double amounts[] = { 0, 0.1, -3, 1e-300, 0x1p53 + 2, 0x1p62, 0x1p64, 250000 };
	size_t choice = next_random(seed) % (4 * COUNT_OF(amounts));
	return choice < COUNT_OF(amounts) ? amounts[choice] : 1;
}

static int64_t some_number(uint64_t *seed)
{
	static const int64_t numbers[] = { 0, 0, 0, -1, 63, 64, INT64_MIN, INT64_MAX };
	return numbers[next_random(seed) % COUNT_OF(numbers)];
}

static struct total some_total(uint64_t *seed, uint32_t stack)
{
	struct total total = { .thread = 1 + (next_random(seed) % 8 == 0), .stack = stack };
	total.samples = some_amount(seed);
	total.weight = total.samples * some_amount(seed);
	total.weight_squares = total.weight * some_amount(seed);
	return total;
}

TEST(totals_come_back_exactly)
{
	SCOPED(vec_free) struct buffer block = { 0 };
	struct total_context packing = { 0 }, unpacking = { 0 };
	uint64_t seed = 1;
	for (uint32_t i = 0; i < ROWS; i++) {
		struct total total = some_total(&seed, i * i / 4);
		total_pack(&block, &packing, &total);
	}
	struct cursor c = cursor_on(&block);
	seed = 1;
	for (uint32_t i = 0; i < ROWS; i++) {
		struct total wanted = some_total(&seed, i * i / 4),
			     got = total_unpack(&c, &unpacking);
		assert_int_equal(got.thread, wanted.thread);
		assert_int_equal(got.stack, wanted.stack);
		assert_true(got.samples == wanted.samples && got.weight == wanted.weight &&
			    got.weight_squares == wanted.weight_squares);
	}
	assert_true(!c.failed && !cursor_left(&c));
}

/* Event 1 has fields, of which the first is an address of code and the last comes late. */
struct made_sample {
	struct sample_row row;
	struct field_row fields[FIELDS];
};

static struct made_sample made[ROWS];

/* Each stretch of rows has numbers of another size, so that blocks have every width. */
static struct cell some_value(uint64_t *seed, size_t row, size_t field)
{
	const struct cell others[] = { { 0 },
				       text_cell(""),
				       text_cell("12"),
				       text_cell("é'\""),
				       blob_cell("\0\x80", 2),
				       blob_cell("", 0),
				       integer_cell(12) };
	uint64_t random = next_random(seed) << 32 ^ next_random(seed);
	if (field == 1)
		return integer_cell((int64_t)(random >> row / BLOCK_ROWS * 4 % 64) - 1000);
	return random % 2 ? others[random / 2 % COUNT_OF(others)] : integer_cell(some_number(seed));
}

static void make_samples(void)
{
	uint64_t seed = 1;
	for (size_t i = 0; i < ROWS; i++) {
		struct sample_row *row = &made[i].row;
		bool is_plain = i / BLOCK_ROWS % 2;
		*row = (struct sample_row){ .event = 1 + (next_random(&seed) % 8 == 0),
					    .thread = 1 };
		row->stack = 1 + next_random(&seed) % 2;
		row->cpu = (int32_t)some_number(&seed);
		row->time = some_number(&seed);
		row->time = is_plain ? (int64_t)i * 1000 : MAX(row->time, NO_TIME);
		row->count = is_plain ? 1 : some_amount(&seed);
		row->weight = is_plain ? (double)(i * i) : some_amount(&seed);
		row->context = next_random(&seed) % (CONTEXT_HARDIRQ + 1);
		for (size_t field = 0; row->event == 1 && field < FIELDS - (i < ROWS / 2); field++)
			made[i].fields[field].value = some_value(&seed, i, field);
		made[i].fields[0].location = row->event == 1 && next_random(&seed) % 2;
	}
}

static struct catalog *make_catalog(void)
{
	struct catalog *catalog = catalog_new();
	vec_push(&catalog->runs, (struct run){ .first_sample = 1, .last_sample = ROWS });
	vec_push(&catalog->events, (struct event){ .name = "with_fields" });
	vec_push(&catalog->events, (struct event){ .name = "without" });
	vec_push(&catalog->processes, (struct process){ .run = 1 });
	vec_push(&catalog->threads, (struct thread){ .process = 1, .life = 1 });
	vec_push(&catalog->dsos, (struct dso){ .run = 1, .path = "", .name = "" });
	vec_push(&catalog->functions, (struct function){ .dso = 1, .name = "main" });
	vec_push(&catalog->frames, (struct frame){ .function = 1 });
	vec_push(&catalog->locations,
		 (struct location){ .dso = 1, .first_frame = 1, .frame_count = 1 });
	return catalog;
}

static void write_samples(struct db_writer *writer, struct catalog *catalog)
{
	static const char *const names[FIELDS] = { "a", "b", "c" };
	SCOPED(field_writer_free_at) struct field_writer *fields =
		field_writer_new(writer, catalog);
	for (uint32_t stack = 0; stack < 2;)
		assert_ok(db_write_stack(writer, &stack, 1));
	for (size_t i = 0; i < ROWS; i++) {
		for (size_t field = 0, index;
		     made[i].row.event == 1 && field < FIELDS - (i < ROWS / 2); field++) {
			assert_ok(field_writer_find(fields, 1, names[field],
						    field ? FIELD_SIGNED : FIELD_CODE, field,
						    &index));
			field_writer_set(fields, index, made[i].fields[field].value,
					 made[i].fields[field].location);
		}
		if (made[i].row.event == 1)
			assert_ok(field_writer_write_row(fields, 1));
		assert_ok(db_write_sample(writer, &made[i].row));
	}
	assert_ok(db_write_totals(writer, catalog));
	assert_ok(field_writer_finish(fields));
}

/* `plain` knows nothing of pdb. */
static struct database *database;
static sqlite3 *plain;

static int make_database(void **state)
{
	(void)state;
	SCOPED(catalog_free_at) struct catalog *catalog = make_catalog();
	SCOPED(db_writer_close) struct db_writer writer;
	make_samples();
	assert_ok(db_writer_create(&writer, NULL, 3));
	write_samples(&writer, catalog);
	assert_ok(db_writer_open_temporary(&writer, catalog, "made", &database));
	return sqlite3_open_v2(writer.draft.temporary_path, &plain, SQLITE_OPEN_READONLY, NULL);
}

static int close_database(void **state)
{
	(void)state;
	database_close(database);
	return sqlite3_close(plain);
}

#define WITH_DATABASE(test) cmocka_unit_test_setup_teardown(test, make_database, close_database)

static void assert_cells_equal(struct cell got, struct cell wanted)
{
	assert_int_equal(got.type, wanted.type);
	assert_int_equal(got.size, wanted.size);
	if (wanted.type >= CELL_TEXT)
		assert_memory_equal(got.data, wanted.data, wanted.size);
	else
		assert_true(got.integer == wanted.integer);
}

static struct error *check_sample(void *count, const struct stored_sample *sample)
{
	const struct made_sample *wanted = &made[sample->id - 1];
	const struct sample_row *got = sample->row, *row = &wanted->row;
	++*(size_t *)count;
	assert_true(got->event == row->event && got->thread == row->thread &&
		    got->stack == row->stack && got->cpu == row->cpu && got->time == row->time &&
		    got->count == row->count && got->weight == row->weight &&
		    got->context == row->context);
	for (size_t field = 0; got->event == 1 && field < FIELDS; field++) {
		const struct field_reading *reading = &sample->fields[1 + field];
		struct cell cells[] = { [READING_NUMBER] = integer_cell(reading->number),
					[READING_TEXT] =
						text_cell((const char *)reading->data.data),
					[READING_BYTES] =
						blob_cell(reading->data.data, reading->data.size) };
		assert_cells_equal(cells[reading->kind], wanted->fields[field].value);
		assert_int_equal(reading->location, wanted->fields[field].location);
	}
	return NULL;
}

TEST(any_range_of_time_gives_its_samples_and_fields_exactly)
{
	SCOPED(sample_reader_free) struct sample_reader reader;
	sample_reader_init(&reader, database);
	struct sample_query query = sample_query_of_run(&database->catalog->runs.items[1]);
	query.fields = (const bool[]){ false, true, true, true };
	for (uint64_t round = 0, seed = 3; round < 30; round++) {
		size_t count = 0, wanted = 0;
		assert_ok(sample_reader_read(&reader, &query, check_sample, &count));
		for (size_t i = 0; i < ROWS; i++)
			wanted += made[i].row.time >= query.first_time &&
				  made[i].row.time <= query.last_time;
		assert_int_equal(count, wanted);
		query.first_time = (int64_t)(next_random(&seed) % ROWS * 1000);
		query.last_time = query.first_time + (int64_t)(next_random(&seed) % 700 * 1000);
	}
}

/* As pdb runs it, or as another client does. */
static sqlite3_stmt *prepare(const char *query, bool is_plain)
{
	sqlite3_stmt *statement = NULL;
	assert_ok(is_plain ? sql_prepare(plain, &statement, "%s", query)
			   : user_query_prepare(database, query, &statement));
	return statement;
}

static void assert_row(sqlite3_stmt *statement, const struct cell *wanted)
{
	assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
	for (int i = 0; i < sqlite3_column_count(statement); i++)
		assert_cells_equal(cell_from_sql(sqlite3_column_value(statement, i)), wanted[i]);
}

TEST(the_views_give_the_same_values_and_types_in_any_client)
{
	for (int is_plain = 0; is_plain < 2; is_plain++) {
		SCOPED(sql_finalize_at) sqlite3_stmt *samples = prepare(
			"SELECT sample, time, cpu, count, weight, stack, context FROM samples",
			is_plain);
		SCOPED(sql_finalize_at) sqlite3_stmt *fields =
			prepare("SELECT sample, a, a_function, b, c FROM with_fields", is_plain);
		for (int64_t i = 0; i < ROWS; i++) {
			const struct sample_row *row = &made[i].row;
			const struct field_row *values = made[i].fields;
			assert_row(samples,
				   (struct cell[]){
					   integer_cell(i + 1), optional_cell(row->time, NO_TIME),
					   optional_cell(row->cpu, NO_ID), real_cell(row->count),
					   real_cell(row->weight), integer_cell(row->stack),
					   text_cell(row->context ? cpu_context_names[row->context]
								  : NULL) });
			if (row->event == 1)
				assert_row(fields,
					   (struct cell[]){
						   integer_cell(i + 1), values[0].value,
						   text_cell(values[0].location ? "main" : NULL),
						   values[1].value, values[2].value });
		}
		assert_int_equal(sqlite3_step(samples), SQLITE_DONE);
		assert_int_equal(sqlite3_step(fields), SQLITE_DONE);
	}
}

/* The model is SQLite itself, on stored copies of the views. */
TEST(searches_and_joins_find_what_they_would_in_a_stored_table)
{
	static const char *const conditions[] = {
		"x.sample = y.sample",
		"x.sample = y.sample + 0.0",
		"x.sample = y.sample || ''",
		"x.sample = y.a",
		"x.sample > y.sample - 2.5 AND x.sample <= y.sample",
		"x.sample_time = y.time",
		"x.sample_time = y.time || ''",
		"x.b = y.b",
		"x.a = y.c AND x.sample_cpu = y.cpu AND x.sample BETWEEN y.sample AND y.sample + 90",
		"x.a = y.a COLLATE NOCASE AND x.sample < 9",
		"x.sample IN (3, 700, NULL, 'x')",
		"x.sample_time > 600000 AND x.sample_time < 600000 + y.sample",
		"x.sample = 1e30",
	};
	static const char query[] =
		"SELECT count(*) || ' ' || total(x.sample * y.sample) FROM (SELECT * FROM samples JOIN"
		" with_fields USING (sample) WHERE sample %% 199 = 1 LIMIT -1) y CROSS JOIN %s x WHERE %s";
	assert_ok(sql_run(plain, "CREATE TEMP TABLE copy AS SELECT * FROM with_fields"));
	for (size_t i = 0; i < COUNT_OF(conditions); i++) {
		SCOPED(free_at) char *of_copy = xasprintf(query, "copy", conditions[i]);
		SCOPED(free_at) char *of_view = xasprintf(query, "with_fields", conditions[i]);
		SCOPED(sql_finalize_at) sqlite3_stmt *model = prepare(of_copy, true);
		assert_int_equal(sqlite3_step(model), SQLITE_ROW);
		assert_query(database, of_view, (const char *)sqlite3_column_text(model, 0));
	}
}

static int steps_of(const char *query, bool is_plain)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *statement = prepare(query, is_plain);
	assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
	return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, false);
}

TEST(no_look_up_scans_and_no_join_compares_all_pairs)
{
	static const char *const joins[] = {
		"SELECT count(*) FROM with_fields JOIN samples USING (sample)",
		"SELECT count(*) FROM samples LEFT JOIN with_fields USING (sample)",
		"SELECT count(*) FROM with_fields x JOIN with_fields y USING (b)",
		"SELECT count(*) FROM samples x JOIN samples y USING (weight, time) WHERE time > 99 AND time < 1e9",
		"SELECT count(*) FROM samples JOIN frames USING (stack)",
		"SELECT sum((SELECT b FROM with_fields WHERE sample = s.sample + 1) > 0) FROM samples s",
	};
	for (int is_plain = 0; is_plain < 2; is_plain++) {
		assert_in_range(steps_of("SELECT * FROM samples WHERE sample = 4000", is_plain), 1,
				ROWS / 5);
		assert_in_range(
			steps_of("SELECT count(b) FROM with_fields WHERE sample = 4000", is_plain),
			1, ROWS / 5);
		for (size_t i = 0; i < COUNT_OF(joins); i++)
			assert_in_range(steps_of(joins[i], is_plain), ROWS, ROWS * ROWS / 4);
	}
}

RUN_TESTS(cmocka_unit_test(totals_come_back_exactly),
	  WITH_DATABASE(any_range_of_time_gives_its_samples_and_fields_exactly),
	  WITH_DATABASE(the_views_give_the_same_values_and_types_in_any_client),
	  WITH_DATABASE(searches_and_joins_find_what_they_would_in_a_stored_table),
	  WITH_DATABASE(no_look_up_scans_and_no_join_compares_all_pairs))
