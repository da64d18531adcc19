// The bar over the profile: the event, what is selected, and the options that select the same.
import { byId, clamp, element, fill, findAs } from "./dom.js";
import { counted, formatCost, formatShare } from "./format.js";
import { bucketStart } from "./profile.js";
import { SCOPE } from "./store.js";

/** @import { Clock } from "./profile.js" */
/** @import { Store } from "./store.js" */

/** @param {string} word */
function shellQuote(word) {
	return /^[\w:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * A range of buckets, cut to what --time kept when the report was made.
 * @param {Clock} clock
 * @param {[number, number]} range
 */
function secondsOf(clock, range) {
	return range.map((bucket) =>
		clamp(bucketStart(clock, bucket), clock.from, clock.to ?? Infinity),
	);
}

/**
 * Options that keep exactly the selected threads, or null if there are none such.
 * @param {Store} store
 */
function threadOptions({ profile, state }) {
	if (!state.threads.length) return [];
	const selected = state.threads.map((id) => profile.threads[id]);
	const tids = new Set(selected.map(({ tid }) => tid));
	const names = new Set(selected.map(({ name }) => name));
	const sameTid = profile.threads.filter(({ tid }) => tids.has(tid));
	const byTid = tids.has(null) ? [] : ["--tid", [...tids].join()];
	if (byTid.length && sameTid.length === selected.length) return byTid;
	const isExact = sameTid.filter(({ name }) => names.has(name)).length === selected.length;
	const areNamed = selected.every(({ name, tid }) => name !== `:${tid}`);
	return isExact && areNamed
		? [...byTid, ...[...names].flatMap((name) => ["--comm", name])]
		: null;
}

/** @param {Store} store */
function selectionOptions(store) {
	const { profile, state } = store;
	const { name, field } = profile.events[state.event];
	const words = threadOptions(store);
	if (!words) return "";
	if (state.range) words.push("--time", secondsOf(profile.clock, state.range).join());
	if (!words.length) return "";
	if (profile.events.length > 1) words.unshift("--event", name);
	if (state.bySamples || field) words.push("--weight", state.bySamples ? "samples" : `${field}`);
	return words.map(shellQuote).join(" ");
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
		secondsOf(clock, everything).forEach((seconds, i) => {
			const { range } = store.state;
			fields[i].placeholder = `${seconds}`;
			fields[i].value =
				range && range[i] !== everything[i] ? `${secondsOf(clock, range)[i]}` : "";
		});
	const read = () => {
		const [from, to] = fields.map(({ value }, i) => {
			const bucket = Math.round((parseFloat(value) * 1e9) / clock.step) - clock.first + 1;
			return Number.isNaN(bucket) ? everything[i] : clamp(bucket, ...everything);
		});
		const start = Math.min(from, clock.count);
		const isEmpty = fields.every(({ value }) => !value);
		store.update({ range: isEmpty ? null : [start, to > start ? to : everything[1]] });
		show();
	};
	for (const field of fields) field.onchange = read;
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
	store.watch(SCOPE, () => {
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
		fill(byId("options"), selectionOptions(store));
		byId("clear").hidden = !isPart;
	});
}
