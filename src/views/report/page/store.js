// What the reader has chosen. Views change it and watch it, and know nothing of each other.
import { findNames } from "../../script/search.js";
import { routineLabel } from "./profile.js";
import { sumRoutines, sumScope } from "./sums.js";

/** @import { Profile } from "./profile.js" */
/** @import { Scope } from "./sums.js" */

/**
 * @typedef {object} Choices
 * @property {string} tab
 * @property {number} chosen a routine, or 0
 * @property {boolean} inline whether tables count inlined functions apart
 * @property {string} search
 * @property {boolean} bottomUp
 * @property {number[]} zoom the frames down to the box that the flame graph is zoomed to
 * @property {string} code the listing's view
 * @property {[number, number] | null} window the nanoseconds that the Timeline tab shows
 * @property {string} picked "span-N" or "state-N" there, or ""
 * @property {number} spanName this and the three rows are -1 until one is chosen
 * @property {number} leakFamily
 * @property {string} leakBy
 * @property {number} leakRow
 * @property {string} diffPart
 * @property {number} diffRow
 * @property {string} look changes with the theme and the page's width
 *
 * @typedef {Scope & Choices} State
 */

/** @type {(keyof State)[]} */
export const SCOPE = ["event", "bySamples", "threads", "range"];

/**
 * The report's search minds case only if it has a capital.
 * @param {string} search
 * @param {string[]} names
 * @param {string[]} labels what each name is shown as
 */
export function findFunctions(search, names, labels) {
	const forms = names.map((name, i) => (name ? [name, labels[i]] : []));
	return findNames(search, forms, search !== search.toLowerCase());
}

/**
 * The selected threads after a click on some. With a modifier key it adds to them.
 * @param {State} state
 * @param {number[]} threads
 * @param {MouseEvent} click
 */
export function toggledThreads({ threads: selected }, threads, { ctrlKey, metaKey, shiftKey }) {
	const adds = ctrlKey || metaKey || shiftKey;
	const others = selected.filter((id) => !threads.includes(id));
	const wasSelected = selected.length - others.length === threads.length;
	const kept = adds ? others : [];
	return wasSelected && (adds || !others.length) ? kept : [...kept, ...threads];
}

export class Store {
	/** @type {{ keys: (keyof State)[], show: () => void }[]} */
	#watchers = [];

	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		/** @type {State} */
		this.state = {
			event: profile.first_event,
			bySamples: false,
			threads: [],
			range: null,
			tab: "profile",
			chosen: 0,
			inline: profile.inline,
			search: "",
			bottomUp: false,
			zoom: [],
			code: "instructions",
			window: null,
			picked: "",
			spanName: -1,
			leakFamily: 0,
			leakBy: "stack",
			leakRow: -1,
			diffPart: "self",
			diffRow: -1,
			look: "",
		};
		/** How many of the search's matches exist only as inlined code. */
		this.inlinedMatches = 0;
		/** A search that finds nothing else counts inlined functions apart for as long as it lasts. */
		this.inline = profile.inline;
		this.sums = sumScope(profile, this.state);
		this.costs = sumRoutines(profile, this.sums, this.routines);
		/**
		 * By routine; null when there is no search.
		 * @type {Uint8Array | null}
		 */
		this.matches = null;
	}

	/** For each node, the routine that tables count it in. */
	get routines() {
		return this.inline ? this.profile.tree.routine : this.profile.tree.holder;
	}

	/** The routine that is shown in detail: the hottest, unless one of the selection's is chosen. */
	get subject() {
		return this.costs.total.has(this.state.chosen) && this.state.chosen || this.costs.self.heaviest();
	}

	/** @param {number} chosen */
	choose(chosen) {
		const { kinds, functions } = this.profile;
		this.update({ chosen, inline: this.state.inline || (chosen > 0 && kinds[functions[chosen].kind].is_inlined) });
	}

	/**
	 * Calls `show` now, and after any of `keys` changes.
	 * @param {(keyof State)[]} keys
	 * @param {() => void} show
	 */
	watch(keys, show) {
		this.#watchers.push({ keys, show });
		show();
	}

	/** @param {Partial<State>} changes */
	update(changes) {
		const before = this.state;
		this.state = { ...before, ...changes };
		/** @param {(keyof State)[]} keys */
		const isNew = (keys) => keys.some((key) => `${before[key]}` !== `${this.state[key]}`);
		const wasInline = this.inline;
		if (isNew(SCOPE)) this.sums = sumScope(this.profile, this.state, this.sums);
		if (isNew(["search"])) this.matches = this.#findMatches();
		const { kinds, functions } = this.profile;
		const found = this.matches ? functions.filter((_, id) => this.matches?.[id]) : [];
		this.inlinedMatches = found.filter(({ kind }) => kinds[kind].is_inlined).length;
		this.inline = this.state.inline || (found.length > 0 && this.inlinedMatches === found.length);
		/** @param {(keyof State)[]} keys */
		const changed = (keys) => isNew(keys) || (keys.includes("inline") && this.inline !== wasInline);
		if (changed([...SCOPE, "inline"]))
			this.costs = sumRoutines(this.profile, this.sums, this.routines);
		for (const { keys, show } of this.#watchers) if (changed(keys)) show();
	}

	/**
	 * The routine that another tab names; 0 if the profile lacks it.
	 * @param {string[]} names as shown or in full, the most telling first
	 * @param {string} dso
	 */
	routineNamed(names, dso) {
		const { functions } = this.profile;
		const named = names.flatMap((name) =>
			[...functions.keys()].filter(
				(id) => functions[id].name === name || functions[id].forms[0] === name,
			),
		);
		// What has no name is known only by its binary.
		const fallback = names.includes("[unknown]") ? 0 : named[0];
		return named.find((id) => functions[id].dso === dso) ?? fallback ?? 0;
	}

	/**
	 * Shows a routine in the profile, in the first of some events that has it.
	 * @param {number} chosen
	 * @param {string[]} eventNames
	 */
	reveal(chosen, eventNames) {
		const { events } = this.profile;
		this.update({ tab: "profile", threads: [], range: null, search: "" });
		this.choose(chosen);
		for (const event of events.keys()) {
			if (!eventNames.includes(events[event].name)) continue;
			this.update({ event });
			if (this.costs.total.has(chosen)) return;
		}
	}

	#findMatches() {
		if (!this.state.search) return null;
		const { functions } = this.profile;
		const names = functions.map(({ name }, id) => (id ? name : ""));
		const labels = functions.map((routine, id) => (id ? routineLabel(routine) : ""));
		return Uint8Array.from(findFunctions(this.state.search, names, labels), Number);
	}
}
