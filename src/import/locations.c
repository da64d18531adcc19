#include "import/locations.h"

#include "base/chain.h"
#include "names/demangle.h"

void locations_init(struct locations *locations, struct catalog *catalog)
{
	*locations = (struct locations){ .catalog = catalog,
					 .dsos.catalog = catalog,
					 .recorded.catalog = catalog };
}

void locations_begin_run(struct locations *locations)
{
	locations->unmapped[0] = locations->unmapped[1] = 0;
	locations_set_arch(locations, &arch_unknown);
}

void locations_set_arch(struct locations *locations, const struct arch *arch)
{
	locations->address_mask = ~(uint64_t)arch_compat(arch)->has_mode_bit;
}

void locations_end_capture(struct locations *locations)
{
	recorded_symbols_apply(&locations->recorded);
	recorded_symbols_clear(&locations->recorded);
	dsos_forget_build_ids(&locations->dsos);
}

static uint32_t add_location(struct catalog *catalog, struct location location,
			     const struct frame *frames, size_t count)
{
	vec_push(&catalog->locations, location);
	catalog_set_frames(catalog, last_id(&catalog->locations), frames, count);
	return last_id(&catalog->locations);
}

static uint32_t unmapped_dso(struct locations *locations, bool in_kernel)
{
	if (!locations->unmapped[in_kernel])
		locations->unmapped[in_kernel] = dsos_unmapped(&locations->dsos, in_kernel);
	return locations->unmapped[in_kernel];
}

uint32_t locations_of_address(struct locations *locations, const struct map_range *range,
			      int32_t pid, uint64_t address, unsigned flags)
{
	struct location location = { .is_return = flags & FRAME_RETURN,
				     .has_offset = true,
				     .chain = flags & CHAIN_RECORDED };
	struct mapping *mapping = range ? range->mapping : NULL;
	if (mapping && mapping->map.kind != DSO_DEX) {
		location.had_mode_bit = address & ~locations->address_mask;
		address &= locations->address_mask;
	}
	location.offset = address;
	if (mapping &&
	    (mapping->map.kind == DSO_USER || mapping->map.kind == DSO_DEX || mapping->is_of_dump))
		location.offset = mapping_file_offset(mapping, address);
	location.dso = mapping ? dsos_in_process(&locations->dsos, mapping, pid)
			       : unmapped_dso(locations, flags & FRAME_KERNEL);

	uint32_t *id = idmap_at(&locations->by_offset, location.offset,
				location.dso << 6 | (flags & (FRAME_RETURN | CHAIN_RECORDED)) >> 2);
	if (*id)
		return *id;
	struct catalog *catalog = locations->catalog;
	struct frame unknown = { .function = catalog_function(
					 catalog, (struct function){ .dso = location.dso }) };
	location.address = mapping && mapping->is_of_dump ? address : location.offset;
	if (mapping && mapping->map.offset / OFFSET_IN_IMAGE == 1 && mapping->map.kind == DSO_USER)
		location.address -= OFFSET_IN_IMAGE;
	*id = add_location(catalog, location, &unknown, 1);
	if (mapping)
		vec_push(&locations->recorded.first_uses,
			 (struct first_use){ .location = *id,
					     .address = address,
					     .map_start = mapping->map.start });
	return *id;
}

uint32_t locations_add_named(struct locations *locations, const struct named_frame *named,
			     size_t count)
{
	struct catalog *catalog = locations->catalog;
	SCOPED(free_at) struct frame *frames = xcalloc(count, sizeof(*frames));
	struct location location = { .offset = named[count - 1].address };
	location.address = location.offset;
	for (size_t i = 0; i < count; i++) {
		const char *name = named[i].function;
		SCOPED(free_at) char *demangled =
			name && !named[i].verbatim ? demangle(name) : NULL;
		location.dso = dsos_of_named_frame(&locations->dsos, &named[i]);
		struct function function = { .dso = location.dso,
					     .name = demangled ? demangled : name };
		frames[i] = (struct frame){ .function = catalog_function(catalog, function),
					    .line = named[i].line,
					    .file = catalog_text(catalog, named[i].file),
					    .inlined = named[i].inlined };
	}
	return add_location(catalog, location, frames, count);
}

uint32_t locations_of_name(struct locations *locations, const struct named_location *name)
{
	if (name->frames) {
		vec_extend_to(&locations->by_name, name->number);
		locations->by_name.items[name->number - 1] =
			locations_add_named(locations, name->frames, name->frame_count);
	}
	return locations->by_name.items[name->number - 1];
}

void locations_free(struct locations *locations)
{
	dsos_free(&locations->dsos);
	recorded_symbols_clear(&locations->recorded);
	idmap_free(&locations->by_offset);
	vec_free(&locations->by_name);
}
