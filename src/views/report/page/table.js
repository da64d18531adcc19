// A sortable table whose rows are made as they scroll into view, and chosen by mouse or keyboard.
import { clamp, element, fill } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} heading
 * @property {string} className "number" aligns right, and sorts largest first
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string} [order]
 */

const PAGE_ROWS = 40;

/** @template Row */
export class Table {
	/** @type {Row[]} */
	#rows = [];
	/** @type {TableColumn<Row>[]} */
	#columns = [];
	/** @type {Row | undefined} */
	#marked;
	#sort = { heading: "", sign: 1 };
	#head = element("tr", {});
	#body = element("tbody", {});
	#empty = element("p", { className: "empty" });

	/**
	 * @param {HTMLElement} scroller
	 * @param {object} options
	 * @param {string} options.empty what to say when there are no rows
	 * @param {string} [options.sortBy] the heading of a column of numbers
	 * @param {(row: Row) => void} [options.choose]
	 * @param {boolean} [options.followsFocus] the arrow keys choose, without Enter
	 */
	constructor(scroller, options) {
		this.scroller = scroller;
		this.options = options;
		this.#sort = { heading: options.sortBy ?? "", sign: -1 };
		this.#empty.textContent = options.empty;
		const className = options.choose ? "choosable" : "";
		const head = element("thead", {}, this.#head);
		fill(scroller, element("table", { className }, head, this.#body), this.#empty);
		scroller.onscroll = () => this.#fillView();
		new ResizeObserver(() => requestAnimationFrame(() => this.#fillView())).observe(scroller);
	}

	/** The rows, in the order shown. */
	get rows() {
		return this.#rows;
	}

	/**
	 * For a search field, where Enter means the first row and the arrows go on from there.
	 * @param {KeyboardEvent} event
	 * @param {Row | undefined} current
	 * @returns {Row | undefined} nothing for any other key
	 */
	rowAfterKey(event, current) {
		const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
		if (!step && event.key !== "Enter") return undefined;
		event.preventDefault();
		const next = step && current !== undefined ? this.#rows.indexOf(current) + step : 0;
		return this.#rows[clamp(next, 0, this.#rows.length - 1)];
	}

	#fillView() {
		const { scroller } = this;
		const isShort = () => scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight;
		while (this.#body.rows.length < this.#rows.length && isShort())
			this.#makeRows(this.#body.rows.length + PAGE_ROWS);
	}

	/**
	 * @param {TableColumn<Row>[]} columns
	 * @param {Row[]} rows which the table keeps, and sorts; their order settles ties
	 */
	show(columns, rows) {
		const hadFocus = this.#body.contains(document.activeElement);
		this.#columns = columns;
		this.#rows = rows;
		fill(this.#head, ...columns.map((column) => this.#makeHeading(column)));
		this.#empty.hidden = rows.length > 0;
		this.#sortRows();
		if (hadFocus) (this.#body.rows[0] ?? this.scroller).focus({ preventScroll: true });
	}

	/**
	 * Shows a row as the chosen one, and scrolls to it unless it is far down.
	 * @param {Row | undefined} row
	 */
	mark(row) {
		this.#marked = row;
		const index = row === undefined ? -1 : this.#rows.indexOf(row);
		if (index < 10 * PAGE_ROWS) this.#makeRows(index + PAGE_ROWS / 2);
		const marked = this.#body.rows.item(index);
		for (const line of this.#body.rows) {
			line.ariaCurrent = line === marked ? "true" : null;
			line.tabIndex = line === (marked ?? this.#body.rows[0]) ? 0 : -1;
		}
		if (!marked) return;
		const { scrollTop, clientHeight } = this.scroller;
		const lowest = marked.offsetTop + marked.offsetHeight - clientHeight;
		const highest = marked.offsetTop - this.#head.offsetHeight;
		this.scroller.scrollTop = clamp(scrollTop, lowest, highest);
	}

	#sortRows() {
		const { heading, sign } = this.#sort;
		const order = this.#columns.find((column) => column.heading === heading)?.order;
		if (order) {
			const keyed = this.#rows.map((row) => ({ row, key: order(row) }));
			keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)));
			this.#rows = keyed.map(({ row }) => row);
		}
		const direction = sign > 0 ? "ascending" : "descending";
		for (const cell of this.#head.cells)
			cell.ariaSort = order && cell.textContent === heading ? direction : null;
		fill(this.#body);
		// While it is empty, so that the browser does not lay out the rows twice.
		this.scroller.scrollTop = 0;
		this.#makeRows(PAGE_ROWS);
		requestAnimationFrame(() => this.#fillView());
	}

	/** @param {TableColumn<Row>} column */
	#makeHeading({ heading, className, order }) {
		const onclick = () => {
			const first = className.includes("number") ? -1 : 1;
			const sign = this.#sort.heading === heading ? -this.#sort.sign : first;
			this.#sort = { heading, sign };
			this.#sortRows();
		};
		const label = order ? element("button", { onclick }, heading) : heading;
		return element("th", { className, scope: "col" }, label);
	}

	/** @param {number} count */
	#makeRows(count) {
		for (let i = this.#body.rows.length; i < Math.min(count, this.#rows.length); i++)
			this.#body.append(this.#makeRow(this.#rows[i], i));
	}

	/**
	 * @param {Row} row
	 * @param {number} index
	 */
	#makeRow(row, index) {
		const cells = this.#columns.map(({ className, cell }) =>
			element("td", { className }, cell(row)),
		);
		const line = element("tr", {}, ...cells);
		if (!this.options.choose) return line;
		line.ariaCurrent = row === this.#marked ? "true" : null;
		line.tabIndex = index ? -1 : 0;
		line.onclick = () => this.options.choose?.(row);
		line.onkeydown = (event) => this.#pressKey(event, index);
		return line;
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {number} index
	 */
	#pressKey(event, index) {
		const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -index };
		const step = new Map(Object.entries(steps)).get(event.key);
		if (step === undefined && event.key !== "Enter") return;
		event.preventDefault();
		const target = clamp(index + (step ?? 0), 0, this.#rows.length - 1);
		this.#makeRows(target + 1);
		this.#body.rows[target].focus();
		if (step === undefined || this.options.followsFocus)
			this.options.choose?.(this.#rows[target]);
	}
}
