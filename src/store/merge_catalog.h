/* Adds one catalog's rows to another, under new ids. */
#pragma once

#include "store/catalog.h"
#include "store/table.h"

/* For each table of a source's catalog, the new id of each row. All zeroes is empty. */
struct id_maps {
	VEC(uint32_t *) tables; /* as in catalog_tables */
};

/* The map of the table whose rows are at `array` in a catalog. */
const uint32_t *id_maps_of(const struct id_maps *maps, size_t array);
#define ID_MAP(maps, rows) id_maps_of(maps, offsetof(struct catalog, rows))
void id_maps_free(struct id_maps *maps);

/* Set `catalog`, which must be new, and leave the rest zero. */
struct catalog_merger {
	struct catalog *catalog;
	/* The rows that runs can share, by their content. */
	struct strpool contents;
	VEC(uint32_t) shared_ids;
};

/* Fields are left to the field writer, and the runs keep their source's sample ids. */
struct error *catalog_merger_add(struct catalog_merger *merger, const struct catalog *source,
				 struct id_maps *maps);
void catalog_merger_free(struct catalog_merger *merger);
