// The tracks of the Timeline tab, which zoom and pan. A click picks a span or a wait.
import { byId, clamp, element, fill, freshContext, hideTooltip, showTooltip, span } from "./dom.js";
import { counted, formatWeight } from "../../script/numbers.js";
import { formatMoment, showTicks } from "./format.js";
import { pickedStretch } from "./history.js";
import { bucketStart } from "./profile.js";
import { toggledThreads } from "./store.js";
import {
	COUNTER_HEIGHT,
	LANE_HEIGHT,
	STATE_COLOURS,
	drawTrackRow,
	formatCounter,
	makeTrackRows,
	pointAt,
	stretchAt,
} from "./track_rows.js";

/** @import { History } from "./history.js" */
/** @import { Store } from "./store.js" */
/** @import { TrackRow } from "./track_rows.js" */

const FIRST_ROWS = 300;
// In nanoseconds.
const NARROWEST_WINDOW = 100;
const LEAST_PAN = 3;
const WHEEL_PER_DOUBLING = 200;

export class Tracks {
	#scroller = byId("lanes");
	#ruler = byId("lane-ruler");
	/** @type {Map<Element, TrackRow>} */
	#rowOf = new Map();
	/**
	 * Only these are drawn, and the others give their pixels back.
	 * @type {Set<HTMLCanvasElement>}
	 */
	#inSight = new Set();
	#limit = FIRST_ROWS;

	/**
	 * @param {Store} store
	 * @param {History} history
	 */
	constructor(store, history) {
		this.store = store;
		this.history = history;
		this.rows = makeTrackRows(store.profile, history);
		this.observer = new IntersectionObserver((entries) => this.#noteSight(entries), { root: this.#scroller });
		this.#listen();
		this.#showLegend();
		fill(byId("lane-run"), history.run > 0 && `Run ${history.run}`);
		this.#build();
		store.watch(["window", "picked", "look", "tab"], () => this.#draw());
		store.watch(["threads", "range", "window"], () => this.#showSelection());
		store.watch(["picked", "tab"], () => this.#scrollToPicked());
	}

	/** @returns {[number, number]} */
	get #whole() {
		const { clock } = this.store.profile;
		return [bucketStart(clock, 1) * 1e9, bucketStart(clock, clock.count + 1) * 1e9];
	}

	get #scale() {
		const [from, to] = this.store.state.window ?? this.#whole;
		return { from, to, width: this.#ruler.clientWidth };
	}

	/**
	 * @param {number} from
	 * @param {number} length
	 */
	#show(from, length) {
		const [first, last] = this.#whole;
		length = Math.max(Math.round(length), NARROWEST_WINDOW);
		from = Math.round(clamp(from, first, last - length));
		this.store.update({ window: length >= last - first ? null : [from, from + length] });
	}

	/**
	 * @param {number} factor of the window's length
	 * @param {number} [fixed] the fraction of the width that stays where it is
	 */
	#zoom(factor, fixed = 0.5) {
		const { from, to } = this.#scale;
		const length = Math.max((to - from) * factor, NARROWEST_WINDOW);
		this.#show(from + fixed * (to - from - length), length);
	}

	/** @param {number} fraction of the window */
	#pan(fraction) {
		const { from, to } = this.#scale;
		this.#show(from + fraction * (to - from), to - from);
	}

	#listen() {
		byId("zoom-in").onclick = () => this.#zoom(0.5);
		byId("zoom-out").onclick = () => this.#zoom(2);
		byId("zoom-all").onclick = () => this.store.update({ window: null });
		byId("profile-window").onclick = () => this.#profileWindow();
		byId("more-lanes").onclick = () => {
			this.#limit *= 4;
			this.#build();
		};
		this.#scroller.onpointerdown = (event) => this.#drag(event);
		this.#scroller.onpointermove = (event) => this.#describe(event);
		this.#scroller.onpointerleave = hideTooltip;
		this.#scroller.onkeydown = (event) => this.#pressKey(event);
		this.#scroller.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
	}

	#showLegend() {
		const { states, state_names } = this.history;
		const keys = [...new Set(states.kind)].sort().map((kind) => {
			const key = span("swatch");
			key.style.background = STATE_COLOURS[state_names[kind]];
			return span("", key, state_names[kind]);
		});
		fill(byId("state-legend"), ...keys);
	}

	#build() {
		const threads = this.rows.filter(({ thread }) => thread !== undefined);
		const left = new Set(threads.slice(this.#limit));
		this.observer.disconnect();
		this.#rowOf.clear();
		this.#inSight.clear();
		fill(byId("lane-rows"), ...this.rows.filter((row) => !left.has(row)).map((row) => this.#makeRow(row)));
		byId("more-lanes").hidden = !left.size;
		fill(byId("more-lanes"), `Show more: ${counted(left.size, "other thread")}`);
		this.#showSelection();
	}

	/** @param {TrackRow} row */
	#makeRow(row) {
		const { name, note, thread, lanes, counter } = row;
		const label = [span("label", name), span("quiet id", note)];
		const head = element(thread === undefined ? "div" : "button", { className: "head", title: name }, ...label);
		if (thread !== undefined)
			head.onclick = (event) => this.store.update({ threads: toggledThreads(this.store.state, [thread], event) });
		const canvas = element("canvas", { width: 0 });
		canvas.style.height = `${counter ? COUNTER_HEIGHT : lanes.length * LANE_HEIGHT}px`;
		this.#rowOf.set(canvas, row);
		this.observer.observe(canvas);
		return element("div", { className: "lane-row" }, head, canvas);
	}

	/** @param {IntersectionObserverEntry[]} entries */
	#noteSight(entries) {
		for (const { target, isIntersecting } of entries) {
			if (!(target instanceof HTMLCanvasElement)) continue;
			this.#inSight[isIntersecting ? "add" : "delete"](target);
			if (isIntersecting) this.#drawRow(target);
			else target.width = 0;
		}
	}

	/** @param {HTMLCanvasElement} canvas */
	#drawRow(canvas) {
		const row = this.#rowOf.get(canvas);
		const scale = this.#scale;
		if (!row || !scale.width) return;
		const context = freshContext(canvas, scale.width, parseInt(canvas.style.height));
		context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
		context.textBaseline = "middle";
		drawTrackRow(context, row, scale, pickedStretch(this.history, this.store.state.picked));
	}

	#draw() {
		const { from, to, width } = this.#scale;
		if (!width) return;
		showTicks(this.#ruler, from / 1e9, to / 1e9);
		fill(byId("window-length"), `${formatWeight(to - from, "ns")} from ${formatMoment(from / 1e9, (to - from) / 1e12)}`);
		for (const canvas of this.#inSight) this.#drawRow(canvas);
	}

	#showSelection() {
		const { state, profile } = this.store;
		for (const [canvas, { thread }] of this.#rowOf) {
			if (thread !== undefined && canvas.previousElementSibling)
				canvas.previousElementSibling.ariaPressed = String(state.threads.includes(thread));
		}
		const { from, to } = this.#scale;
		const { style, classList } = this.#scroller;
		classList.toggle("has-range", state.range !== null);
		state.range?.forEach((edge, i) => {
			const place = (bucketStart(profile.clock, edge) * 1e9 - from) / (to - from);
			style.setProperty(i ? "--to" : "--from", `${clamp(place, -0.01, 1.01)}`);
		});
	}

	#scrollToPicked() {
		const picked = pickedStretch(this.history, this.store.state.picked);
		const thread = picked?.stretches.thread[picked.index];
		if (thread === undefined) return;
		const place = this.rows.findIndex((row) => row.thread === thread);
		if (![...this.#rowOf.values()].includes(this.rows[place])) {
			this.#limit = place + 1;
			this.#build();
		}
		const [canvas] = [...this.#rowOf].find(([, row]) => row.thread === thread) ?? [];
		if (!this.#scroller.matches(":hover")) canvas?.scrollIntoView({ block: "nearest" });
	}

	#profileWindow() {
		const { clock } = this.store.profile;
		const { from, to } = this.#scale;
		const first = clamp(Math.floor(from / clock.step) - clock.first + 1, 1, clock.count);
		const last = clamp(Math.ceil(to / clock.step) - clock.first + 1, first + 1, clock.count + 1);
		this.store.update({ tab: "profile", range: this.store.state.window && [first, last] });
	}

	/** @param {MouseEvent} event */
	#under({ target, clientX, clientY }) {
		const row = target instanceof HTMLCanvasElement && this.#rowOf.get(target);
		if (!row) return null;
		const { left, top } = target.getBoundingClientRect();
		const scale = this.#scale;
		const lane = row.lanes[Math.floor((clientY - top) / LANE_HEIGHT)];
		const time = scale.from + ((clientX - left) / scale.width) * (scale.to - scale.from);
		return { row, lane, time, index: lane && stretchAt(lane, scale, clientX - left) };
	}

	/** @param {PointerEvent} event */
	#describe(event) {
		const under = event.buttons ? null : this.#under(event);
		if (!under) return hideTooltip();
		const { row, lane, index, time } = under;
		const { from, to, width } = this.#scale;
		const point = row.counter ? pointAt(row.counter, time) : -1;
		showTooltip(
			event,
			index !== undefined &&
				span("", element("b", {}, lane.label(index)), " ", formatWeight(lane.stretches.end[index] - lane.stretches.start[index], "ns")),
			row.counter && point >= 0 ? element("b", {}, formatCounter(row.counter, row.counter.values[point])) : null,
			span("quiet", `at ${formatMoment(time / 1e9, (to - from) / 1e9 / width)}`),
		);
	}

	/** @param {PointerEvent} start */
	#drag(start) {
		const { target } = start;
		if (start.button || !(target instanceof HTMLElement) || !(this.#rowOf.has(target) || target === this.#ruler)) return;
		const { from, to, width } = this.#scale;
		let hasMoved = false;
		target.setPointerCapture(start.pointerId);
		target.onpointermove = ({ clientX }) => {
			hasMoved ||= Math.abs(clientX - start.clientX) >= LEAST_PAN;
			if (hasMoved) this.#show(from + ((start.clientX - clientX) / width) * (to - from), to - from);
		};
		target.onpointerup = () => {
			const under = hasMoved ? null : this.#under(start);
			if (under) this.store.update({ picked: under.index === undefined ? "" : `${under.lane.type}-${under.index}` });
		};
		target.onlostpointercapture = () => (target.onpointermove = target.onpointerup = null);
	}

	/** @param {WheelEvent} event */
	#turnWheel(event) {
		const { left, width } = this.#ruler.getBoundingClientRect();
		const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
		if (event.ctrlKey || event.metaKey || event.target === this.#ruler)
			this.#zoom(2 ** (event.deltaY / WHEEL_PER_DOUBLING), clamp((event.clientX - left) / width, 0, 1));
		else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) this.#pan(sideways / width);
		else return;
		event.preventDefault();
	}

	/** @param {KeyboardEvent} event */
	#pressKey(event) {
		if (event.ctrlKey || event.metaKey || event.altKey) return;
		if (/^[w+=]$/.test(event.key)) this.#zoom(0.5);
		else if (/^[s-]$/.test(event.key)) this.#zoom(2);
		else if (/^(a|ArrowLeft)$/.test(event.key)) this.#pan(-0.25);
		else if (/^(d|ArrowRight)$/.test(event.key)) this.#pan(0.25);
		else return;
		event.preventDefault();
	}
}
