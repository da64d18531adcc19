// Keeps the state in the page's address, so that Reload, Back, Forward and a copied link work.

/** @import { State, Store } from "./store.js" */

// Changes of one of these join in one step of the history, until a click or Enter ends it.
const CONTINUOUS = /^(range|search|window|chosen)$/;
// In milliseconds. Browsers refuse more than a few changes of the address a second.
const SETTLING_TIME = 80;

/** @typedef {(text: string) => unknown} Reader gives undefined for what cannot be */

/**
 * @param {number} count
 * @returns {Reader}
 */
function indexBelow(count) {
	return (text) => (/^\d+$/.test(text) && Number(text) < count ? Number(text) : undefined);
}

/**
 * @param {number} count
 * @returns {Reader}
 */
function indexesBelow(count) {
	return (text) => {
		const indexes = text.split(",").map(indexBelow(count));
		return indexes.includes(undefined) ? undefined : indexes;
	};
}

/**
 * @param {(value: number) => boolean} isValid
 * @returns {Reader}
 */
function ascendingPair(isValid) {
	return (text) => {
		const pair = text.split(",").map(Number);
		return pair.length === 2 && pair.every(isValid) && pair[0] < pair[1] ? pair : undefined;
	};
}

/**
 * @param {string[]} words
 * @returns {Reader}
 */
function oneOf(words) {
	return (text) => (words.includes(text) ? text : undefined);
}

/**
 * An address can be typed, so each value is checked. Views check the indexes of their own data.
 * @param {Store} store
 * @param {string[]} tabs
 * @returns {Partial<Record<keyof State, Reader>>}
 */
function addressReaders({ profile: { events, threads, functions, clock } }, tabs) {
	/** @type {Reader} */
	const flag = (text) => text === "true";
	const index = indexBelow(Infinity);
	return {
		tab: oneOf(tabs),
		event: indexBelow(events.length),
		bySamples: flag,
		threads: indexesBelow(threads.length),
		range: ascendingPair((edge) => Number.isInteger(edge) && edge >= 1 && edge <= clock.count + 1),
		search: String,
		chosen: indexBelow(functions.length),
		inline: flag,
		bottomUp: flag,
		zoom: indexesBelow(2 * functions.length),
		code: oneOf(["instructions", "source"]),
		window: ascendingPair(Number.isFinite),
		picked: (text) => (/^(span|state)-\d+$/.test(text) ? text : undefined),
		spanName: index,
		leakFamily: index,
		leakBy: String,
		leakRow: index,
		diffPart: oneOf(["self", "total"]),
		diffRow: index,
	};
}

/**
 * @param {Store} store in the state that an address without a fragment stands for
 * @param {string[]} tabs those that have data
 */
export function mountAddress(store, tabs) {
	const usual = store.state;
	const readers = addressReaders(store, tabs);
	const keys = /** @type {(keyof State)[]} */ (Object.keys(readers));
	let written = usual;
	let gesture = "";
	let timer = 0;

	const read = () => {
		const given = new URLSearchParams(location.hash.slice(1));
		const values = keys.map((key) => {
			const text = given.get(key);
			return [key, (text === null ? undefined : readers[key]?.(text)) ?? usual[key]];
		});
		clearTimeout(timer);
		timer = 0;
		gesture = "";
		written = Object.fromEntries(values);
		store.update(written);
	};
	const address = () => {
		const unusual = keys.filter((key) => `${written[key]}` !== `${usual[key]}`);
		const fragment = new URLSearchParams(unusual.map((key) => [key, `${written[key]}`]));
		return `#${fragment}`.replaceAll("%2C", ",");
	};
	const settle = () => {
		if (timer) history.replaceState(null, "", address());
		clearTimeout(timer);
		timer = 0;
	};
	const endGesture = () => {
		settle();
		gesture = "";
	};
	const write = () => {
		const changed = keys.filter((key) => `${written[key]}` !== `${store.state[key]}`).join();
		if (!changed) return;
		const goesOn = changed === gesture && CONTINUOUS.test(changed);
		if (!goesOn) settle();
		written = store.state;
		gesture = changed;
		if (goesOn) timer ||= window.setTimeout(settle, SETTLING_TIME);
		else history.pushState(null, "", address());
	};

	addEventListener("popstate", read);
	addEventListener("pointerdown", endGesture, true);
	addEventListener("pointerup", settle);
	addEventListener("keydown", ({ key }) => /^(Enter|Escape)$/.test(key) && endGesture(), true);
	read();
	// One action may change the state in several steps.
	store.watch(keys, () => queueMicrotask(write));
}
