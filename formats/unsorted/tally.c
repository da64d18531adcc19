#include "formats/unsorted/tally.h"

#include <inttypes.h>

#include "base/buffer.h"

#define MAX_NAMES 200
#define MAX_NAME_LENGTH 80

void tally_add(struct tally *tally, const char *name, uint64_t count)
{
	if (!count)
		return;
	if (tally->counts.count >= MAX_NAMES)
		name = "others";
	uint32_t id = strpool_id(&tally->names, name, strnlen(name, MAX_NAME_LENGTH));
	vec_extend_to(&tally->counts, id);
	tally->counts.items[id - 1] += count;
}

struct error *tally_report(const struct tally *tally, const struct record_sink *sink,
			   enum note_id id, const char *heading)
{
	SCOPED(vec_free) struct buffer list = { 0 };
	uint64_t total = 0;
	for (uint32_t i = 0; i < tally->counts.count; i++) {
		buffer_join(&list, ", ", strpool_text(&tally->names, i + 1));
		buffer_printf(&list, " (%" PRIu64 ")", tally->counts.items[i]);
		total += tally->counts.items[i];
	}
	return sink_note(sink, id, total, "%s: %s", heading, buffer_text(&list));
}

void tally_free(struct tally *tally)
{
	strpool_free(&tally->names);
	vec_free(&tally->counts);
}
