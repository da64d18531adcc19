// Draws the frames of a flame graph.

/** @import { FlameData, FlameText } from "./tree.js" */

/**
 * A frame, or with `narrow` set, the run of nodes from `id` up to `narrow` that are too narrow.
 * @typedef {{id: number, depth: number, start: number, weight: number, narrow?: number}} FlameBox
 */

/** Draws the frames again for any zoom, width and search, by the rules of flame.c. */
export class FlameView {
	static ROW = 18;
	static MARGIN = 16;
	static PADDING = 4;
	static CHARACTER = 6.65;
	static MOST_FRAMES = 6000;

	/**
	 * @param {SVGSVGElement} svg
	 * @param {FlameData} data
	 * @param {FlameText} text
	 */
	constructor(svg, data, text) {
		this.frames = /** @type {SVGGElement} */ (svg.querySelector("#frames"));
		this.data = data;
		this.text = text;
		this.isIcicle = svg.dataset.icicle === "true";
		this.minWidth = svg.dataset.minWidth;
		this.zoom = 0;
		this.rows = 0;
		/** @type {boolean[] | null} by label */
		this.matches = null;
		/** @type {Map<Element, FlameBox>} */
		this.boxes = new Map();
		/** @type {Map<number, Element>} by node */
		this.elements = new Map();
	}

	/**
	 * @param {string} name
	 * @param {Record<string, string | number>} attributes
	 */
	static element(name, attributes = {}) {
		return FlameView.set(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
	}

	/**
	 * @template {Element} T
	 * @param {T} element
	 * @param {Record<string, string | number>} attributes
	 */
	static set(element, attributes) {
		for (const name in attributes) element.setAttribute(name, String(attributes[name]));
		return element;
	}

	/**
	 * Whether the page holds what it takes to draw a node as a frame.
	 * @param {number} id
	 */
	isFrame(id) {
		const tree = this.data.drawn;
		return tree.width[id] > 0 && (!id || tree.label[id] > 0) && tree.note[id] !== 0;
	}

	/**
	 * @param {FlameBox[]} boxes
	 * @param {FlameBox} parent
	 * @param {number} least the weight of the narrowest frame
	 * @param {number} pixel the weight of one
	 */
	addChildren(boxes, parent, least, pixel) {
		const tree = this.data.drawn;
		const depth = parent.depth + 1;
		/** @type {FlameBox | null} */
		let run = null;
		const endRun = () => {
			if (run && run.weight >= Math.max(least, pixel)) boxes.push(run);
			run = null;
		};
		for (let id = parent.id + 1; id < tree.end[parent.id]; id = tree.end[id]) {
			const box = { id, depth, start: tree.start[id], weight: tree.width[id] };
			const isDrawn = box.weight >= least && this.isFrame(id);
			if (isDrawn || (run && box.start - run.start - run.weight > pixel)) endRun();
			if (isDrawn) {
				boxes.push(box);
			} else {
				run ??= box;
				run.weight = box.start + box.weight - run.start;
				run.narrow = tree.end[id];
			}
		}
		endRun();
	}

	/**
	 * The zoomed frame's ancestors, which are as wide as it is, and then row after row.
	 * @param {number} pixel
	 */
	layOut(pixel) {
		const tree = this.data.drawn;
		const base = [this.zoom];
		for (let id = this.zoom; id; id = tree.parent[id]) base.push(tree.parent[id]);
		base.reverse();
		const [start, weight] = [tree.start[this.zoom], tree.width[this.zoom]];
		for (let width = Number(this.minWidth ?? 0.25); ; width *= 2) {
			const limit = this.minWidth || width >= 16 ? Infinity : FlameView.MOST_FRAMES;
			/** @type {FlameBox[]} */
			const boxes = base.map((id, depth) => ({ id, depth, start, weight }));
			for (let i = base.length - 1; i < boxes.length && boxes.length <= limit; i++) {
				if (!boxes[i].narrow) this.addChildren(boxes, boxes[i], width * pixel, pixel);
			}
			if (boxes.length <= limit) return boxes;
		}
	}

	/** @param {FlameBox} box */
	elementFor({ id, narrow }) {
		const known = narrow ? undefined : this.elements.get(id);
		if (known) return known;
		const { drawn: tree, labels, notes } = this.data;
		const [group, title] = [FlameView.element("g"), FlameView.element("title")];
		const rect = FlameView.element("rect", { height: FlameView.ROW - 1, fill: "#eceef1" });
		group.append(title, rect);
		title.textContent = "narrow frames";
		if (narrow) return FlameView.set(group, { class: "narrow" });
		const { name, total, lines } = this.text.describe(id);
		title.textContent = [total ? `${name} (${total})` : name, ...lines].join("\n");
		rect.setAttribute("fill", tree.note[id] ? notes[tree.note[id] - 1][0] : labels[tree.label[id]].colour);
		return group;
	}

	/**
	 * @param {Element} group
	 * @param {FlameBox} box
	 * @param {number} pixel
	 */
	place(group, box, pixel) {
		const { ROW, MARGIN, PADDING, CHARACTER } = FlameView;
		const x = MARGIN + (box.start - this.data.drawn.start[this.zoom]) / pixel;
		const y = ROW * (this.isIcicle ? box.depth : this.rows - 1 - box.depth);
		const width = box.weight / pixel;
		FlameView.set(group.children[1], { x: x.toFixed(2), y, width: width.toFixed(2) });
		group.classList.toggle("thin", width < PADDING);
		group.classList.toggle("ancestor", box.id < this.zoom);
		group.children[2]?.remove();
		const room = box.narrow ? 0 : Math.floor((width - 2 * PADDING) / CHARACTER);
		const name = this.text.fit(box.id, room);
		if (!name) return;
		group.append(FlameView.element("text", { x: (x + PADDING).toFixed(2), y: y + ROW - 5 }));
		group.children[2].textContent = name;
	}

	/** @param {number} width of the page */
	draw(width) {
		const pixel = this.data.drawn.width[this.zoom] / (width - 2 * FlameView.MARGIN);
		const boxes = this.layOut(pixel);
		// The rows never shrink, so that the frame under the pointer stays there.
		this.rows = Math.max(this.rows, boxes[boxes.length - 1].depth + 1);
		this.boxes = new Map(boxes.map((box) => [this.elementFor(box), box]));
		this.elements.clear();
		const content = document.createDocumentFragment();
		this.frames.replaceChildren();
		for (const [group, box] of this.boxes) {
			if (!box.narrow) this.elements.set(box.id, group);
			this.place(group, box, pixel);
			content.append(group);
		}
		this.highlight();
		this.frames.append(content);
	}

	highlight() {
		const { matches } = this;
		const tree = this.data.drawn;
		this.frames.classList.toggle("searched", matches !== null);
		for (const [group, { id, narrow }] of this.boxes) {
			const isMatch = matches && tree.matched(matches, id, narrow ?? id + 1).weight > 0;
			group.classList.toggle("match", Boolean(isMatch));
		}
	}
}
