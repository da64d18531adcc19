/* Finds the libraries that Android maps straight from an APK, where they lie uncompressed. */
#pragma once

#include "symbols/elf/file.h"

/* Opens the member called `name` or, if that is NULL, the one that holds the archive's byte at
 * *offset. Then *offset is where the member starts. Errors do not name the archive. */
struct error *zip_open_elf(const char *path, const char *name, uint64_t *offset,
			   struct elf_file **out);
