// The profile that src/views/report/pack_profile.c wrote, as arrays that are quick to sum.
import { clamp } from "./dom.js";
import { readColumn, unpackBytes, unpackJson } from "./unpack.js";

/** @import { Column } from "./unpack.js" */
/** @import { Unit } from "../../script/numbers.js" */

/**
 * @typedef {object} Routine a function
 * @property {string} name
 * @property {string[]} forms of the name for people, ever shorter
 * @property {string} dso
 * @property {number} kind
 * @property {number} colour
 *
 * @typedef {{ name: string, tid: number | null, pid: number | null, process: string }} Thread
 *
 * @typedef {object} Clock bucket 1 starts at `first * step`; bucket 0 is for samples with no time
 * @property {number} step in nanoseconds
 * @property {number} first
 * @property {number} count
 * @property {number} from seconds that --time kept
 * @property {number | null} to
 *
 * @typedef {object} RecordedEvent
 * @property {string} name
 * @property {Unit} unit
 * @property {string | null} field that --weight chose
 * @property {number} samples
 * @property {number} weight
 * @property {boolean} is_tracepoint
 * @property {boolean} is_uniform every sample weighs the same
 * @property {Record<keyof Cells, Column>} cells
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {string | null} filters
 * @property {string | null} moved
 * @property {string} path of the database or capture
 * @property {{ name: string, value: string | null, is_filter: boolean }[]} options that `pdb top` needs for the same
 * @property {{ name: string, path: string | null, advice: string | null }[]} sources
 * @property {string[]} warnings
 * @property {boolean} inline
 * @property {number} first_event
 * @property {Clock} clock
 * @property {{ run: number, key: string, value: string }[]} facts
 * @property {{ name: string, colour: number, is_inlined: boolean }[]} kinds
 * @property {RecordedEvent[]} events
 * @property {Thread[]} threads
 * @property {Routine[]} functions in order of name; 0 is none
 * @property {{ rise: Column, frame: Column }} nodes
 *
 * @typedef {object} Tree every stack, merged by function, in depth-first order; 0 is the root
 * @property {Uint32Array} parent
 * @property {Uint32Array} end the first node after the subtree
 * @property {Uint32Array} routine
 * @property {Uint32Array} holder the routine that an inlined one is in; else the same
 * @property {Uint8Array} inlined
 *
 * @typedef {object} Cells an event's samples, summed where the first four are equal
 * @property {Uint32Array} thread
 * @property {Uint32Array} node
 * @property {Uint32Array} row in the holder's listing, from 1; 0 if it has none
 * @property {Uint32Array} bucket
 * @property {Float64Array} samples
 * @property {Float64Array} weight
 * @property {Uint32Array} reach the weight is spread evenly over so many further buckets
 * @property {Float64Array} carried waits that began earlier, and count in a range that begins here
 *
 * @typedef {Description & { tree: Tree, cellsOf: (event: number) => Cells }} Profile
 */

/**
 * @param {Uint32Array} rises how many levels above the node before it each node's parent is
 * @param {Uint32Array} frames twice the routine, plus 1 if it is inlined
 * @returns {Tree}
 */
function buildTree(rises, frames) {
	const count = frames.length;
	const [parent, end, routine, holder] = [0, 0, 0, 0].map(() => new Uint32Array(count));
	const inlined = new Uint8Array(count);
	end.fill(count);
	for (let node = 1; node < count; node++) {
		let above = node - 1;
		for (let rise = rises[node]; rise; rise--, above = parent[above]) end[above] = node;
		parent[node] = above;
		routine[node] = frames[node] >>> 1;
		inlined[node] = frames[node] & 1;
		holder[node] = inlined[node] ? holder[above] : routine[node];
	}
	return { parent, end, routine, holder, inlined };
}

/**
 * Each key is a step from the cell before, or from 0 once an earlier key has moved.
 * @param {Uint8Array} bytes
 * @param {Record<keyof Cells, Column>} columns
 * @returns {Cells}
 */
function readCells(bytes, columns) {
	const hasMoved = new Uint8Array(columns.thread.count);
	const keys = [columns.thread, columns.node, columns.row, columns.bucket];
	const [thread, node, row, bucket] = keys.map((column) => {
		const values = readColumn(bytes, column, Uint32Array);
		for (let i = 1; i < values.length; i++) {
			if (hasMoved[i]) continue;
			if (values[i]) hasMoved[i] = 1;
			values[i] += values[i - 1];
		}
		return values;
	});
	const samples = readColumn(bytes, columns.samples, Float64Array);
	const weight = readColumn(bytes, columns.weight, Float64Array);
	const reach = readColumn(bytes, columns.reach, Uint32Array);
	const carried = readColumn(bytes, columns.carried, Float64Array);
	return { thread, node, row, bucket, samples, weight, reach, carried };
}

/** @returns {Promise<Profile>} */
export async function loadProfile() {
	/** @type {[Description, Uint8Array]} */
	const [description, bytes] = await Promise.all([
		unpackJson("profile-data"),
		unpackBytes("column-data"),
	]);
	const { nodes, events } = description;
	/** @type {Cells[]} */
	const cells = [];
	return {
		...description,
		tree: buildTree(
			readColumn(bytes, nodes.rise, Uint32Array),
			readColumn(bytes, nodes.frame, Uint32Array),
		),
		cellsOf: (event) => (cells[event] ??= readCells(bytes, events[event].cells)),
	};
}

/**
 * When a bucket starts, in seconds as --time takes them.
 * @param {Clock} clock
 * @param {number} bucket
 */
export function bucketStart(clock, bucket) {
	return ((clock.first + bucket - 1) * clock.step) / 1e9;
}

/**
 * A range of buckets, cut to what --time kept when the report was made.
 * @param {Clock} clock
 * @param {[number, number]} range
 */
export function secondsOfRange(clock, range) {
	return range.map((bucket) =>
		clamp(bucketStart(clock, bucket), clock.from, clock.to ?? Infinity),
	);
}

/**
 * Code without a name goes by its binary's, as in a flame graph.
 * @param {Routine} routine
 */
export function routineLabels({ name, forms, dso }) {
	if (name !== "[unknown]") return forms;
	return [dso.startsWith("[") ? dso : `[${dso}]`];
}

/**
 * The longest label that fits, or else the shortest.
 * @param {Routine} routine
 * @param {number} room in characters
 */
export function routineLabel(routine, room = Infinity) {
	return routineLabels(routine).reduce((best, form) => (best.length <= room ? best : form));
}
