#include "symbolize/unwind_extents.h"

#include "symbols/elf/file.h"

struct symbol unwind_extent_at(struct unwind_extents *extents, struct binary *binary,
			       uint64_t address)
{
	uint32_t id = idmap_number(&extents->ids, (uintptr_t)binary, 0);
	if (id > extents->tables.count) {
		vec_extend_to(&extents->tables, id);
		cfi_load_eh_frame(vec_last(&extents->tables), binary,
				  (unsigned)elf_word_size(binary_file(binary)));
	}
	struct cfi_range range;
	if (!cfi_find_range(&extents->tables.items[id - 1], address, &range))
		return (struct symbol){ 0 };
	return (struct symbol){ .address = range.start, .size = range.size };
}

void unwind_extents_free(struct unwind_extents *extents)
{
	vec_each(table, &extents->tables)
		cfi_free(table);
	vec_free(&extents->tables);
	idmap_free(&extents->ids);
}
