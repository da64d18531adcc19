-- Format version 1. The tables are pdb's own business; the views at the end are the interface,
-- and docs/sql.md describes them. src/store/catalog.h explains the columns.
-- Ids count up from 1 without gaps. Addresses are 64-bit patterns, so the kernel's are negative.

CREATE TABLE run (
	id INTEGER PRIMARY KEY, start_time INTEGER, end_time INTEGER, recorded_at INTEGER,
	first_sample INTEGER, last_sample INTEGER, in_time_order INTEGER);
CREATE TABLE fact (id INTEGER PRIMARY KEY, run INTEGER, key TEXT, value TEXT);
CREATE TABLE note (id INTEGER PRIMARY KEY, run INTEGER, kind TEXT, count INTEGER, message TEXT);

CREATE TABLE event (
	id INTEGER PRIMARY KEY, name TEXT, unit TEXT, is_tracepoint INTEGER, derived INTEGER,
	counts_unknown INTEGER, view TEXT);
CREATE TABLE run_event (
	id INTEGER PRIMARY KEY, run INTEGER, event INTEGER, period INTEGER, frequency INTEGER,
	call_graph TEXT, samples NUMERIC, weight NUMERIC);
-- Event E's values are in a table field_values_E, keyed by sample. Field F is its column
-- value_F, and a field of type 'code' has a column location_F as well.
CREATE TABLE field (id INTEGER PRIMARY KEY, event INTEGER, name TEXT, type TEXT);

CREATE TABLE process (
	id INTEGER PRIMARY KEY, run INTEGER, pid INTEGER, name TEXT, start_time INTEGER,
	end_time INTEGER, ended_by_exec INTEGER);
CREATE TABLE thread (id INTEGER PRIMARY KEY, process INTEGER, tid INTEGER, name TEXT);

CREATE TABLE dso (
	id INTEGER PRIMARY KEY, run INTEGER, kind TEXT, path TEXT, name TEXT, build_id TEXT,
	inode INTEGER, inode_generation INTEGER, pid INTEGER, map_start INTEGER, map_length INTEGER,
	map_offset INTEGER, anchor_symbol TEXT, has_recorded_names INTEGER, status TEXT, source TEXT,
	detail TEXT);
CREATE TABLE function (
	id INTEGER PRIMARY KEY, dso INTEGER, name TEXT, address INTEGER, size INTEGER);
CREATE TABLE source_file (id INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE frame (
	id INTEGER PRIMARY KEY, function INTEGER, file INTEGER, line INTEGER, inlined INTEGER);
CREATE TABLE location (
	id INTEGER PRIMARY KEY, dso INTEGER, is_return INTEGER, has_offset INTEGER,
	had_mode_bit INTEGER, offset INTEGER, address INTEGER, first_frame INTEGER,
	frame_count INTEGER, samples NUMERIC);
CREATE TABLE unwind_tally (
	id INTEGER PRIMARY KEY, run INTEGER, outcome TEXT, dso INTEGER, samples INTEGER);

-- A parent's id is smaller than its child's, and 0 at a root.
CREATE TABLE stack (id INTEGER PRIMARY KEY, parent INTEGER, location INTEGER);
CREATE TABLE sample (
	id INTEGER PRIMARY KEY, event INTEGER, time INTEGER, thread INTEGER, cpu INTEGER,
	stack INTEGER, count NUMERIC, weight NUMERIC);
-- The samples again, with their fields, as pdb itself reads them. src/store/sample_block.h explains
-- the blob. No block spans two runs.
CREATE TABLE sample_block (first_sample INTEGER PRIMARY KEY, samples BLOB);
-- The samples, summed by thread and stack. src/store/total_block.h explains the blob.
CREATE TABLE total_block (event INTEGER, totals BLOB);
-- The samples, summed by where they were taken, for the view `functions`.
CREATE TABLE leaf_total (
	run INTEGER, event INTEGER, location INTEGER, samples NUMERIC, weight NUMERIC);

CREATE VIEW runs AS
SELECT id AS run, start_time, end_time,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'path') AS path,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'format') AS format,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'arch') AS arch,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'hostname') AS hostname,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'kernel_release') AS kernel_release,
	(SELECT value FROM fact WHERE fact.run = run.id AND key = 'command') AS command
FROM run;

CREATE VIEW notes AS SELECT run, kind, count, message FROM note;

CREATE VIEW events AS
SELECT r.run, e.name AS event, e.unit, e.derived, r.samples, r.weight, e.view
FROM run_event r JOIN event e ON e.id = r.event;

CREATE VIEW samples AS
SELECT s.id AS sample, p.run, e.name AS event, s.time, p.pid, p.name AS process, t.tid,
	t.name AS comm, s.cpu, s.count, s.weight, s.stack,
	coalesce(f.name, '[unknown]') AS function, d.name AS dso
FROM sample s
LEFT JOIN event e ON e.id = s.event
LEFT JOIN thread t ON t.id = s.thread
LEFT JOIN process p ON p.id = t.process
LEFT JOIN stack k ON k.id = s.stack
LEFT JOIN location l ON l.id = k.location
LEFT JOIN frame r ON r.id = l.first_frame + l.frame_count - 1
LEFT JOIN function f ON f.id = r.function
LEFT JOIN dso d ON d.id = f.dso;

-- The walk to the root is a correlated subquery, so that asking for one stack walks only that.
CREATE VIEW frames AS
SELECT leaf.id AS stack, step.key AS depth, r.id - l.first_frame AS inline_depth,
	coalesce(f.name, '[unknown]') AS function, d.name AS dso, l.address, c.path AS file,
	nullif(r.line, 0) AS line, r.inlined
FROM stack leaf
CROSS JOIN json_each((
	WITH RECURSIVE walk (id, parent, location) AS (
		SELECT leaf.id, leaf.parent, leaf.location
		UNION ALL
		SELECT up.id, up.parent, up.location FROM walk JOIN stack up ON up.id = walk.parent
		WHERE up.id < walk.id)
	SELECT '[' || group_concat(location) || ']' FROM walk)) step
CROSS JOIN location l ON l.id = step.value
CROSS JOIN frame r ON r.id >= l.first_frame AND r.id < l.first_frame + l.frame_count
LEFT JOIN function f ON f.id = r.function
LEFT JOIN dso d ON d.id = f.dso
LEFT JOIN source_file c ON c.id = r.file;

CREATE VIEW functions AS
SELECT o.run, e.name AS event, coalesce(f.name, '[unknown]') AS function, d.name AS dso,
	total(o.samples) AS self_samples, total(o.weight) AS self_weight
FROM leaf_total o
JOIN event e ON e.id = o.event
JOIN location l ON l.id = o.location
JOIN frame r ON r.id = l.first_frame + l.frame_count - 1
JOIN function f ON f.id = r.function
JOIN dso d ON d.id = f.dso
GROUP BY 1, 2, 3, 4;
