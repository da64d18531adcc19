#include "formats/mistaken.h"

#include "formats/text/folded.h"
#include "formats/text/lines.h"

#define GIVE_CAPTURE "give the perf.data that it was made from"
#define UNPACK "unpack it and give the capture inside"

/* A title stands near the top. Further down, the same words may be a capture's own text. */
#define TITLE_LINES 100

#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

static const struct {
	size_t offset, size;
	const char *magic, *advice;
} signatures[] = {
	{ MAGIC(0, "\177ELF"),
	  "this is an ELF binary, not a capture; give the perf.data, and the binary's folder with --symfs" },
	{ MAGIC(0, "SQLite format 3\0"),
	  "this is an SQLite database, not a capture; query one that pdb made with `pdb top FILE`, merge it with `pdb import --add`, or give the perf.data" },
	{ MAGIC(0, "PK\3\4"), "this is a zip archive; " UNPACK },
	{ MAGIC(257, "ustar\0"), "this is a tar archive; " UNPACK },
	{ MAGIC(257, "ustar  \0"), "this is a tar archive; " UNPACK },
	{ MAGIC(0, "7z\xbc\xaf\x27\x1c"), "this is a 7-Zip archive; " UNPACK },
	{ MAGIC(4, "1AY&SY"), "this is compressed with bzip2; run bunzip2 on it first" },
	{ MAGIC(0, "\x04\x22\x4d\x18"), "this is compressed with lz4; run unlz4 on it first" },
	{ MAGIC(0, "DTiJ"),
	  "this is a JIT dump, not a capture; give the perf.data that was recorded with it, and keep the two together" },
	{ MAGIC(0, "*version\n"),
	  "this is an Android method trace; record with `simpleperf record -g` instead" },
};

#define PERF_REPORT                                                                                \
	"this is a `perf report` table, not a capture; " GIVE_CAPTURE                              \
	", or the output of `perf script`"
#define SIMPLEPERF_REPORT "this is a `simpleperf report` table, not a capture; " GIVE_CAPTURE
#define LATE_TRACE_EVENTS "this is Trace Event JSON with other text above it; remove that text"
#define HTML "this is an HTML page, not a capture; " GIVE_CAPTURE

/* A line that starts with `start`, after any blanks, and holds `part`. */
static const struct {
	const char *start, *part, *advice;
} titles[] = {
	{ "# Overhead ", "", PERF_REPORT },
	{ "# Overhead,", "", PERF_REPORT },
	{ "# Children ", "Self", PERF_REPORT },
	{ "# Baseline ", "Delta",
	  "this is a `perf diff` table, not a capture; give `pdb diff` the two perf.data files" },
	{ "Percent", "Source code & Disassembly",
	  "this is a `perf annotate` listing, not a capture; " GIVE_CAPTURE },
	{ "Overhead  ", "", SIMPLEPERF_REPORT },
	{ "Overhead,", "", SIMPLEPERF_REPORT },
	{ "Children  ", "Self", SIMPLEPERF_REPORT },
	{ "Performance counter statistics:", "",
	  "this is a `simpleperf stat` log, which has totals but no samples; give a capture from `simpleperf record -g`" },
	{ ". ... raw event: size ", "", "this is a `perf report -D` dump; " GIVE_CAPTURE },
	{ "magic: PERFILE2", "", "this is the output of `simpleperf dump`; " GIVE_CAPTURE },
	{ "magic: SIMPLEPERF", "",
	  "this is a dump of a `simpleperf report-sample --protobuf` file; give that file itself" },
	{ "run,time,timestamp,cpu,pid,tid,", "",
	  "this is pdb's own table of samples, not a capture; " GIVE_CAPTURE },
	{ "<svg", "xmlns",
	  "this is an SVG picture, not a capture; " GIVE_CAPTURE ", or its folded stacks" },
	{ "<?xml ", "<svg",
	  "this is an SVG picture, not a capture; " GIVE_CAPTURE ", or its folded stacks" },
	{ "<!DOCTYPE html", "", HTML },
	{ "<!doctype html", "", HTML },
	{ "<html", ">", HTML },
	{ "{", "\"traceEvents\"", LATE_TRACE_EVENTS },
	{ "\"traceEvents\"", "[", LATE_TRACE_EVENTS },
	{ "[{", "\"ph\"", LATE_TRACE_EVENTS },
	{ "{\"", "\":", "this is JSON, but has no trace events; " GIVE_CAPTURE },
	{ "version https://git-lfs", "",
	  "this is a Git LFS pointer; fetch the file itself with `git lfs pull`" },
	{ "", "0 T _stext",
	  "this is a list of kernel symbols, not a capture; give it with --kallsyms beside the perf.data" },
};

static const char *by_signature(struct bytes start)
{
	for (size_t i = 0; i < COUNT_OF(signatures); i++) {
		if (start.size >= signatures[i].offset + signatures[i].size &&
		    !memcmp(start.data + signatures[i].offset, signatures[i].magic,
			    signatures[i].size))
			return signatures[i].advice;
	}
	return NULL;
}

/* "12.34%  comm  dso  [.] symbol", which is all that `perf report -q` prints. */
static bool is_report_row(struct str line)
{
	struct str share = str_take_word(&line);
	int64_t unused;
	return str_drop(&share, "%") && str_to_time(share, &unused) &&
	       (str_find(line, " [.] ") || str_find(line, " [k] "));
}

static const char *by_title(struct bytes start)
{
	struct lines lines = lines_of(start);
	for (struct str line; lines.number < TITLE_LINES && lines_take(&lines, &line);) {
		line = str_trim(line);
		/* The text of a folded stack can be anything. */
		if (str_first(line, ';') && is_digit(line.end[-1]))
			continue;
		for (size_t i = 0; i < COUNT_OF(titles); i++) {
			if (str_starts(line, titles[i].start) && str_find(line, titles[i].part))
				return titles[i].advice;
		}
		if (is_report_row(line))
			return PERF_REPORT;
	}
	return NULL;
}

static bool is_empty(struct bytes start)
{
	struct lines lines = lines_of(start);
	for (struct str line; lines_take(&lines, &line);) {
		if (!str_empty(line))
			return false;
	}
	return !lines.skipped;
}

const char *mistaken_file(struct bytes start)
{
	if (is_empty(start))
		return "the file is empty; copy the capture again, or record one with `perf record -g`. `perf stat` writes to standard error, so `> FILE` leaves the file empty; use `perf stat -o FILE` or `2> FILE`";
	const char *advice = by_signature(start);
	if (advice || (advice = by_title(start)))
		return advice;
	if (folded_is_differential(start))
		return "this is a differential folded file, with two counts a line; give `pdb diff` the two files that it was made from";
	return NULL;
}
