// The thread states, spans and counters that src/views/report/pack_history.c wrote.
import { readColumn, unpackBytes, unpackJson } from "./unpack.js";

/** @import { Column } from "./unpack.js" */

/**
 * @typedef {object} Stretches thread states or spans, by thread and then by time
 * @property {Uint32Array} thread
 * @property {Float64Array} start in nanoseconds from the run's first sample
 * @property {Float64Array} end
 * @property {Uint32Array} kind a state, or a span's name
 * @property {Uint32Array} detail a state's CPU plus 1, or a span's status
 * @property {Uint32Array} waker a thread plus 1, or 0
 * @property {Uint32Array} firstCause and one more, where the last one's end
 *
 * @typedef {"thread" | "start" | "length" | "kind" | "detail" | "waker" | "causes"} StretchColumn
 * @typedef {{ name: string, unit: string, times: Float64Array, values: Float64Array }} Counter
 *
 * @typedef {object} History
 * @property {number} run the first that the filters keep; 0 if there is only one
 * @property {Stretches} states
 * @property {string[]} state_names
 * @property {Stretches} spans
 * @property {string[]} statuses of spans; the first is that of a finished one
 * @property {{ name: string, source: string }[]} span_names
 * @property {{ sentence: Uint32Array, weight: Float64Array }} causes
 * @property {string[]} sentences
 * @property {Counter[]} counters
 */

/**
 * @param {Uint8Array} bytes
 * @param {Record<StretchColumn, Column>} columns
 * @param {number} origin the time that each thread's first start counts from
 * @param {number} causesBefore
 * @returns {Stretches}
 */
function readStretches(bytes, columns, origin, causesBefore) {
	/** @param {StretchColumn} name */
	const ids = (name) => readColumn(bytes, columns[name], Uint32Array);
	const thread = ids("thread");
	const start = readColumn(bytes, columns.start, Float64Array);
	const end = readColumn(bytes, columns.length, Float64Array);
	const firstCause = new Uint32Array(thread.length + 1).fill(causesBefore);
	ids("causes").forEach((count, i) => {
		start[i] += i && thread[i] === thread[i - 1] ? start[i - 1] : origin;
		end[i] += start[i];
		firstCause[i + 1] = firstCause[i] + count;
	});
	return { thread, start, end, kind: ids("kind"), detail: ids("detail"), waker: ids("waker"), firstCause };
}

/** @returns {Promise<History | null>} */
export async function loadHistory() {
	const packed = await unpackJson("history-data");
	if (!packed) return null;
	const bytes = await unpackBytes("history-columns");
	const states = readStretches(bytes, packed.states, packed.origin, 0);
	/** @type {(counter: { name: string, unit: string, steps: Column, values: Column }) => Counter} */
	const readCounter = ({ name, unit, steps, values }) => {
		const times = readColumn(bytes, steps, Float64Array);
		for (let i = 1; i < times.length; i++) times[i] += times[i - 1];
		return { name, unit, times, values: readColumn(bytes, values, Float64Array) };
	};
	return {
		...packed,
		states,
		spans: readStretches(bytes, packed.spans, packed.origin, states.firstCause[states.thread.length]),
		causes: {
			sentence: readColumn(bytes, packed.causes.sentence, Uint32Array),
			weight: readColumn(bytes, packed.causes.weight, Float64Array),
		},
		counters: packed.counters.map(readCounter),
	};
}

/**
 * How many of the first `count` indexes pass, if those that do come first.
 * @param {number} count
 * @param {(index: number) => boolean} passes
 */
export function countWhile(count, passes) {
	let low = 0;
	while (low < count) {
		const middle = (low + count) >>> 1;
		if (passes(middle)) low = middle + 1;
		else count = middle;
	}
	return low;
}

/**
 * Puts stretches into lanes in which none overlap, so that a span lies below those that it is in.
 * @param {Stretches} stretches
 * @param {(index: number) => number} groupOf its thread or CPU; below 0 to leave it out
 * @param {number} mostLanes what would go deeper is left out
 * @returns {Map<number, number[][]>} by group, the indexes of each lane in order of time
 */
export function intoLanes({ start, end }, groupOf, mostLanes) {
	/** @type {Map<number, number[]>} */
	const groups = new Map();
	for (let i = 0; i < start.length; i++) {
		const group = groupOf(i);
		if (group >= 0) (groups.get(group) ?? groups.set(group, []).get(group))?.push(i);
	}
	return new Map(
		[...groups].map(([group, members]) => {
			/** @type {number[][]} */
			const lanes = [];
			for (const i of members.sort((a, b) => start[a] - start[b] || a - b)) {
				let lane = 0;
				while (lane < lanes.length && end[lanes[lane][lanes[lane].length - 1]] > start[i]) lane++;
				if (lane < mostLanes) (lanes[lane] ??= []).push(i);
			}
			return [group, lanes];
		}),
	);
}

/**
 * The stretch that the address calls `picked`; null if there is none such.
 * @param {History} history
 * @param {string} picked
 */
export function pickedStretch(history, picked) {
	const [kind, number] = picked.split("-");
	const stretches = kind === "span" ? history.spans : history.states;
	const index = Number(number);
	return index < stretches.thread.length ? { stretches, index, isSpan: kind === "span" } : null;
}
