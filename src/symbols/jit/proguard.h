/* The mapping.txt of ProGuard and R8, which gives obfuscated Java methods their names back. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct proguard_mapping;

/* The text is not kept. The caller owns *out. */
struct error *proguard_read(struct bytes text, struct proguard_mapping **out);
void proguard_free(struct proguard_mapping *mapping);
DEFINE_GUARD(struct proguard_mapping, proguard_free)

/* Takes "a.b.c", "int a.b.c(a.d, int)", "a/b.c" or "La/b;::c", and answers in the same form. Where
 * the name does not say which of several methods it is, all are given: "Cart.add|remove". NULL if
 * nothing changes. The caller owns the result. */
char *proguard_restore(const struct proguard_mapping *mapping, const char *name);
