// Turns a call tree over, by the rules of reverse.c.
import { FlameTree } from "./tree.js";

/** @import { FlameData } from "./tree.js" */

// In full it could have a node for every frame of every stack.
const REVERSED_DETAIL = 1 / 20000;

/**
 * @typedef {object} Callers the stacks that have reached one node of the reversed tree
 * @property {number} label
 * @property {number} parent
 * @property {number} start
 * @property {number} samples
 * @property {number} weight
 * @property {number[]} leaves
 */

/**
 * Each stack from its leaf outwards. Threads and processes, which have no place, stay at the base.
 * @param {FlameData} data
 */
export function reverseTree({ whole, labels }) {
	/** @param {number} id */
	const isTask = (id) => !id || !labels[whole.label[id]].place;
	/** By leaf, the node whose label comes next; 0 at the end. */
	const next = new Uint32Array(whole.count);
	const task = new Uint32Array(whole.count);
	const leaves = [];
	for (let id = 1; id < whole.count; id++) {
		task[id] = isTask(id) ? id : task[whole.parent[id]];
		next[id] = task[id] || id;
		if (whole.selfWeight[id] > 0) leaves.push(id);
	}
	/** @type {(a: Callers, b: Callers) => number} */
	const byName = (a, b) => Number(labels[a.label].name > labels[b.label].name) - Number(labels[a.label].name < labels[b.label].name);
	/** @type {Callers[]} */
	const nodes = [];
	const pending = [{ label: 0, parent: 0, start: 0, samples: whole.samples[0], weight: whole.weight[0], leaves }];
	for (let node; (node = pending.pop());) {
		/** @type {Map<number, Callers>} */
		const groups = new Map();
		for (const leaf of node.label || !nodes.length ? node.leaves.splice(0) : []) {
			const at = next[leaf];
			if (!at) continue;
			const label = whole.label[at];
			const group = groups.get(label) ?? { label, parent: nodes.length, start: 0, samples: 0, weight: 0, leaves: [] };
			groups.set(label, group);
			group.leaves.push(leaf);
			group.samples += whole.selfSamples[leaf];
			group.weight += whole.selfWeight[leaf];
			const onward = isTask(at) ? leaf : whole.parent[at];
			next[leaf] = isTask(onward) ? 0 : onward;
		}
		nodes.push(node);
		let { start } = node;
		const callers = [...groups.values()].sort(byName);
		for (const caller of callers) {
			caller.start = start;
			start += caller.weight;
			if (caller.weight < REVERSED_DETAIL * whole.weight[0]) caller.label = 0;
		}
		for (const caller of callers.reverse()) pending.push(caller);
	}
	const tree = new FlameTree(nodes.length, true, false);
	nodes.forEach(({ label, parent, start, samples, weight }, id) => {
		[tree.label[id], tree.parent[id], tree.start[id]] = [label, parent, start];
		[tree.samples[id], tree.weight[id], tree.width[id]] = [samples, weight, weight];
	});
	tree.from.fill(-1);
	tree.sum(true);
	return tree;
}
