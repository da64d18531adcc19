/* A tar or zip archive of binaries, unpacked into a temporary folder. */
#pragma once

#include "base/error.h"

struct bundle;

/* *out is NULL if the file is no archive. Errors do not name it. The caller owns *out. */
struct error *bundle_unpack(const char *path, struct bundle **out);
/* Removes the folder, which also goes if this process is killed. */
void bundle_free(struct bundle *bundle);
DEFINE_GUARD(struct bundle, bundle_free)

const char *bundle_folder(const struct bundle *bundle);
