#include "formats/ftrace/kernel_code.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

static struct error *deliver_map(const struct record_sink *sink, struct map_record map)
{
	return sink_emit(sink, &(struct record){ .type = RECORD_MAP,
						 .time = NO_TIME,
						 .pid = NO_ID,
						 .tid = NO_ID,
						 .map = map });
}

/* A module's symbols lie together. */
static struct error *deliver_modules(const struct symtab *symtab, const struct record_sink *sink)
{
	size_t count;
	const struct symbol *symbols = symtab_symbols(symtab, &count);
	for (size_t i = 0; i < count; i++) {
		const struct symbol *first = &symbols[i];
		if (!first->module || text_equal(first->module, "bpf"))
			continue;
		while (i + 1 < count && symbols[i + 1].module &&
		       text_equal(symbols[i + 1].module, first->module))
			i++;
		SCOPED(free_at) char *path = xasprintf("[%s]", first->module);
		TRY(deliver_map(sink,
				(struct map_record){ .kind = DSO_MODULE,
						     .path = path,
						     .start = first->address,
						     .length = symbols[i].address +
							       symbols[i].size - first->address }));
	}
	return NULL;
}

struct error *kernel_code_announce(struct kernel_code *code, const struct record_sink *sink)
{
	if (code->symtab)
		return NULL;
	code->symtab = symtab_new();
	symtab_add_kallsyms(code->symtab, code->kallsyms);
	symtab_finish(code->symtab);
	struct symbols_record table = { .path = KERNEL_NAME,
					.base = SYMBOLS_BY_ADDRESS,
					.kallsyms = code->kallsyms };
	TRY(sink_emit(sink, &(struct record){ .type = RECORD_SYMBOLS, .symbols = table }));
	TRY(deliver_map(sink, (struct map_record){ .kind = DSO_KERNEL,
						   .path = KERNEL_NAME,
						   .length = UINT64_MAX }));
	return deliver_modules(code->symtab, sink);
}

const char *kernel_code_name(struct kernel_code *code, uint64_t address)
{
	const struct symbol *symbol = symtab_find(code->symtab, address);
	if (symbol)
		return symbol->name;
	snprintf(code->number, sizeof(code->number), "0x%" PRIx64, address);
	return code->number;
}

void kernel_code_free(struct kernel_code *code)
{
	symtab_free(code->symtab);
}
