/*
 * A function's name has three forms. The full one is stored, and programs get it. The one shown to
 * people is the shortest that tells it from the others: see shown.h. The one matched is what two
 * builds of the function share.
 *
 * The caller owns the texts that these return.
 */
#pragma once

#include "names/parse.h"

/* What a shown name may have. Each is tried in turn, until one is distinct. */
enum name_detail {
	NAME_BRIEF,      /* shop::add */
	NAME_PARAMETERS, /* shop::add(string const&) */
	NAME_ARGUMENTS,  /* shop::add<double>, or <Cart as Debug>::fmt */
	NAME_BOTH_LISTS,
	NAME_FILE,   /* step (store.c) */
	NAME_FOLDER, /* next (slice/iter.rs) */
	NAME_TAG,    /* shop::add#3fa1, a hash of the full name and the file */
	NAME_LONG_TAG,
	NAME_DETAILS
};

/* `file` is the function's source file, or NULL. */
void name_append_form(struct buffer *out, const struct parsed_name *name, const char *full,
		      const char *file, enum name_detail detail);
char *name_brief(const char *full);

/* Without lists, clones, hashes, tiers, and the numbers that count closures or lines. Sets
 * *is_numbered if the full name has such a number, which an edit elsewhere may change. */
char *name_matched(const char *full, bool *is_numbered);

/* The class, type or namespace that a function is a member of; or NULL. */
char *name_class(const char *full);
/* The package in Java and Go, the crate or outermost namespace in Rust and C++, and the file of a
 * script; or NULL. */
char *name_package(const char *full);
