// The bar over the profile: the event, what is selected, and the command that selects the same.
import { selectionCommand } from "./command.js";
import { byId, clamp, element, fill, findAs } from "./dom.js";
import { counted, formatShare } from "../../script/numbers.js";
import { formatCost } from "./format.js";
import { secondsOfRange } from "./profile.js";
import { SCOPE } from "./store.js";

/** @import { Store } from "./store.js" */

/** @type {Record<string, number>} as --time takes them */
const SECONDS_IN = { "": 1, ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, min: 60, h: 3600, d: 86400 };

/**
 * NaN unless the text is a time.
 * @param {string} text
 */
function parseSeconds(text) {
	const [, number, unit = ""] = text.match(/^\s*([\d.]+(?:e[+-]?\d+)?)\s*(\S*)\s*$/i) ?? [];
	return Number(number) * SECONDS_IN[unit.toLowerCase()];
}

/** @param {string} text */
function timeComplaint(text) {
	if (!text.trim() || Number.isFinite(parseSeconds(text))) return "";
	return text.includes(",")
		? "A comma is ambiguous. Write 1.5 with a point, and put each end of a range in its own field."
		: "Type a time such as 1.5, 500ms or 2m.";
}

/** @param {Store} store */
function mountEventChoice(store) {
	const { events } = store.profile;
	const choice = findAs("event", HTMLSelectElement);
	const bySamples = findAs("by-samples", HTMLInputElement);
	const labels = events.map(({ name, field }) => (field ? `${name}, by ${field}` : name));
	fill(choice, ...labels.map((label) => element("option", {}, label)));
	choice.selectedIndex = store.state.event;
	choice.disabled = events.length < 2;
	choice.onchange = () => store.update({ event: choice.selectedIndex, bySamples: false });
	bySamples.onchange = () => store.update({ bySamples: bySamples.checked });
	store.watch(["event", "bySamples"], () => {
		choice.selectedIndex = store.state.event;
		bySamples.checked = store.state.bySamples;
		byId("weight-choice").hidden = events[store.state.event].is_uniform;
	});
}

/** @param {Store} store */
function mountRangeFields(store) {
	const { clock } = store.profile;
	const fields = ["from", "to"].map((id) => findAs(id, HTMLInputElement));
	/** @type {[number, number]} */
	const everything = [1, clock.count + 1];
	const show = () =>
		secondsOfRange(clock, everything).forEach((seconds, i) => {
			const { range } = store.state;
			fields[i].setCustomValidity("");
			fields[i].placeholder = `${seconds}`;
			fields[i].value =
				range && range[i] !== everything[i] ? `${secondsOfRange(clock, range)[i]}` : "";
		});
	/** @param {HTMLInputElement} edited */
	const read = (edited) => {
		const seconds = fields.map(({ value }) => parseSeconds(value));
		for (const field of fields) field.setCustomValidity(timeComplaint(field.value));
		// A start that is typed past the old end opens the range, so that the end can follow.
		const isReversed = seconds[1] <= seconds[0];
		if (isReversed && edited === fields[1]) edited.setCustomValidity("This is not after the start.");
		if (!fields.every((field) => field.reportValidity())) return;
		const [from, to] = seconds.map((time, i) => {
			const bucket = Math.round((time * 1e9) / clock.step) - clock.first + 1;
			return Number.isNaN(bucket) || (i && isReversed) ? everything[i] : clamp(bucket, ...everything);
		});
		const start = Math.min(from, clock.count);
		store.update({ range: seconds.every(Number.isNaN) ? null : [start, Math.max(to, start + 1)] });
		show();
	};
	for (const field of fields) field.onchange = () => read(field);
	byId("range-fields").hidden = !clock.count;
	store.watch(["range"], show);
}

/** @param {Store} store */
export function mountToolbar(store) {
	const search = findAs("search", HTMLInputElement);
	search.oninput = () => store.update({ search: search.value });
	store.watch(["search"], () => (search.value = store.state.search));
	byId("clear").onclick = () => store.update({ threads: [], range: null });
	mountEventChoice(store);
	mountRangeFields(store);
	store.watch([...SCOPE, "inline"], () => {
		const { profile, state, sums } = store;
		const event = profile.events[state.event];
		const isPart = state.threads.length > 0 || state.range !== null;
		const share = formatShare(
			sums.whole.weight,
			state.bySamples ? event.samples : event.weight,
		);
		const threads = state.threads.length
			? `, in ${counted(state.threads.length, "thread")}`
			: "";
		fill(byId("selected"), formatCost(sums.whole, sums.unit));
		fill(byId("selected-share"), isPart && `${share} of all${threads}`);
		fill(byId("options"), selectionCommand(store));
		byId("clear").hidden = !isPart;
	});
}
