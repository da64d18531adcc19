#include "store/row_numbers.h"

#include <unistd.h>

#include "store/tables.h"

/* Offsets in the file's header. */
#define CHANGE_COUNTER 24
#define PAGE_COUNT 28
#define COUNTER_OF_PAGE_COUNT 92
/* SQLite keeps this page for its locks. */
#define LOCK_PAGE ((1 << 30) / DATABASE_PAGE_BYTES + 1)

enum { INTERIOR_PAGE = 0x05, LEAF_PAGE = 0x0d };
enum { CELL_COUNT = 3, FIRST_CELL = 5, LAST_CHILD = 8, LEAF_HEADER = 8, INTERIOR_HEADER = 12 };

/* A pointer, a child and a key. */
#define MOST_CELL_BYTES (2 + 4 + 8)
#define MOST_CHILDREN ((DATABASE_PAGE_BYTES - INTERIOR_HEADER) / MOST_CELL_BYTES)

struct page {
	uint8_t bytes[DATABASE_PAGE_BYTES];
	size_t header_bytes, cell_count, first_cell;
};

struct child {
	uint32_t page;
	int64_t last_id;
};

struct tree {
	int fd;
	uint32_t root, page_count;
	VEC(struct child) level;
};

static void put_big_endian(uint8_t *out, uint64_t number, size_t size)
{
	for (; size--; number >>= 8)
		out[size] = (uint8_t)number;
}

static void page_start(struct page *page, uint8_t type)
{
	*page = (struct page){ .bytes = { type },
			       .header_bytes = type == LEAF_PAGE ? LEAF_HEADER : INTERIOR_HEADER,
			       .first_cell = DATABASE_PAGE_BYTES };
}

/* Cells go from the page's end towards their pointers. */
static inline void add_cell(struct page *page, struct bytes before, int64_t id, struct bytes after)
{
	uint8_t *at = page->bytes + page->first_cell - after.size;
	memcpy(at, after.data, after.size);
	*--at = id & 0x7f;
	while (id >>= 7)
		*--at = (uint8_t)(id | 0x80);
	at = memcpy(at - before.size, before.data, before.size);
	page->first_cell = (size_t)(at - page->bytes);
	put_big_endian(page->bytes + page->header_bytes + 2 * page->cell_count++, page->first_cell,
		       2);
}

static struct error *write_at(int fd, uint64_t offset, const uint8_t *bytes, size_t size)
{
	for (ssize_t written; size;
	     size -= (size_t)written, bytes += written, offset += (size_t)written) {
		written = pwrite(fd, bytes, size, (off_t)offset);
		if (written < 0)
			return error_errno("cannot write");
	}
	return NULL;
}

static struct error *page_end(struct tree *tree, struct page *page, bool is_root, int64_t last_id)
{
	if (!is_root)
		tree->page_count += tree->page_count + 1 == LOCK_PAGE ? 2 : 1;
	struct child child = { .page = is_root ? tree->root : tree->page_count,
			       .last_id = last_id };
	vec_push(&tree->level, child);
	put_big_endian(page->bytes + CELL_COUNT, page->cell_count, 2);
	put_big_endian(page->bytes + FIRST_CELL, page->first_cell, 2);
	return write_at(tree->fd, (uint64_t)(child.page - 1) * DATABASE_PAGE_BYTES, page->bytes,
			DATABASE_PAGE_BYTES);
}

static struct error *write_leaves(struct tree *tree, int64_t count)
{
	/* A record of two bytes: the size of its header, and NULL in place of the id. */
	static const uint8_t size[] = { 2 }, record[] = { 2, 0 };
	struct page page;
	for (int64_t id = 0; id < count;) {
		page_start(&page, LEAF_PAGE);
		while (id < count &&
		       LEAF_HEADER + 2 * page.cell_count + MOST_CELL_BYTES <= page.first_cell)
			add_cell(&page, (struct bytes){ size, sizeof(size) }, ++id,
				 (struct bytes){ record, sizeof(record) });
		TRY(page_end(tree, &page, id == count && !tree->level.count, id));
	}
	return NULL;
}

/* The children are shared out evenly, since a page must have two. */
static struct error *write_parents(struct tree *tree)
{
	SCOPED(free_at) struct child *children = tree->level.items;
	size_t count = tree->level.count, parents = (count + MOST_CHILDREN - 1) / MOST_CHILDREN;
	memset(&tree->level, 0, sizeof(tree->level));
	struct page page;
	for (size_t parent = 1, next = 0; parent <= parents; parent++, next++) {
		page_start(&page, INTERIOR_PAGE);
		for (; next + 1 < count * parent / parents; next++) {
			uint8_t child[4];
			put_big_endian(child, children[next].page, sizeof(child));
			add_cell(&page, (struct bytes){ child, sizeof(child) },
				 children[next].last_id, (struct bytes){ child, 0 });
		}
		put_big_endian(page.bytes + LAST_CHILD, children[next].page, 4);
		TRY(page_end(tree, &page, parents == 1, children[next].last_id));
	}
	return NULL;
}

/* SQLite forgets the pages that it holds when it sees another count of changes. */
static struct error *update_header(const struct tree *tree)
{
	uint8_t header[COUNTER_OF_PAGE_COUNT + 4];
	ssize_t size = pread(tree->fd, header, sizeof(header), 0);
	if (size != sizeof(header))
		return size < 0 ? error_errno("cannot read") : error_new("it is cut off");
	uint32_t changes = load_u32(header + CHANGE_COUNTER, true) + 1;
	put_big_endian(header + CHANGE_COUNTER, changes, 4);
	put_big_endian(header + COUNTER_OF_PAGE_COUNT, changes, 4);
	put_big_endian(header + PAGE_COUNT, tree->page_count, 4);
	return write_at(tree->fd, 0, header, sizeof(header));
}

static struct error *find_pages(sqlite3 *sql, struct tree *tree)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *query = NULL;
	bool has_row;
	TRY(sql_prepare(
		sql, &query,
		"SELECT rootpage, page_count FROM sqlite_master, pragma_page_count WHERE name = %Q",
		row_number_table.name));
	TRY(sql_step(query, &has_row));
	tree->root = (uint32_t)sqlite3_column_int64(query, 0);
	tree->page_count = (uint32_t)sqlite3_column_int64(query, 1);
	return NULL;
}

static void tree_free(struct tree *tree)
{
	vec_free(&tree->level);
}

struct error *row_numbers_write(sqlite3 *sql, int fd, int64_t count)
{
	SCOPED(tree_free) struct tree tree = { .fd = fd };
	TRY(sql_run(sql, "COMMIT"));
	TRY(find_pages(sql, &tree));
	TRY(write_leaves(&tree, count));
	while (tree.level.count > 1)
		TRY(write_parents(&tree));
	TRY(update_header(&tree));
	return sql_run(sql, "BEGIN");
}

struct error *row_numbers_check(sqlite3 *sql, int64_t count)
{
	SCOPED(sql_finalize_at) sqlite3_stmt *query = NULL;
	bool has_row;
	TRY(sql_prepare(
		sql, &query,
		"SELECT count(*) = %lld AND min(id) = 1 AND max(id) = count(*) FROM main.%s",
		(long long)count, row_number_table.name));
	TRY(sql_step(query, &has_row));
	return sqlite3_column_int(query, 0)
		       ? NULL
		       : sql_damaged(row_number_table.name, "some rows are missing");
}

struct error *row_numbers_insert(sqlite3 *sql, int64_t count)
{
	return sql_run(
		sql,
		"WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %lld)"
		" INSERT INTO %s SELECT id FROM n",
		(long long)count, row_number_table.name);
}
