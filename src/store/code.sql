-- What `annotate` needs, for each function with samples of its own. src/store/code.h explains the
-- columns. ranges, places, lines and targets hold the members of their rows as LEB128 numbers,
-- and each offset there counts from that of the row before.
CREATE TABLE IF NOT EXISTS code (
	id INTEGER PRIMARY KEY, dso INTEGER, offset INTEGER, size INTEGER, quality INTEGER,
	address INTEGER, big_endian INTEGER, data_big_endian INTEGER, bytes BLOB, ranges BLOB,
	places BLOB, lines BLOB, targets BLOB);
CREATE INDEX IF NOT EXISTS code_by_offset ON code (dso, offset, size);
-- Paths of source files, and mangled names.
CREATE TABLE IF NOT EXISTS code_name (id INTEGER PRIMARY KEY, text TEXT);
