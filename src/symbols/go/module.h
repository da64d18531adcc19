/*
 * Finds Go's function table through the runtime's own record of it, `moduledata`. Its section is
 * no guide: a C linker merges it into another, and a binary may have no section headers.
 */
#pragma once

#include "symbols/elf/file.h"

/* Named for the first release that wrote it. */
enum go_version { GO_1_2, GO_1_16, GO_1_18, GO_1_20 };

struct go_data {
	uint64_t address;
	struct buffer bytes;
};

struct go_module {
	struct elf_file *file;
	VEC(struct go_data) data; /* the writable segments, with their pointers relocated */
	enum go_version version;
	struct bytes table;
	/* From Go 1.18 on, the table counts from `text` and `function_data`. */
	uint64_t text, text_end, function_data;
};

/* False if the file has no table of a known version. Release `out` either way. */
bool go_module_find(struct elf_file *file, struct go_module *out);
void go_module_free(struct go_module *module);

/* What is loaded from `address` on. It is empty if nothing is. */
struct bytes go_module_bytes(const struct go_module *module, uint64_t address);
