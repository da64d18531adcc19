/*
 * write_code_capture ARCH user|kernel PATH START LENGTH OFFSET: writes a capture with that one
 * map, and a sample for each line of standard input. That has a hexadecimal address, and then
 * those of any callers in a user call chain. "mips" is big-endian.
 */
#include <stdio.h>

#include "base/text.h"
#include "tests/support/perf_writer.h"

#define PID 7
#define USER_FRAMES ((uint64_t)-512)
#define FEATURE_TEXT_BYTES 64

int main(int argc, char **argv)
{
	if (argc != 7)
		return 2;
	struct perf_writer writer = { .big_endian = text_equal(argv[1], "mips"),
				      .events = { { "cpu-clock", TYPE_SOFTWARE } } };
	writer.features[FEATURE_ARCH] = writer_encoder(&writer);
	put_uint(&writer.features[FEATURE_ARCH], FEATURE_TEXT_BYTES, 4);
	put_text(&writer.features[FEATURE_ARCH], argv[1], FEATURE_TEXT_BYTES);
	bool in_kernel = text_equal(argv[2], "kernel");
	uint64_t time = 0;
	write_map(&writer, ++time, in_kernel ? -1 : PID, strtoull(argv[4], NULL, 0),
		  strtoull(argv[5], NULL, 0), strtoull(argv[6], NULL, 0), argv[3]);
	for (char line[256], *next; (next = fgets(line, sizeof(line), stdin));) {
		struct written_sample sample = { .time = ++time,
						 .pid = PID,
						 .in_kernel = in_kernel,
						 .ip = strtoull(line, NULL, 16),
						 .chain = { USER_FRAMES } };
		for (size_t i = 1; i < COUNT_OF(sample.chain); i++)
			sample.chain[i] = strtoull(next, &next, 16);
		if (!sample.chain[2])
			memset(sample.chain, 0, sizeof(sample.chain));
		write_sample(&writer, sample);
	}
	SCOPED(vec_free) struct buffer bytes = perf_writer_finish(&writer);
	return fwrite(bytes.items, 1, bytes.count, stdout) != bytes.count;
}
