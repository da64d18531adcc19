// The call tree in a flame graph, and the words for its frames.
import { counted, formatShare, formatWeight } from "../script/numbers.js";

/** @import { Unit } from "../script/numbers.js" */

/** What data.c wrote into the page. */
export class FlameData {
	/** @param {SVGSVGElement} svg */
	constructor(svg) {
		/** @param {string} id */
		const rows = (id) =>
			(svg.querySelector(`#${id}`)?.textContent ?? "")
				.split("\n")
				.slice(0, -1)
				.map((row) => row.split("\t"));
		this.labels = rows("labels").map(([name, shown, tail, last, place, colour]) => ({
			name,
			forms: [shown || name, tail || shown || name, last || tail || shown || name],
			place,
			colour,
		}));
		/** Widths are then no costs. */
		this.isDiff = svg.dataset.diff === "true";
		this.notes = rows("notes");
		const costs = rows("costs").map((row) => row.map(Number));
		const excerpt = svg.querySelector("#excerpt");
		/** Every stack, so that a search misses none. */
		this.whole = FlameTree.read(/** @type {Element} */ (svg.querySelector("#tree")), costs, this.notes.length > 0);
		this.drawn = excerpt ? FlameTree.read(excerpt, costs, false) : this.whole;
		this.reversed = svg.dataset.order === "reversed" ? this.drawn : null;
	}
}

/** Nodes in depth-first order: those from `id + 1` up to `end[id]` are called through `id`. */
export class FlameTree {
	/**
	 * @param {Element} element
	 * @param {number[][]} costs
	 * @param {boolean} hasNotes
	 */
	static read(element, costs, hasNotes) {
		const number = FlameTree.numbersIn(element.textContent ?? "");
		const isExcerpt = element.id === "excerpt";
		const tree = new FlameTree(number(), isExcerpt, hasNotes);
		tree.decode(number, costs, isExcerpt);
		tree.sum(isExcerpt);
		return tree;
	}

	/**
	 * @param {number} count
	 * @param {boolean} isExcerpt
	 * @param {boolean} hasNotes
	 */
	constructor(count, isExcerpt, hasNotes) {
		this.count = count;
		this.label = new Uint32Array(count);
		this.parent = new Uint32Array(count);
		this.end = new Uint32Array(count);
		this.note = new Uint32Array(hasNotes ? count : 0);
		this.selfSamples = new Float64Array(count);
		this.selfWeight = new Float64Array(count);
		this.samples = new Float64Array(count);
		this.weight = new Float64Array(count);
		/** Where each node is drawn, in units of weight. */
		this.start = new Float64Array(count);
		this.width = isExcerpt ? new Float64Array(count) : this.weight;
		/** In microseconds; `from` is negative where there is no time. */
		this.from = new Float64Array(isExcerpt ? count : 0);
		this.duration = new Float64Array(isExcerpt ? count : 0);
	}

	/** @param {string} text */
	static numbersIn(text) {
		let position = 0;
		return () => {
			for (let value = 0, unit = 1; ; unit *= 32) {
				const digit = text.charCodeAt(position++) - 63;
				value += (digit % 32) * unit;
				if (!(digit >= 32)) return value;
			}
		};
	}

	/**
	 * @param {() => number} number
	 * @param {number[][]} costs
	 * @param {boolean} isExcerpt
	 */
	decode(number, costs, isExcerpt) {
		const [HAS_CHILD, HAS_SIBLING, HAS_SELF] = [1, 2, 4];
		const RECENT_CALLEES = 7;
		/** @type {{labels: number[], count: number}[]} by the caller's label */
		const callees = [];
		const cost = () => costs[number() - 1];
		/** The parents of the siblings that are still to come. */
		const waiting = [];
		for (let id = 0, parent = 0; id < this.count; id++) {
			const head = number();
			const recent = (callees[this.label[parent]] ??= { labels: [], count: 0 });
			const callee = head >>> 3;
			this.label[id] = callee ? recent.labels[callee - 1] : number();
			if (!callee) recent.labels[recent.count++ % RECENT_CALLEES] = this.label[id];
			this.parent[id] = parent;
			if (head & HAS_SELF) [this.selfSamples[id], this.selfWeight[id]] = cost();
			if (this.note.length) this.note[id] = number();
			if (isExcerpt) {
				[this.samples[id], this.weight[id]] = cost();
				[this.start[id], this.width[id]] = cost();
				if (id) this.start[id] += this.start[parent];
				this.from[id] = number() - 1;
				this.duration[id] = number();
			}
			if (head & HAS_SIBLING) waiting.push(parent);
			parent = head & HAS_CHILD ? id : (waiting.pop() ?? 0);
		}
	}

	/** @param {boolean} isExcerpt whose totals and places are given */
	sum(isExcerpt) {
		const { parent, end, samples, weight, start } = this;
		for (let id = this.count - 1; id >= 0; id--) {
			end[id] ||= id + 1;
			end[parent[id]] ||= end[id];
			if (isExcerpt) continue;
			samples[id] += this.selfSamples[id];
			weight[id] += this.selfWeight[id];
			if (!id) break;
			samples[parent[id]] += samples[id];
			weight[parent[id]] += weight[id];
		}
		for (let id = 1; !isExcerpt && id < this.count; id++) {
			if (parent[id] === id - 1) start[id] = start[id - 1];
			if (end[id] < end[parent[id]]) start[end[id]] = start[id] + weight[id];
		}
	}

	/**
	 * The cost of the stacks that have a matching frame among the nodes from `first` up to `end`.
	 * @param {boolean[]} matches by label
	 * @param {number} first
	 * @param {number} end
	 */
	matched(matches, first, end) {
		const cost = { samples: 0, weight: 0 };
		for (let id = first; id < end; id++) {
			if (!matches[this.label[id]]) continue;
			cost.samples += this.samples[id];
			cost.weight += this.weight[id];
			id = this.end[id] - 1;
		}
		return cost;
	}
}

/** Words and numbers, by the rules of style.c. */
export class FlameText {
	/**
	 * @param {FlameData} data
	 * @param {DOMStringMap} settings
	 */
	constructor(data, settings) {
		this.data = data;
		this.unit = /** @type {Unit | undefined} */ (settings.unit);
		this.counted = settings.counted ?? "";

	}

	/**
	 * @param {number} samples
	 * @param {number} weight
	 */
	cost(samples, weight) {
		const count = counted(samples, this.counted);
		const share = formatShare(weight, this.data.whole.weight[0]);
		if (!this.unit) return `${count}, ${share}`;
		const suffix = this.unit === "count" ? " in weight" : "";
		return `${count}, ${formatWeight(weight, this.unit)}${suffix}, ${share}`;
	}

	/**
	 * A node's name, its total (but not in a diff), and the other lines of its tooltip.
	 * @param {number} id
	 */
	describe(id) {
		const { drawn: tree, reversed, labels, notes, isDiff } = this.data;
		const { name, place } = labels[tree.label[id]];
		const lines = tree.note[id] ? notes[tree.note[id] - 1].slice(1) : [];
		if (!isDiff && tree !== reversed)
			lines.unshift(`self: ${this.cost(tree.selfSamples[id], tree.selfWeight[id])}`);
		if (tree.from[id] >= 0) {
			const times = [tree.from[id], tree.from[id] + tree.duration[id]];
			lines.push(`from ${times.map((time) => (time / 1e6).toFixed(6)).join(" to ")} s`);
		}
		if (place) lines.push(place);
		return { name, total: isDiff ? "" : this.cost(tree.samples[id], tree.weight[id]), lines };
	}

	/**
	 * The longest form of a node's name that fits, or nothing.
	 * @param {number} id
	 * @param {number} room in characters
	 */
	fit(id, room) {
		if (room < 3) return "";
		const { forms } = this.data.labels[this.data.drawn.label[id]];
		const wide = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/g;
		/** @param {string} text */
		const fits = (text) => text.length <= room && text.replace(wide, "..").length <= room;
		const whole = forms.find(fits);
		if (whole !== undefined) return whole;
		const characters = [...forms[forms.length - 1].slice(0, room)];
		while (!fits(`${characters.join("")}…`)) characters.pop();
		return `${characters.join("")}…`;
	}
}
