// Builds elements. Strings become text nodes, and nothing here or elsewhere parses markup.

/** @typedef {Node | string | false | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 */
export function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	fill(made, ...children);
	return made;
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
	parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function span(className, ...children) {
	return element("span", { className }, ...children);
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function findAs(id, type) {
	const found = document.getElementById(id);
	if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
	return found;
}

/** @param {string} id */
export function byId(id) {
	return findAs(id, HTMLElement);
}

/**
 * A number over a bar of that length.
 * @param {string} text
 * @param {number} fraction
 */
export function meter(text, fraction) {
	const made = span(fraction ? "meter" : "meter quiet", text);
	made.style.setProperty("--fill", `${100 * clamp(fraction || 0, 0, 1)}%`);
	return made;
}

/** @param {number} colour 0xRRGGBB */
export function cssColour(colour) {
	return `#${colour.toString(16).padStart(6, "0")}`;
}

/** @param {number} colour */
export function swatch(colour) {
	const made = span("swatch");
	made.style.background = cssColour(colour);
	return made;
}

/**
 * Makes a group of buttons act as one choice, among their values.
 * @param {string} id
 * @param {(value: string) => void} choose
 * @returns {(value: string) => void} shows which one is chosen
 */
export function choiceButtons(id, choose) {
	const buttons = [...byId(id).querySelectorAll("button")];
	for (const button of buttons) button.onclick = () => choose(button.value);
	return (value) => {
		for (const button of buttons) button.ariaPressed = String(button.value === value);
	};
}

/**
 * @param {string} id
 * @param {string[]} warnings
 */
export function showWarnings(id, warnings) {
	fill(byId(id), ...warnings.map((text) => element("li", {}, text)));
}

/**
 * @param {{ clientX: number, clientY: number }} at
 * @param {...Child} lines
 */
export function showTooltip(at, ...lines) {
	const tooltip = byId("tooltip");
	const gap = 14;
	fill(tooltip, ...lines.map((line) => line && element("div", {}, line)));
	tooltip.hidden = false;
	const { width, height } = tooltip.getBoundingClientRect();
	const x = clamp(at.clientX + gap, 0, document.documentElement.clientWidth - width - gap);
	const fitsBelow = at.clientY + gap + height < innerHeight;
	tooltip.style.translate = `${x}px ${at.clientY + (fitsBelow ? gap : -gap - height)}px`;
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}

/**
 * Clears a canvas and gives it the screen's resolution. Drawing is in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	const context = canvas.getContext("2d");
	if (!context) throw new Error("this browser cannot draw on a canvas");
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/** @param {string} name a custom property of the theme, without its dashes */
export function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * @param {number} value
 * @param {number} low wins if it is above `high`
 * @param {number} high
 */
export function clamp(value, low, high) {
	return Math.max(low, Math.min(high, value));
}
