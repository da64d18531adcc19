// Loads the data and starts the views. src/views/report/page.c joins the modules into one script by
// leaving out their imports, so their top-level names must differ.
import { byId, choiceButtons, fill, findAs, hideTooltip } from "./dom.js";
import { mountAddress } from "./address.js";
import { mountCauses } from "./causes.js";
import { Code } from "./code.js";
import { mountDiff } from "./diff.js";
import { Flame } from "./flame.js";
import { mountCalls, mountFunctions } from "./functions.js";
import { loadHistory } from "./history.js";
import { mountLeaks } from "./leaks.js";
import { loadProfile } from "./profile.js";
import { showRecording } from "./recording.js";
import { mountSpans } from "./spans.js";
import { Store } from "./store.js";
import { Timeline } from "./timeline.js";
import { mountToolbar } from "./toolbar.js";
import { Tracks } from "./tracks.js";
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
		if (isFind || (key === "/" && !isTyping && !byId("tab-profile").hidden)) {
			store.update({ tab: "profile" });
			findAs("search", HTMLInputElement).select();
			byId("search").focus();
		} else if (key === "?" && !isTyping) {
			help.showModal();
		} else if (key === "Escape" && isTyping) {
			target.closest("main")?.focus({ preventScroll: true });
		} else if (key === "Escape" && store.state.tab === "timeline") {
			store.update({ picked: "" });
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

/**
 * When what has the focus is hidden or replaced, the keyboard goes on from the part that held it.
 * @param {Store} store
 */
function keepFocus(store) {
	/** @type {Element[]} */
	let path = [];
	addEventListener("focusin", (event) => (path = event.composedPath().filter((at) => at instanceof Element)));
	addEventListener("pointerdown", () => (path = []), true);
	/** @param {Element} at */
	const isShown = (at) => at.getClientRects().length > 0;
	const mend = () => {
		if (!path.length || isShown(path[0])) return;
		const holder = path.find((at) => at.matches("section, main") && isShown(at)) ?? byId(`${store.state.tab}-tab`);
		if (!(holder instanceof HTMLElement)) return;
		holder.tabIndex = -1;
		holder.focus({ preventScroll: true });
	};
	new MutationObserver(mend).observe(byId("page"), { subtree: true, childList: true, attributeFilter: ["hidden"] });
}

/**
 * @param {Store} store
 * @param {string} tab
 * @param {() => void} mount is called when the tab is first shown, so that the page opens sooner
 */
function whenShown(store, tab, mount) {
	let isMounted = false;
	store.watch(["tab"], () => {
		if (isMounted || store.state.tab !== tab) return;
		isMounted = true;
		mount();
	});
}

/** @param {Store} store */
async function mountHistory(store) {
	const history = await loadHistory();
	if (!history) return;
	new Tracks(store, history);
	mountCauses(store, history);
	mountSpans(store, history);
	byId("timeline-tab").ariaBusy = null;
}

/** @param {Store} store */
function mountProfile(store) {
	mountToolbar(store);
	new Timeline(store);
	new Flame(store);
	mountFunctions(store);
	mountCalls(store);
	new Code(store);
}

async function start() {
	const leakParts = [...document.querySelectorAll("script[id^=leak-data-]")];
	const [profile, info, diff, ...leaks] = await Promise.all([
		loadProfile(),
		unpackJson("info-data"),
		unpackJson("diff-data"),
		...leakParts.map(({ id }) => unpackJson(id)),
	]);
	const store = new Store(profile);
	const isAboutLeaks = leaks.length > 0 && profile.events[profile.first_event].is_tracepoint;
	const hasSamples = profile.events.some(({ samples, weight }) => samples || weight);
	const hasHistory = document.getElementById("history-data") !== null;
	const hasData = { profile: hasSamples, timeline: hasHistory, leaks: leaks.length > 0, diff, recording: true };
	const tabs = Object.entries(hasData).flatMap(([tab, has]) => (has ? [tab] : []));
	for (const tab of Object.keys(hasData)) byId(`tab-${tab}`).hidden = !tabs.includes(tab);
	byId("profile-window").hidden = !hasSamples;
	// The samples of a trace are its events, whose counts say little.
	const isTrace = hasHistory && profile.events[profile.first_event].is_tracepoint;
	store.update({ tab: diff ? "diff" : isAboutLeaks ? "leaks" : isTrace ? "timeline" : tabs[0] });
	mountAddress(store, tabs);
	byId("page").hidden = false;
	showRecording(store, info);
	mountLook(store);
	mountTabs(store);
	mountShortcuts(store);
	keepFocus(store);
	whenShown(store, "timeline", () => mountHistory(store));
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
