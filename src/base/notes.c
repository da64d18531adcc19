#include "base/notes.h"

#include <stddef.h>

#define NOTE_NAME(id, kind, name) [id] = (name),
#define NOTE_KIND(id, kind, name) [id] = (kind),

const char *const note_kind_names[] = { "lost", "throttled", "damaged", "skipped", "remark", NULL };
const char *const note_id_names[] = { "unrecognised", EACH_NOTE(NOTE_NAME) NULL };

enum note_kind note_kind_of(enum note_id id)
{
	static const enum note_kind kinds[] = { NOTE_REMARK, EACH_NOTE(NOTE_KIND) };
	return kinds[id];
}
