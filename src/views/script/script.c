#include "views/script/script.h"

#include "base/text.h"

static const unsigned char numbers_module[] = {
#include "views/script/numbers.js.inc"
};
static const unsigned char pattern_module[] = {
#include "views/script/pattern.js.inc"
};
static const unsigned char search_module[] = {
#include "views/script/search.js.inc"
};

void script_append_shared(struct buffer *script)
{
	script_append_module(script, numbers_module);
	script_append_module(script, pattern_module);
	script_append_module(script, search_module);
}

void script_append_module(struct buffer *script, const unsigned char *module)
{
	for (const char *text = (const char *)module, *end; *text; text = end) {
		bool is_import = text_starts_with(text, "import ");
		if (text_starts_with(text, "export "))
			text += strlen("export ");
		end = text + strcspn(text, is_import ? ";" : "\n");
		end += *end != '\0';
		if (!is_import)
			buffer_append(script, text, (size_t)(end - text));
	}
}
