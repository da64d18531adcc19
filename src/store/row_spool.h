/* Keeps the rows of tables that do not exist yet, in a temporary file. */
#pragma once

#include "base/buffer.h"
#include "store/row_writer.h"

/* All zeroes is an empty spool. */
struct row_spool {
	int fd;
	bool is_open;
	uint64_t size;
};

struct spooled_chunk {
	uint64_t offset, size;
};

/* One table's rows. All zeroes is none. */
struct spooled_rows {
	VEC(struct spooled_chunk) chunks;
	struct buffer latest; /* not in the file yet */
};

struct error *row_spool_add(struct row_spool *spool, struct spooled_rows *rows,
			    const struct cell *cells, size_t count);
/* Gives the rows to `table`, in order. Those narrower than `column_count` end in NULLs. */
struct error *row_spool_replay(const struct row_spool *spool, const struct spooled_rows *rows,
			       struct table_writer *table, size_t column_count);

void spooled_rows_free(struct spooled_rows *rows);
void row_spool_close(struct row_spool *spool);
