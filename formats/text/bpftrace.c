/*
 * Commas part an entry's keys, and a stack is a line break and then a line for each frame:
 *
 *     @name[
 *         vfs_read+142
 *     ,
 *         read+20
 *     , dd]: 4
 *
 * Which key is the kernel's stack, and whether a map has stacks at all, may show only in a later
 * entry, so all are read before the first is delivered.
 */
#include "formats/text/bpftrace.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "formats/text/lines.h"
#include "formats/text/summed.h"

#define CHANGED "; give the file as bpftrace wrote it"
/* A kernel stack and a user stack. */
#define MAX_STACKS 2
/* Of a map: which of its keys are kernel stacks is kept in a mask. */
#define MAX_KEYS 64

struct stack_key {
	uint32_t position; /* among the entry's keys */
	size_t first, depth;
};

struct entry {
	uint32_t map, comm; /* ids of texts; comm may be 0 */
	uint32_t print;     /* how often the map had been printed before */
	uint64_t line, value;
	uint64_t hash; /* of the keys */
	size_t stack_count;
	struct stack_key stacks[MAX_STACKS];
};

struct map {
	bool has_stacks;
	uint64_t kernel_keys;
	uint32_t prints, event;
	uint64_t last_value;
};

struct bpftrace {
	struct lines lines;
	struct strpool map_names, texts;
	VEC(struct map) maps; /* by id in map_names, less one */
	VEC(struct entry) entries;
	VEC(uint32_t) frames; /* ids of texts */
	bool after_gap;

	/* The open entry is the last. */
	struct line_excerpt open_line; /* its number is 0 if none is open */
	uint32_t position;
	struct buffer comm;
};

/* "@name[" */
static bool take_opening(struct str *line, struct str *name)
{
	struct str text = str_trim(*line);
	/* The terminal echoes the key that ends a recording. */
	str_take(&text, "^C");
	if (!str_take(&text, "@"))
		return false;
	*name = (struct str){ text.at, text.at };
	while (name->end < text.end &&
	       (is_letter(*name->end) || is_digit(*name->end) || *name->end == '_'))
		name->end++;
	text.at = name->end;
	if (!str_take(&text, "["))
		return false;
	*line = text;
	return true;
}

/* Whether the keys on this line end with the line break of a stack. */
static bool opens_stack(struct str keys)
{
	return str_empty(keys) || str_ends(keys, ",");
}

bool bpftrace_recognise(struct bytes start)
{
	struct lines lines = lines_of(start);
	for (struct str line, name; lines_take(&lines, &line);) {
		if (take_opening(&line, &name) && opens_stack(line))
			return true;
	}
	return false;
}

static struct error *refuse(const struct bpftrace *reader, struct str line, const char *cause)
{
	return line_error(line_excerpt(reader->lines.number, line), cause);
}

/* Nothing says what a key is. Texts name the thread, as comm does, and numbers are summed over. */
static void add_keys(struct bpftrace *reader, struct str keys)
{
	struct entry *entry = vec_last(&reader->entries);
	entry->hash = hash_pair(entry->hash, strpool_id(&reader->texts, keys.at, str_size(keys)));
	for (const char *comma;; keys.at = comma + 1, reader->position++) {
		comma = str_first(keys, ',');
		struct str key = str_trim((struct str){ keys.at, comma ? comma : keys.end });
		if (!str_empty(key) && !str_consists_of(key, "-0123456789")) {
			buffer_puts(&reader->comm, reader->comm.count ? ", " : "");
			buffer_append(&reader->comm, key.at, str_size(key));
		}
		if (!comma)
			return;
	}
}

static void close_entry(struct bpftrace *reader, uint64_t value)
{
	struct entry *entry = vec_last(&reader->entries);
	struct map *map = &reader->maps.items[entry->map - 1];
	/* One print is sorted by value. */
	map->prints += reader->after_gap || value < map->last_value;
	map->last_value = entry->value = value;
	entry->print = map->prints;
	if (reader->comm.count)
		entry->comm = strpool_id(&reader->texts, reader->comm.items, reader->comm.count);
	reader->open_line.number = 0;
	reader->after_gap = false;
}

/* `text` is the part of `line` that has keys, and perhaps "]: value". */
static struct error *read_keys(struct bpftrace *reader, struct str line, struct str text)
{
	if (opens_stack(text)) {
		add_keys(reader, text);
		return NULL;
	}
	struct str keys = text;
	uint64_t value;
	bool has_value = str_to_decimal(str_drop_word(&keys), &value);
	keys = str_trim(keys);
	if (has_value && str_drop(&keys, "]:")) {
		add_keys(reader, keys);
		close_entry(reader, value);
		return NULL;
	}
	if (vec_last(&reader->entries)->stack_count)
		return refuse(reader, line,
			      "does not end its stack with a whole number from 0 up; keep stacks "
			      "in a map of count() or sum()");
	/* Some other map of the script's. */
	reader->entries.count--;
	reader->open_line.number = 0;
	lines_skip(&reader->lines, reader->lines.number);
	return NULL;
}

static struct error *open_entry(struct bpftrace *reader, struct str line, struct str name)
{
	uint32_t map = strpool_id(&reader->map_names, name.at, str_size(name));
	if (map > MAX_EVENTS)
		return error_new("more maps than the limit of %d", MAX_EVENTS);
	vec_extend_to(&reader->maps, map);
	vec_push(&reader->entries,
		 (struct entry){ .map = map, .line = reader->lines.number, .hash = map });
	reader->open_line = line_excerpt(reader->lines.number, line);
	reader->position = 0;
	reader->comm.count = 0;
	return NULL;
}

static struct error *read_frame(struct bpftrace *reader, struct str line)
{
	struct entry *entry = vec_last(&reader->entries);
	struct str text = str_trim(line);
	/* Only the raw mode, which prints addresses, does not indent. */
	if (!str_indent(line) && !str_first(line, '+') &&
	    !str_consists_of(line, "0123456789abcdefx")) {
		if (!line_is_chatter(line) && !str_starts(line, "Lost "))
			return refuse(reader, line, "stands inside a stack" CHANGED);
		lines_skip(&reader->lines, reader->lines.number);
		return NULL;
	}
	if (!entry->stack_count ||
	    entry->stacks[entry->stack_count - 1].position != reader->position) {
		if (entry->stack_count == MAX_STACKS || reader->position >= MAX_KEYS)
			return refuse(
				reader, line,
				"begins one stack too many; key the map by one kstack and one ustack");
		entry->stacks[entry->stack_count++] =
			(struct stack_key){ .position = reader->position,
					    .first = reader->frames.count };
	}
	if (++entry->stacks[entry->stack_count - 1].depth > MAX_STACK_DEPTH)
		return error_new("line %" PRIu64
				 ": the stack is deeper than the limit of %d frames",
				 reader->lines.number, MAX_STACK_DEPTH);
	vec_push(&reader->frames, strpool_id(&reader->texts, text.at, str_size(text)));
	entry->hash = hash_pair(entry->hash, *vec_last(&reader->frames));
	struct map *map = &reader->maps.items[entry->map - 1];
	map->has_stacks = true;
	if (summed_frame_enters_kernel(text))
		map->kernel_keys |= UINT64_C(1) << reader->position;
	return NULL;
}

static struct error *read_line(struct bpftrace *reader, struct str line)
{
	struct str text = str_trim(line), rest = line, name;
	bool is_open = reader->open_line.number,
	     has_keys = str_starts(text, ",") || str_starts(text, "]");
	if (take_opening(&rest, &name)) {
		if (is_open)
			return line_error(reader->open_line,
					  "begins an entry that has no end" CHANGED);
		TRY(open_entry(reader, line, name));
		return read_keys(reader, line, rest);
	}
	if (is_open && !str_empty(text))
		return has_keys ? read_keys(reader, line, text) : read_frame(reader, line);
	reader->after_gap |= !is_open;
	if (!is_open && reader->entries.count && str_find(text, "]: ") &&
	    (has_keys || str_find(text, " ]: ")))
		return refuse(reader, line, "ends an entry that has no beginning" CHANGED);
	if (!str_empty(text) && !str_is(text, "^C") && !str_starts(text, "Attach"))
		lines_skip(&reader->lines, reader->lines.number);
	return NULL;
}

/* What one key has in the latest print that showed it, and in the one before. */
struct history {
	uint32_t print;
	double latest, earlier;
	uint64_t line;
};

/* A script that prints a map now and then may clear it each time, so that the prints add up, or
 * may not, so that each holds all before it. Only a value that falls shows which. */
static struct error *check_prints(const struct bpftrace *reader)
{
	SCOPED(idmap_free) struct idmap index = { 0 };
	VEC(struct history) keys = { 0 };
	bool has_fallen = false;
	vec_each(entry, &reader->entries) {
		if (!reader->maps.items[entry->map - 1].has_stacks)
			continue;
		uint32_t id = idmap_number(&index, entry->hash, entry->map);
		vec_reserve(&keys, id);
		if (id > keys.count)
			vec_push(&keys, (struct history){ .print = entry->print });
		struct history *key = &keys.items[id - 1];
		if (key->print != entry->print) {
			has_fallen |= key->latest < key->earlier;
			*key = (struct history){ .print = entry->print,
						 .earlier = key->latest,
						 .line = entry->line };
		}
		key->latest += (double)entry->value;
	}
	uint64_t repeated = 0;
	vec_each(key, &keys) {
		has_fallen |= key->latest < key->earlier;
		repeated = repeated ? repeated : key->line;
	}
	vec_free(&keys);
	if (!repeated || has_fallen)
		return NULL;
	return error_new("line %" PRIu64
			 ": the map is printed again and no value falls, so the prints "
			 "may be running totals; keep only the last, or print the map once",
			 repeated);
}

static struct error *build_stack(const struct bpftrace *reader, const struct entry *entry,
				 struct text_stack *stack)
{
	uint64_t kernel_keys = reader->maps.items[entry->map - 1].kernel_keys;
	size_t kernel_stacks = 0;
	text_stack_clear(stack);
	/* The kernel's frames are nearer the leaf, whichever key they are. */
	for (int in_kernel = 1; in_kernel >= 0; in_kernel--) {
		for (const struct stack_key *key = entry->stacks;
		     key < entry->stacks + entry->stack_count; key++) {
			if ((int)(kernel_keys >> key->position & 1) != in_kernel)
				continue;
			kernel_stacks += (size_t)in_kernel;
			for (size_t i = key->first; i < key->first + key->depth; i++) {
				const char *text =
					strpool_text(&reader->texts, reader->frames.items[i]);
				TRY(summed_add_frame(stack, str_of(text), in_kernel));
			}
		}
	}
	return kernel_stacks > 1 ? error_new("the entry has two kernel stacks, which do not make "
					     "one; key the map by one kstack and one ustack")
				 : NULL;
}

static struct error *declare_events(struct bpftrace *reader, const struct record_sink *sink)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < reader->maps.count; i++) {
		const char *name = strpool_text(&reader->map_names, i + 1);
		struct event_record event = { .name = *name ? name : UNNAMED_EVENT,
					      .counts_unknown = true,
					      .call_graph = CALL_GRAPH_CHAIN };
		if (!reader->maps.items[i].has_stacks)
			continue;
		reader->maps.items[i].event = count++;
		TRY(sink_emit(sink, &(struct record){ .type = RECORD_EVENT, .event = event }));
	}
	return NULL;
}

static struct error *deliver(struct bpftrace *reader, const struct record_sink *sink)
{
	SCOPED(text_stack_free) struct text_stack stack = { 0 };
	TRY(declare_events(reader, sink));
	vec_each(entry, &reader->entries) {
		const struct map *map = &reader->maps.items[entry->map - 1];
		if (!map->has_stacks) {
			lines_skip(&reader->lines, entry->line);
			continue;
		}
		TRY(error_wrap(build_stack(reader, entry, &stack), "line %" PRIu64, entry->line));
		struct sample_record sample = {
			.event = map->event,
			.cpu = NO_ID,
			.count = (double)entry->value,
			.weight = (double)entry->value,
			.comm = entry->comm ? strpool_text(&reader->texts, entry->comm) : NULL,
			.depth = stack.frames.count,
			.frames = stack.frames.items,
		};
		lines_count_sample(&reader->lines);
		TRY(sink_emit(sink, &(struct record){ .type = RECORD_SAMPLE,
						      .time = NO_TIME,
						      .pid = NO_ID,
						      .tid = NO_ID,
						      .sample = sample }));
	}
	return NULL;
}

static struct error *read_lines(struct bpftrace *reader, const struct record_sink *sink)
{
	for (struct str line;;) {
		TRY(lines_next(&reader->lines, &line));
		if (!line.at)
			break;
		TRY(read_line(reader, line));
	}
	if (reader->open_line.number)
		return line_error(reader->open_line, "begins an entry that is cut off, and the "
						     "largest come last; copy the whole file");
	TRY(check_prints(reader));
	TRY(deliver(reader, sink));
	return lines_report_skipped(&reader->lines, sink);
}

struct error *bpftrace_read(struct input *input, const struct read_options *options,
			    const struct record_sink *sink)
{
	(void)options;
	TRY(sink_fact(sink, FACT_FORMAT, "bpftrace"));
	struct bpftrace reader = { .lines.input = input };
	struct error *error = read_lines(&reader, sink);
	strpool_free(&reader.map_names);
	strpool_free(&reader.texts);
	vec_free(&reader.maps);
	vec_free(&reader.entries);
	vec_free(&reader.frames);
	vec_free(&reader.comm);
	return error;
}
