#include "formats/perfetto/sequence.h"

#include "base/bounds.h"

enum { DEFAULT_TRACK_EVENT = 11, DEFAULT_CLOCK = 58 };
enum { DEFAULT_TRACK = 11, DEFAULT_COUNTER_TRACKS = 31, DEFAULT_DOUBLE_COUNTER_TRACKS = 45 };
enum { INTERNED_ID = 1, INTERNED_TEXT };

struct sequence *sequences_find(struct sequences *sequences, uint32_t id)
{
	uint32_t number = idmap_number(&sequences->index, id, 0);
	if (number > sequences->all.count) {
		struct sequence *sequence = xmalloc(sizeof(*sequence));
		*sequence = (struct sequence){ .id = id, .pid = NO_ID, .tid = NO_ID };
		vec_push(&sequences->all, sequence);
	}
	return sequences->all.items[number - 1];
}

static void clear_state(struct sequence_state *state)
{
	vec_free(&state->interned);
	idmap_free(&state->interned_index);
	idmap_free(&state->stacks);
	idmap_free(&state->total_index);
	vec_free(&state->totals);
	for (size_t i = 0; i < COUNT_OF(state->counter_tracks); i++)
		vec_free(&state->counter_tracks[i]);
	*state = (struct sequence_state){ 0 };
}

void sequences_free(struct sequences *sequences)
{
	vec_each(each, &sequences->all) {
		struct sequence *sequence = *each;
		clear_state(&sequence->state);
		idmap_free(&sequence->is_written);
		vec_free(&sequence->written_tracks);
		free(sequence);
	}
	vec_free(&sequences->all);
	idmap_free(&sequences->index);
}

static void read_track_defaults(struct sequence_state *state, struct cursor defaults)
{
	state->track = wire_fields_of(defaults).at[DEFAULT_TRACK].value;
	for (size_t i = 0; i < COUNT_OF(state->counter_tracks); i++) {
		struct wire_list tracks = wire_list_of(defaults, i ? DEFAULT_DOUBLE_COUNTER_TRACKS
								   : DEFAULT_COUNTER_TRACKS);
		state->counter_tracks[i].count = 0;
		for (uint64_t track; wire_list_next(&tracks, &track);)
			vec_push(&state->counter_tracks[i], track);
	}
}

static void read_defaults(struct sequence_state *state, struct cursor defaults)
{
	wire_each(field, &defaults) {
		if (field.number == DEFAULT_CLOCK)
			state->clock = (uint32_t)field.value;
		else if (field.number == DEFAULT_TRACK_EVENT)
			read_track_defaults(state, field.bytes);
	}
}

static bool is_text(uint64_t kind)
{
	return kind <= INTERNED_ARGUMENT_NAME || kind == INTERNED_FUNCTION ||
	       (kind >= INTERNED_BUILD_ID && kind <= INTERNED_SOURCE_PATH) ||
	       kind == INTERNED_KERNEL_SYMBOL || kind == INTERNED_ARGUMENT_TEXT;
}

static bool is_used(uint64_t kind)
{
	return is_text(kind) || kind <= INTERNED_CALLSTACK || kind == INTERNED_MAPPING;
}

static struct error *read_interned(struct sequence_state *state, struct cursor data)
{
	wire_each(entry, &data) {
		if (!is_used(entry.number))
			continue;
		if (state->interned.count > MAX_SECTION_BYTES)
			return error_new("a writer's interned data is past the limit of %d bytes",
					 MAX_SECTION_BYTES);
		struct wire_fields fields = wire_fields_of(entry.bytes);
		struct bytes kept =
			wire_bytes(is_text(entry.number) ? &fields.at[INTERNED_TEXT] : &entry);
		*idmap_at(&state->interned_index, fields.at[INTERNED_ID].value,
			  (uint32_t)entry.number) = (uint32_t)state->interned.count + 1;
		buffer_append_uleb(&state->interned, kept.size);
		buffer_append(&state->interned, kept.data, kept.size);
	}
	return data.failed ? error_new("its interned data is malformed") : NULL;
}

struct error *sequence_update(struct sequence *sequence, const struct packet *packet)
{
	/* The first packet always says that it follows a loss, unless no service wrote the file. */
	sequence->is_broken |= packet->follows_loss && !packet->is_first;
	sequence->has_packets = true;
	if (packet->clears_state) {
		clear_state(&sequence->state);
		sequence->is_broken = false;
	}
	read_defaults(&sequence->state, packet->defaults.bytes);
	struct cursor message = packet->message;
	for (struct protobuf_field field;
	     packet->has_interned_data && protobuf_next(&message, &field);) {
		if (field.number == PACKET_INTERNED_DATA)
			TRY(read_interned(&sequence->state, field.bytes));
	}
	return NULL;
}

struct cursor sequence_interned(const struct sequence *sequence, enum interned_kind kind,
				uint64_t id)
{
	const struct sequence_state *state = &sequence->state;
	uint32_t place = idmap_get(&state->interned_index, id, kind);
	if (!place)
		return (struct cursor){ 0 };
	struct cursor all = cursor_over(
		(struct bytes){ (const uint8_t *)state->interned.items, state->interned.count },
		false);
	cursor_seek(&all, place - 1);
	return cursor_slice(&all, cursor_uleb(&all));
}

struct bytes sequence_text(const struct sequence *sequence, enum interned_kind kind, uint64_t id)
{
	struct cursor text = sequence_interned(sequence, kind, id);
	return cursor_bytes(&text, text.size);
}
