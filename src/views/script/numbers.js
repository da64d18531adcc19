// Numbers, spelled as src/output/value.c spells them in pdb's tables.

/** @typedef {"count" | "ns" | "bytes"} Unit */

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const FRACTION_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

/** @param {number} number */
export function formatCount(number) {
	return (Math.abs(number) < 1 ? FRACTION_FORMAT : COUNT_FORMAT).format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * As printf rounds: an exact half goes to the even digit, and not always up.
 * @param {number} number
 * @param {number} decimals
 */
function fixed(number, decimals) {
	const isHalf = (number * 2 ** (decimals + 1)) % 2 === 1;
	const below = Math.floor(number * 10 ** decimals);
	return (isHalf && below % 2 === 0 ? below / 10 ** decimals : number).toFixed(decimals);
}

/**
 * @param {number} number
 * @param {number} step
 * @param {string[]} units
 */
function formatScaled(number, step, units) {
	let unit = 0;
	for (; unit + 1 < units.length && Math.abs(number) >= step - 0.05; unit++) number /= step;
	return `${fixed(number, !unit ? 0 : Math.abs(number) < 9.995 ? 2 : 1)} ${units[unit]}`;
}

/**
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatWeight(weight, unit) {
	if (unit === "ns") return formatScaled(weight, 1000, ["ns", "us", "ms", "s"]);
	if (unit === "bytes") return formatScaled(weight, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
	return formatCount(weight);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	return whole ? `${fixed((100 * part) / whole, 2)}%` : "";
}

/** @param {number} nanoseconds */
export function formatAge(nanoseconds) {
	const minutes = nanoseconds / 60e9;
	if (minutes < 2) return formatWeight(nanoseconds, "ns");
	const [number, unit] = minutes < 119.5 ? [minutes, "min"] : [minutes / 60, "h"];
	return `${fixed(number, number < 9.95 ? 1 : 0)} ${unit}`;
}
