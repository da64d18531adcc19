// Loads the data and starts the views. src/views/report/page.c joins the modules into one script by
// leaving out their imports, so their top-level names must differ.
import { byId, choiceButtons, fill, findAs, hideTooltip } from "./dom.js";
import { Code } from "./code.js";
import { mountDiff } from "./diff.js";
import { Flame } from "./flame.js";
import { mountCalls, mountFunctions } from "./functions.js";
import { mountLeaks } from "./leaks.js";
import { loadProfile } from "./profile.js";
import { showRecording } from "./recording.js";
import { Store } from "./store.js";
import { Timeline } from "./timeline.js";
import { mountToolbar } from "./toolbar.js";
import { unpackJson } from "./unpack.js";

/** @param {Store} store */
function mountLook(store) {
	const root = document.documentElement;
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	const report = () =>
		store.update({ look: `${root.className} ${root.clientWidth} ${innerHeight}` });
	/** @param {boolean} isDark */
	const setTheme = (isDark) => {
		root.classList.toggle("dark", isDark);
		fill(byId("theme"), isDark ? "Light" : "Dark");
		report();
	};
	prefersDark.onchange = () => setTheme(prefersDark.matches);
	byId("theme").onclick = () => setTheme(!root.classList.contains("dark"));
	addEventListener("resize", report);
	setTheme(prefersDark.matches);
}

/** @param {Store} store */
function mountTabs(store) {
	const showChosen = choiceButtons("tabs", (tab) => store.update({ tab }));
	store.watch(["tab"], () => {
		showChosen(store.state.tab);
		hideTooltip();
		for (const panel of document.querySelectorAll("main"))
			panel.hidden = panel.id !== `${store.state.tab}-tab`;
	});
}

/** @param {Store} store */
function mountShortcuts(store) {
	const help = findAs("help", HTMLDialogElement);
	byId("show-help").onclick = help.onclick = () => (help.open ? help.close() : help.showModal());
	addEventListener("keydown", (event) => {
		const { key, target } = event;
		const isTyping = target instanceof HTMLInputElement && target.type !== "checkbox";
		const isFind =
			key === "f" && (event.ctrlKey || event.metaKey) && store.state.tab === "profile";
		if (event.defaultPrevented || help.open) return;
		if (isFind || (key === "/" && !isTyping)) {
			store.update({ tab: "profile" });
			findAs("search", HTMLInputElement).select();
			byId("search").focus();
		} else if (key === "?" && !isTyping) {
			help.showModal();
		} else if (key === "Escape") {
			store.update(
				store.state.search ? { search: "" } : { threads: [], range: null, chosen: 0 },
			);
		} else {
			return;
		}
		event.preventDefault();
	});
}

/** @param {Store} store */
function mountProfile(store) {
	mountShortcuts(store);
	mountToolbar(store);
	new Timeline(store);
	new Flame(store);
	mountFunctions(store);
	mountCalls(store);
	new Code(store);
}

async function start() {
	const leakParts = [...document.querySelectorAll("script[id^=leak-data-]")];
	const [profile, diff, ...leaks] = await Promise.all([
		loadProfile(),
		unpackJson("diff-data"),
		...leakParts.map(({ id }) => unpackJson(id)),
	]);
	const store = new Store(profile);
	const isAboutLeaks = leaks.length > 0 && profile.events[profile.first_event].is_tracepoint;
	const hasSamples = profile.events.some(({ samples, weight }) => samples || weight);
	byId("tab-profile").hidden = byId("show-help").hidden = !hasSamples;
	byId("tab-leaks").hidden = !leaks.length;
	byId("tab-diff").hidden = !diff;
	store.update({
		tab: diff ? "diff" : isAboutLeaks ? "leaks" : hasSamples ? "profile" : "recording",
	});
	byId("page").hidden = false;
	showRecording(profile);
	mountLook(store);
	mountTabs(store);
	if (diff) mountDiff(store, diff);
	if (leaks.length) mountLeaks(store, leaks);
	if (hasSamples) mountProfile(store);
}

start().then(
	() => {
		byId("loading").remove();
		performance.mark("ready");
	},
	(error) =>
		fill(byId("loading"), `This report cannot be shown; the file may be damaged. (${error})`),
);
