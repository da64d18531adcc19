// What was recorded: the page's heading, and the tab that has the details.
import { byId, element, fill, showWarnings, span } from "./dom.js";
import { counted, formatAge, formatCount, formatShare, formatWeight } from "../../script/numbers.js";
import { Table } from "./table.js";

/** @import { Profile } from "./profile.js" */
/** @import { Unit } from "../../script/numbers.js" */
/** @import { Store } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * @typedef {object} Info as `pdb info --format json` has it, whatever the report's filters
 * @property {number} samples
 * @property {number} duration in nanoseconds
 * @property {number} frames
 * @property {number} named_frames
 * @property {number} lost
 * @property {{ name: string, samples: number, weight: number, unit: Unit, sampled: string,
 *     call_graph: string, fields: string[] }[]} events
 * @property {{ outcome: string, dso: string | null, samples: number }[]} stacks
 * @property {{ run: number, cpu: number, khz: number | null, duration: number }[]} frequencies
 * @property {{ dso: string, samples: number, unnamed_samples: number, status: string,
 *     source: string | null, looked: string[], fix: string | null }[]} binaries
 */

/** @type {Record<string, string>} */
const TERMS = {
	weight: "What the samples stand for: time, cycles, or the number of events.",
	chain: "The kernel followed frame pointers, so code that keeps none has gaps in its stacks.",
	lbr: "The CPU kept the latest calls, so deep stacks lack their outer frames.",
	dwarf: "A piece of the stack was copied with each sample, and pdb unwound that.",
	none: "The samples have no callers.",
	unnamed: "Samples that were taken in code for which no symbol was found.",
	verified: "The file has the build id that was recorded.",
	unverified: "The file was used, but there was no build id to compare.",
	recorded: "The names are those in the capture itself.",
	stripped: "The file was found, but names only the functions that it exports.",
	"not found": "No file was found for it.",
	mismatch: "The files that were found are of another build, and would give wrong names.",
	"wrong architecture": "The files that were found are for another CPU.",
	hidden: "The kernel withheld its addresses from the recorder.",
	"in no map": "These addresses lie in no file that the capture knows.",
	complete: "It reached the start of the program or the thread.",
	"dump too small": "The next frame lay outside the copied part of the stack.",
	"binary missing": "The frame is in a file that was not found.",
	"no rule": "Neither a table nor the code says where the caller is.",
	"bad frame": "Unwinding led to an address that cannot be a caller.",
	"other stack": "The callers are on another stack, which the dump does not hold.",
	unsupported: "pdb does not unwind this CPU, or the sample has no registers.",
};

/**
 * @param {string} id
 * @param {string[]} words those that the table above it uses
 */
function explainTerms(id, words) {
	const known = [...new Set(words)].filter((word) => Object.hasOwn(TERMS, word));
	fill(byId(id), ...known.flatMap((word) => [element("dt", {}, word), element("dd", {}, TERMS[word])]));
}

/**
 * @template Row
 * @param {string} id
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 */
function showPlainTable(id, columns, rows) {
	/** @type {Table<Row>} */
	const table = new Table(byId(id), { empty: "None" });
	table.show(columns, rows);
}

const HEADING_FACTS = ["arch", "kernel_release", "recorder"];

/** @param {Store} store */
function showHeading(store) {
	const { title, facts, filters, moved, warnings } = store.profile;
	const runs = new Set(facts.map(({ run }) => run)).size;
	const parts = HEADING_FACTS.flatMap((wanted) => {
		const values = new Set(facts.filter(({ key }) => key === wanted).map(({ value }) => value));
		return values.size === 1 ? [...values] : [];
	});
	if (runs > 1) parts.unshift(counted(runs, "run"));
	document.title = `${title} · pdb report`;
	fill(byId("title"), title);
	fill(byId("subtitle"), parts.join(" · "));
	byId("filters").hidden = !filters;
	fill(byId("filter-options"), filters);
	byId("moved").hidden = !moved;
	fill(byId("moved"), moved);
	showWarnings("warnings", warnings);
	for (const item of byId("warnings").children) {
		const [text, pointer] = (item.textContent ?? "").split(/; `pdb info[^`]*`/);
		const onclick = () => store.update({ tab: "recording" });
		if (pointer) fill(item, `${text}.`, element("button", { onclick }, "See why"));
	}
}

/** @param {Profile} profile */
function showFacts({ facts, clock }) {
	const hasRuns = facts.some(({ run }) => run !== facts[0].run);
	const list = byId("facts");
	facts.forEach(({ run, key, value }, i) => {
		if (hasRuns && run !== facts[i - 1]?.run)
			list.append(element("dt", { className: "run" }, `Run ${run}`), element("dd", {}));
		list.append(element("dt", {}, key.replaceAll("_", " ")), element("dd", {}, value));
	});
	const step = formatWeight(clock.step, "ns");
	fill(byId("resolution"), clock.count > 0 && `Ranges of time snap to steps of ${step}.`);
}

/** @param {Info} info */
function showOverview({ samples, duration, frames, named_frames, lost }) {
	const parts = [
		counted(samples, "sample") + (duration ? ` over ${formatAge(duration)}` : ""),
		frames > 0 && `${formatShare(named_frames, frames)} of frames named`,
		lost ? `${counted(lost, "record")} lost` : "no records lost",
	];
	fill(byId("overview"), parts.filter(Boolean).join(", "));
}

/** @param {Info} info */
function showEvents({ events }) {
	showPlainTable(
		"events",
		[
			{ heading: "Samples", className: "number", cell: (row) => formatCount(row.samples) },
			{ heading: "Weight", className: "number", cell: (row) => formatWeight(row.weight, row.unit) },
			{ heading: "Sampled", className: "", cell: (row) => row.sampled },
			{ heading: "Stacks", className: "", cell: (row) => row.call_graph },
			{ heading: "Event", className: "prose", cell: (row) => span("", row.name, span("quiet", row.fields.length > 0 && ` · ${row.fields.join(", ")}`)) },
		],
		events,
	);
	explainTerms("event-terms", ["weight", ...events.map(({ call_graph }) => call_graph)]);
}

/** @param {Info} info */
function showStacks({ stacks }) {
	/** @param {{ outcome: string }} row */
	const outcome = (row) => row.outcome.replaceAll("_", " ");
	byId("stack-list").hidden = !stacks.length;
	showPlainTable(
		"stacks",
		[
			{ heading: "Samples", className: "number", cell: (row) => formatCount(row.samples) },
			{ heading: "Outcome", className: "", cell: outcome },
			{ heading: "Stopped in", className: "name", cell: (row) => row.dso },
		],
		stacks,
	);
	explainTerms("stack-terms", stacks.map(outcome));
}

/** @param {Info} info */
function showFrequencies({ frequencies }) {
	byId("frequency-list").hidden = !frequencies.length;
	showPlainTable(
		"frequencies",
		[
			{ heading: "Run", className: "number", cell: (row) => `${row.run}` },
			{ heading: "CPU", className: "number", cell: (row) => `${row.cpu}` },
			{ heading: "Time", className: "number", cell: (row) => formatAge(row.duration) },
			{ heading: "Frequency", className: "name", cell: (row) => (row.khz ? `${formatCount(row.khz / 1000)} MHz` : "unknown") },
		],
		frequencies,
	);
}

/** @param {Info} info */
function showBinaries({ binaries }) {
	/** @type {Table<Info["binaries"][number]>} */
	const table = new Table(byId("binaries"), { empty: "None", sortBy: "Samples" });
	table.show(
		[
			{
				heading: "Samples",
				className: "number",
				cell: (row) => formatCount(row.samples),
				order: (row) => row.samples,
			},
			{
				heading: "Unnamed",
				className: "number",
				cell: (row) => row.unnamed_samples > 0 && formatCount(row.unnamed_samples),
				order: (row) => row.unnamed_samples,
			},
			{
				heading: "Binary",
				className: "prose",
				cell: (row) => row.dso,
				order: (row) => row.dso,
			},
			{
				heading: "Symbols",
				className: "prose",
				cell: (row) =>
					span("", row.status, span("quiet", row.source && ` · ${row.source}`, row.fix && ` · ${row.fix}`)),
			},
			{ heading: "Where pdb looked", className: "prose lines", cell: (row) => span("quiet", (row.fix || row.unnamed_samples > 0) && row.looked.join("\n")) },
		],
		binaries,
	);
	explainTerms("binary-terms", ["unnamed", ...binaries.map(({ status }) => status)]);
}

/** @param {Profile} profile */
function showSources({ sources }) {
	/** @type {Table<Profile["sources"][number]>} */
	const table = new Table(byId("sources"), { empty: "None" });
	byId("source-list").hidden = !sources.length;
	table.show(
		[
			{ heading: "File", className: "prose", cell: (row) => row.path ?? row.name },
			{
				heading: "In this report",
				className: "prose",
				cell: (row) =>
					row.path ? "the lines of hot functions, and those around leaks" : span("quiet", `nothing: ${row.advice}`),
			},
		],
		[...sources].sort((a, b) => Number(!a.path) - Number(!b.path)),
	);
}

/**
 * @param {Store} store
 * @param {Info} info
 */
export function showRecording(store, info) {
	const { profile } = store;
	showHeading(store);
	showOverview(info);
	showStacks(info);
	showFrequencies(info);
	showFacts(profile);
	showEvents(info);
	showBinaries(info);
	showSources(profile);
}
