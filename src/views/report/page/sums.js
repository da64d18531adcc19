// Filters cells and adds them up. These sums equal those of src/query/costs.c.

/** @import { Cells, Profile, Tree } from "./profile.js" */
/** @import { Unit } from "../../script/numbers.js" */

/**
 * @typedef {object} Scope the samples that the reader has selected
 * @property {number} event
 * @property {boolean} bySamples rather than by weight
 * @property {number[]} threads none means all
 * @property {[number, number] | null} range of buckets, without the second
 *
 * @typedef {{ samples: number, weight: number }} Cost
 *
 * @typedef {object} Sums
 * @property {Cells} cells with the weights that the scope chose
 * @property {Unit} unit
 * @property {Costs} kept by cell: the part of it that is selected
 * @property {Costs} self by node
 * @property {Costs} total
 * @property {Cost} whole
 */

export class Costs {
	/** @param {number} count */
	constructor(count) {
		this.samples = new Float64Array(count);
		this.weight = new Float64Array(count);
	}

	/**
	 * @param {number} count
	 * @param {Costs} [spent] is used again if it has that size
	 */
	static zeroed(count, spent) {
		if (spent?.samples.length !== count) return new Costs(count);
		spent.samples.fill(0);
		spent.weight.fill(0);
		return spent;
	}

	/**
	 * @param {number} to
	 * @param {{ samples: Float64Array, weight: Float64Array }} source
	 * @param {number} from
	 */
	add(to, source, from) {
		this.samples[to] += source.samples[from];
		this.weight[to] += source.weight[from];
	}

	/**
	 * @param {number} index
	 * @returns {Cost}
	 */
	at(index) {
		return { samples: this.samples[index], weight: this.weight[index] };
	}

	/** @param {number} index */
	has(index) {
		return this.samples[index] !== 0 || this.weight[index] !== 0;
	}

	/** The first index of the greatest weight. */
	heaviest() {
		return this.weight.reduce((best, own, index, all) => (own > all[best] ? index : best), 0);
	}

	/** The indexes, from 1, that have a cost. */
	present() {
		return [...this.samples.keys()].filter((index) => index && this.has(index));
	}
}

/**
 * The weight that a cell has in a range of buckets.
 * @param {Cells} cells
 * @param {number} i
 * @param {number} from
 * @param {number} to
 */
export function weightWithin({ bucket, reach, weight }, i, from, to) {
	const buckets = Math.min(bucket[i] + reach[i] + 1, to) - Math.max(bucket[i], from);
	return buckets > 0 ? (weight[i] / (reach[i] + 1)) * buckets : 0;
}

/**
 * @param {Profile} profile
 * @param {Scope} scope
 * @param {Sums} [spent] gives up its arrays, since fresh memory is slow to touch
 * @returns {Sums}
 */
export function sumScope(profile, { event, bySamples, threads, range }, spent) {
	const { parent } = profile.tree;
	const recorded = profile.cellsOf(event);
	const cells = bySamples ? { ...recorded, weight: recorded.samples } : recorded;
	const [from, to] = range ?? [0, profile.clock.count + 1];
	const keptThreads = new Uint8Array(profile.threads.length).fill(threads.length ? 0 : 1);
	for (const thread of threads) keptThreads[thread] = 1;

	const kept = Costs.zeroed(cells.node.length, spent?.kept);
	const self = Costs.zeroed(parent.length, spent?.self);
	const { thread, node, bucket, reach, samples, weight, carried } = cells;
	// This loop is most of a drag, so it goes straight to the arrays.
	const [keptSamples, keptWeight, selfSamples, selfWeight] = [kept.samples, kept.weight, self.samples, self.weight];
	for (let i = 0; i < node.length; i++) {
		if (!keptThreads[thread[i]] || bucket[i] + reach[i] < from || bucket[i] >= to) continue;
		const count = samples[i] + (bucket[i] <= from ? carried[i] : 0);
		selfSamples[node[i]] += keptSamples[i] = count;
		selfWeight[node[i]] += keptWeight[i] = bySamples ? count : reach[i] ? weightWithin(cells, i, from, to) : weight[i];
	}
	const total = spent?.total ?? new Costs(parent.length);
	total.samples.set(self.samples);
	total.weight.set(self.weight);
	for (let id = parent.length - 1; id; id--) total.add(parent[id], total, id);
	const unit = bySamples ? "count" : profile.events[event].unit;
	return { cells, unit, kept, self, total, whole: total.at(0) };
}

/**
 * The cost of the stacks that have each key anywhere. Recursion counts once.
 * @param {Tree} tree
 * @param {Sums} sums
 * @param {ArrayLike<number>} keys by node
 * @param {number} keyCount
 */
export function totalsByKey({ end }, sums, keys, keyCount) {
	const totals = new Costs(keyCount);
	const countedUntil = new Uint32Array(keyCount);
	for (let node = 1; node < end.length; node = sums.total.has(node) ? node + 1 : end[node]) {
		if (node < countedUntil[keys[node]]) continue;
		countedUntil[keys[node]] = end[node];
		totals.add(keys[node], sums.total, node);
	}
	return totals;
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {Uint32Array} routines by node
 */
export function sumRoutines({ tree, functions }, sums, routines) {
	const self = new Costs(functions.length);
	for (let node = 1; node < routines.length; node++)
		if (sums.self.has(node)) self.add(routines[node], sums.self, node);
	return { self, total: totalsByKey(tree, sums, routines, functions.length) };
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} routine
 * @param {boolean} inline whether inlined functions count apart
 */
export function sumCalls({ tree, functions }, sums, routine, inline) {
	const routines = inline ? tree.routine : tree.holder;
	const callers = new Uint32Array(routines.length);
	const callees = new Uint32Array(routines.length);
	for (let node = 1; node < routines.length; node++) {
		if (tree.inlined[node] && !inline) continue;
		const caller = routines[tree.parent[node]];
		if (routines[node] === routine) callers[node] = caller;
		if (caller === routine) callees[node] = routines[node];
	}
	return {
		callers: totalsByKey(tree, sums, callers, functions.length),
		callees: totalsByKey(tree, sums, callees, functions.length),
	};
}

/**
 * Marks the nodes whose stacks pass through a routine.
 * @param {Tree} tree
 * @param {Uint32Array} routines by node
 * @param {number} routine
 */
export function nodesUnder({ end }, routines, routine) {
	const marks = new Uint8Array(end.length);
	for (let node = 1; routine && node < end.length; node++) {
		if (routines[node] !== routine) continue;
		marks.fill(1, node, end[node]);
		node = end[node] - 1;
	}
	return marks;
}
