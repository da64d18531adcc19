// The spans by name, with the histogram and the slowest of the chosen name.
import { goToStretch } from "./causes.js";
import { byId, element, fill, span } from "./dom.js";
import { counted, formatCount, formatWeight } from "../../script/numbers.js";
import { formatMoment } from "./format.js";
import { Table } from "./table.js";

/** @import { History } from "./history.js" */
/** @import { Store } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/** @typedef {{ id: number, members: number[], total: number, most: number }} SpanGroup */

/**
 * Only finished spans have a length.
 * @param {History} history
 * @returns {SpanGroup[]}
 */
function groupSpans({ spans: { start, end, kind, detail }, span_names }) {
	/** @type {SpanGroup[]} */
	const groups = span_names.map((_, id) => ({ id, members: [], total: 0, most: 0 }));
	for (let i = 0; i < kind.length; i++) {
		if (detail[i]) continue;
		const group = groups[kind[i]];
		group.members.push(i);
		group.total += end[i] - start[i];
		group.most = Math.max(group.most, end[i] - start[i]);
	}
	return groups.filter(({ members }) => members.length).sort((a, b) => b.total - a.total);
}

/**
 * @param {string} heading
 * @param {(group: SpanGroup) => number} order
 * @returns {TableColumn<SpanGroup>}
 */
function timeColumn(heading, order) {
	return { heading, className: "number", cell: (group) => formatWeight(order(group), "ns"), order };
}

/**
 * A bar for each doubling of the length. Choosing one goes to its slowest span.
 * @param {number[]} slowestFirst
 * @param {(index: number) => number} lengthOf
 * @param {(index: number) => void} choose
 */
function showHistogram(slowestFirst, lengthOf, choose) {
	/** @param {number} i */
	const binOf = (i) => Math.floor(Math.log2(Math.max(1, lengthOf(i))));
	const [first, last] = [binOf(slowestFirst[slowestFirst.length - 1]), binOf(slowestFirst[0])];
	const bins = Array.from({ length: last - first + 1 }, () => ({ count: 0, slowest: -1 }));
	for (const i of slowestFirst) {
		const bin = bins[binOf(i) - first];
		if (!bin.count++) bin.slowest = i;
	}
	const most = Math.max(...bins.map(({ count }) => count));
	/** @param {number} bin */
	const edge = (bin) => formatWeight(2 ** (first + bin), "ns");
	const bars = bins.map(({ count, slowest }, bin) => {
		const bar = span("");
		bar.style.height = count ? `max(2px, ${(100 * count) / most}%)` : "0";
		const title = `${edge(bin)} to ${edge(bin + 1)}: ${counted(count, "span")}`;
		return element("button", { title, ariaLabel: title, disabled: !count, onclick: () => choose(slowest) }, bar);
	});
	fill(byId("histogram"), span("quiet", edge(0)), ...bars, span("quiet", edge(bins.length)));
}

/**
 * @param {Store} store
 * @param {History} history
 */
export function mountSpans(store, history) {
	const { spans, span_names } = history;
	const groups = groupSpans(history);
	byId("span-names").hidden = byId("span-list").hidden = !groups.length;
	if (!groups.length) return;
	/** @param {number} i */
	const lengthOf = (i) => spans.end[i] - spans.start[i];
	/** @param {number} i */
	const choose = (i) => goToStretch(store, history, `span-${i}`);
	/** @type {Table<SpanGroup>} */
	const names = new Table(byId("span-groups"), {
		empty: "None", sortBy: "Total", followsFocus: true, choose: ({ id }) => store.update({ spanName: id }),
	});
	names.show(
		[
			{ heading: "Count", className: "number", cell: ({ members }) => formatCount(members.length), order: ({ members }) => members.length },
			timeColumn("Total", ({ total }) => total),
			timeColumn("Max", ({ most }) => most),
			{
				heading: "Span",
				className: "name",
				cell: ({ id }) => element("span", { title: `${span_names[id].name}\n${span_names[id].source}` }, span_names[id].name),
				order: ({ id }) => span_names[id].name,
			},
		],
		groups,
	);
	/** @type {Table<number>} */
	const slowest = new Table(byId("slowest"), { empty: "None", followsFocus: true, choose });
	store.watch(["spanName"], () => {
		const group = groups.find(({ id }) => id === store.state.spanName) ?? groups[0];
		const members = group.members.sort((a, b) => lengthOf(b) - lengthOf(a) || spans.start[a] - spans.start[b]);
		names.mark(group);
		fill(byId("span-heading"), span_names[group.id].name);
		showHistogram(members, lengthOf, choose);
		slowest.show(
			[
				{ heading: "Slowest", className: "number", cell: (i) => formatWeight(lengthOf(i), "ns") },
				{ heading: "At", className: "number", cell: (i) => formatMoment(spans.start[i] / 1e9, 1e-6) },
				{ heading: "Thread", className: "name", cell: (i) => store.profile.threads[spans.thread[i]].name },
			],
			members,
		);
	});
	store.watch(["spanName", "picked"], () => slowest.mark(Number(store.state.picked.replace("span-", "") || NaN)));
}
