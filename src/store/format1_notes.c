#include "store/format1_notes.h"

/* The words are those that format 1 was written with, and do not follow today's messages. Notes
 * that quote a path come first, since a path may hold any of the other phrases. */
static const struct {
	enum note_id id;
	const char *phrase;
} phrases[] = {
	{ NOTE_BINARY_PARTS_SKIPPED, " as damaged or past a limit, " },
	{ NOTE_SYMBOL_FILES_UNREAD, "of symbols could not be read" },
	{ NOTE_FILES_REPLACED, "replaced during the recording" },
	{ NOTE_RECORDS_LOST, "lost to a full buffer" },
	{ NOTE_RECORDS_LOST, "lost while recording" },
	{ NOTE_SAMPLES_DROPPED, "dropped by the hardware" },
	{ NOTE_ENTRIES_OVERWRITTEN, "older entries were overwritten" },
	{ NOTE_UNCOUNTED_LOSSES, "an unknown number of records was lost" },
	{ NOTE_SAMPLING_THROTTLED, "when the kernel throttled it" },
	{ NOTE_CUT_OFF, " cut off" },
	{ NOTE_RECORDER_KILLED, "the recorder was killed" },
	{ NOTE_FILES_MISSING, "missing from the directory" },
	{ NOTE_LINES_SKIPPED, "line was skipped" },
	{ NOTE_LINES_SKIPPED, "lines were skipped" },
	{ NOTE_POINTERS_WITHHELD, "(ptrval)" },
	{ NOTE_SAMPLES_WITHOUT_EVENT, "the id of no event" },
	{ NOTE_SAMPLES_WITHOUT_FORMAT, "for want of a format" },
	{ NOTE_SHORT_PAYLOADS, "too short to hold" },
	{ NOTE_CHAINS_UNJOINED, "the deferred call chain never came" },
	{ NOTE_UNKNOWN_RECORDS, "of unknown type skipped" },
	{ NOTE_HARDWARE_TRACE, "a hardware trace was skipped" },
	{ NOTE_NEWLINES_REPAIRED, "turned into CRLF" },
	{ NOTE_RECORDER_MESSAGES, "the recorder's text messages" },
	{ NOTE_ARCH_NOT_RECORDED, "; --arch " },
	{ NOTE_WEIGHTS_ESTIMATED, "weighed by period alone" },
	{ NOTE_MAPS_CUT_SHORT, "--proc-map-timeout" },
	{ NOTE_COUNTER_TOTALS, "`perf stat record`" },
	{ NOTE_EVENTS_UNNAMED, "-F +event" },
	{ NOTE_EMPTY_CHAINS, "perf script printed no frame" },
	{ NOTE_CLOCK_TICKS, "the trace clock counts ticks" },
	{ NOTE_LEAF_CALLERS_UNCHECKED, "may skip the leaf's caller" },
	{ NOTE_WAITS_LEFT_OUT, "off-cpu leaves out" },
	{ NOTE_WAITS_WITHOUT_END, "off-cpu may include running time" },
};

static enum note_id id_of(const struct note *note)
{
	for (size_t i = 0; i < COUNT_OF(phrases); i++) {
		if (note_kind_of(phrases[i].id) == note->kind &&
		    strstr(note->message, phrases[i].phrase))
			return phrases[i].id;
	}
	return NOTE_UNRECOGNISED;
}

static const char *subject_of(struct catalog *catalog, const struct note *note)
{
	if (note->id == NOTE_WAITS_LEFT_OUT || note->id == NOTE_WAITS_WITHOUT_END)
		return catalog_text(catalog, OFF_CPU_NAME);
	const char *end = strstr(note->message, ": skipped ");
	if (note->id != NOTE_BINARY_PARTS_SKIPPED || !end)
		return NULL;
	SCOPED(free_at) char *path = xasprintf("%.*s", (int)(end - note->message), note->message);
	return catalog_text(catalog, path);
}

void format1_identify_notes(struct catalog *catalog)
{
	each_row(note, &catalog->notes) {
		if (note->id != NOTE_UNRECOGNISED)
			continue;
		note->id = id_of(note);
		note->subject = subject_of(catalog, note);
	}
}
