/* Takes a function's name apart. The language is told from the spelling alone. */
#pragma once

#include "names/syntax.h"

enum name_syntax {
	SYNTAX_PLAIN,  /* C, and whatever is not understood: one part */
	SYNTAX_SCOPED, /* C++ and Rust */
	SYNTAX_JAVA,
	SYNTAX_GO,
	SYNTAX_SCRIPT, /* a function and its file, from V8 or CPython */
};

/* A namespace, a class or a function. The lists have their brackets, and may be empty. */
struct name_part {
	struct name_span word, arguments;
	struct name_span parameters; /* with a "const" that follows */
};

struct parsed_name {
	char *text; /* without hashes and tiers; the spans point into it */
	enum name_syntax syntax;
	VEC(struct name_part) parts; /* at least one */
	struct name_span prefix;     /* "non-virtual thunk to ", or the folders of a Go package */
	struct name_span implementation; /* Rust's "<Type as Trait>", if the first parts are Type */
	size_t type_parts;
	struct name_span suffix;     /* " [clone .cold]" or "@plt" */
	struct name_span file, line; /* of a script */
};

void name_parse(struct parsed_name *name, const char *full);
void parsed_name_free(struct parsed_name *name);
