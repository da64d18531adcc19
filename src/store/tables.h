/* The tables outside the catalog, and the list of all. */
#pragma once

#include "store/table.h"

extern const struct db_table checksum_table, stack_table, sample_table, interval_table, point_table,
	span_table, field_table, value_table, row_number_table, total_table, leaf_total_table,
	coarse_stack_table, coarse_total_table, catalog_copy_table, code_table, code_name_table,
	source_text_table, format1_stack_table, format1_block_table;

/* Of any format version. NULL after the last. */
const struct db_table *db_table_at(size_t index);

#define each_table(table)                                                                          \
	for (size_t table##_index = 0; ((table) = db_table_at(table##_index)); table##_index++)
