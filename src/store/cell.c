#include "store/cell.h"

#include <endian.h>
#include <math.h>
#include <xxhash.h>

#include "store/table.h"

struct cell cell_from_sql(sqlite3_value *value)
{
	int type = sqlite3_value_type(value);
	if (type == SQLITE_INTEGER)
		return integer_cell(sqlite3_value_int64(value));
	if (type == SQLITE_FLOAT)
		return (struct cell){ .type = CELL_REAL, .real = sqlite3_value_double(value) };
	if (type == SQLITE_NULL)
		return (struct cell){ 0 };
	const void *data =
		type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
	return (struct cell){ .type = type == SQLITE_TEXT ? CELL_TEXT : CELL_BLOB,
			      .size = data ? (uint32_t)sqlite3_value_bytes(value) : 0,
			      .data = data ? data : "" };
}

double cell_as_real(struct cell cell)
{
	if (cell.type == CELL_INTEGER)
		return (double)cell.integer;
	return cell.type == CELL_REAL ? cell.real : NAN;
}

uint64_t cells_checksum(const struct cell *cells, size_t count)
{
	uint64_t words[MAX_STORED_COLUMNS + 1], types = 0;
	for (size_t i = 0; i < count; i++) {
		const struct cell *cell = &cells[i];
		types = types * (CELL_BLOB + 1) + cell->type;
		if (cell->type >= CELL_TEXT)
			words[i] = htole64(XXH3_64bits(cell->data, cell->size));
		else
			words[i] = cell->type ? htole64((uint64_t)cell->integer) : 0;
	}
	words[count] = htole64(types);
	return XXH3_64bits(words, (count + 1) * sizeof(*words));
}
