// The function table, and the callers and callees of the chosen function.
import { byId, element, fill, findAs, meter, span, swatch } from "./dom.js";
import { formatCount, formatShare, formatWeight } from "../../script/numbers.js";
import { formatCost, weightHeading } from "./format.js";
import { routineLabel } from "./profile.js";
import { SCOPE } from "./store.js";
import { sumCalls } from "./sums.js";
import { Table } from "./table.js";

/** @import { Routine } from "./profile.js" */
/** @import { Store } from "./store.js" */
/** @import { Costs } from "./sums.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * @param {Routine} routine
 * @param {string} label
 */
function routineCell({ name, dso, colour }, label) {
	return element("span", { title: `${name}\n${dso}` }, swatch(colour), label);
}

/**
 * @param {string} heading
 * @param {Costs} costs
 * @param {number} whole
 * @returns {TableColumn<number>}
 */
function shareColumn(heading, { weight }, whole) {
	return {
		heading,
		className: "number share",
		cell: (id) => meter(formatShare(weight[id], whole), weight[id] / whole),
		order: (id) => weight[id],
	};
}

/**
 * @param {Store} store
 * @returns {TableColumn<number>[]}
 */
function functionColumns({ profile: { functions }, costs: { self, total }, sums }) {
	/** @type {TableColumn<number>} */
	const weights = {
		heading: weightHeading(sums.unit),
		className: "number roomy",
		cell: (id) => self.has(id) && formatWeight(self.weight[id], sums.unit),
		order: (id) => self.weight[id],
	};
	return [
		shareColumn("Self", self, sums.whole.weight),
		shareColumn("Total", total, sums.whole.weight),
		{
			heading: "Samples",
			className: "number",
			cell: (id) => span(self.has(id) ? "" : "quiet", formatCount(self.samples[id])),
			order: (id) => self.samples[id],
		},
		...(sums.whole.weight === sums.whole.samples ? [] : [weights]),
		{
			heading: "Function",
			className: "name",
			cell: (id) => routineCell(functions[id], routineLabel(functions[id], 40)),
			order: (id) => id,
		},
		{
			heading: "Binary",
			className: "binary optional",
			cell: (id) => functions[id].dso,
			order: (id) => functions[id].dso,
		},
	];
}

/** @param {Store} store */
export function mountFunctions(store) {
	/** @type {Table<number>} */
	const table = new Table(byId("functions"), {
		empty: "No function in the selection matches.",
		sortBy: "Self",
		choose: (chosen) => store.choose(chosen),
		followsFocus: true,
	});
	byId("search").onkeydown = (event) => {
		const next = table.rowAfterKey(event, store.state.chosen);
		if (next) store.choose(next);
	};
	byId("show-inlined").onclick = () => store.update({ inline: true });
	const inline = findAs("inline", HTMLInputElement);
	store.watch(["inline"], () => (inline.checked = store.inline));
	inline.onchange = () => store.update({ inline: inline.checked });
	byId("inline-choice").hidden = !store.profile.tree.inlined.includes(1);

	store.watch([...SCOPE, "inline", "search"], () => {
		const { total } = store.costs;
		const all = total.present();
		const rows = all.filter((id) => store.matches?.[id] ?? true);
		rows.sort((a, b) => total.weight[b] - total.weight[a]);
		table.show(functionColumns(store), rows);
		const some = store.matches ? `${formatCount(rows.length)} of ` : "";
		fill(byId("function-count"), some + formatCount(all.length));
		byId("show-inlined").hidden = store.inline || !store.inlinedMatches;
		fill(byId("show-inlined"), `and ${formatCount(store.inlinedMatches)} inlined`);
	});
	store.watch([...SCOPE, "inline", "search", "chosen", "tab"], () => table.mark(store.subject));
}

/**
 * @param {Store} store
 * @param {string} id
 * @param {string} heading
 * @returns {(costs: Costs) => void}
 */
function callTable(store, id, heading) {
	const { functions } = store.profile;
	/** @type {Table<number>} */
	const table = new Table(byId(id), {
		empty: "None",
		sortBy: "Share",
		choose: (chosen) => store.choose(chosen),
	});
	return (costs) => {
		/** @type {TableColumn<number>[]} */
		const columns = [
			shareColumn("Share", costs, store.costs.total.weight[store.subject]),
			{
				heading: "Samples",
				className: "number roomy",
				cell: (row) => formatCount(costs.samples[row]),
			},
			{
				heading,
				className: "name",
				cell: (row) =>
					routineCell(functions[row], routineLabel(functions[row], 24)),
			},
		];
		table.show(columns, costs.present());
	};
}

/** @param {Store} store */
export function mountCalls(store) {
	const showCallers = callTable(store, "callers", "Called by");
	const showCallees = callTable(store, "callees", "Calls");
	store.watch([...SCOPE, "inline", "chosen"], () => {
		const { profile, sums, costs, subject } = store;
		byId("subject").classList.toggle("blank", !subject);
		if (!subject) return;
		const routine = profile.functions[subject];
		fill(byId("subject-name"), routineCell(routine, routine.forms[0]));
		fill(byId("subject-binary"), routine.dso);
		for (const part of /** @type {const} */ (["self", "total"])) {
			const cost = costs[part].at(subject);
			const share = element("b", {}, formatShare(cost.weight, sums.whole.weight));
			fill(byId(`subject-${part}`), share, " ", span("quiet", formatCost(cost, sums.unit)));
		}
		const { callers, callees } = sumCalls(profile, sums, subject, store.inline);
		showCallers(callers);
		showCallees(callees);
	});
}
