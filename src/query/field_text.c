#include "query/field_text.h"

#include <inttypes.h>

void field_text_append(struct buffer *out, const struct catalog *catalog, uint32_t field,
		       const struct field_reading *reading)
{
	enum field_type type = catalog->fields.items[field].type;
	const struct function *function =
		&catalog->functions
			 .items[reading->location ? catalog_holder(catalog, reading->location) : 0];
	if (reading->kind == READING_TEXT)
		buffer_printf(out, "%.*s", (int)reading->data.size,
			      (const char *)reading->data.data);
	else if (reading->kind == READING_BYTES)
		buffer_append_hex(out, reading->data.data, reading->data.size);
	else if (function->name)
		buffer_printf(out, "%s+0x%" PRIx64, function->name,
			      catalog->locations.items[reading->location].address -
				      function->address);
	else if (type == FIELD_POINTER || type == FIELD_CODE)
		buffer_printf(out, "0x%" PRIx64, (uint64_t)reading->number);
	else if (type == FIELD_UNSIGNED)
		buffer_printf(out, "%" PRIu64, (uint64_t)reading->number);
	else
		buffer_printf(out, "%" PRId64, reading->number);
}
