// Numbers and names, spelled as pdb's tables spell them.

/** @typedef {"count" | "ns" | "bytes"} Unit */

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} number */
export function formatCount(number) {
	return COUNT_FORMAT.format(number);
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
	if (unit === "ns") return formatScaled(weight, 1000, ["ns", "µs", "ms", "s"]);
	if (unit === "bytes") return formatScaled(weight, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
	return formatCount(weight);
}

/** @param {Unit} unit */
export function weightHeading(unit) {
	return { ns: "Time", bytes: "Bytes", count: "Weight" }[unit];
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	return whole ? `${fixed((100 * part) / whole, 2)}%` : "";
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
 * Without parameters and template arguments, for where there is little room.
 * @param {string} name
 */
export function shortName(name) {
	let short = "";
	let depth = 0;
	for (const character of name.replaceAll("(anonymous namespace)::", "")) {
		if (character === "<" || character === "(") depth++;
		else if (character === ">" || character === ")") depth--;
		else if (!depth) short += character;
	}
	return depth || !short ? name : short;
}

/**
 * Ever shorter forms of a name: "ns::Queue<int>::push(int)", "ns::Queue::push", "…Queue::push"
 * and "…push".
 * @param {string} name
 */
export function nameForms(name) {
	const parts = shortName(name).split("::");
	const endings = [2, 1].filter((count) => count < parts.length);
	return [
		name,
		parts.join("::"),
		...endings.map((count) => `…${parts.slice(-count).join("::")}`),
	];
}

/**
 * The longest form of a name that fits, or else the shortest.
 * @param {string} name
 * @param {number} room in characters
 */
export function nameWithin(name, room) {
	return nameForms(name).reduce((best, form) => (best.length <= room ? best : form));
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
