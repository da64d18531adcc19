// What was recorded: the page's heading, and the tab that has the details.
import { byId, element, fill, showWarnings, span } from "./dom.js";
import { counted, formatCount, formatWeight } from "../../script/numbers.js";
import { Table } from "./table.js";

/** @import { Profile, RecordedEvent } from "./profile.js" */

const HEADING_FACTS = ["arch", "kernel_release", "recorder"];

/** @param {Profile} profile */
function showHeading({ title, facts, filters, moved, warnings }) {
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

/** @param {Profile} profile */
function showEvents({ events }) {
	/** @type {Table<RecordedEvent>} */
	const table = new Table(byId("events"), { empty: "None" });
	table.show(
		[
			{ heading: "Samples", className: "number", cell: (row) => formatCount(row.samples) },
			{
				heading: "Weight",
				className: "number",
				cell: (row) => formatWeight(row.weight, row.unit),
			},
			{ heading: "Event", className: "name", cell: (row) => row.name },
		],
		events.filter(({ samples }) => samples),
	);
}

/** @param {Profile} profile */
function showBinaries({ binaries }) {
	/** @type {Table<Profile["binaries"][number]>} */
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
				cell: (row) => row.unnamed > 0 && formatCount(row.unnamed),
				order: (row) => row.unnamed,
			},
			{
				heading: "Binary",
				className: "prose",
				cell: (row) => row.name,
				order: (row) => row.name,
			},
			{
				heading: "Symbols",
				className: "prose",
				cell: (row) =>
					span("", row.status, span("quiet", row.advice && ` · ${row.advice}`)),
			},
		],
		binaries,
	);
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
					row.path ? "the lines of the hottest functions" : span("quiet", `nothing: ${row.advice}`),
			},
		],
		[...sources].sort((a, b) => Number(!a.path) - Number(!b.path)),
	);
}

/** @param {Profile} profile */
export function showRecording(profile) {
	showHeading(profile);
	showFacts(profile);
	showEvents(profile);
	showBinaries(profile);
	showSources(profile);
}
