-- The documented views, which docs/sql.md describes. The tables under them are pdb's own.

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
