#include "base/vocabulary.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

const char *const isa_names[] = { "unknown", "data",   "x86_64", "i386",   "arm64", "arm",
				  "thumb",   "mips32", "mips16", "mips64", NULL };
const char *const dso_kind_names[] = { "unknown", "user", "kernel", "module",
				       "bpf",     "jit",  "dex",    NULL };
const char *const unit_names[] = { "count", "ns", "bytes", NULL };
const char *const call_graph_names[] = { "none", "chain", "dwarf", "lbr", NULL };
const char *const field_type_names[] = { "signed", "unsigned", "pointer", "code",
					 "text",   "bytes",    NULL };

struct build_id build_id_from_bytes(const uint8_t *bytes, uint64_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, MAX_BUILD_ID_BYTES) };
	bool all_zero = true;
	for (size_t i = 0; i < id.size; i++) {
		id.bytes[i] = bytes[i];
		all_zero &= !bytes[i];
	}
	return all_zero ? (struct build_id){ 0 } : id;
}

struct build_id build_id_from_hex(const char *hex)
{
	uint8_t bytes[MAX_BUILD_ID_BYTES];
	size_t size = 0;
	for (; size < sizeof(bytes) && isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]);
	     hex += 2)
		bytes[size++] = (uint8_t)strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
	return build_id_from_bytes(bytes, size);
}

struct build_id_text build_id_hex(const struct build_id *id)
{
	struct build_id_text hex = { .text = "" };
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}
