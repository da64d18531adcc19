// What `pdb leaks` found: the classes, live bytes over time, and the stacks that still hold memory.
import { byId, element, fill, findAs, meter, showWarnings, span } from "./dom.js";
import { formatAge, formatCount, formatWeight } from "../../script/numbers.js";
import { drawLeakChart } from "./leak_chart.js";
import { Table } from "./table.js";

/** @import { Store } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * @typedef {{ count: number, bytes: number }} Amount
 * @typedef {[name: string, dso: string, file: string | null, line: number, label: string]} Frame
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
 *
 * @typedef {object} LeakSummary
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
 * @returns {TableColumn<LeakRow>[]}
 */
function leakColumns({ size, seconds, outstanding, comparison }) {
	const isCompared = comparison.length > 0;
	/** @type {(TableColumn<LeakRow> | false)[]} */
	const columns = [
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
		{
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
		{ heading: "Allocated by", className: "name", cell: leakOrigin, order: (row) => row.name },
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
 * @param {LeakRow} row
 */
function showLeakStack(store, leaks, { stack, caller, process, pid, run }) {
	const hasRuns = leaks.rows.some((other) => other.run !== run);
	const owner = process === null ? "several processes" : `${process} ${pid ?? ""}`;
	fill(byId("leak-owner"), owner, hasRuns && `, run ${run}`);
	/** @type {Table<number>} */
	const table = new Table(byId("leak-stack"), {
		empty: "These allocations have no stack.",
		choose: (i) => store.reveal([stack[i][0]], stack[i][1], leaks.alloc_events),
	});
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
	table.mark(caller);
}

/**
 * @param {Store} store
 * @param {Leaks[]} families
 */
export function mountLeaks(store, families) {
	const choice = findAs("leak-family", HTMLSelectElement);
	const current = () => families[choice.selectedIndex];
	/** @param {LeakRow} row */
	const choose = (row) => {
		table.mark(row);
		showLeakStack(store, current(), row);
	};
	/** @type {Table<LeakRow>} */
	const table = new Table(byId("leak-rows"), {
		empty: "Nothing is outstanding.",
		sortBy: families.some(({ comparison }) => comparison.length) ? undefined : "Bytes",
		choose,
		followsFocus: true,
	});
	const show = () => {
		const leaks = current();
		showLeakSummary(leaks);
		drawLeakChart(leaks.series);
		table.show(leakColumns(leaks), leaks.rows);
		byId("leak-detail").hidden = !leaks.rows.length;
		if (leaks.rows.length) choose(leaks.rows[0]);
	};
	fill(choice, ...families.map(({ preset }) => element("option", {}, preset)));
	choice.hidden = families.length < 2;
	choice.onchange = show;
	show();
	store.watch(["look", "tab"], () => drawLeakChart(current().series));
}
