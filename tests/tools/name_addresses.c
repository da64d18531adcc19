/*
 * name_addresses BINARY [JOBS]: for each hex address on standard input, prints one line of
 * tab-separated fields: the address, its symbol, then FUNCTION and FILE:LINE for each frame.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/vec.h"
#include "names/demangle.h"
#include "symbols/binary.h"

static void print_name(const char *name)
{
	SCOPED(free_at) char *plain = demangle(name ? name : "??");
	printf("\t%s", plain);
}

int main(int argc, char **argv)
{
	SCOPED(binary_close_at) struct binary *binary = NULL;
	struct error *error = argc < 2 ? error_usage("no binary") : binary_open(argv[1], &binary);
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		error_free(error);
		return 1;
	}
	SCOPED(vec_free) VEC(struct source_query) queries = { 0 };
	for (char line[64]; fgets(line, sizeof(line), stdin);)
		vec_push(&queries, (struct source_query){ strtoull(line, NULL, 16) });
	binary_find_sources(binary, queries.items, queries.count,
			    argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1);

	vec_each(query, &queries) {
		const struct symbol *symbol = binary_symbol_at(binary, query->address);
		printf("%" PRIx64, query->address);
		print_name(symbol ? symbol->name : NULL);
		for (size_t i = 0; i < query->depth; i++) {
			const struct source_frame *frame = &query->frames[i];
			print_name(frame->function);
			printf("\t%s:%" PRIu32, frame->file ? frame->file : "??", frame->line);
		}
		putchar('\n');
	}
	return 0;
}
