#include "store/span.h"

const char *const span_status_names[] = { "finished", "unfinished", "lost", "instant", NULL };

const char *span_name_text(const struct catalog *catalog, uint32_t name)
{
	const struct span_name *row = &catalog->span_names.items[name];
	const char *function =
		row->location
			? catalog->functions.items[catalog_holder(catalog, row->location)].name
			: NULL;
	return function ? function : row->name;
}
