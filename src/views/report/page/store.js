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
			look: "",
		};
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
		return this.state.inline ? this.profile.tree.routine : this.profile.tree.holder;
	}

	/** The routine that is shown in detail: the hottest, until one is chosen. */
	get subject() {
		return this.state.chosen || this.costs.self.heaviest();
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
		const changed = (keys) => keys.some((key) => `${before[key]}` !== `${this.state[key]}`);
		if (changed(SCOPE)) this.sums = sumScope(this.profile, this.state);
		if (changed([...SCOPE, "inline"]))
			this.costs = sumRoutines(this.profile, this.sums, this.routines);
		if (changed(["search"])) this.matches = this.#findMatches();
		for (const { keys, show } of this.#watchers) if (changed(keys)) show();
	}

	/**
	 * Shows a function that another tab names, in the first of some events that has it.
	 * @param {string[]} names as shown or in full, the most telling first
	 * @param {string} dso
	 * @param {string[]} eventNames
	 */
	reveal(names, dso, eventNames) {
		const { functions, events, kinds } = this.profile;
		const named = names.flatMap((name) =>
			[...functions.keys()].filter(
				(id) => functions[id].name === name || functions[id].forms[0] === name,
			),
		);
		const chosen = named.find((id) => functions[id].dso === dso) ?? named[0];
		if (!chosen) return;
		const inline = this.state.inline || kinds[functions[chosen].kind].is_inlined;
		this.update({ tab: "profile", threads: [], range: null, search: "", chosen, inline });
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
