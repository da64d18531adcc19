// Costs and times, as the report shows them.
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
 * Round times between two others, far enough apart for their labels.
 * @param {number} from in seconds
 * @param {number} to
 * @param {number} width in pixels
 */
export function timeTicks(from, to, width) {
	const step = roundStep(((to - from) * 90) / width);
	const decimals = Math.min(9, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
	const ticks = [];
	for (let i = Math.ceil(from / step); i * step < to && ticks.length < width; i++) {
		const x = ((i * step - from) / (to - from)) * width;
		ticks.push({ x, label: `${(i * step).toFixed(decimals)} s` });
	}
	return ticks;
}
