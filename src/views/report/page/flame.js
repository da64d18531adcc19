// The flame graph: a canvas that shows the rows that are scrolled into view.
import {
	byId,
	choiceButtons,
	clamp,
	cssColour,
	element,
	fill,
	findAs,
	freshContext,
	hideTooltip,
	showTooltip,
	span,
	swatch,
	themeColour,
} from "./dom.js";
import { FlameLayout, lineage } from "./flame_layout.js";
import { formatShare } from "../../script/numbers.js";
import { formatCost } from "./format.js";
import { routineLabels } from "./profile.js";
import { SCOPE } from "./store.js";
import { Costs, totalsByKey } from "./sums.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Store } from "./store.js" */

const FLAME_ROW = 18;
const FEWEST_FLAME_ROWS = 6;
// At this width, only boxes of a hundredth or more are placed.
const READABLE_BOXES = 50;
const LABEL_MARGIN = 4;
// Frames are light in either theme.
const FRAME_TEXT = "#1c2128";

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string[]} forms
 * @param {number} room
 */
function fitLabel(context, forms, room) {
	let label = "";
	let width = 0;
	for (label of forms) {
		width = context.measureText(label).width;
		if (width <= room) return label;
	}
	const start = label.slice(0, Math.max(0, (label.length * room) / width - 2));
	return start.length > 1 ? `${start}…` : "";
}

export class Flame {
	#canvas = findAs("flame", HTMLCanvasElement);
	#scroller = byId("flame-scroller");

	#zoomedDepth = 0;
	/** @type {Box[][]} */
	#rows = [];
	/**
	 * Where the keyboard is.
	 * @type {Box | null}
	 */
	#cursor = null;

	/** @param {Store} store */
	constructor(store) {
		this.store = store;
		this.layout = new FlameLayout(store.profile.tree, store.sums, false);
		this.#listen();
		this.#showLegend();
		store.watch([...SCOPE, "bottomUp"], () => this.#rebuild());
		store.watch(["look", "tab", "zoom"], () => this.#place());
		store.watch(["event", "look"], () => this.#fitHeight());
		store.watch(["chosen", "search"], () => this.#draw());
		store.watch([...SCOPE, "search"], () => this.#showMatchedShare());
	}

	#listen() {
		const canvas = this.#canvas;
		const showDirection = choiceButtons("flame-direction", (direction) => {
			this.#scroller.scrollTop = 0;
			this.store.update({ bottomUp: direction === "up", zoom: [] });
		});
		this.store.watch(["bottomUp"], () => showDirection(this.store.state.bottomUp ? "up" : "down"));
		byId("flame-reset").onclick = () => {
			this.#zoom(this.layout.root);
			canvas.focus();
		};
		this.#scroller.onscroll = () => this.#draw();
		new ResizeObserver(() => this.#draw()).observe(this.#scroller);
		canvas.onfocus = canvas.onblur = () => this.#draw();
		canvas.onkeydown = (event) => this.#pressKey(event);
		canvas.onpointerleave = hideTooltip;
		canvas.onpointermove = (event) => {
			const box = this.#boxAt(event);
			canvas.style.cursor = box ? "pointer" : "";
			if (box) showTooltip(event, ...this.#describe(box));
			else hideTooltip();
		};
		canvas.onclick = (event) => {
			const box = this.#boxAt(event);
			if (box) this.#zoom(box);
		};
	}

	#showLegend() {
		const { functions, tree, kinds } = this.store.profile;
		const used = new Set(functions.slice(1).map(({ kind }) => kind));
		const keys = kinds.filter((kind, id) =>
			kind.is_inlined ? tree.inlined.includes(1) : used.has(id),
		);
		fill(
			byId("flame-legend"),
			...keys.map(({ name, colour }) => span("", swatch(colour), name)),
		);
	}

	#showMatchedShare() {
		const { matches, sums, profile } = this.store;
		if (!matches) return fill(byId("matched"));
		const keys = profile.tree.routine.map((routine) => matches[routine]);
		const matched = totalsByKey(profile.tree, sums, keys, 2).weight[1];
		fill(byId("matched"), `${formatShare(matched, sums.whole.weight) || "None"} matched`);
	}

	/** Makes room for the rows that have something to read. Selecting leaves the height alone. */
	#fitHeight() {
		const rows = this.layout.place(this.layout.root, READABLE_BOXES).length;
		// Half a row shows that there is more to scroll to.
		const most = Math.floor((0.4 * innerHeight - 120) / FLAME_ROW) + 0.5;
		this.#scroller.style.height = `${clamp(rows, FEWEST_FLAME_ROWS, most) * FLAME_ROW}px`;
		this.#place();
	}

	#rebuild() {
		this.layout = new FlameLayout(this.store.profile.tree, this.store.sums, this.store.state.bottomUp);
		this.#place();
	}

	#place() {
		const zoomed = this.layout.follow(this.store.state.zoom);
		this.#cursor = zoomed;
		this.#zoomedDepth = zoomed.depth;
		this.#rows = this.layout.place(zoomed, this.#scroller.clientWidth);
		byId("flame-extent").style.height = `${this.#rows.length * FLAME_ROW}px`;
		byId("flame-reset").hidden = !zoomed.depth;
		this.#draw();
	}

	/** @param {Box} box */
	#zoom(box) {
		const isFolded = box.frame & 1 && !this.store.inline;
		this.store.update({
			zoom: lineage(box).flatMap(({ frame }) => frame || []),
			chosen: isFolded ? this.store.routines[box.nodes[0]] : box.frame >>> 1,
		});
		this.#moveCursor(box);
	}

	/** @param {MouseEvent} event */
	#boxAt({ offsetX, offsetY }) {
		const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / FLAME_ROW)];
		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
	}

	/** @param {KeyboardEvent} event */
	#pressKey(event) {
		const box = this.#cursor ?? this.layout.root;
		const row = this.#rows[box.depth];
		const children = (this.#rows[box.depth + 1] ?? []).filter(({ parent }) => parent === box);
		const moves = new Map([
			["ArrowUp", box.parent],
			["ArrowDown", children.sort((a, b) => b.weight - a.weight)[0]],
			["ArrowLeft", row[row.indexOf(box) - 1]],
			["ArrowRight", row[row.indexOf(box) + 1]],
		]);
		if (moves.has(event.key)) this.#moveCursor(moves.get(event.key) ?? box);
		else if (event.key === "Enter") this.#zoom(box);
		else if (event.key === "Escape" && this.store.state.zoom.length) this.#zoom(this.layout.root);
		else return;
		event.preventDefault();
	}

	/** @param {Box} box */
	#moveCursor(box) {
		const { scrollTop, clientHeight } = this.#scroller;
		const top = box.depth * FLAME_ROW;
		this.#cursor = box;
		this.#scroller.scrollTop = clamp(scrollTop, top + 2 * FLAME_ROW - clientHeight, top);
		this.#draw();
	}

	/** @param {Box} box */
	#labelsOf({ frame }) {
		return frame ? routineLabels(this.store.profile.functions[frame >>> 1]) : ["all"];
	}

	/**
	 * As the table counts it: with the code that was inlined there, unless that is apart.
	 * @param {number} node
	 */
	#selfOf(node) {
		const { sums, profile: { tree }, inline } = this.store;
		const self = new Costs(1);
		self.add(0, sums.self, node);
		for (let at = node + 1; !inline && at < tree.end[node]; at = tree.inlined[at] ? at + 1 : tree.end[at])
			if (tree.inlined[at]) self.add(0, sums.self, at);
		return self.at(0);
	}

	/** @param {Box} box */
	#describe(box) {
		const { sums, profile } = this.store;
		/** @type {(label: string, cost: import("./sums.js").Cost) => string} */
		const line = (label, cost) =>
			`${label} ${formatShare(cost.weight, sums.whole.weight)} (${formatCost(cost, sums.unit)})`;
		const { dso } = profile.functions[box.frame >>> 1];
		const hasSelf = box.frame > 0 && !this.store.state.bottomUp && (this.store.inline || !(box.frame & 1));
		return [
			element("b", {}, this.#labelsOf(box)[0]),
			box.frame > 0 && span("quiet", box.frame & 1 ? `inlined, in ${dso}` : dso),
			line("Total", box),
			hasSelf && line("Self", this.#selfOf(box.nodes[0])),
		];
	}

	#draw() {
		const { clientWidth, clientHeight, scrollTop } = this.#scroller;
		this.#canvas.style.height = `${clientHeight}px`;
		const context = freshContext(this.#canvas, clientWidth, clientHeight);
		const pageText = themeColour("text");
		const first = Math.floor(scrollTop / FLAME_ROW);
		const rows = this.#rows.slice(first, Math.ceil((scrollTop + clientHeight) / FLAME_ROW));
		const cursor = this.#canvas.matches(":focus-visible") ? this.#cursor : null;
		context.translate(0, -scrollTop);
		context.font = `11.5px ${getComputedStyle(this.#canvas).fontFamily}`;
		context.textBaseline = "middle";
		for (const box of rows.flat()) this.#drawBox(context, box, pageText);

		const { chosen } = this.store.state;
		context.globalAlpha = 1;
		context.strokeStyle = pageText;
		for (const box of rows.flat()) {
			if (box !== cursor && !(chosen && box.frame >>> 1 === chosen && box.width > 3))
				continue;
			context.lineWidth = box === cursor ? 3 : 1;
			context.strokeRect(
				box.x + 0.5,
				box.depth * FLAME_ROW + 0.5,
				box.width - 2,
				FLAME_ROW - 2,
			);
		}
		const parts = cursor
			? this.#describe(cursor).flatMap((part) => (part ? [part, " "] : []))
			: [];
		fill(byId("flame-status"), ...parts);
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Box} box
	 * @param {string} pageText
	 */
	#drawBox(context, box, pageText) {
		const { matches, profile } = this.store;
		const { frame, x, width, depth } = box;
		const inlined = frame & 1 ? profile.kinds.find((kind) => kind.is_inlined) : undefined;
		const isFaint = matches ? !matches[frame >>> 1] : depth < this.#zoomedDepth;
		const top = depth * FLAME_ROW;
		context.globalAlpha = 0.12;
		context.fillStyle = pageText;
		for (const [from, to] of box.slivers)
			context.fillRect(from, top + FLAME_ROW, to - from, FLAME_ROW - 1);
		context.globalAlpha = isFaint ? 0.4 : 1;
		context.fillStyle = cssColour((inlined ?? profile.functions[frame >>> 1]).colour);
		context.fillRect(x, top, width > 3 ? width - 1 : width * 0.75, FLAME_ROW - 1);
		if (width < 6 * LABEL_MARGIN) return;
		context.globalAlpha = isFaint ? 0.7 : 1;
		context.fillStyle = isFaint ? pageText : FRAME_TEXT;
		const room = width - 2 * LABEL_MARGIN;
		const label = fitLabel(context, this.#labelsOf(box), room);
		context.fillText(label, x + LABEL_MARGIN, top + FLAME_ROW / 2, room);
	}
}
