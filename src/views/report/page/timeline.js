// A row of bars for each thread. Its name selects the thread, and dragging selects a range.
import {
	byId,
	clamp,
	element,
	fill,
	freshContext,
	hideTooltip,
	showTooltip,
	span,
	themeColour,
} from "./dom.js";
import { counted, formatShare } from "../../script/numbers.js";
import { formatMoment, roundStep, showTicks } from "./format.js";
import { bucketStart, routineLabel } from "./profile.js";
import { SCOPE, toggledThreads } from "./store.js";
import { nodesUnder, weightWithin } from "./sums.js";

/** @import { Store } from "./store.js" */

/**
 * @typedef {object} Track
 * @property {number[]} threads none for all of them
 * @property {HTMLElement} row
 * @property {HTMLButtonElement} button
 * @property {HTMLElement} share
 * @property {HTMLCanvasElement} canvas
 */

const TRACK_HEIGHT = 22;
const NARROWEST_BAR = 4;
const FIRST_TRACKS = 40;
const LEAST_DRAG = 3;

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} weigh
 */
function heaviestFirst(items, weigh) {
	const weighed = items.map((item) => ({ item, weight: weigh(item) }));
	return weighed.sort((a, b) => b.weight - a.weight).map(({ item }) => item);
}

export class Timeline {
	/** @type {Track[]} */
	#tracks = [];
	#limit = FIRST_TRACKS;
	#ruler = byId("ruler");

	/** @param {Store} store */
	constructor(store) {
		const { clock, threads } = store.profile;
		this.store = store;
		byId("timeline").hidden = !clock.count && threads.length < 2;
		byId("timeline").classList.toggle("timeless", !clock.count);
		byId("tracks").onpointerdown = this.#ruler.onpointerdown = (event) => this.#drag(event);
		byId("tracks").onpointermove = (event) => this.#showTime(event);
		byId("tracks").onpointerleave = hideTooltip;
		byId("tracks").onkeydown = (event) => this.#moveFocus(event);
		this.#ruler.onkeydown = (event) => this.#moveRange(event);
		byId("more-tracks").onclick = () => {
			this.#limit *= 4;
			this.#build();
			this.#draw();
			this.#showSelection();
		};
		store.watch(["event", "bySamples"], () => this.#build());
		store.watch(["event", "bySamples", "chosen", "inline", "look", "tab"], () => this.#draw());
		store.watch(SCOPE, () => this.#showSelection());
	}

	/**
	 * By thread, whichever threads are selected.
	 * @param {[number, number] | null} range
	 */
	#weighThreads(range) {
		const { cells } = this.store.sums;
		const [from, to] = range ?? [0, Infinity];
		const weights = new Float64Array(this.store.profile.threads.length);
		const { thread, bucket, reach, weight } = cells;
		for (let i = 0; i < thread.length; i++) {
			if (reach[i]) weights[thread[i]] += weightWithin(cells, i, from, to);
			else if (bucket[i] >= from && bucket[i] < to) weights[thread[i]] += weight[i];
		}
		return weights;
	}

	/** The threads that have samples of the event, by process, heaviest first. */
	#findProcesses() {
		const weights = this.#weighThreads(null);
		const { thread } = this.store.sums.cells;
		const active = [];
		for (let i = 0; i < thread.length; i++)
			if (thread[i] !== thread[i - 1]) active.push(thread[i]);
		/** @type {Map<string, number[]>} */
		const processes = new Map();
		for (const id of heaviestFirst(active, (own) => weights[own])) {
			const { pid, process } = this.store.profile.threads[id];
			const key = pid === null ? `thread ${id}` : `${pid} ${process}`;
			if (!processes.has(key)) processes.set(key, []);
			processes.get(key)?.push(id);
		}
		return heaviestFirst([...processes.values()], (ids) =>
			ids.reduce((sum, id) => sum + weights[id], 0),
		);
	}

	#build() {
		const { threads } = this.store.profile;
		const processes = this.#findProcesses();
		const count = processes.flat().length;
		let room = this.#limit;
		this.#tracks = count > 1 ? [this.#makeTrack([], "All threads", null, "group")] : [];
		for (const ids of processes) {
			if (!room) break;
			const isGroup = ids.length > 1 && processes.length > 1;
			const { process, pid } = threads[ids[0]];
			if (isGroup) this.#tracks.push(this.#makeTrack(ids, process, pid, "group"));
			for (const id of ids.slice(0, room)) {
				const { name, tid } = threads[id];
				this.#tracks.push(this.#makeTrack([id], name, tid, isGroup ? "member" : ""));
			}
			room = Math.max(0, room - ids.length);
		}
		fill(byId("track-rows"), ...this.#tracks.map(({ row }) => row));
		byId("more-tracks").hidden = count <= this.#limit;
		fill(byId("more-tracks"), `Show more: ${counted(count - this.#limit, "other thread")}`);
	}

	/**
	 * @param {number[]} threads
	 * @param {string} name
	 * @param {number | null} id
	 * @param {string} className
	 * @returns {Track}
	 */
	#makeTrack(threads, name, id, className) {
		const share = span("quiet");
		const label = [span("label", name), span("quiet id", id !== null && `${id}`), share];
		const tabIndex = this.#tracks.length ? -1 : 0;
		const button = element("button", { title: name, tabIndex }, ...label);
		button.onclick = (event) =>
			this.store.update({ threads: toggledThreads(this.store.state, threads, event) });
		const canvas = element("canvas", {});
		const row = element("div", { className: `track ${className}` }, button, canvas);
		return { threads, row, button, share, canvas };
	}

	#showSelection() {
		const { range, threads } = this.store.state;
		const selected = new Set(threads);
		const weights = this.#weighThreads(range);
		const whole = weights.reduce((sum, weight) => sum + weight, 0);
		for (const track of this.#tracks) {
			const weight = track.threads.reduce((sum, id) => sum + weights[id], 0);
			const chosen = track.threads.filter((id) => selected.has(id)).length;
			fill(track.share, formatShare(track.threads.length ? weight : whole, whole));
			track.button.ariaPressed = String(chosen > 0 && chosen === track.threads.length);
			track.row.classList.toggle("left-out", selected.size > 0 && !chosen);
		}
		const { count } = this.store.profile.clock;
		const { style, classList } = byId("timeline");
		classList.toggle("has-range", range !== null);
		style.setProperty("--from", `${range ? (range[0] - 1) / count : 0}`);
		style.setProperty("--to", `${range ? (range[1] - 1) / count : 1}`);
	}

	/**
	 * For each track, the weight in each bar, and the part of it under the chosen function.
	 * @param {number} bucketsPerBar
	 */
	#sumBars(bucketsPerBar) {
		const { profile, sums, state, routines } = this.store;
		const { thread, bucket, reach, node } = sums.cells;
		const marked = nodesUnder(profile.tree, routines, state.chosen);
		const count = Math.ceil(profile.clock.count / bucketsPerBar);
		const everyThread = [...profile.threads.keys()];
		/** @type {{ all: Float64Array, chosen: Float64Array }[][]} */
		const targets = everyThread.map(() => []);
		const bars = this.#tracks.map(({ threads }) => {
			const sum = { all: new Float64Array(count), chosen: new Float64Array(count) };
			for (const id of threads.length ? threads : everyThread) targets[id].push(sum);
			return sum;
		});
		for (let i = 0; i < thread.length; i++) {
			if (!bucket[i]) continue;
			const first = Math.floor((bucket[i] - 1) / bucketsPerBar);
			for (let bar = first; bar * bucketsPerBar < bucket[i] + reach[i]; bar++) {
				const from = bar * bucketsPerBar + 1;
				const weight = weightWithin(sums.cells, i, from, from + bucketsPerBar);
				for (const sum of targets[thread[i]]) {
					sum.all[bar] += weight;
					if (marked[node[i]]) sum.chosen[bar] += weight;
				}
			}
		}
		return bars;
	}

	#draw() {
		const { clock, functions } = this.store.profile;
		const { chosen } = this.store.state;
		const width = this.#ruler.clientWidth;
		if (!clock.count || !width) return;
		showTicks(this.#ruler, bucketStart(clock, 1), bucketStart(clock, clock.count + 1));
		const key = chosen > 0 && routineLabel(functions[chosen], 40);
		fill(byId("timeline-key"), key && span("swatch"), key);

		const bucketsPerBar = roundStep(Math.max(1, (clock.count * NARROWEST_BAR) / width));
		const barWidth = (width * bucketsPerBar) / clock.count;
		const bars = this.#sumBars(bucketsPerBar);
		const peaks = bars.map(({ all }) => Math.max(...all));
		// Threads share a scale, so that they can be compared. A sum of several has its own.
		const isThread = this.#tracks.map(({ threads }) => threads.length === 1);
		const threadPeak = peaks.reduce(
			(most, peak, i) => (isThread[i] ? Math.max(most, peak) : most),
			0,
		);
		const colours = [themeColour("bar"), themeColour("accent")];
		this.#tracks.forEach(({ canvas }, track) => {
			const context = freshContext(canvas, width, TRACK_HEIGHT);
			const scale = (TRACK_HEIGHT - 3) / (isThread[track] ? threadPeak : peaks[track]);
			[bars[track].all, bars[track].chosen].forEach((weights, layer) => {
				context.fillStyle = colours[layer];
				weights.forEach((weight, bar) => {
					const left = Math.round(bar * barWidth);
					const height = weight > 0 ? Math.max(layer ? 0.5 : 2, weight * scale) : 0;
					context.fillRect(
						left,
						TRACK_HEIGHT,
						Math.round((bar + 1) * barWidth) - left,
						-height,
					);
				});
			});
		});
	}

	/**
	 * The bucket that starts nearest to a point; one past the last at the right edge.
	 * @param {number} clientX
	 */
	#edgeAt(clientX) {
		const { left, width } = this.#ruler.getBoundingClientRect();
		return (
			1 + Math.round(clamp((clientX - left) / width, 0, 1) * this.store.profile.clock.count)
		);
	}

	/** @param {PointerEvent} event */
	#showTime(event) {
		if (!(event.target instanceof HTMLCanvasElement)) return hideTooltip();
		const { clock } = this.store.profile;
		showTooltip(event, formatMoment(bucketStart(clock, this.#edgeAt(event.clientX)), clock.step / 1e9));
	}

	/** @param {PointerEvent} start */
	#drag(start) {
		const { target } = start;
		const isOnBars = target instanceof HTMLCanvasElement || target === this.#ruler;
		if (start.button || !isOnBars || !(target instanceof HTMLElement)) return;
		const anchor = this.#edgeAt(start.clientX);
		/** @param {PointerEvent} event */
		const follow = ({ clientX }) => {
			const edge = this.#edgeAt(clientX);
			const isClick = edge === anchor || Math.abs(clientX - start.clientX) < LEAST_DRAG;
			this.store.update({
				range: isClick ? null : [Math.min(anchor, edge), Math.max(anchor, edge)],
			});
		};
		target.setPointerCapture(start.pointerId);
		target.onpointermove = target.onpointerup = follow;
		target.onlostpointercapture = () => (target.onpointermove = target.onpointerup = null);
	}

	/** @param {KeyboardEvent} event */
	#moveRange(event) {
		const direction = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
		if (!direction) return;
		event.preventDefault();
		const end = this.store.profile.clock.count + 1;
		const step = roundStep(Math.max(1, end / 50));
		const { range } = this.store.state;
		if (!range) return this.store.update({ range: [1, Math.min(1 + 5 * step, end)] });
		const [from, to] = range;
		const shift = clamp(direction * step, 1 - from, end - to);
		const resized = clamp(to + direction * step, from + 1, end);
		this.store.update({ range: event.shiftKey ? [from, resized] : [from + shift, to + shift] });
	}

	/** @param {KeyboardEvent} event */
	#moveFocus(event) {
		const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
		const index = this.#tracks.findIndex(({ button }) => button === event.target);
		if (!step || index < 0) return;
		event.preventDefault();
		this.#tracks[index + step]?.button.focus();
	}
}
