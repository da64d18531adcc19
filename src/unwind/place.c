#include "unwind/place.h"

#include "symbols/elf/file.h"

struct place place_without_text(const struct arch *arch, struct binary *binary, uint64_t address,
				bool is_return)
{
	bool has_mode_bit = arch->has_mode_bit && (address & 1);
	return (struct place){
		.arch = arch,
		.binary = binary,
		.big_endian = elf_code_is_big_endian(binary_file(binary)),
		.address = address - has_mode_bit,
		.has_mode_bit = has_mode_bit,
		.is_return = is_return,
		.function = binary_symbol_at(binary, address - has_mode_bit - is_return),
	};
}

bool place_at(const struct arch *arch, struct binary *binary, uint64_t address, bool is_return,
	      struct place *out)
{
	*out = place_without_text(arch, binary, address, is_return);
	return binary_region_at(binary, out->address - is_return, &out->text);
}

bool place_has(const struct place *place, uint64_t address, const char *bytes, size_t size)
{
	struct cursor c = place_cursor(place, address);
	return cursor_take(&c, bytes, size);
}

/* The cold part of a function has a symbol, but starts with the frame already made. */
bool place_has_known_entry(const struct place *place)
{
	return place->function && !strstr(place->function->name, ".cold") &&
	       !place_cursor(place, place->function->address).failed;
}
