// The instructions and source lines of the chosen function, with the selected samples on them.
import { byId, choiceButtons, clamp, element, fill, meter, span } from "./dom.js";
import { counted, formatCount, formatShare } from "../../script/numbers.js";
import { SCOPE } from "./store.js";
import { Costs } from "./sums.js";
import { unpackJson } from "./unpack.js";

/** @import { Store } from "./store.js" */

/**
 * @typedef {[routine: string | null, file: string | null, line: number, text: string | null]} Line
 * @typedef {[address: string | null, text: string, lines: number[], target: number | null,
 *     followsBreak: boolean]} Instruction its lines are its own, then those it was inlined at
 *
 * @typedef {object} Listing
 * @property {number} routine
 * @property {Line[]} lines
 * @property {Instruction[]} rows
 * @property {string[]} warnings
 * @property {[file: string, advice: string][]} unread
 */

// A longer listing shows only the rows near samples, until the rest is asked for.
const SHORT_LISTING = 150;
const CONTEXT_ROWS = 3;
const UNFOLDED_ROWS = 500;

/** @param {Line} line */
function placeOf([, file, number]) {
	return file ? `${file.slice(file.lastIndexOf("/") + 1)}:${number}` : "no line";
}

/**
 * @param {Costs} costs
 * @param {number} index
 * @param {number} whole
 */
function costCells(costs, index, whole) {
	const weight = costs.weight[index];
	const has = costs.has(index);
	return [
		element(
			"td",
			{ className: "number share" },
			has && meter(formatShare(weight, whole), weight / whole),
		),
		element("td", { className: "number quiet" }, has && formatCount(costs.samples[index])),
	];
}

/**
 * @param {string} className
 * @param {...import("./dom.js").Child} children
 */
function wideRow(className, ...children) {
	return element(
		"tr",
		{ className },
		element("td", { colSpan: 2 }),
		element("td", { colSpan: 2 }, ...children),
	);
}

export class Code {

	#scroller = byId("code");
	/**
	 * By routine, unpacked when first shown.
	 * @type {Promise<Listing | null>[]}
	 */
	#listings = [];

	/** @param {Store} store */
	constructor(store) {
		this.store = store;
		this.showView = choiceButtons("code-view", (code) => store.update({ code }));
		store.watch([...SCOPE, "inline", "chosen", "tab", "code"], () => this.#update());
	}

	/** @param {Listing} listing */
	#sumRows(listing) {
		const { cells, kept } = this.store.sums;
		const { holder } = this.store.profile.tree;
		const { routines, subject } = this.store;
		const costs = new Costs(listing.rows.length);
		for (let i = 0; i < cells.node.length; i++) {
			const node = cells.node[i];
			if (routines[node] === subject && holder[node] === listing.routine && cells.row[i] && kept.has(i))
				costs.add(cells.row[i] - 1, kept, i);
		}
		return costs;
	}

	/** The routine whose code has most of the subject's own cost. */
	#holderOfSubject() {
		const { profile, sums, subject, inline } = this.store;
		const { routine, holder } = profile.tree;
		const costs = new Costs(profile.functions.length);
		for (let node = 1; inline && node < routine.length; node++)
			if (routine[node] === subject) costs.add(holder[node], sums.self, node);
		return costs.heaviest() || subject;
	}

	#explainAbsence() {
		const { costs, subject } = this.store;
		if (!costs.self.has(subject))
			return "No selected sample was taken in this function itself.";
		return "Only the hottest functions' code is in this report; pdb report --annotate N adds more.";
	}

	async #update() {
		const { subject } = this.store;
		this.#scroller.ariaBusy = "true";
		const holder = this.#holderOfSubject();
		const listing = await (this.#listings[holder] ??= unpackJson(`code-data-${holder}`));
		if (subject !== this.store.subject) return;
		this.#show(listing);
		this.#scroller.ariaBusy = null;
	}

	/** @param {Listing | null} listing */
	#show(listing) {
		const hasAddresses = listing?.rows.some(([address]) => address) ?? false;
		const hasLines = listing?.lines.some(([, file]) => file) ?? false;
		const showsLines = hasLines && (this.store.state.code === "source" || !hasAddresses);
		const notes = listing ? listing.warnings.map((text) => `Note: ${text}`) : [this.#explainAbsence()];
		const { profile, subject } = this.store;
		if (listing && listing.routine !== subject)
			notes.unshift(`It is inlined, mostly in ${profile.functions[listing.routine].forms[0]}, which is shown here.`);
		if (showsLines && listing)
			notes.push(...listing.unread.map(([file, advice]) => `No source for ${file}: ${advice}.`));
		byId("code-bar").hidden = !hasAddresses && !hasLines;
		byId("code-view").hidden = !hasAddresses || !hasLines;
		fill(
			byId("code-notes"),
			...notes.map((text) => element("p", { className: "empty" }, text)),
		);
		this.showView(this.store.state.code);
		if (!listing || (!hasAddresses && !hasLines)) return fill(this.#scroller);

		const costs = this.#sumRows(listing);
		const whole = this.store.costs.self.weight[subject];
		const rows = showsLines
			? this.#sourceRows(listing, costs, whole)
			: this.#codeRows(listing, costs, whole);
		const body = element("tbody", {});
		for (const row of rows) body.append(row);
		fill(this.#scroller, element("table", {}, body));
		const hottest = body.querySelector(".hottest");
		if (hottest instanceof HTMLElement)
			this.#scroller.scrollTop = hottest.offsetTop - this.#scroller.clientHeight / 2;
	}

	/**
	 * @param {Listing} listing
	 * @param {Costs} rowCosts
	 * @param {number} whole
	 */
	#sourceRows({ lines, rows }, rowCosts, whole) {
		const costs = new Costs(lines.length);
		const inlined = new Costs(lines.length);
		rows.forEach(([, , [own, ...calls]], row) => {
			if (own !== undefined) costs.add(own, rowCosts, row);
			for (const call of new Set(calls)) if (call !== own) inlined.add(call, rowCosts, row);
		});
		const hottest = costs.heaviest();
		return lines.flatMap(([routine, file, number, text], i) => {
			const cells = [
				element("td", { className: "number quiet" }, number > 0 && `${number}`),
				element("td", { className: "text" }, text),
			];
			const className = i === hottest ? "hottest" : "";
			const row = element("tr", { className }, ...costCells(costs, i, whole), ...cells);
			const isFirst = !i || routine !== lines[i - 1][0] || file !== lines[i - 1][1];
			const title = [element("b", {}, routine ?? ""), " ", file ?? "no line"];
			const call = `↳ ${formatShare(inlined.weight[i], whole)} in what is inlined here`;
			return [
				...(isFirst ? [wideRow("place", ...title)] : []),
				row,
				...(inlined.has(i) ? [wideRow("", span("source", call))] : []),
			];
		});
	}

	/**
	 * @param {Listing} listing
	 * @param {Costs} costs
	 * @param {number} whole
	 */
	#codeRows(listing, costs, whole) {
		const count = listing.rows.length;
		const hottest = costs.heaviest();
		const isShown = new Uint8Array(count).fill(count <= SHORT_LISTING ? 1 : 0);
		for (let i = 0; i < count; i++)
			if (costs.has(i)) isShown.fill(1, clamp(i - CONTEXT_ROWS, 0, i), i + CONTEXT_ROWS + 1);

		/** @type {(from: number, to: number) => HTMLElement[]} */
		const makeRows = (from, to) => {
			const made = [];
			for (let i = from; i < to;) {
				if (isShown[i]) {
					const className = i === hottest ? "hottest" : "";
					const cells = [...costCells(costs, i, whole), ...instructionCells(listing, i)];
					made.push(
						...headingRows(listing, i, isShown[i - 1] > 0),
						element("tr", { className }, ...cells),
					);
					i++;
					continue;
				}
				const start = i;
				while (i < to && !isShown[i]) i++;
				const end = i;
				const button = element(
					"button",
					{ className: "plain" },
					`⋯ ${counted(end - start, "row")} without samples`,
				);
				const fold = wideRow("fold", button);
				button.onclick = () => {
					isShown.fill(1, start, Math.min(end, start + UNFOLDED_ROWS));
					fold.replaceWith(...makeRows(start, end));
					this.#scroller.focus({ preventScroll: true });
				};
				made.push(fold);
			}
			return made;
		};
		return makeRows(0, count);
	}
}

/**
 * @param {Listing} listing
 * @param {number} index
 */
function instructionCells({ rows }, index) {
	const [address, text, , target] = rows[index];
	const [mnemonic] = text.split(" ", 1);
	const jump = target !== null && span("jump", target <= index ? " ↑" : " ↓");
	const parts = [span("mnemonic", mnemonic), text.slice(mnemonic.length).trim(), jump];
	return [
		element("td", { className: "number quiet" }, address?.slice(2) ?? "no address"),
		element("td", { className: "text" }, ...parts),
	];
}

/**
 * What comes before an instruction: a gap in the code, and its source line if that is a new one.
 * @param {Listing} listing
 * @param {number} index
 * @param {boolean} followsShownRow
 */
function headingRows({ rows, lines }, index, followsShownRow) {
	const [, , places, , followsBreak] = rows[index];
	const gap = followsBreak && followsShownRow ? [wideRow("fold", "⋯")] : [];
	if (!places.length || (followsShownRow && places[0] === rows[index - 1][2][0])) return gap;
	const line = lines[places[0]];
	const inlined = places.length > 1 ? ` in ${line[0] ?? ""}` : "";
	return [
		...gap,
		wideRow("place", placeOf(line) + inlined, span("source", line[3]?.trim() ?? null)),
	];
}
