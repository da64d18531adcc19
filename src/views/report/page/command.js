// The command that prints the numbers on the screen.
import { secondsOfRange } from "./profile.js";

/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

/** @param {string} word */
function shellQuote(word) {
	const [, home, rest] = /** @type {string[]} */ (word.match(/^(~\/|)(.*)$/s));
	return /^[\w:,./+@%-]+$/.test(rest) ? word : `${home}'${rest.replaceAll("'", "'\\''")}'`;
}

/**
 * Options that keep exactly the selected threads, or null if there are none such.
 * @param {Store} store
 * @returns {string[][] | null}
 */
function threadOptions({ profile, state }) {
	if (!state.threads.length) return [];
	const selected = state.threads.map((id) => profile.threads[id]);
	const tids = new Set(selected.map(({ tid }) => tid));
	const names = new Set(selected.map(({ name }) => name));
	const byTid = tids.has(null) ? [] : [["--tid", [...tids].join()]];
	const candidates = profile.threads.filter(({ tid }) => !byTid.length || tids.has(tid));
	if (byTid.length && candidates.length === selected.length) return byTid;
	const isExact = candidates.filter(({ name }) => names.has(name)).length === selected.length;
	const areNamed = selected.every(({ name, tid }) => name !== `:${tid}`);
	return isExact && areNamed ? [...byTid, ...[...names].map((name) => ["--comm", name])] : null;
}

/**
 * @param {Profile} profile
 * @param {string} name
 * @param {string[]} options
 */
export function commandFor({ path }, name, options) {
	return ["pdb", name, path, ...options].map(shellQuote).join(" ");
}

/**
 * The report's own options with the selected threads and range, and `more`. Null if no options
 * select just those threads.
 * @param {Store} store
 * @param {string[][]} more
 */
export function selectionOptions(store, more) {
	const { profile, state } = store;
	const options = threadOptions(store);
	if (!options) return null;
	if (state.range) options.push(["--time", secondsOfRange(profile.clock, state.range).join()]);
	options.unshift(...more.filter(([name]) => name === "--event"));
	options.push(...more.filter(([name]) => name !== "--event"));
	// A selection lies within what the report holds, so its options take the place of the report's.
	const kept = profile.options
		.map(({ name, value }) => (value === null ? [`--${name}`] : [`--${name}`, value]))
		.filter(([given]) => !options.some(([own]) => own === given));
	return [...kept, ...options];
}

/**
 * Null if no command selects the same samples.
 * @param {Store} store
 */
export function selectionCommand(store) {
	const { profile, state } = store;
	const { name, field } = profile.events[state.event];
	const options = profile.events.length > 1 ? [["--event", name]] : [];
	if (state.bySamples || field) options.push(["--weight", state.bySamples ? "samples" : `${field}`]);
	if (name === "off-cpu") options.push(["--by", "function"]);
	if (store.inline) options.push(["--inline"]);
	const all = selectionOptions(store, options);
	return all && commandFor(profile, "top", all.flat());
}
