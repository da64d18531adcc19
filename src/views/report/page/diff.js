// What `pdb diff` found between --base and this profile.
import { byId, choiceButtons, element, fill, findAs, showWarnings, span } from "./dom.js";
import { formatCount, formatShare, formatWeight } from "../../script/numbers.js";
import { findFunctions } from "./store.js";
import { Table } from "./table.js";

/** @import { Store } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * @typedef {object} Measure of weight per run, or of shares when the diff is normalized
 * @property {number} before
 * @property {number} after
 * @property {string} change
 * @property {string} interval
 * @property {string} verdict
 *
 * @typedef {Measure & { id: number, name: string, shown: string, dso: string }} DiffRow
 * @typedef {[row: number, before: number, after: number]} DiffCaller the row is -1 for no caller
 *
 * @typedef {object} Diff
 * @property {string} event
 * @property {import("../../script/numbers.js").Unit} unit
 * @property {boolean} normalized
 * @property {number} min_change in percent
 * @property {number} noise
 * @property {string} basis
 * @property {string} before_text
 * @property {string} after_text
 * @property {string} overall_text
 * @property {{ verdict: string }} overall
 * @property {string[]} warnings
 * @property {{ text: string, verdict: string }[]} moves where moved cost is judged
 * @property {{ name: string, shown: string, dso: string, self: Measure, total: Measure,
 *     callers: DiffCaller[] }[]} rows
 */

const VERDICTS = ["slower", "faster", "moved", "same", "unsure"];

/** @param {{ verdict: string }} measure */
function verdictClass({ verdict }) {
	return verdict === "slower" ? "worse" : verdict === "faster" ? "better" : "quiet";
}

/** @param {Measure} measure */
function distance({ before, after }) {
	return Math.abs(after - before);
}

/**
 * @param {Diff} diff
 * @param {number} widest the largest difference
 * @returns {TableColumn<DiffRow>[]}
 */
function diffColumns({ normalized, unit }, widest) {
	/** @param {number} cost */
	const amount = (cost) => (normalized ? formatShare(cost, 1) : formatWeight(cost, unit));
	/** @param {DiffRow} row */
	const bar = (row) => {
		const made = span(`swing ${verdictClass(row)}`);
		const width = (50 * distance(row)) / (widest || 1);
		made.style.width = `${width}%`;
		made.style.marginLeft = `${row.after < row.before ? 50 - width : 50}%`;
		return made;
	};
	/** @param {DiffRow} row */
	const difference = (row) =>
		distance(row) > 0 && `${row.after < row.before ? "-" : "+"}${amount(distance(row))}`;
	return [
		{
			heading: "Verdict",
			className: "",
			cell: (row) => span(verdictClass(row), row.verdict),
			order: (row) => VERDICTS.indexOf(row.verdict),
		},
		{
			heading: "Before",
			className: "number optional",
			cell: (row) => amount(row.before),
			order: (row) => row.before,
		},
		{
			heading: "After",
			className: "number optional",
			cell: (row) => amount(row.after),
			order: (row) => row.after,
		},
		{
			heading: "Difference",
			className: "number",
			cell: difference,
			order: (row) => row.after - row.before,
		},
		{ heading: "", className: "swings optional", cell: bar },
		{
			heading: "Change",
			className: "number",
			cell: (row) => span(verdictClass(row), row.change),
			order: (row) => row.after / row.before,
		},
		{
			heading: "Interval",
			className: "number optional",
			cell: (row) => span("quiet", row.interval),
		},
		{
			heading: "Function",
			className: "name",
			cell: ({ name, shown, dso }) => element("span", { title: `${name}\n${dso}` }, span("", shown), span("quiet", ` · ${dso}`)),
			order: (row) => row.shown,
		},
	];
}

/** @param {Diff} diff */
function showDiffSummary(diff) {
	fill(byId("diff-event"), diff.event);
	fill(byId("diff-before"), diff.before_text);
	fill(byId("diff-after"), diff.after_text);
	fill(
		byId("diff-overall"),
		span(verdictClass(diff.overall).replace("quiet", ""), diff.overall_text),
	);
	showWarnings("diff-warnings", diff.warnings);
	const hasIntervals = diff.basis === "runs" || diff.basis === "assumed";
	fill(
		byId("diff-notes"),
		...diff.moves.map((move) => span(verdictClass(move), `${move.text}. `)),
		diff.normalized ? "Costs are shares of each side. " : "Costs are per run. ",
		hasIntervals &&
			`Intervals are 95%, over all rows at once, and “same” is within ±${diff.min_change}%. `,
		diff.basis === "assumed" &&
			`With one run a side, ${diff.noise}% of noise between runs is assumed.`,
	);
}

/**
 * Splits a row's total by caller, on both sides, so that one which is gone can be followed too.
 * @param {Store} store
 * @param {Diff} diff
 * @returns {(id: number) => void}
 */
function diffDetail(store, diff) {
	/** @type {Table<DiffCaller>} */
	const table = new Table(byId("diff-callers"), {
		empty: "No caller was recorded.",
		choose: ([diffRow]) => diffRow >= 0 && store.update({ diffRow }),
	});
	/** @param {number} cost */
	const amount = (cost) => cost > 0 && (diff.normalized ? formatShare(cost, 1) : formatWeight(cost, diff.unit));
	return (id) => {
		const { name, shown, dso, total, callers } = diff.rows[id];
		const routine = total.after ? store.routineNamed([shown, name], dso) : 0;
		fill(byId("diff-name"), element("span", { title: `${name}\n${dso}` }, shown));
		fill(
			byId("diff-presence"),
			!total.after ? "It is gone. Before, these called it:" : !total.before ? "It is new. These call it:" : "Its total, by the callers that changed most:",
		);
		byId("diff-reveal").hidden = !routine;
		byId("diff-reveal").onclick = () => store.reveal(routine, [diff.event]);
		table.show(
			[
				{ heading: "Before", className: "number", cell: ([, before]) => amount(before) },
				{ heading: "After", className: "number", cell: ([, , after]) => amount(after) },
				{
					heading: "Difference",
					className: "number",
					cell: ([, before, after]) => before !== after && `${after < before ? "-" : "+"}${amount(Math.abs(after - before))}`,
				},
				{
					heading: "Called by",
					className: "name",
					cell: ([row]) => (row < 0 ? span("quiet", "nothing") : element("span", { title: diff.rows[row].name }, diff.rows[row].shown)),
				},
			],
			callers,
		);
	};
}

/**
 * @param {Store} store
 * @param {Diff} diff
 */
export function mountDiff(store, diff) {
	const search = findAs("diff-search", HTMLInputElement);
	/** @type {Table<DiffRow>} */
	const table = new Table(byId("diff-rows"), {
		empty: "No function matches.",
		choose: ({ id }) => store.update({ diffRow: id }),
		followsFocus: true,
	});
	const showPart = choiceButtons("diff-part", (diffPart) => store.update({ diffPart }));
	const showDetail = diffDetail(store, diff);
	const showChosen = () => {
		const id = store.state.diffRow in diff.rows ? store.state.diffRow : table.rows[0]?.id;
		byId("diff-detail").hidden = id === undefined;
		if (id !== undefined) showDetail(id);
		table.mark(table.rows.find((row) => row.id === id));
	};
	const show = () => {
		const part = store.state.diffPart;
		const matches = findFunctions(
			store.state.search,
			diff.rows.map(({ name }) => name),
			diff.rows.map(({ shown }) => shown),
		);
		const rows = diff.rows
			.map(({ name, shown, dso, self, total }, id) => ({
				id,
				name,
				shown,
				dso,
				...(part === "self" ? self : total),
			}))
			.filter(({ before, after }, i) => (before || after) && matches[i]);
		/** @param {DiffRow} row */
		const isFinding = (row) => Number(verdictClass(row) !== "quiet");
		rows.sort((a, b) => isFinding(b) - isFinding(a) || distance(b) - distance(a));
		table.show(
			diffColumns(
				diff,
				rows.reduce((most, row) => Math.max(most, distance(row)), 0),
			),
			rows,
		);
		const counts = VERDICTS.map(
			(verdict) => rows.filter((row) => row.verdict === verdict).length,
		);
		fill(
			byId("diff-counts"),
			counts
				.map((count, i) => `${formatCount(count)} ${VERDICTS[i]}`)
				.filter((text) => text !== "0 moved")
				.join(", "),
		);
		showPart(part);
		search.value = store.state.search;
	};
	search.oninput = () => store.update({ search: search.value });
	showDiffSummary(diff);
	search.onkeydown = (event) => {
		const diffRow = table.rowAfterKey(event, table.rows.find(({ id }) => id === store.state.diffRow))?.id;
		if (diffRow !== undefined) store.update({ diffRow });
	};
	store.watch(["search", "diffPart"], show);
	store.watch(["search", "diffPart", "diffRow", "tab"], showChosen);
}
