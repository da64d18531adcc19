/* Usage: flip_bit SEED <FILE >DAMAGED. Flips one bit, near a byte that is not 0, since most of a
 * small database is unused room in its pages. */
#include <stdio.h>

#include "base/buffer.h"
#include "tests/support/unit.h"

int main(int argc, char **argv)
{
	SCOPED(vec_free) struct buffer file = { 0 };
	char chunk[BUFSIZ];
	for (size_t size; (size = fread(chunk, 1, sizeof(chunk), stdin));)
		buffer_append(&file, chunk, size);
	if (argc != 2 || !file.count || !file.items[0])
		return 2;
	uint64_t seed = strtoull(argv[1], NULL, 10), place;
	do
		place = next_random(&seed) % file.count;
	while (!file.items[place]);
	place = (place + next_random(&seed) % 2) % file.count;
	file.items[place] = (char)(file.items[place] ^ 1 << next_random(&seed) % 8);
	return fwrite(file.items, 1, file.count, stdout) != file.count;
}
