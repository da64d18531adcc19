/* Finds the binaries of programs and libraries. */
#pragma once

#include "symbolize/state.h"

void user_seek_binary(struct symbolizer *symbolizer, uint32_t id);

/* The library at an offset of a bare APK, other than the one that was mapped first; or NULL. */
struct binary *user_archive_member(struct symbolizer *symbolizer, uint32_t dso, uint64_t offset);
