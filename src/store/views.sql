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

-- As in run_labels.c: those that were set, and then those that pdb gives.
CREATE VIEW labels AS
SELECT run, key, value FROM (
	SELECT run, key, value, min(rank) FROM (
		SELECT run, substr(key, 7) AS key, value, 1 AS rank FROM fact WHERE key GLOB 'label:*'
		UNION ALL
		SELECT run, CASE key WHEN 'hostname' THEN 'host' WHEN 'arch' THEN 'arch' ELSE 'kernel' END, value, 2
		FROM fact WHERE key IN ('arch', 'hostname', 'kernel_release')
		UNION ALL
		SELECT id, 'date', date(recorded_at / 1000000000, 'unixepoch'), 2 FROM run WHERE recorded_at >= 1000000000)
	GROUP BY run, key)
WHERE value != '';

CREATE VIEW notes AS SELECT run, kind, count, message FROM note;

CREATE VIEW events AS
SELECT r.run, e.name AS event, e.unit, e.derived, r.samples, r.weight, e.view
FROM run_event r JOIN event e ON e.id = r.event;

-- Only for the view below.
CREATE VIEW stack_leaf AS
SELECT k.id AS stack, f.name, f.dso
FROM stack k
JOIN location l ON l.id = k.location
JOIN frame r ON r.id = l.first_frame + l.frame_count - 1
JOIN function f ON f.id = r.function;

-- The leaf is found in subqueries, which cost nothing unless their columns are used.
CREATE VIEW samples AS
SELECT s.id AS sample, p.run, e.name AS event, s.time, p.pid, p.name AS process, t.tid,
	t.name AS comm, s.cpu, s.count, s.weight, s.stack,
	coalesce((SELECT name FROM stack_leaf WHERE stack = s.stack), '[unknown]') AS function,
	(SELECT d.name FROM stack_leaf l JOIN dso d ON d.id = l.dso WHERE l.stack = s.stack) AS dso,
	nullif(s.context, 'unknown') AS context
FROM sample s
LEFT JOIN event e ON e.id = s.event
LEFT JOIN thread t ON t.id = s.thread
LEFT JOIN process p ON p.id = t.process;

CREATE VIEW thread_states AS
SELECT p.run, p.pid, p.name AS process, t.tid, t.name AS comm, i.start_time AS time,
	i.end_time - i.start_time AS duration, i.state, i.cpu, i.stack,
	nullif(i.ending, 'unseen') AS ended_by,
	iif(i.ending LIKE 'thread%', (SELECT tid FROM thread WHERE id = i.waker), NULL) AS waker,
	i.waker_stack
FROM thread_interval i
LEFT JOIN thread t ON t.id = i.thread
LEFT JOIN process p ON p.id = t.process;

CREATE VIEW spans AS
SELECT n.run, coalesce((SELECT f.name FROM location l
		JOIN frame r ON r.id = l.first_frame + l.frame_count - 1
		JOIN function f ON f.id = r.function WHERE l.id = n.location), n.name) AS name,
	n.source, p.pid, p.name AS process, t.tid, t.name AS comm, s.cpu, s.start_time AS time,
	iif(s.status IN ('finished', 'instant'), s.end_time - s.start_time, NULL) AS duration,
	iif(s.status IN ('finished', 'instant'), s.self, NULL) AS self, s.depth, s.status, n.track,
	iif(n.is_asynchronous, s.cookie, NULL) AS cookie
FROM span s
LEFT JOIN span_name n ON n.id = s.name
LEFT JOIN thread t ON t.id = s.thread
LEFT JOIN process p ON p.id = t.process;

-- The walk to the root is a correlated subquery, so that asking for one stack walks only that.
-- It mends frame-pointer chains as src/query/repair.c does, by the flags of src/base/chain.h: it
-- leaves out a link register that is no caller, cuts the chain at junk, and marks each gap.
CREATE VIEW frames AS
SELECT leaf.id AS stack, step.key AS depth, r.id - l.first_frame AS inline_depth,
	coalesce(f.name, '[unknown]') AS function, d.name AS dso, l.address, c.path AS file,
	nullif(r.line, 0) AS line, r.inlined
FROM stack leaf
CROSS JOIN json_each((
	WITH RECURSIVE walk (id, parent, shown, callee) AS (
		SELECT leaf.id, leaf.parent, leaf.location,
			coalesce((SELECT chain FROM location WHERE id = leaf.location), 0)
		UNION ALL
		SELECT up.id, up.parent,
			CASE WHEN chain & 0x20 AND NOT callee & 0x2000 THEN NULL
			WHEN chain & 0x800 AND NOT callee & 0x8000 OR chain & 0x400 AND callee & 0x1000
				OR chain & 0x20000 AND callee & 0x1200
			THEN (SELECT id FROM location WHERE chain & 0x80000)
			WHEN callee & 0x1000 AND NOT chain & 0x20 OR callee & 0x200 AND chain & 0x10000
			THEN (SELECT id FROM location WHERE chain & 0x100000) || ',' || up.location
			ELSE up.location END,
			iif(chain & 0x20 AND NOT callee & 0x2000, callee, coalesce(chain, 0))
		FROM walk JOIN stack up ON up.id = walk.parent JOIN location ON location.id = up.location
		WHERE up.id < walk.id AND NOT callee & 0x4000
			AND shown IS NOT coalesce((SELECT id FROM location WHERE chain & 0x80000), 0))
	SELECT '[' || group_concat(shown) || ']' FROM walk)) step
CROSS JOIN location l ON l.id = step.value
CROSS JOIN frame r ON r.id >= l.first_frame AND r.id < l.first_frame + l.frame_count
LEFT JOIN function f ON f.id = r.function
LEFT JOIN dso d ON d.id = f.dso
LEFT JOIN source_file c ON c.id = r.file;

CREATE VIEW counters AS
SELECT c.run, c.name, c.unit, coalesce(CAST(c.instance AS TEXT), c.instance_name) AS instance,
	p.time + c.time_shift AS time,
	iif(p.divisor = 1, p.dividend, p.dividend * 1.0 / p.divisor) AS value,
	nullif(p.interval, 0) AS interval, c.kind, c.scope, c.instance_name, c.source,
	nullif(p.spread, 0) AS spread, nullif(p.repeats, 0) AS repeats,
	nullif(p.counted_parts, 0) / 1e4 AS counted
FROM counter_point p
LEFT JOIN counter c ON c.id = p.counter;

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
