#include "query/warnings.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	vec_push(warnings, text);
}

void warnings_free(struct warnings *warnings)
{
	vec_each(text, warnings)
		free(*text);
	vec_free(warnings);
}

void warnings_add_note(struct warnings *warnings, const struct catalog *catalog,
		       const struct note *note)
{
	if (catalog->runs.count > 2)
		warnings_add(warnings, "run %u: %s", note->run, note->message);
	else
		warnings_add(warnings, "%s", note->message);
}

void warnings_add_losses(struct warnings *warnings, const struct catalog *catalog,
			 struct run_set runs, uint32_t event)
{
	each_row(note, &catalog->notes) {
		bool concerns_event = event && note->subject == catalog->events.items[event].name;
		if (run_set_has(runs, note->run) && (note->kind != NOTE_REMARK || concerns_event))
			warnings_add_note(warnings, catalog, note);
	}
}

void warnings_add_remarks(struct warnings *warnings, const struct catalog *catalog,
			  struct run_set runs)
{
	each_row(note, &catalog->notes) {
		/* Any recording begins inside some span, so only `pdb spans` counts those. */
		if (run_set_has(runs, note->run) && note->kind == NOTE_REMARK &&
		    note->id != NOTE_SPAN_ENDS_UNMATCHED)
			warnings_add_note(warnings, catalog, note);
	}
}

uint64_t warnings_lost_records(const struct catalog *catalog, struct run_set runs)
{
	uint64_t lost = 0;
	each_row(note, &catalog->notes) {
		if (run_set_has(runs, note->run) && note->kind == NOTE_LOST)
			lost += note->count;
	}
	return lost;
}
