#include "names/shown.h"

#include "base/text.h"
#include "names/name.h"

/* Lists that add more than this to a name tell nobody anything. */
#define LONGEST_DETAIL 80

/* One for each distinct full name and file. */
struct entry {
	const struct shown_name *name;
	uint32_t form, shown; /* ids of texts; `shown` is 0 until it is settled */
	size_t brief_length;
};

struct chooser {
	VEC(struct entry) entries;
	VEC(uint32_t) rivals; /* the entries that share their brief form with another */
	struct strpool texts;
	struct idmap taken;
	struct buffer text;
};

static uint32_t text_id(struct strpool *texts, const char *text)
{
	return text ? strpool_id(texts, text, strlen(text)) : 0;
}

static void set_form(struct chooser *chooser, struct entry *entry, enum name_detail detail)
{
	SCOPED(parsed_name_free) struct parsed_name name;
	name_parse(&name, entry->name->full);
	chooser->text.count = 0;
	name_append_form(&chooser->text, &name, entry->name->full, entry->name->file, detail);
	if (detail == NAME_BRIEF)
		entry->brief_length = chooser->text.count;
	entry->form = text_id(&chooser->texts, buffer_text(&chooser->text));
}

/* Settles the rivals whose form is theirs alone, and returns how many others there are. */
static size_t settle(struct chooser *chooser, enum name_detail detail)
{
	SCOPED(idmap_free) struct idmap uses = { 0 };
	vec_each(id, &chooser->rivals) {
		struct entry *entry = &chooser->entries.items[*id];
		set_form(chooser, entry, detail);
		++*idmap_at(&uses, entry->form, 0);
	}
	size_t left = 0;
	vec_each(id, &chooser->rivals) {
		struct entry *entry = &chooser->entries.items[*id];
		const char *form = strpool_text(&chooser->texts, entry->form);
		/* A name that is all there is to it, as in C, keeps what it is. */
		bool is_distinct = idmap_get(&uses, entry->form, 0) == 1 ||
				   (!entry->name->file && text_equal(form, entry->name->full));
		bool is_good = is_distinct && !idmap_get(&chooser->taken, entry->form, 0) &&
			       strlen(form) <= entry->brief_length + LONGEST_DETAIL;
		if (!entry->shown && (is_good || detail == NAME_LONG_TAG)) {
			entry->shown = entry->form;
			*idmap_at(&chooser->taken, entry->form, 0) = 1;
		}
		left += !entry->shown;
	}
	return left;
}

/* Those that are settled stay rivals while a namesake is not, lest its form fit them too. */
static void drop_settled_rivals(struct chooser *chooser, const uint32_t *briefs)
{
	SCOPED(idmap_free) struct idmap open = { 0 };
	vec_each(id, &chooser->rivals) {
		if (!chooser->entries.items[*id].shown)
			*idmap_at(&open, briefs[*id], 0) = 1;
	}
	size_t kept = 0;
	vec_each(id, &chooser->rivals) {
		if (idmap_get(&open, briefs[*id], 0))
			chooser->rivals.items[kept++] = *id;
	}
	chooser->rivals.count = kept;
}

static void choose(struct chooser *chooser)
{
	SCOPED(free_at) uint32_t *briefs = xcalloc(chooser->entries.count, sizeof(*briefs));
	for (uint32_t id = 0; id < chooser->entries.count; id++)
		vec_push(&chooser->rivals, id);
	for (enum name_detail detail = NAME_BRIEF; settle(chooser, detail); detail++) {
		for (size_t id = 0; detail == NAME_BRIEF && id < chooser->entries.count; id++)
			briefs[id] = chooser->entries.items[id].form;
		drop_settled_rivals(chooser, briefs);
	}
}

void shown_names_choose(struct shown_name *names, size_t count, bool keeps_full,
			struct strpool *pool)
{
	if (keeps_full) {
		for (struct shown_name *name = names; name < names + count; name++) {
			SCOPED(free_at) char *placed =
				name->file ? xasprintf("%s (%s)", name->full, name->file) : NULL;
			name->shown = strpool_intern(pool, placed ? placed : name->full);
		}
		return;
	}
	struct chooser chooser = { 0 };
	SCOPED(idmap_free) struct idmap index = { 0 };
	SCOPED(free_at) uint32_t *ids = xcalloc(count, sizeof(*ids));
	for (size_t i = 0; i < count; i++) {
		ids[i] = idmap_number(&index, text_id(&chooser.texts, names[i].full),
				      text_id(&chooser.texts, names[i].file));
		if (ids[i] > chooser.entries.count)
			vec_push(&chooser.entries, (struct entry){ .name = &names[i] });
	}
	choose(&chooser);
	for (size_t i = 0; i < count; i++)
		names[i].shown =
			strpool_intern(pool, strpool_text(&chooser.texts,
							  chooser.entries.items[ids[i] - 1].shown));
	vec_free(&chooser.entries);
	vec_free(&chooser.rivals);
	vec_free(&chooser.text);
	strpool_free(&chooser.texts);
	idmap_free(&chooser.taken);
}
