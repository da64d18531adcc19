// What `pdb leaks` found: the classes, live bytes over time, and the stacks that still hold memory.
import { commandFor, selectionOptions } from "./command.js";
import { byId, element, fill, findAs, meter, showWarnings, span } from "./dom.js";
import { formatAge, formatCount, formatWeight } from "../../script/numbers.js";
import { drawLeakChart } from "./leak_chart.js";
import { Table } from "./table.js";

/** @import { Store } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * @typedef {{ count: number, bytes: number }} Amount
 * @typedef {[name: string, dso: string, file: string | null, line: number, label: string,
 *     quote: number]} Frame the quote is an index plus 1, or 0
 * @typedef {{ first: number, lines: (string | null)[], advice: string | null }} Quote of source
 *
 * @typedef {object} LeakRow
 * @property {number} bytes outstanding
 * @property {number} count
 * @property {number} allocated
 * @property {number} freed
 * @property {number} oldest in nanoseconds
 * @property {string | null} growth
 * @property {number} bytes_per_second
 * @property {string} trend
 * @property {boolean} sure
 * @property {boolean} imported
 * @property {string} name
 * @property {string | null} process null if there are several; "[softirq]" or "[irq]" if none
 * @property {number | null} pid
 * @property {number} run
 * @property {Frame[]} stack leaf first
 * @property {number} caller the first of its frames that is not the allocator's own
 * @property {number} program the first outside the kernel and the C library; else 0
 * @property {number} before outstanding in the base: bytes, or a count if there are no sizes
 * @property {string | null} grew in the base
 * @property {string | null} change
 * @property {number[]} cells what is outstanding: a thread, a bucket, a count and bytes, in turns
 *
 * @typedef {object} LeakSummary
 * @property {string} by what a row is
 * @property {Quote[]} quotes
 * @property {string} heading
 * @property {string[]} comparison lines about the base; none without one
 * @property {string} preset
 * @property {string[]} alloc_events
 * @property {string[]} free_events
 * @property {string} key
 * @property {string | null} size
 * @property {number | null} seconds
 * @property {{ bytes: number, time: number | null }} peak
 * @property {import("./leak_chart.js").LeakPoint[]} series
 * @property {LeakRow[]} rows
 * @property {string[]} warnings
 * @property {string[]} notes
 *
 * @typedef {"outstanding" | "left_at_exit" | "freed" | "superseded" | "owner_exited" | "unmatched_frees"} LeakClass
 * @typedef {LeakSummary & Record<LeakClass, Amount>} Leaks
 */

/** @type {[LeakClass, string, string][]} */
const LEAK_CLASSES = [
	["outstanding", "Outstanding", "Not freed by the end of the recording"],
	["freed", "Freed", "Allocated and freed within the recording"],
	["left_at_exit", "Left at exit", "The outstanding part whose processes have ended"],
	["superseded", "Superseded", "Allocated again under the same key, so a free was missed"],
	["owner_exited", "Owner exited", "Released with the process that owned it"],
	["unmatched_frees", "Unmatched frees", "As a rule, of allocations from before the recording"],
];

/** @param {LeakRow} row */
function leakVerdict({ trend, sure, growth, imported, change }) {
	const growing = sure ? "steady growth" : "may be growing";
	const text = growth ? growing : trend.replace("one_off", "one-off").replaceAll("_", " ");
	const calm = trend === "gone" ? "better" : "quiet";
	const remarks = [change && `, ${change}`, imported && ", imported"];
	return span(growth && sure ? "worse" : growth ? "" : calm, text, ...remarks);
}

/**
 * Never rounded to all or nothing.
 * @param {LeakRow} row
 */
function freedPercent({ freed, allocated, count }) {
	if (!count && freed && freed === allocated) return 100;
	return freed && Math.min(99, Math.max(1, Math.round((100 * freed) / allocated)));
}

/** @param {LeakRow} row */
function leakOrigin({ name, stack, caller, program }) {
	const first = Math.max(caller + 1, program);
	const callers = stack.slice(first, first + 4).map(([outer]) => ` ← ${outer}`);
	const gap = first > caller + 1 && " ← …";
	return element("span", { title: name }, name, span("quiet", gap, ...callers));
}

/**
 * @param {Leaks} leaks
 * @param {boolean} isPart of the allocations, of which only what is outstanding is known
 * @returns {TableColumn<LeakRow>[]}
 */
function leakColumns({ size, seconds: length, outstanding, comparison, rows, by }, isPart) {
	const isCompared = comparison.length > 0 && !isPart;
	const seconds = isPart ? null : length;
	/** @type {(TableColumn<LeakRow> | false)[]} */
	const columns = [
		rows.some(({ run }) => run !== rows[0].run) && {
			heading: "Run",
			className: "number",
			cell: (row) => `${row.run}`,
			order: (row) => -row.run,
		},
		isCompared && {
			heading: "Before",
			className: "number",
			cell: (row) => row.before > 0 && formatWeight(row.before, size ? "bytes" : "count"),
			order: (row) => row.before,
		},
		isCompared && { heading: "Grew", className: "number optional", cell: (row) => row.grew, order: (row) => row.grew ? row.before : 0 },
		size !== null && {
			heading: "Bytes",
			className: "number share",
			cell: (row) => meter(formatWeight(row.bytes, "bytes"), row.bytes / (outstanding.bytes || 1)),
			order: (row) => row.bytes,
		},
		{
			heading: "Count",
			className: "number",
			cell: (row) => formatCount(row.count),
			order: (row) => row.count,
		},
		!isPart && {
			heading: "Freed",
			className: "number optional",
			cell: (row) => row.allocated > 0 && `${freedPercent(row)}%`,
			order: freedPercent,
		},
		seconds !== null && !isCompared && {
			heading: "Oldest",
			className: "number optional",
			cell: (row) => formatAge(row.oldest),
			order: (row) => row.oldest,
		},
		seconds !== null && {
			heading: "Growth",
			className: "number optional",
			cell: (row) => row.growth,
			order: (row) => row.bytes_per_second,
		},
		seconds !== null && {
			heading: "Verdict",
			className: "",
			cell: leakVerdict,
			order: (row) => row.trend,
		},
		{
			heading: by === "stack" ? "Allocated by" : by[0].toUpperCase() + by.slice(1),
			className: "name",
			cell: by === "stack" ? leakOrigin : (row) => row.name,
			order: (row) => row.name,
		},
	];
	return columns.flatMap((column) => column || []);
}

/** @param {Leaks} leaks */
function showLeakSummary(leaks) {
	const { peak, size } = leaks;
	/** @type {(label: string, title: string, large: string, small: string | false) => HTMLElement} */
	const figure = (label, title, large, small) =>
		element(
			"div",
			{ title },
			span("quiet", label),
			element("b", {}, large),
			span("quiet", small),
		);
	const shown = LEAK_CLASSES.filter(([key], i) => i < 2 || leaks[key].count);
	const figures = shown.map(([key, label, title]) => {
		const { count, bytes } = leaks[key];
		const noun = `${key === "unmatched_frees" ? "free" : "allocation"}${count === 1 ? "" : "s"}`;
		return bytes
			? figure(label, title, formatWeight(bytes, "bytes"), `${formatCount(count)} ${noun}`)
			: figure(label, title, formatCount(count), noun);
	});
	const when = peak.time !== null && `at ${formatAge(peak.time * 1e9)}`;
	if (size)
		figures.push(
			figure(
				"Peak",
				"The most that was live at once",
				formatWeight(peak.bytes, "bytes"),
				when,
			),
		);
	fill(byId("leak-classes"), ...figures);
	fill(byId("leak-heading"), leaks.heading);
	fill(byId("leak-comparison"), ...leaks.comparison.map((text) => element("p", {}, text)));
	const pairing = `Paired ${leaks.alloc_events.join(", ")} with ${leaks.free_events.join(", ") || "nothing"} by ${leaks.key}`;
	fill(
		byId("leak-notes"),
		...[pairing, ...leaks.notes.map((note) => `Note: ${note}`)].map((text) =>
			element("p", {}, text),
		),
	);
	showWarnings("leak-warnings", leaks.warnings);
}

/**
 * @param {Store} store
 * @param {Leaks} leaks
 * @param {Frame | undefined} frame
 */
function showLeakSource(store, leaks, frame) {
	const [name, dso, file, line, , quote] = frame ?? ["", "", null, 0, "", 0];
	const routine = frame ? store.routineNamed([name], dso) : 0;
	byId("leak-reveal").hidden = !routine;
	byId("leak-reveal").onclick = () => store.reveal(routine, leaks.alloc_events);
	fill(byId("leak-place"), file && line ? `${file}:${line}` : dso);
	const { first = 0, lines = [], advice = null } = leaks.quotes[quote - 1] ?? {};
	const rows = lines.map((text, i) =>
		element(
			"tr",
			{ ariaCurrent: first + i === line ? "true" : null },
			element("td", { className: "number quiet" }, `${first + i}`),
			element("td", { className: "text" }, text),
		),
	);
	showWarnings("leak-source-warning", rows.length && advice ? [advice] : []);
	const absence = !file ? "There is no line for this frame; the Recording tab says why." : `No source${advice ? `: ${advice}` : " is in this report"}.`;
	fill(
		byId("leak-source"),
		rows.length ? element("table", {}, element("tbody", {}, ...rows)) : frame ? element("p", { className: "empty" }, absence) : null,
	);
}

/**
 * @param {Store} store
 * @param {Leaks} leaks
 * @param {LeakRow} row
 */
function showLeakStack(store, leaks, { stack, caller, process, pid, run }) {
	const hasRuns = leaks.rows.some((other) => other.run !== run);
	const owner = process === null ? "several processes" : `${process} ${pid ?? ""}`;
	fill(byId("leak-owner"), owner, hasRuns && `, run ${run}`);
	/** @type {Table<number>} */
	const table = new Table(byId("leak-stack"), {
		empty: "These allocations have no stack.",
		choose: (i) => choose(i),
		followsFocus: true,
	});
	/** @param {number} i */
	const choose = (i) => {
		table.mark(i);
		showLeakSource(store, leaks, stack[i]);
	};
	/** @param {number} i */
	const name = (i) => {
		const [, , , , label] = stack[i];
		return element(
			i === caller ? "b" : "span",
			{ className: i < caller ? "quiet" : "", title: label },
			label,
		);
	};
	/** @param {number} i */
	const place = (i) => {
		const [, dso, file, line] = stack[i];
		return file && line ? `${file}:${line}` : dso;
	};
	const columns = [
		{ heading: "Function", className: "name", cell: name },
		{ heading: "Where", className: "binary", cell: place },
	];
	table.show(columns, [...stack.keys()]);
	const quoted = stack.findIndex(([, , , , , quote], i) => i >= caller && leaks.quotes[quote - 1]?.lines.length);
	choose(stack[caller]?.[5] || quoted < 0 ? caller : quoted);
}

/**
 * The rows with only what the selected threads allocated in the selected range.
 * @param {Store} store
 * @param {LeakRow[]} rows
 */
function selectedLeakRows({ state: { threads, range } }, rows) {
	const [from, to] = range ?? [0, Infinity];
	const kept = new Set(threads);
	return rows.map((row) => {
		const part = { ...row, count: 0, bytes: 0 };
		for (let i = 0; i < row.cells.length; i += 4) {
			const [thread, bucket, count, bytes] = row.cells.slice(i, i + 4);
			if (bucket < from || bucket >= to || (kept.size && !kept.has(thread))) continue;
			part.count += count;
			part.bytes += bytes;
		}
		return part;
	});
}

/** @param {LeakRow[]} rows */
function likelyLeak(rows) {
	const growing = rows.filter(({ growth }) => growth);
	return growing.find(({ sure }) => sure) ?? growing[0] ?? rows[0];
}

/**
 * @param {Store} store
 * @param {Leaks[]} parts one for each family and way to group its rows
 */
export function mountLeaks(store, parts) {
	const [family, by] = ["leak-family", "leak-by"].map((id) => findAs(id, HTMLSelectElement));
	const presets = [...new Set(parts.map(({ preset }) => preset))];
	const groupings = () => parts.filter(({ preset }) => preset === (presets[store.state.leakFamily] ?? presets[0]));
	const current = () => groupings().find((leaks) => leaks.by === store.state.leakBy) ?? groupings()[0];
	/** @type {LeakRow[]} */
	let rows = [];
	/** @type {Table<LeakRow>} */
	const table = new Table(byId("leak-rows"), {
		empty: "Nothing is outstanding.",
		sortBy: parts.some(({ comparison }) => comparison.length) ? undefined : "Bytes",
		choose: (row) => store.update({ leakRow: rows.indexOf(row) }),
		followsFocus: true,
	});
	const show = () => {
		const leaks = current();
		const isPart = store.state.threads.length > 0 || store.state.range !== null;
		rows = isPart ? selectedLeakRows(store, leaks.rows) : leaks.rows;
		const shown = rows.filter(({ count }) => count || !isPart);
		const [count, bytes] = /** @type {const} */ (["count", "bytes"]).map((key) => shown.reduce((sum, row) => sum + row[key], 0));
		showLeakSummary(leaks);
		table.show(leakColumns(leaks, isPart), shown);
		family.selectedIndex = presets.indexOf(leaks.preset);
		fill(by, ...groupings().map((other) => element("option", { selected: other === leaks }, other.by)));
		fill(byId("leak-selection"), isPart && `${formatWeight(bytes, "bytes")} in ${formatCount(count)} of the selected allocations`);
		byId("leak-clear").hidden = !isPart;
		const options = selectionOptions(store, [["--preset", leaks.preset], ["--by", leaks.by]]);
		const own = options?.filter(([name]) => !["--event", "--weight"].includes(name)).flat();
		fill(byId("leak-command"), own ? commandFor(store.profile, "leaks", own) : null);
	};
	const showChosen = () => {
		const row = table.rows.find((shown) => shown === rows[store.state.leakRow]) ?? likelyLeak(table.rows);
		table.mark(row);
		byId("leak-detail").hidden = !row?.stack.length;
		if (row) showLeakStack(store, current(), row);
	};
	fill(family, ...presets.map((preset) => element("option", {}, preset)));
	family.hidden = presets.length < 2;
	family.onchange = () => store.update({ leakFamily: family.selectedIndex, leakRow: -1 });
	by.onchange = () => store.update({ leakBy: by.value, leakRow: -1 });
	byId("leak-clear").onclick = () => store.update({ threads: [], range: null });
	// The profile's selection changes often, and matters here only when this tab is shown.
	const ifShown = (/** @type {() => void} */ action) => () => store.state.tab === "leaks" && action();
	store.watch(["tab", "leakFamily", "leakBy", "threads", "range"], ifShown(show));
	store.watch(["tab", "leakFamily", "leakBy", "threads", "range", "leakRow"], ifShown(showChosen));
	store.watch(["look", "tab", "leakFamily"], () => drawLeakChart(current().series));
}
