#pragma once

#include <stddef.h>

/* The name as c++filt prints it, or a copy if it is not mangled. The caller owns it. A symbol
 * version is dropped, "@plt" stays, and the Android linker's "__dl_" becomes "[linker]". */
char *demangle(const char *name);

/* The same without parameter lists, and with nothing else changed: the name that perf shows.
 * NULL if it is not mangled. */
char *demangle_briefly(const char *name);
