/* The JavaScript that the flame graph and the report share, and how a page takes in modules. */
#pragma once

#include "base/buffer.h"

/* Appends the modules of this folder. They come before a page's own. */
void script_append_shared(struct buffer *script);
/* A page that is one file can import nothing, so its modules become one script. */
void script_append_module(struct buffer *script, const unsigned char *module);
