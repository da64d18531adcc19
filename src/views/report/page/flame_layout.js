// Lays out a flame graph. A box is split into its children only once it is wide enough to draw,
// so the work follows what is on the screen and not the size of the tree.

/** @import { Tree } from "./profile.js" */
/** @import { Cost, Sums } from "./sums.js" */

/**
 * @typedef {object} Box
 * @property {number} frame twice the routine, plus 1 if it is inlined; 0 at the root
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} samples
 * @property {number} weight
 * @property {number[]} nodes of the tree, which it merges
 * @property {number[]} leaves bottom up: for each of the nodes, where that stack ended
 * @property {Box[] | null} children null until they are needed
 * @property {number} x in pixels, as last placed
 * @property {number} width
 * @property {[number, number][]} slivers the ends of each run of children too narrow to draw
 */

const NARROWEST_BOX = 0.5;

/**
 * @param {number} frame
 * @param {Box | null} parent
 * @returns {Box}
 */
function newBox(frame, parent) {
	const depth = parent ? parent.depth + 1 : 0;
	return {
		frame,
		parent,
		depth,
		samples: 0,
		weight: 0,
		nodes: [],
		leaves: [],
		children: null,
		x: 0,
		width: 0,
		slivers: [],
	};
}

export class FlameLayout {
	/**
	 * @param {Tree} tree
	 * @param {Sums} sums
	 * @param {boolean} bottomUp
	 */
	constructor(tree, sums, bottomUp) {
		this.tree = tree;
		this.sums = sums;
		this.bottomUp = bottomUp;
		this.root = { ...newBox(0, null), ...sums.whole, nodes: [0] };
	}

	/**
	 * In order of name from the top down, and heaviest first from the bottom up.
	 * @param {Box} box
	 */
	childrenOf(box) {
		if (box.children) return box.children;
		const { routine, inlined } = this.tree;
		const costs = this.bottomUp ? this.sums.self : this.sums.total;
		/** @type {Map<number, Box>} */
		const children = new Map();
		this.#eachStep(box, (node, source) => {
			if (!node || !(costs.weight[source] > 0)) return;
			const frame = 2 * routine[node] + inlined[node];
			let child = children.get(frame);
			if (!child) children.set(frame, (child = newBox(frame, box)));
			child.samples += costs.samples[source];
			child.weight += costs.weight[source];
			child.nodes.push(node);
			if (this.bottomUp) child.leaves.push(source);
		});
		box.children = [...children.values()];
		return box.children.sort(
			(a, b) => (this.bottomUp && b.weight - a.weight) || a.frame - b.frame,
		);
	}

	/**
	 * Visits the nodes one step away from the root, each with the node that has its cost.
	 * @param {Box} box
	 * @param {(node: number, source: number) => void} visit
	 */
	#eachStep({ nodes, leaves, depth }, visit) {
		const { parent, end } = this.tree;
		if (!this.bottomUp) {
			for (let node = nodes[0] + 1; node < end[nodes[0]]; node = end[node]) visit(node, node);
		} else if (depth) {
			nodes.forEach((node, i) => visit(parent[node], leaves[i]));
		} else {
			for (let node = 1; node < parent.length; node++) visit(node, node);
		}
	}

	/**
	 * The box at the end of a path of frames, or as far along it as there is one.
	 * @param {number[]} path
	 */
	follow(path) {
		/** @type {Box} */
		let box = this.root;
		for (const frame of path) {
			const child = this.childrenOf(box).find((other) => other.frame === frame);
			if (!child) break;
			box = child;
		}
		return box;
	}

	/**
	 * The boxes to draw, by depth, when `zoomed` and its ancestors fill the width.
	 * @param {Box} zoomed
	 * @param {number} width
	 */
	place(zoomed, width) {
		/** @type {Box[][]} */
		const rows = lineage(zoomed).map((box) => [
			Object.assign(box, { x: 0, width, slivers: [] }),
		]);
		for (let row = [zoomed]; row.length;) {
			row = row.flatMap((box) => this.#placeChildren(box, width / zoomed.weight));
			if (row.length) rows.push(row);
		}
		return rows;
	}

	/**
	 * @param {Box} box
	 * @param {number} scale
	 */
	#placeChildren(box, scale) {
		let x = box.x;
		box.slivers = [];
		for (const child of this.childrenOf(box)) {
			child.x = x;
			child.width = child.weight * scale;
			x += child.width;
			if (child.width >= NARROWEST_BOX) continue;
			const run = box.slivers.at(-1);
			if (run?.[1] === child.x) run[1] = x;
			else box.slivers.push([child.x, x]);
		}
		return this.childrenOf(box).filter((child) => child.width >= NARROWEST_BOX);
	}
}

/**
 * From the root down to the box.
 * @param {Box} box
 */
export function lineage(box) {
	const boxes = [box];
	while (box.parent) boxes.push((box = box.parent));
	return boxes.reverse();
}
