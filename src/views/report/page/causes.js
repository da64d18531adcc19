// Why the picked span or wait took that long, as `pdb why` gives it, and the way to its waker.
import { commandFor } from "./command.js";
import { byId, element, fill, meter, span } from "./dom.js";
import { formatShare, formatWeight } from "../../script/numbers.js";
import { formatMoment } from "./format.js";
import { countWhile, pickedStretch } from "./history.js";
import { Table } from "./table.js";

/** @import { History, Stretches } from "./history.js" */
/** @import { Store } from "./store.js" */

/**
 * Picks a stretch. Unless it is easy to see already, the window goes to it.
 * @param {Store} store
 * @param {History} history
 * @param {string} picked
 */
export function goToStretch(store, history, picked) {
	const found = pickedStretch(history, picked);
	if (!found) return;
	const [start, end] = [found.stretches.start[found.index], found.stretches.end[found.index]];
	const [from, to] = store.state.window ?? [0, Infinity];
	const margin = Math.max(Math.round((end - start) / 2), 500);
	const isInSight = start >= from && end <= to && 100 * margin > to - from;
	store.update({ picked, window: isInSight ? [from, to] : [Math.max(0, start - margin), end + margin] });
}

/**
 * The indexes of a thread's states that lie between two times, at least in part.
 * @param {Stretches} states
 * @param {number} wanted
 * @param {number} from
 * @param {number} to
 */
function statesBetween({ thread, start, end }, wanted, from, to) {
	const found = [];
	let i = countWhile(thread.length, (at) => thread[at] < wanted || (thread[at] === wanted && end[at] <= from));
	for (; thread[i] === wanted && start[i] < to; i++) found.push(i);
	return found;
}

/**
 * Buttons for the next step: from a span to its longest wait, and from a wait to its waker.
 * @param {Store} store
 * @param {History} history
 * @param {{ stretches: Stretches, index: number, isSpan: boolean }} picked
 */
function nextSteps(store, history, { stretches, index, isSpan }) {
	const { states, state_names } = history;
	const [start, end] = [stretches.start[index], stretches.end[index]];
	/** @type {(label: string, state: number) => HTMLElement} */
	const button = (label, state) =>
		element("button", { onclick: () => goToStretch(store, history, `state-${state}`) }, label);
	if (!isSpan) {
		const waker = states.waker[index] - 1;
		const { name, tid } = store.profile.threads[waker] ?? {};
		const [then] = statesBetween(states, waker, end - 1, end);
		return then === undefined ? [] : [button(`Go to its waker, ${name} ${tid}`, then)];
	}
	/** @param {number} i */
	const inside = (i) => Math.min(end, states.end[i]) - Math.max(start, states.start[i]);
	const waits = statesBetween(states, stretches.thread[index], start, end).filter(
		(i) => !["running", "unknown"].includes(state_names[states.kind[i]]),
	);
	const longest = waits.reduce((best, i) => (inside(i) > inside(best) ? i : best), waits[0]);
	return waits.length ? [button(`Go to its longest wait, ${formatWeight(inside(longest), "ns")}`, longest)] : [];
}

/**
 * @param {Store} store
 * @param {History} history
 */
export function mountCauses(store, history) {
	const { causes, sentences, state_names, span_names, statuses } = history;
	/** @type {Table<{ text: string, weight: number }>} */
	const table = new Table(byId("causes"), { empty: "No thread states say why: none were recorded, or it is not the work of one thread." });
	byId("lane-details").hidden = !history.states.thread.length && !history.spans.thread.length;
	store.watch(["picked"], () => {
		const picked = pickedStretch(history, store.state.picked);
		byId("picked").hidden = !picked;
		byId("unpicked").hidden = picked !== null;
		if (!picked) return;
		const { stretches, index, isSpan } = picked;
		const { thread, start, end, kind, detail, firstCause } = stretches;
		const { name, tid } = store.profile.threads[thread[index]];
		const remark = isSpan ? detail[index] > 0 && `, ${statuses[detail[index]]}` : detail[index] > 0 && `, CPU ${detail[index] - 1}`;
		fill(byId("picked-name"), isSpan ? span_names[kind[index]].name : state_names[kind[index]], ": ", formatWeight(end[index] - start[index], "ns"));
		fill(byId("picked-place"), `${name} ${tid ?? ""}, at ${formatMoment(start[index] / 1e9, 1e-6)}`, remark);
		fill(byId("picked-steps"), ...nextSteps(store, history, picked));

		const rows = [];
		for (let i = firstCause[index]; i < firstCause[index + 1]; i++)
			rows.push({ text: sentences[causes.sentence[i]], weight: causes.weight[i] });
		const whole = rows.reduce((sum, { weight }) => sum + weight, 0);
		table.show(
			[
				{ heading: "Share", className: "number share", cell: ({ weight }) => meter(formatShare(weight, whole), weight / whole) },
				{ heading: "Time", className: "number", cell: ({ weight }) => formatWeight(weight, "ns") },
				{ heading: "Cause", className: "prose", cell: ({ text }) => text || span("quiet", "smaller causes") },
			],
			rows,
		);
		const times = [start[index], end[index]].map((time) => (Math.max(0, time) / 1e9).toFixed(9));
		const options = store.profile.options.flatMap(({ name: option, value, is_filter }) =>
			is_filter ? [] : [`--${option}`, ...(value === null ? [] : [value])],
		);
		if (history.run) options.push("--run", `${history.run}`);
		options.push("--tid", `${tid}`, "--time", times.join());
		fill(byId("picked-command"), rows.length > 0 && commandFor(store.profile, "why", options));
	});
}
