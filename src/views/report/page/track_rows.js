// The rows of the Timeline tab, and how each draws itself in a window of time.
import { clamp, themeColour } from "./dom.js";
import { formatCount, formatWeight } from "../../script/numbers.js";
import { countWhile, intoLanes } from "./history.js";

/** @import { Counter, History, Stretches } from "./history.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {{ from: number, to: number, width: number }} Scale nanoseconds across so many pixels
 *
 * @typedef {object} Lane stretches that do not overlap, in order
 * @property {"span" | "state"} type
 * @property {Stretches} stretches
 * @property {number[]} members
 * @property {(index: number) => string} colour
 * @property {(index: number) => string} label
 *
 * @typedef {object} TrackRow
 * @property {string} name
 * @property {string} note
 * @property {number} [thread]
 * @property {Lane[]} lanes
 * @property {Counter} [counter]
 */

export const LANE_HEIGHT = 16;
export const COUNTER_HEIGHT = 40;
const MOST_LANES = 24;
const NARROWEST_LABEL = 30;
// How far from a stretch, in pixels, a click still means it.
const PICKING_REACH = 3;
// Stretches are light in either theme.
const STRETCH_TEXT = "#1c2128";

/** @type {Record<string, string>} */
export const STATE_COLOURS = {
	running: "#62b56f",
	runnable: "#f2c14e",
	sleeping: "#c9d3e0",
	uninterruptible: "#ee8a62",
	unknown: "#88888830",
};

/** @param {string} name */
function colourOfName(name) {
	let hash = 0;
	for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 360;
	return `hsl(${hash} 55% 76%)`;
}

/**
 * CPUs, then threads by process with the busiest first, and then counters.
 * @param {Profile} profile
 * @param {History} history
 * @returns {TrackRow[]}
 */
export function makeTrackRows({ threads }, { states, state_names, spans, span_names, counters }) {
	const running = state_names.indexOf("running");
	const threadColours = threads.map(({ name }) => colourOfName(name));
	const spanColours = span_names.map(({ name }) => colourOfName(name));
	/** @param {number} i */
	const isWork = (i) => states.kind[i] === running && threads[states.thread[i]].tid !== 0;
	const cpuLanes = intoLanes(states, (i) => (isWork(i) ? states.detail[i] - 1 : -1), 1);
	const stateLanes = intoLanes(states, (i) => states.thread[i], 1);
	const spanLanes = intoLanes(spans, (i) => spans.thread[i], MOST_LANES);
	/** @type {(type: Lane["type"], colour: Lane["colour"], label: Lane["label"]) => (members: number[]) => Lane} */
	const laneOf = (type, colour, label) => (members) => ({
		type, stretches: type === "span" ? spans : states, members, colour, label,
	});
	const cpuLane = laneOf("state", (i) => threadColours[states.thread[i]], (i) => threads[states.thread[i]].name);
	const stateLane = laneOf("state", (i) => STATE_COLOURS[state_names[states.kind[i]]], (i) => state_names[states.kind[i]]);
	const spanLane = laneOf("span", (i) => spanColours[spans.kind[i]], (i) => span_names[spans.kind[i]].name);

	const work = new Float64Array(threads.length);
	for (let i = 0; i < states.thread.length; i++)
		if (isWork(i)) work[states.thread[i]] += states.end[i] - states.start[i];
	for (const [thread, [outer]] of spanLanes)
		if (!stateLanes.has(thread)) for (const i of outer) work[thread] += spans.end[i] - spans.start[i];
	/** @type {Map<number | null, number>} */
	const processWork = new Map();
	threads.forEach(({ pid }, id) => processWork.set(pid, (processWork.get(pid) ?? 0) + work[id]));
	/** @param {number} id */
	const ofProcess = (id) => processWork.get(threads[id].pid) ?? 0;
	const shown = [...new Set([...stateLanes.keys(), ...spanLanes.keys()])].sort(
		(a, b) => ofProcess(b) - ofProcess(a) || (threads[a].pid ?? 0) - (threads[b].pid ?? 0) || work[b] - work[a],
	);
	return [
		...[...cpuLanes].sort(([a], [b]) => a - b).map(([cpu, lanes]) => ({
			name: `CPU ${cpu}`, note: "", lanes: lanes.map(cpuLane),
		})),
		...shown.map((thread) => ({
			name: threads[thread].name,
			note: `${threads[thread].tid ?? ""}`,
			thread,
			lanes: [...(stateLanes.get(thread) ?? []).map(stateLane), ...(spanLanes.get(thread) ?? []).map(spanLane)],
		})),
		...counters.map((counter) => ({ name: counter.name, note: counter.unit, lanes: [], counter })),
	];
}

/**
 * The place in the lane of the first stretch that ends at `time` or later.
 * @param {Lane} lane
 * @param {number} time
 */
function firstEndingFrom({ stretches, members }, time) {
	return countWhile(members.length, (at) => stretches.end[members[at]] < time);
}

/**
 * The index of the stretch at a pixel, or of one very near; undefined if there is none.
 * @param {Lane} lane
 * @param {Scale} scale
 * @param {number} x
 */
export function stretchAt(lane, { from, to, width }, x) {
	const pixel = (to - from) / width;
	const time = from + x * pixel;
	const at = firstEndingFrom(lane, time);
	const { start, end } = lane.stretches;
	/** @param {number} i */
	const distance = (i) => Math.max(start[i] - time, time - end[i], 0);
	return [lane.members[at], lane.members[at - 1]]
		.filter((i) => i !== undefined && distance(i) <= PICKING_REACH * pixel)
		.sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * Takes as long as the lane is wide, however many stretches share a pixel.
 * @param {CanvasRenderingContext2D} context
 * @param {Lane} lane
 * @param {Scale} scale
 * @param {number} top
 */
function drawLane(context, lane, { from, to, width }, top) {
	const { start, end } = lane.stretches;
	const pixel = (to - from) / width;
	for (let x = 0; x < width;) {
		const i = lane.members[firstEndingFrom(lane, from + x * pixel)];
		if (i === undefined || start[i] > to) return;
		const left = Math.max(x, Math.floor((start[i] - from) / pixel));
		x = clamp(Math.floor((end[i] - from) / pixel) + 1, left + 1, width);
		context.fillStyle = lane.colour(i);
		context.fillRect(left, top, x - left - Number(x - left > 3), LANE_HEIGHT - 1);
		if (x - left < NARROWEST_LABEL) continue;
		const label = lane.label(i);
		const room = Math.floor((label.length * (x - left - 8)) / context.measureText(label).width);
		context.fillStyle = STRETCH_TEXT;
		context.fillText(room < label.length ? `${label.slice(0, Math.max(0, room - 1))}…` : label, left + 3, top + LANE_HEIGHT / 2);
	}
}

/**
 * @param {Counter} counter
 * @param {number} value
 */
export function formatCounter({ unit }, value) {
	if (unit === "bytes" || unit === "ns") return formatWeight(value, unit);
	return `${Math.abs(value) >= 100 ? formatCount(Math.round(value)) : Number(value.toPrecision(3))} ${unit}`.trim();
}

/**
 * The latest of its points up to `time`; -1 if there is none.
 * @param {Counter} counter
 * @param {number} time
 */
export function pointAt({ times }, time) {
	return countWhile(times.length, (at) => times[at] <= time) - 1;
}

/**
 * Each column of pixels reaches from the least to the greatest value in it.
 * @param {CanvasRenderingContext2D} context
 * @param {Counter} counter
 * @param {Scale} scale
 */
function drawCounter(context, counter, { from, to, width }) {
	const { values } = counter;
	const ranges = [];
	for (let x = 0, first = pointAt(counter, from); x < width; x++) {
		const last = pointAt(counter, from + ((x + 1) * (to - from)) / width);
		let [low, high] = [Infinity, -Infinity];
		for (let i = Math.max(first, 0); i <= last; i++) {
			low = Math.min(low, values[i]);
			high = Math.max(high, values[i]);
		}
		if (last >= 0) ranges.push({ x, low, high });
		first = last;
	}
	if (!ranges.length) return;
	const least = Math.min(...ranges.map(({ low }) => low));
	const most = Math.max(...ranges.map(({ high }) => high));
	/** @param {number} value */
	const toY = (value) => 3 + (COUNTER_HEIGHT - 7) * (most > least ? (most - value) / (most - least) : 0.5);
	context.fillStyle = themeColour("accent");
	for (const { x, low, high } of ranges) context.fillRect(x, toY(high), 1, toY(low) - toY(high) + 1.5);
	context.fillStyle = themeColour("quiet");
	context.fillText(formatCounter(counter, most), 3, 7);
	if (most > least) context.fillText(formatCounter(counter, least), 3, COUNTER_HEIGHT - 7);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {TrackRow} row
 * @param {Scale} scale
 * @param {{ stretches: Stretches, index: number } | null} picked
 */
export function drawTrackRow(context, { lanes, counter }, scale, picked) {
	if (counter) drawCounter(context, counter, scale);
	lanes.forEach((lane, i) => {
		drawLane(context, lane, scale, i * LANE_HEIGHT);
		if (picked?.stretches !== lane.stretches || !lane.members.includes(picked.index)) return;
		const [left, right] = [lane.stretches.start, lane.stretches.end].map((times) =>
			clamp(((times[picked.index] - scale.from) / (scale.to - scale.from)) * scale.width, -9, scale.width + 9),
		);
		context.strokeStyle = themeColour("text");
		context.lineWidth = 2;
		context.strokeRect(left, i * LANE_HEIGHT + 1, Math.max(right - left, 1), LANE_HEIGHT - 3);
	});
}
