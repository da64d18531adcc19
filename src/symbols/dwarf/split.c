#include "symbols/dwarf/split.h"

#include <dwarf.h>

#include "base/read_set.h"
#include "base/text.h"
#include "symbols/dwarf/image.h"
#include "symbols/dwarf/unit.h"

/* To dwarf_ranges(), the offsets 0 and 1 are no offsets. An image has headers before its sections,
 * so a view may begin this much early. */
#define RANGES_LEAD 16

/* A section of a split file, and its column in a package's index (DWARF 5, table 7.1). */
static const struct {
	const char *name;
	enum dwarf_section section;
	uint32_t column;
} split_sections[] = {
	{ ".debug_info.dwo", DWARF_INFO, 1 },
	{ ".debug_abbrev.dwo", DWARF_ABBREV, 3 },
	{ ".debug_str_offsets.dwo", DWARF_STR_OFFSETS, 6 },
	{ ".debug_rnglists.dwo", DWARF_RNGLISTS, 8 },
	{ ".debug_str.dwo", DWARF_STR, 0 },
};

/* What a skeleton says of its other half. */
struct wanted_unit {
	uint64_t id;
	const char *name, *directory;
	struct bytes addresses, ranges;
	struct split_unit unit;
};

static struct elf_file *open_once(struct split_units *all, const char *path)
{
	uint32_t id = strpool_id(&all->paths, path, strlen(path));
	if (id > all->files.count) {
		struct elf_file *file = NULL;
		error_free(elf_file_open(path, all->faults, &file));
		vec_push(&all->files, file);
	}
	return all->files.items[id - 1];
}

/* Type units have sections of the same name, each in a group. */
static struct bytes ungrouped_section(struct elf_file *file, const char *name)
{
	vec_each(section, &file->sections) {
		if (!(section->flags & SHF_GROUP) && text_equal(section->name, name))
			return elf_section_bytes(file, section);
	}
	return (struct bytes){ 0 };
}

static uint64_t cell_at(struct cursor table, uint64_t index, size_t width)
{
	cursor_skip(&table, index * width);
	return cursor_uint(&table, width);
}

/* The row of a unit, from 1, by the index's open hashing; 0 if it has none. */
static uint64_t find_row(struct cursor ids, struct cursor rows, uint64_t slots, uint64_t id)
{
	uint64_t mask = slots - 1, step = (id >> 32 & mask) | 1;
	for (uint64_t tries = 0, slot = id & mask; tries < slots;
	     tries++, slot = (slot + step) & mask) {
		uint64_t row = cell_at(rows, slot, 4);
		if (!row || cell_at(ids, slot, 8) == id)
			return row;
	}
	return 0;
}

/* Narrows a package's sections to one unit's parts of them. */
static bool narrow_to_unit(struct cursor index, uint64_t id, struct bytes *sections)
{
	cursor_skip(&index, 4); /* the version */
	uint64_t columns = cursor_u32(&index), units = cursor_u32(&index);
	uint64_t slots = cursor_u32(&index);
	struct cursor ids = cursor_slice(&index, 8 * slots), rows = cursor_slice(&index, 4 * slots);
	struct cursor kinds = cursor_slice(&index, 4 * columns);
	struct cursor offsets =
		cursor_over(cursor_array(&index, units, 4 * columns), ids.big_endian);
	uint64_t row = index.failed ? 0 : find_row(ids, rows, slots, id);
	if (!row || row > units)
		return false;
	for (uint64_t column = 0, cell = (row - 1) * columns; column < columns; column++, cell++) {
		uint32_t kind = cursor_u32(&kinds);
		for (size_t i = 0; kind && i < COUNT_OF(split_sections); i++) {
			if (split_sections[i].column != kind)
				continue;
			struct bytes *whole = &sections[split_sections[i].section];
			struct cursor part = cursor_over(*whole, false);
			cursor_skip(&part, cell_at(offsets, cell, 4));
			*whole = cursor_bytes(&part, cell_at(index, cell, 4));
		}
	}
	return true;
}

static bool find_root(Dwarf *dwarf, uint64_t id, Dwarf_Die *root)
{
	uint64_t found;
	uint8_t type;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, root, NULL);) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &found, NULL, NULL) && found == id)
			return true;
	}
	dwarf_check_memory();
	return false;
}

static bool try_file(struct split_units *all, const char *path, struct wanted_unit *wanted)
{
	struct elf_file *file = open_once(all, path);
	if (!file)
		return false;
	struct bytes sections[DWARF_SECTIONS] = {
		[DWARF_ADDR] = wanted->addresses, [DWARF_RANGES] = wanted->ranges
	};
	for (size_t i = 0; i < COUNT_OF(split_sections); i++)
		sections[split_sections[i].section] =
			ungrouped_section(file, split_sections[i].name);
	struct bytes index = ungrouped_section(file, ".debug_cu_index");
	if (index.size &&
	    !narrow_to_unit(cursor_over(index, file->big_endian), wanted->id, sections))
		return false;
	struct dwarf_view *view = dwarf_view_new(file, sections);
	if (!view->dwarf || !find_root(view->dwarf, wanted->id, &wanted->unit.root)) {
		dwarf_view_free(view);
		return false;
	}
	read_set_add(path);
	wanted->unit.view = view;
	wanted->unit.big_endian = file->big_endian;
	wanted->unit.range_lists = sections[DWARF_RNGLISTS];
	return true;
}

static bool try_name_in_trees(struct split_units *all, const char *path, struct wanted_unit *wanted)
{
	vec_each(tree, &all->trees) {
		SCOPED(vec_free) struct path_list paths =
			tree_files_named(*tree, path_base_name(path));
		vec_each(found, &paths) {
			if (try_file(all, *found, wanted))
				return true;
		}
	}
	return false;
}

/* Any file will do that has the unit's id. */
static bool search(struct split_units *all, struct wanted_unit *wanted)
{
	vec_each(neighbour, &all->neighbours) {
		SCOPED(free_at) char *package = xasprintf("%s.dwp", *neighbour);
		SCOPED(free_at) char *beside =
			xasprintf("%.*s%s", (int)(path_base_name(*neighbour) - *neighbour),
				  *neighbour, path_base_name(wanted->name));
		if (try_file(all, package, wanted) || try_file(all, beside, wanted) ||
		    try_name_in_trees(all, package, wanted))
			return true;
	}
	SCOPED(free_at) char *as_built =
		*wanted->name == '/' || !wanted->directory
			? xstrdup(wanted->name)
			: xasprintf("%s/%s", wanted->directory, wanted->name);
	return try_file(all, as_built, wanted) || try_name_in_trees(all, as_built, wanted);
}

/* DWARF 5 took these over from GNU, under other numbers. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned gnu_name,
					 Dwarf_Attribute *out)
{
	return dwarf_attr(die, name, out) ? out : dwarf_attr(die, gnu_name, out);
}

static bool describe(Elf *image, Dwarf_Die *skeleton, struct wanted_unit *out)
{
	uint8_t type;
	if (dwarf_cu_info(skeleton->cu, NULL, &type, NULL, NULL, &out->id, NULL, NULL))
		return false;
	Dwarf_Attribute attribute;
	out->name = dwarf_formstring(
		either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	if (!out->name)
		return false;
	out->directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	Dwarf_Word first_address = 0;
	dwarf_formudata(
		either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute),
		&first_address);
	dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute),
			&out->unit.ranges_base);
	dwarf_lowpc(skeleton, &out->unit.base_address);
	struct cursor addresses = cursor_over(dwarf_image_section(image, DWARF_ADDR), false);
	cursor_skip(&addresses, first_address);
	out->addresses = cursor_bytes(&addresses, cursor_left(&addresses));
	struct bytes ranges = dwarf_image_section(image, DWARF_RANGES);
	if (ranges.size)
		out->ranges =
			(struct bytes){ ranges.data - RANGES_LEAD, ranges.size + RANGES_LEAD };
	return true;
}

struct split_unit *split_units_find(struct split_units *all, Elf *image, Dwarf_Die *skeleton)
{
	uint32_t id = idmap_number(&all->ids, dwarf_dieoffset(skeleton), 0);
	if (id <= all->units.count)
		return all->units.items[id - 1];
	struct wanted_unit wanted = { 0 };
	struct split_unit *unit = NULL;
	bool is_split = describe(image, skeleton, &wanted);
	dwarf_check_memory();
	if (is_split && search(all, &wanted)) {
		unit = xmalloc(sizeof(*unit));
		*unit = wanted.unit;
	}
	all->missing += is_split && !unit;
	vec_push(&all->units, unit);
	return unit;
}

void split_units_free(struct split_units *all)
{
	vec_each(unit, &all->units) {
		if (*unit)
			dwarf_view_free((*unit)->view);
		free(*unit);
	}
	vec_each(file, &all->files)
		elf_file_close(*file);
	vec_free(&all->neighbours);
	vec_free(&all->trees);
	strpool_free(&all->paths);
	vec_free(&all->files);
	idmap_free(&all->ids);
	vec_free(&all->units);
}

ptrdiff_t split_unit_first_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *base)
{
	Dwarf_Attribute ranges;
	Dwarf_Half version;
	uint8_t width;
	if (!dwarf_attr(die, DW_AT_ranges, &ranges) ||
	    dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, &width))
		return 0;
	*base = unit->base_address;
	/* dwarf_formudata() would check an offset against the wrong section. */
	struct bytes info = unit->view->sections[DWARF_INFO];
	struct cursor value = cursor_over(info, unit->big_endian);
	cursor_skip(&value, (uintptr_t)ranges.valp - (uintptr_t)info.data);
	uint64_t offset;
	if (ranges.form == DW_FORM_rnglistx) {
		size_t header = width == 4 ? 12 : 20;
		struct cursor table = cursor_over(unit->range_lists, unit->big_endian);
		cursor_skip(&table, header);
		offset = header + cell_at(table, cursor_uleb(&value), width);
	} else {
		offset = cursor_uint(&value, width) +
			 (version < 5 ? unit->ranges_base + RANGES_LEAD : 0);
	}
	return (ptrdiff_t)MIN(offset, (uint64_t)PTRDIFF_MAX);
}
