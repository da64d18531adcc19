#include "formats/perfetto/wire.h"

#include "base/macros.h"

struct wire_fields wire_fields_of(struct cursor message)
{
	struct wire_fields fields = { 0 };
	wire_each(field, &message) {
		if (field.number < COUNT_OF(fields.at))
			fields.at[field.number] = field;
	}
	return fields;
}

bool wire_list_next(struct wire_list *list, uint64_t *value)
{
	while (!cursor_left(&list->packed)) {
		struct protobuf_field field;
		if (!protobuf_next(&list->message, &field))
			return false;
		if (field.number != list->number)
			continue;
		if (!field.is_bytes) {
			*value = field.value;
			return true;
		}
		list->packed = field.bytes;
	}
	*value = list->is_fixed ? cursor_u64(&list->packed) : cursor_uleb(&list->packed);
	return !list->packed.failed;
}

struct bytes wire_name(const char *names, uint64_t index)
{
	for (; index && *names; index--)
		names = strchr(names, ' ') + 1;
	size_t size = strcspn(names, " ");
	return size && *names != '-' ? (struct bytes){ (const uint8_t *)names, size }
				     : (struct bytes){ 0 };
}
