#include "formats/pprof/profile.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/text.h"
#include "formats/named_frame.h"

struct error *pprof_get_numbers(struct cursor message, struct pprof_numbers *out)
{
	*out = (struct pprof_numbers){ 0 };
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number < COUNT_OF(out->of))
			out->of[field.number] = field.value;
	}
	return message.failed ? error_new("a message is malformed") : NULL;
}

struct error *pprof_get_string(const struct pprof_profile *profile, uint64_t index,
			       const char **out)
{
	*out = "";
	if (index && index >= profile->strings.count)
		return error_new("string %" PRIu64 " is missing", index);
	if (index)
		*out = profile->strings.items[index];
	return NULL;
}

static struct error *find(const struct pprof_profile *profile, enum profile_field table,
			  uint64_t id, size_t *index)
{
	static const char *const names[] = { [PROFILE_MAPPING] = "mapping",
					     [PROFILE_LOCATION] = "location",
					     [PROFILE_FUNCTION] = "function" };
	*index = idmap_get(&profile->ids, id, table);
	if (!(*index)--)
		return error_new("%s %" PRIu64 " is missing", names[table], id);
	return NULL;
}

struct error *pprof_get_location(const struct pprof_profile *profile, uint64_t id,
				 struct pprof_location *out)
{
	size_t index;
	TRY(find(profile, PROFILE_LOCATION, id, &index));
	*out = profile->locations.items[index];
	return NULL;
}

static struct error *load_string(struct pprof_profile *profile, struct cursor text)
{
	if (text.size > MAX_NAME_BYTES)
		return error_new("it is longer than the limit of %d bytes", MAX_NAME_BYTES);
	vec_push(&profile->strings,
		 text.size ? arena_text(&profile->arena, (const char *)text.data, text.size) : "");
	return NULL;
}

static struct error *load_mapping(struct pprof_profile *profile, struct cursor message)
{
	struct pprof_numbers numbers;
	const char *path, *build_id;
	TRY(pprof_get_numbers(message, &numbers));
	TRY(pprof_get_string(profile, numbers.of[MAPPING_PATH], &path));
	TRY(pprof_get_string(profile, numbers.of[MAPPING_BUILD_ID], &build_id));
	TRY(name_budget_spend(&profile->names, strlen(path) + strlen(build_id)));
	vec_push(&profile->mappings,
		 (struct named_frame){ .path = *path && !text_equal(path, UNKNOWN_NAME) ? path
											: NULL,
				       .kind = named_dso_kind(path),
				       .build_id = build_id_from_hex(build_id) });
	*idmap_at(&profile->ids, numbers.of[MAPPING_ID], PROFILE_MAPPING) =
		(uint32_t)profile->mappings.count;
	return NULL;
}

static struct error *load_function(struct pprof_profile *profile, struct cursor message)
{
	struct pprof_numbers numbers;
	const char *name, *file;
	TRY(pprof_get_numbers(message, &numbers));
	TRY(pprof_get_string(profile, numbers.of[FUNCTION_NAME], &name));
	TRY(pprof_get_string(profile, numbers.of[FUNCTION_FILE], &file));
	if (!*name)
		TRY(pprof_get_string(profile, numbers.of[FUNCTION_SYSTEM_NAME], &name));
	vec_push(&profile->functions,
		 (struct named_frame){ .function = *name && !text_equal(name, UNKNOWN_NAME) ? name
											    : NULL,
				       .file = *file ? file : NULL });
	*idmap_at(&profile->ids, numbers.of[FUNCTION_ID], PROFILE_FUNCTION) =
		(uint32_t)profile->functions.count;
	return NULL;
}

static struct error *load_line(struct pprof_profile *profile, struct cursor message,
			       struct named_frame frame)
{
	struct pprof_numbers numbers;
	TRY(pprof_get_numbers(message, &numbers));
	if (numbers.of[LINE_FUNCTION]) {
		size_t index;
		TRY(find(profile, PROFILE_FUNCTION, numbers.of[LINE_FUNCTION], &index));
		frame.function = profile->functions.items[index].function;
		frame.file = profile->functions.items[index].file;
	}
	frame.line = numbers.of[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)numbers.of[LINE_NUMBER] : 0;
	frame.inlined = true;
	vec_push(&profile->frames, frame);
	return NULL;
}

static struct error *load_location(struct pprof_profile *profile, struct cursor message)
{
	struct pprof_numbers numbers;
	TRY(pprof_get_numbers(message, &numbers));
	/* pprof itself takes a mapping that is not there for none. */
	uint32_t mapping = idmap_get(&profile->ids, numbers.of[LOCATION_MAPPING], PROFILE_MAPPING);
	struct named_frame frame =
		mapping ? profile->mappings.items[mapping - 1] : (struct named_frame){ 0 };
	frame.address = numbers.of[LOCATION_ADDRESS];
	frame.kind = named_frame_kind(frame.kind, frame.address);
	size_t first = profile->frames.count;
	for (struct protobuf_field field; protobuf_next(&message, &field);) {
		if (field.number == LOCATION_LINE)
			TRY(load_line(profile, field.bytes, frame));
		if (profile->frames.count - first > MAX_STACK_DEPTH)
			return error_new("more inline frames than the limit of %d",
					 MAX_STACK_DEPTH);
	}
	if (profile->frames.count == first)
		vec_push(&profile->frames, frame);
	vec_last(&profile->frames)->inlined = false;
	struct pprof_location location = { .first = first, .count = profile->frames.count - first };
	for (size_t i = first; i < profile->frames.count; i++) {
		size_t size = name_budget_frame_bytes(&profile->frames.items[i]);
		TRY(name_budget_spend(&profile->names, size));
		location.name_bytes += size;
	}
	vec_push(&profile->locations, location);
	*idmap_at(&profile->ids, numbers.of[LOCATION_ID], PROFILE_LOCATION) =
		(uint32_t)profile->locations.count;
	return NULL;
}

struct error *pprof_load(struct pprof_profile *profile, struct cursor message)
{
	/* Writers put these in any order. Each refers only to those above it here. */
	static const struct {
		enum profile_field number;
		const char *name;
		struct error *(*load)(struct pprof_profile *profile, struct cursor message);
	} tables[] = {
		{ PROFILE_STRING, "string", load_string },
		{ PROFILE_MAPPING, "mapping", load_mapping },
		{ PROFILE_FUNCTION, "function", load_function },
		{ PROFILE_LOCATION, "location", load_location },
	};
	profile->names.file_size = message.size;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		struct cursor c = message;
		size_t offset = 0;
		for (struct protobuf_field field; protobuf_next(&c, &field); offset = c.position) {
			if (field.number == tables[i].number)
				TRY(error_wrap(tables[i].load(profile, field.bytes), "%s at 0x%zx",
					       tables[i].name, offset));
		}
		if (c.failed)
			return error_new("the pprof profile is damaged or cut off at 0x%zx",
					 offset);
	}
	return NULL;
}

void pprof_free(struct pprof_profile *profile)
{
	arena_free(&profile->arena);
	vec_free(&profile->strings);
	vec_free(&profile->mappings);
	vec_free(&profile->functions);
	vec_free(&profile->locations);
	vec_free(&profile->frames);
	idmap_free(&profile->ids);
}
