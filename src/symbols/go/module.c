#include "symbols/go/module.h"

#include "base/text.h"
#include "symbols/elf/symbols.h"

/* Linkers write two. */
#define MAX_DATA_SEGMENTS 8
/* The table's header with its padding. */
#define MAX_HEADER_BYTES 256
/* Real data has hardly anything that looks like the record, and each costs a look at the file. */
#define MAX_CANDIDATES 256

/* Words of moduledata. */
enum { MAX_PC = 21, TEXT = 22, FUNCTION_DATA_1_18 = 38, FUNCTION_DATA_1_20 = 40 };

static const uint32_t magics[] = {
	[GO_1_2] = 0xfffffffb,
	[GO_1_16] = 0xfffffffa,
	[GO_1_18] = 0xfffffff0,
	[GO_1_20] = 0xfffffff1,
};

static struct elf_section *go_section(const struct elf_file *file)
{
	vec_each(section, &file->sections) {
		if (text_ends_with(section->name, ".gopclntab") ||
		    text_equal(section->name, ".go.buildinfo") ||
		    text_equal(section->name, ".note.go.buildid"))
			return section;
	}
	return NULL;
}

static void read_data(struct go_module *module)
{
	struct elf_file *file = module->file;
	vec_each(segment, &file->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_W) || !segment->file_size ||
		    segment->file_size > file->size || module->data.count == MAX_DATA_SEGMENTS)
			continue;
		struct go_data data = { .address = segment->address };
		vec_reserve(&data.bytes, segment->file_size);
		if (elf_file_read(file, segment->offset, data.bytes.items, segment->file_size))
			data.bytes.count = segment->file_size;
		vec_push(&module->data, data);
	}
}

/* Some linkers leave a pointer blank if a relocation has its value. */
static void relocate_data(struct go_module *module)
{
	struct elf_file *file = module->file;
	uint64_t address = elf_dynamic_value(file, DT_RELA);
	if (!address)
		return;
	size_t word = elf_word_size(file);
	struct cursor c = cursor_over(elf_bytes_from(file, address), file->big_endian);
	c.size = MIN(c.size, elf_dynamic_value(file, DT_RELASZ));
	for (struct elf_relocation next; elf_next_relocation(file, &c, true, &next);) {
		vec_each(data, &module->data) {
			uint64_t at = next.place - data->address;
			if (next.symbol || at >= data->bytes.count || data->bytes.count - at < word)
				continue;
			for (size_t i = 0; i < word; i++)
				data->bytes.items[at + (file->big_endian ? word - 1 - i : i)] =
					(char)(next.addend >> 8 * i);
		}
	}
}

static struct bytes data_from(const struct go_data *data, size_t offset)
{
	return (struct bytes){ (const uint8_t *)data->bytes.items + offset,
			       data->bytes.count - offset };
}

struct bytes go_module_bytes(const struct go_module *module, uint64_t address)
{
	vec_each(data, &module->data) {
		if (address - data->address < data->bytes.count)
			return data_from(data, address - data->address);
	}
	return elf_bytes_from(module->file, address);
}

static uint64_t word_at(const struct go_module *module, struct bytes record, size_t index)
{
	size_t word = elf_word_size(module->file);
	struct cursor c = cursor_over(record, module->file->big_endian);
	cursor_skip(&c, index * word);
	return cursor_uint(&c, word);
}

/* It starts with the table's address, and then a full slice that begins after the table's header.
 * Before Go 1.16, the address is itself part of a slice. */
static bool looks_like_module(const struct go_module *module, struct bytes record)
{
	uint64_t table = word_at(module, record, 0);
	if (!table)
		return false;
	uint64_t second = word_at(module, record, 1), third = word_at(module, record, 2),
		 fourth = word_at(module, record, 3);
	return third && ((second > table && second - table <= MAX_HEADER_BYTES && third == fourth &&
			  word_at(module, record, 4) - second - third <= MAX_HEADER_BYTES) ||
			 (second == third && fourth == table + 8 + elf_word_size(module->file)));
}

static bool take_module(struct go_module *module, struct bytes record)
{
	module->table = go_module_bytes(module, word_at(module, record, 0));
	struct cursor c = cursor_over(module->table, module->file->big_endian);
	uint32_t magic = cursor_u32(&c);
	for (size_t version = 0; version < COUNT_OF(magics); version++) {
		if (magic != magics[version])
			continue;
		module->version = (enum go_version)version;
		if (version < GO_1_18)
			return true;
		module->text = word_at(module, record, TEXT);
		module->text_end = word_at(module, record, MAX_PC);
		module->function_data =
			word_at(module, record,
				version == GO_1_18 ? FUNCTION_DATA_1_18 : FUNCTION_DATA_1_20);
		return true;
	}
	return false;
}

bool go_module_find(struct elf_file *file, struct go_module *out)
{
	*out = (struct go_module){ .file = file };
	struct elf_section *section = go_section(file);
	if ((!section && file->sections.count) || file->type == ET_REL || !elf_file_has_code(file))
		return false;
	read_data(out);
	relocate_data(out);
	size_t candidates = 0;
	vec_each(data, &out->data) {
		for (size_t at = 0; at < data->bytes.count; at += elf_word_size(file)) {
			struct bytes record = data_from(data, at);
			if (looks_like_module(out, record) && candidates++ < MAX_CANDIDATES &&
			    take_module(out, record))
				return true;
		}
	}
	if (section)
		elf_omit_section(file, section);
	return false;
}

void go_module_free(struct go_module *module)
{
	vec_each(data, &module->data)
		vec_free(&data->bytes);
	vec_free(&module->data);
}
