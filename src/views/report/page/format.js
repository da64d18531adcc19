// Costs and times, as the report shows them.
import { fill, span } from "./dom.js";
import { counted, formatWeight } from "../../script/numbers.js";

/** @import { Unit } from "../../script/numbers.js" */

/** @param {Unit} unit */
export function weightHeading(unit) {
	return { ns: "Time", bytes: "Bytes", count: "Weight" }[unit];
}

/**
 * "1,262 samples, 2.53 s"
 * @param {{ samples: number, weight: number }} cost
 * @param {Unit} unit
 */
export function formatCost({ samples, weight }, unit) {
	const text = counted(samples, "sample");
	if (weight === samples) return text;
	return `${text}, ${unit === "count" ? "weight " : ""}${formatWeight(weight, unit)}`;
}

/**
 * The smallest of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));
	return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/**
 * A time in the recording: "1.25 s", "3 min 20 s" or "5 h 30 min".
 * @param {number} seconds
 * @param {number} step to which it is exact
 */
export function formatMoment(seconds, step) {
	const decimals = Math.min(9, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
	const rounded = Number(seconds.toFixed(decimals));
	if (rounded < 120 && step < 60) return `${rounded.toFixed(decimals)} s`;
	const [hours, minutes, rest] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60, rounded % 60];
	const parts = [hours && `${hours} h`, minutes && `${minutes} min`, step < 60 && rest && `${rest.toFixed(decimals)} s`];
	return parts.filter(Boolean).join(" ") || "0";
}

/** @param {number} least in seconds */
function clockStep(least) {
	if (least <= 10) return roundStep(least);
	const steps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
	return steps.find((step) => step >= least) ?? 86400 * roundStep(Math.max(1, least / 86400));
}

/**
 * Round times between two others, far enough apart for their labels.
 * @param {number} from in seconds
 * @param {number} to
 * @param {number} width in pixels
 */
export function timeTicks(from, to, width) {
	const labelWidth = 30 + 6 * formatMoment(to * (1 - 1e-12), (to - from) / 20).length;
	const step = clockStep(((to - from) * Math.max(90, labelWidth)) / width);
	const ticks = [];
	for (let i = Math.ceil(from / step); i * step < to && ticks.length < width; i++) {
		const x = ((i * step - from) / (to - from)) * width;
		ticks.push({ x, label: formatMoment(i * step, step) });
	}
	return ticks;
}

/**
 * @param {HTMLElement} ruler
 * @param {number} from in seconds
 * @param {number} to
 */
export function showTicks(ruler, from, to) {
	const ticks = timeTicks(from, to, ruler.clientWidth).map(({ x, label }) => {
		const tick = span("tick", label);
		tick.style.left = `${x}px`;
		return tick;
	});
	fill(ruler, ...ticks);
}
