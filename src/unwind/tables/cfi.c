#include "unwind/tables/cfi.h"

#include <dwarf.h>
#include <elf.h>

#include "unwind/tables/cfi_program.h"

#define SEARCH_ENTRY_BYTES 8
#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

/* A CIE, which holds what functions share, or an FDE, which describes one. */
struct entry {
	struct cursor body; /* its positions are offsets in the section */
	bool is_cie;
	uint64_t cie_offset;
};

struct cie {
	uint64_t offset;
	struct cfi_program program;
	uint8_t pointer_encoding, return_register;
	bool is_valid, has_augmentation_data, is_signal_frame;
};

/* `base` is the address of the cursor's first byte. */
static uint64_t read_pointer(struct cursor *c, uint8_t encoding, uint64_t base, unsigned word_size)
{
	uint64_t here = base + c->position, value = 0;
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		value = cursor_uint(c, word_size);
		break;
	case DW_EH_PE_uleb128:
		value = cursor_uleb(c);
		break;
	case DW_EH_PE_sleb128:
		value = (uint64_t)cursor_sleb(c);
		break;
	case DW_EH_PE_udata2:
		value = cursor_u16(c);
		break;
	case DW_EH_PE_sdata2:
		value = (uint64_t)sign_extend(cursor_u16(c), 16);
		break;
	case DW_EH_PE_udata4:
		value = cursor_u32(c);
		break;
	case DW_EH_PE_sdata4:
		value = (uint64_t)sign_extend(cursor_u32(c), 32);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value = cursor_u64(c);
		break;
	default:
		c->failed = true;
	}
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value += here;
	else if ((encoding & ENCODING_BASE) == DW_EH_PE_datarel)
		value += base;
	return word_size == 4 ? (uint32_t)value : value;
}

static bool read_entry(const struct cfi_table *table, uint64_t offset, struct entry *entry)
{
	struct cursor c = cursor_over(table->section.bytes, table->big_endian);
	cursor_seek(&c, offset);
	uint64_t length = cursor_u32(&c);
	bool is_wide = length == UINT32_MAX;
	if (is_wide)
		length = cursor_u64(&c);
	if (!length || length > cursor_left(&c))
		return false;
	c.size = c.position + length;

	uint64_t position = c.position;
	uint64_t id = cursor_uint(&c, is_wide && !table->is_eh_frame ? 8 : 4);
	entry->is_cie = table->is_eh_frame ? id == 0 : id == (is_wide ? UINT64_MAX : UINT32_MAX);
	entry->cie_offset = table->is_eh_frame ? position - id : id;
	entry->body = c;
	return !c.failed;
}

static bool read_augmentation(struct cursor *c, const char *letters, struct cie *cie)
{
	if (letters[0] != 'z')
		return !letters[0];
	cie->has_augmentation_data = true;
	struct cursor data = cursor_slice(c, cursor_uleb(c));
	for (letters++; *letters; letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'P')
			read_pointer(&data, cursor_u8(&data), 0, cie->program.word_size);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (*letters != 'B' &&
			 *letters != 'G') /* arm64's second key and memory tags */
			return false;
	}
	return !data.failed;
}

static struct cie read_cie(const struct cfi_table *table, uint64_t offset)
{
	struct cie cie = { .offset = offset, .program.word_size = table->word_size };
	struct entry entry;
	if (!read_entry(table, offset, &entry) || !entry.is_cie)
		return cie;
	struct cursor *c = &entry.body;
	uint8_t version = cursor_u8(c);
	const char *letters = (const char *)c->data + c->position;
	size_t length = strnlen(letters, MIN(cursor_left(c), 16));
	if (!cursor_skip(c, length) || cursor_u8(c) != 0 || c->failed || version > 4)
		return cie;
	if (version == 4)
		cursor_skip(c, 2); /* the sizes of an address and a segment selector */
	cie.program.code_factor = cursor_uleb(c);
	cie.program.data_factor = cursor_sleb(c);
	uint64_t return_register = version == 1 ? cursor_u8(c) : cursor_uleb(c);
	cie.return_register = (uint8_t)return_register;
	cie.is_valid = read_augmentation(c, letters, &cie) && !c->failed &&
		       return_register < REGISTER_COUNT;
	cie.program.common = *c;
	return cie;
}

/* Leaves the entry's cursor at its instructions. */
static bool read_fde(const struct cfi_table *table, const struct cie *cie, struct entry *entry,
		     struct cfi_range *range)
{
	struct cursor *c = &entry->body;
	uint8_t encoding = cie->pointer_encoding;
	range->start = read_pointer(c, encoding, table->section.address, table->word_size);
	uint64_t size = read_pointer(c, encoding & ENCODING_FORMAT, 0, table->word_size);
	range->size = (uint32_t)size;
	if (cie->has_augmentation_data)
		cursor_skip(c, cursor_uleb(c));
	/* The linker moves the entries of discarded functions to address 0. */
	return cie->is_valid && !c->failed && range->start > 1 && size && size <= UINT32_MAX;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct cfi_range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->offset, b->offset);
}

void cfi_index(struct cfi_table *table, uint64_t limit)
{
	struct cie cie = { .offset = UINT64_MAX };
	struct entry entry;
	for (uint64_t offset = 0;
	     limit && offset <= UINT32_MAX && read_entry(table, offset, &entry);
	     offset = entry.body.size) {
		if (entry.is_cie)
			continue;
		limit--;
		if (cie.offset != entry.cie_offset)
			cie = read_cie(table, entry.cie_offset);
		struct cfi_range range = { .offset = (uint32_t)offset };
		if (read_fde(table, &cie, &entry, &range))
			vec_push(&table->ranges, range);
	}
	vec_sort(&table->ranges, compare_ranges);
}

/* Of .eh_frame_hdr. */
struct header {
	uint64_t frames_address, count;
};

/* Takes its search table too, if that is in the usual form. */
static bool read_header(struct cfi_table *table, struct binary *binary, struct header *out)
{
	struct region header;
	if (!binary_segment(binary, PT_GNU_EH_FRAME, &header))
		return false;
	struct cursor c = cursor_over(header.bytes, table->big_endian);
	uint8_t version = cursor_u8(&c), pointer_encoding = cursor_u8(&c);
	uint8_t count_encoding = cursor_u8(&c), table_encoding = cursor_u8(&c);
	out->frames_address = read_pointer(&c, pointer_encoding, header.address, table->word_size);
	if (count_encoding != DW_EH_PE_omit)
		out->count = read_pointer(&c, count_encoding, header.address, table->word_size);
	if (c.failed || version != 1)
		return false;
	if (table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
	    out->count <= cursor_left(&c) / SEARCH_ENTRY_BYTES) {
		table->search_table = cursor_array(&c, out->count, SEARCH_ENTRY_BYTES);
		table->search_base = header.address;
	}
	return true;
}

/* Without section headers, only that header says where .eh_frame is. */
static bool find_by_address(struct cfi_table *table, struct binary *binary, uint64_t address)
{
	struct region segment;
	if (!binary_region_at(binary, address, &segment))
		return false;
	struct cursor c = cursor_over(segment.bytes, false);
	cursor_skip(&c, address - segment.address);
	table->section =
		(struct region){ .address = address, .bytes = cursor_bytes(&c, cursor_left(&c)) };
	return true;
}

void cfi_load_eh_frame(struct cfi_table *table, struct binary *binary, unsigned word_size)
{
	*table = (struct cfi_table){ .word_size = word_size,
				     .big_endian = binary_is_big_endian(binary),
				     .is_eh_frame = true };
	struct header header = { .count = UINT64_MAX };
	bool has_header = read_header(table, binary, &header);
	if (binary_section(binary, ".eh_frame", &table->section)) {
		header.count = UINT64_MAX;
		/* A tool that rewrites binaries may leave an older section under that name. */
		if (table->section.address != header.frames_address)
			table->search_table.size = 0;
	} else if (!has_header || !find_by_address(table, binary, header.frames_address)) {
		return;
	}
	if (!table->search_table.size)
		cfi_index(table, header.count);
}

void cfi_load_debug_frame(struct cfi_table *table, struct binary *binary, unsigned word_size)
{
	*table = (struct cfi_table){ .word_size = word_size,
				     .big_endian = binary_is_big_endian(binary) };
	if (binary_section(binary, ".debug_frame", &table->section))
		cfi_index(table, UINT64_MAX);
}

void cfi_free(struct cfi_table *table)
{
	vec_free(&table->ranges);
}

/* Column 0 is a function's start, and column 1 the address of its description. */
static uint64_t search_entry(const struct cfi_table *table, size_t index, size_t column)
{
	struct cursor c = cursor_over(table->search_table, table->big_endian);
	cursor_skip(&c, index * SEARCH_ENTRY_BYTES + column * 4);
	uint64_t address = table->search_base + (uint64_t)sign_extend(cursor_u32(&c), 32);
	return table->word_size == 4 ? (uint32_t)address : address;
}

/* The offset of the description of the last function that starts at or before `address`. */
static bool find_description(const struct cfi_table *table, uint64_t address, uint64_t *offset)
{
	size_t count = table->search_table.size / SEARCH_ENTRY_BYTES;
	size_t before = count ? count_while(i, count, search_entry(table, i, 0) <= address)
			      : count_while(i, table->ranges.count,
					    table->ranges.items[i].start <= address);
	if (before)
		*offset = count ? search_entry(table, before - 1, 1) - table->section.address
				: table->ranges.items[before - 1].offset;
	return before;
}

static bool find_fde(const struct cfi_table *table, uint64_t address, struct cie *cie,
		     struct cfi_range *range)
{
	uint64_t offset;
	struct entry entry;
	if (!find_description(table, address, &offset) || !read_entry(table, offset, &entry) ||
	    entry.is_cie)
		return false;
	*cie = read_cie(table, entry.cie_offset);
	if (!read_fde(table, cie, &entry, range) || address - range->start >= range->size)
		return false;
	cie->program.own = entry.body;
	return true;
}

bool cfi_find_range(const struct cfi_table *table, uint64_t address, struct cfi_range *out)
{
	return find_fde(table, address, &(struct cie){ 0 }, out);
}

bool cfi_find(const struct cfi_table *table, uint64_t address, struct rule_row *row,
	      uint64_t *start)
{
	struct cie cie;
	struct cfi_range range;
	if (!find_fde(table, address, &cie, &range))
		return false;
	cie.program.start = *start = range.start;
	*row = (struct rule_row){ .return_register = cie.return_register,
				  .is_signal_frame = cie.is_signal_frame };
	return cfi_program_run(&cie.program, address, row);
}
