import { formatShare } from "../script/numbers.js";
import { findNames } from "../script/search.js";
import { reverseTree } from "./reverse.js";
import { FlameData, FlameText } from "./tree.js";
import { FlameView } from "./view.js";

/** @import { FlameBox } from "./view.js" */

/** The controls of a flame graph: zoom, search, tooltips, keys and links. */
class FlamePage {
	static BAR_HEIGHT = 36;

	/** @param {SVGSVGElement} svg */
	constructor(svg) {
		this.svg = svg;
		this.data = new FlameData(svg);
		this.text = new FlameText(this.data, svg.dataset);
		this.view = new FlameView(svg, this.data, this.text);
		this.heading = /** @type {SVGGElement} */ (svg.querySelector("#heading"));
		this.top = Number(svg.dataset.top) + FlamePage.BAR_HEIGHT;
		/** @type {{group: Element, title: string | null} | null} the frame with the tooltip */
		this.current = null;

		const { html } = FlamePage;
		this.input = html("input", { id: "search", type: "search", spellcheck: "false" });
		this.input.placeholder = this.input.ariaLabel = "Search: text or regex (Ctrl-F)";
		this.anyCase = html("input", { id: "any-case", type: "checkbox" });
		this.reverse = html("input", { id: "reverse", type: "checkbox" });
		// A chart's order is time, and notes are about paths from the root.
		this.canReverse = !this.data.notes.length && (this.data.drawn === this.data.whole || this.data.reversed !== null);
		this.result = html("output", { id: "matched" });
		this.reset = html("button", { id: "reset" }, "Reset zoom");
		this.tooltip = html("div", { id: "tooltip", role: "status" });
		this.overlay = FlameView.element("foreignObject", { id: "overlay" });
		// Before anything is measured, or the browser would lay these out only to lose them.
		this.view.frames.replaceChildren();
		this.addControls();
		this.listen();
		this.followLink();
		if (!this.view.isIcicle) scrollTo(0, Number(svg.getAttribute("height")));
	}

	/**
	 * @template {keyof HTMLElementTagNameMap} Name
	 * @param {Name} name
	 * @param {Record<string, string>} attributes
	 * @param {(Node | string)[]} children
	 */
	static html(name, attributes, ...children) {
		const element = document.createElementNS("http://www.w3.org/1999/xhtml", name);
		element.append(...children);
		return /** @type {HTMLElementTagNameMap[Name]} */ (FlameView.set(element, attributes));
	}

	addControls() {
		const { html, BAR_HEIGHT: height } = FlamePage;
		const hint = "Click a frame to zoom, or use the arrow keys and Enter. Esc resets.";
		const bar = FlameView.element("foreignObject", { y: this.top - height, width: "100%", height });
		const anyCase = html("label", {}, this.anyCase, "Any case");
		const reverse = this.canReverse ? [html("label", {}, this.reverse, "Reverse")] : [];
		const parts = [this.input, anyCase, ...reverse, this.result, html("span", {}, hint), this.reset];
		bar.append(html("div", { id: "bar" }, ...parts));
		if (this.svg.dataset.fluid) {
			const textWidth = this.heading.getBBox().width + 2 * FlameView.MARGIN;
			this.svg.style.minWidth = `${Math.ceil(textWidth)}px`;
			this.svg.setAttribute("width", "100%");
		}
		this.svg.removeAttribute("viewBox");
		this.heading.prepend(FlameView.element("rect", { width: "100%", height: this.top, fill: "#fff" }));
		this.heading.append(bar);
		this.overlay.append(this.tooltip);
		this.svg.append(this.heading, FlameView.set(this.overlay, { width: "100%", height: "100%" }));
		this.view.frames.setAttribute("transform", `translate(0 ${this.top})`);
	}

	listen() {
		const { frames } = this.view;
		/** @param {Event} event */
		const groupOf = (event) => /** @type {Element} */ (event.target).closest("g");
		frames.addEventListener("click", (event) => this.zoomToBox(groupOf(event)));
		frames.addEventListener("mousemove", (event) => this.show(groupOf(event), event));
		frames.addEventListener("mouseleave", () => this.show(null));
		this.reset.addEventListener("click", () => this.zoomTo(0));
		this.input.addEventListener("input", () => this.search());
		this.anyCase.addEventListener("input", () => this.search());
		this.reverse.addEventListener("input", () => {
			this.turn();
			this.zoomTo(0);
		});
		addEventListener("keydown", (event) => this.press(event) && event.preventDefault());
		addEventListener("hashchange", () => this.followLink());
		addEventListener("scroll", () => this.pinHeading());
		addEventListener("resize", () => this.draw());
	}

	/** Keeps the controls in sight, with as much of the heading as a third of the window holds. */
	pinHeading() {
		const hidden = Math.max(this.top - Math.max(innerHeight / 3, FlamePage.BAR_HEIGHT), 0);
		const offset = Math.max(-this.svg.getBoundingClientRect().top - hidden, 0);
		this.heading.setAttribute("transform", `translate(0 ${offset})`);
	}

	draw() {
		const { view, svg } = this;
		const rowsBefore = view.rows;
		this.show(null);
		// A new height can bring a scroll bar, and so a new width.
		for (let pass = 0, width = 0; pass < 2 && width !== svg.getBoundingClientRect().width; pass++) {
			width = svg.getBoundingClientRect().width;
			view.draw(width);
			svg.setAttribute("height", String(this.top + FlameView.ROW * view.rows + FlameView.MARGIN));
		}
		if (!view.isIcicle) scrollBy(0, FlameView.ROW * (view.rows - rowsBefore));
		this.pinHeading();
		this.reset.disabled = !view.zoom;
	}

	/** Follows the box that says whether stacks start from the function that was running. */
	turn() {
		const { data } = this;
		if (!this.canReverse) return;
		const wanted = this.reverse.checked ? (data.reversed ??= reverseTree(data)) : data.whole;
		if (wanted !== data.drawn) this.view.elements.clear();
		data.drawn = wanted;
	}

	/** @param {number} id */
	zoomTo(id) {
		this.view.zoom = id;
		this.draw();
		this.search();
	}

	/**
	 * Narrow frames open their parent.
	 * @param {Element | null | undefined} group
	 */
	zoomToBox(group) {
		const box = group && this.view.boxes.get(group);
		if (box) this.zoomTo(box.narrow ? this.data.drawn.parent[box.id] : box.id);
	}

	/** @param {boolean[]} matches */
	describeMatches(matches) {
		const { whole, drawn, isDiff } = this.data;
		const { zoom } = this.view;
		if (!matches.includes(true)) return "No match";
		const { samples, weight } = whole.matched(matches, 0, whole.count);
		const text = isDiff
			? `Matched: ${formatShare(weight, whole.weight[0])} of the width`
			: `Matched: ${this.text.cost(samples, weight)}`;
		if (!zoom || drawn !== whole) return text;
		const inView = whole.matched(matches, zoom, whole.end[zoom]).weight;
		return `${text} (${formatShare(inView, whole.weight[zoom])} of the zoomed frame)`;
	}

	search() {
		const { value } = this.input;
		const names = this.data.labels.map(({ name, forms }, id) => (id ? [name, forms[0]] : []));
		const matches = value ? findNames(value, names, !this.anyCase.checked) : null;
		this.result.textContent = matches && this.describeMatches(matches);
		this.view.matches = matches;
		this.view.highlight();
		this.updateLink();
	}

	updateLink() {
		const link = new URLSearchParams();
		if (this.view.zoom) link.set("zoom", String(this.view.zoom));
		if (this.input.value) link.set("search", this.input.value);
		if (this.anyCase.checked) link.set("case", "any");
		if (this.reverse.checked !== (this.svg.dataset.order === "reversed")) link.set("order", "other");
		try {
			if (location.hash.slice(1) !== String(link)) history.replaceState(null, "", `#${link}`);
		} catch {
			// A sandboxed frame has no address of its own to keep.
		}
	}

	followLink() {
		const link = new URLSearchParams(location.hash.slice(1));
		const zoom = Number(link.get("zoom"));
		this.input.value = link.get("search") ?? "";
		this.anyCase.checked = link.get("case") === "any";
		this.reverse.checked = (this.svg.dataset.order === "reversed") !== (link.get("order") === "other");
		this.turn();
		this.zoomTo(this.view.isFrame(zoom) ? zoom : 0);
	}

	/** @param {FlameBox} box */
	fillTooltip({ id, narrow }) {
		const { html } = FlamePage;
		const { name, total, lines } = narrow
			? { name: "narrow frames", total: "", lines: [] }
			: this.text.describe(id);
		const rows = (total ? [`total: ${total}`, ...lines] : lines).map((line) => html("div", {}, line));
		this.tooltip.replaceChildren(html("b", {}, name), ...rows);
	}

	/**
	 * Moves the tooltip to a frame, whose own is emptied meanwhile lest the browser show it too.
	 * @param {Element | null} group
	 * @param {MouseEvent} [pointer]
	 */
	show(group, pointer) {
		const box = group && this.view.boxes.get(group);
		if (this.current) {
			this.current.group.children[0].textContent = this.current.title;
			this.current.group.classList.remove("current");
		}
		this.tooltip.style.display = box ? "block" : "";
		this.current = box ? { group, title: group.children[0].textContent } : null;
		if (!box) return;
		group.children[0].textContent = "";
		group.classList.add("current");
		this.fillTooltip(box);

		const [page, frame] = [this.svg, group].map((element) => element.getBoundingClientRect());
		const { offsetWidth: width, offsetHeight: height } = this.tooltip;
		const right = Math.min(page.right, innerWidth) - FlameView.MARGIN;
		const fitsBelow = frame.bottom + 8 + height <= Math.min(page.bottom, innerHeight);
		const x = Math.max(Math.min((pointer?.clientX ?? frame.left) + 12, right - width), 0);
		const y = fitsBelow ? frame.bottom + 8 : Math.max(frame.top - 8 - height, 0);
		this.tooltip.style.margin = `${y - page.top}px 0 0 ${x - page.left}px`;
	}

	/** @param {number} id */
	select(id) {
		const group = this.view.elements.get(id);
		group?.scrollIntoView({ block: "nearest" });
		this.pinHeading();
		const covered = this.heading.getBoundingClientRect().bottom;
		if (group) scrollBy(0, Math.min(group.getBoundingClientRect().top - covered, 0));
		if (group) this.show(group);
	}

	/**
	 * The frame that an arrow key leads to: a neighbour in the row, the parent or the widest child.
	 * @param {FlameBox} from
	 * @param {string} key
	 */
	neighbour(from, key) {
		const { parent } = this.data.drawn;
		const frames = [...this.view.boxes.values()].filter((box) => !box.narrow);
		if (key === "ArrowLeft" || key === "ArrowRight") {
			const row = frames.filter((box) => box.depth === from.depth);
			return (row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)] ?? from).id;
		}
		if ((key === "ArrowUp") === this.view.isIcicle) return parent[from.id];
		const children = frames.filter((box) => box.id && parent[box.id] === from.id);
		return (children.sort((a, b) => b.weight - a.weight)[0] ?? from).id;
	}

	/**
	 * Returns whether the key was one of the page's.
	 * @param {KeyboardEvent} event
	 */
	press({ key, ctrlKey, metaKey, altKey, target }) {
		const isTyping = target === this.input;
		const box = this.current && this.view.boxes.get(this.current.group);
		if (((ctrlKey || metaKey) && key === "f") || (key === "/" && !isTyping)) {
			this.input.focus({ preventScroll: true });
			this.input.select();
		} else if (key === "Escape") {
			const zoom = this.input.value ? this.view.zoom : 0;
			this.input.value = "";
			this.input.blur();
			this.zoomTo(zoom);
		} else if (isTyping && key === "Enter") {
			this.input.blur();
		} else if (isTyping || ctrlKey || metaKey || altKey) {
			return false;
		} else if (key.startsWith("Arrow")) {
			this.select(box ? this.neighbour(box, key) : this.view.zoom);
		} else if (key === "Enter" && box && target !== this.reset) {
			this.zoomToBox(this.current?.group);
			this.select(this.view.zoom);
		} else {
			return false;
		}
		return true;
	}
}

new FlamePage(/** @type {SVGSVGElement} */ (document.querySelector("svg.flame")));
