/* The columns that say which group a row of `top`, `diff` or `leaks` is. */
#pragma once

#include "output/table_row.h"
#include "query/grouping.h"

/* Leaves out the `omitted` parts. Without `has_headings` the columns are only for programs. */
void group_columns_add(struct table_row *line, const struct grouping *grouping,
		       const struct group *group, unsigned omitted, bool has_headings);
/* For programs: the file that tells functions of one name apart, unless the group has a file. */
void group_columns_add_file(struct table_row *line, const struct grouping *grouping,
			    const struct group *group);
