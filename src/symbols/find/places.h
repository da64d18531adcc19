/* The directories in which files are sought for one capture, and the log of a search. */
#pragma once

#include "base/buffer.h"
#include "symbols/find/host.h"
#include "symbols/find/tree.h"

struct places {
	struct origin origin;
	/* What the user vouches for: each --symfs, then a binary_cache beside the capture. */
	VEC(struct tree *) given;
	/* These may be NULL. Their files need a matching build id, or other proof. */
	struct tree *host, *host_cache, *debuginfod;
	struct read_faults *faults;
};

/* In rising order of what they tell the user. */
enum search_outcome {
	SEARCH_NOT_FOUND,
	SEARCH_WRONG_ARCH,
	SEARCH_MISMATCH,
	SEARCH_UNVERIFIED,
	SEARCH_VERIFIED,
};

/* Release `lines` with vec_free(). */
struct search_log {
	enum search_outcome outcome; /* the highest so far */
	struct buffer lines;
	size_t line_count;
	bool depends_on_start; /* of the map, since a file loads at a fixed address */
};

/* Adds "place: verdict", unless the log has that line or is long already. */
void search_note(struct search_log *log, enum search_outcome outcome, const char *place,
		 const char *format, ...) PRINTF_LIKE(4, 5);

/* Where build-id trees keep a file: "ab/cdef...". Recorders pad short ids, so `padded` chooses
 * between the two spellings. The caller owns it. */
char *build_id_path(const struct build_id *id, bool padded);

/* Reads a whole regular file, which may be compressed. Errors do not name it. */
struct error *places_read_symbol_list(const char *path, struct read_faults *faults,
				      struct buffer *out);
