// Reads the report's page as a person would, and spells pdb's JSON in the same way.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pdb, pdbJson, withPage } from "./support.js";

let reports = 0;

/** Runs `pdb report` with `words`, and calls `use` once the page is ready. */
export function withReport(words, use, options) {
	const file = `report-${reports++}.html`;
	pdb("report", ...words, "-o", file);
	const whenReady = async (page) => {
		page.setDefaultTimeout(60_000);
		await page.locator("#loading").waitFor({ state: "detached" });
		await use(page);
	};
	return withPage(file, whenReady, { viewport: { width: 1400, height: 1100 }, ...options });
}

export const count = (number) => number.toLocaleString("en-US");

/** As C's printf gives it, which takes an exact half to the even digit. */
export function share(part, whole) {
	const digits = ((100 * part) / whole).toFixed(60);
	return `${/\.\d[02468]50*$/.test(digits) ? digits.slice(0, -58) : Number(digits).toFixed(2)}%`;
}

/** The rows of a table as objects, by heading. A shortened name is given in full. */
export function readTable(page, id) {
	return page.locator(`#${id} table`).evaluate((table) => {
		const scroller = table.parentElement;
		for (let rows = -1; rows < table.rows.length; scroller.dispatchEvent(new Event("scroll"))) {
			rows = table.rows.length;
			scroller.scrollTop = scroller.scrollHeight;
		}
		const [head, ...rows] = table.rows;
		const read = (cell) =>
			cell.querySelector("[title]")?.title.split("\n")[0] ?? cell.textContent;
		return rows.map((row) =>
			Object.fromEntries(
				[...row.cells].map((cell, i) => [head.cells[i].textContent, read(cell)]),
			),
		);
	});
}

/** Every row of the function table, and the sum over it, must be those of `pdb top`. */
export async function assertEqualsTop(page, ...words) {
	const top = pdbJson("top", ...words);
	const wanted = top.rows.map((row) => [
		row.function,
		row.dso,
		count(row.self_samples),
		share(row.self_weight, top.weight),
		share(row.total_weight, top.weight),
	]);
	const rows = await readTable(page, "functions");
	const shown = rows.map((row) => [row.Function, row.Binary, row.Samples, row.Self, row.Total]);
	assert.ok(wanted.length > 0);
	assert.deepEqual(shown.sort(), wanted.sort());
	assert.match(await page.textContent("#selected"), new RegExp(`^${count(top.samples)} sample`));
	return top;
}

/** What follows the name of a command that the page shows, as a shell splits it. */
export async function commandWords(page, name = "top", selector = "#options") {
	const [, words] = (await page.textContent(selector)).match(new RegExp(`^pdb ${name} (.*)`, "s"));
	const split = execFileSync("sh", ["-c", `printf '%s\\0' ${words}`], { encoding: "utf8" });
	return split.split("\0").slice(0, -1);
}

/** Drags over the timeline, between two fractions of its width. */
export async function dragRange(page, from, to) {
	const { x, y, width, height } = await page.locator(".track canvas").first().boundingBox();
	await page.mouse.move(x + from * width, y + height / 2);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + height / 2, { steps: 3 });
	await page.mouse.up();
}

/** Moves the mouse to a row of the flame graph, and returns the lines of the tooltip. */
export async function pointAtFlame(page, depth, fraction) {
	const { x, y, width } = await page.locator("#flame").boundingBox();
	await page.mouse.move(x + fraction * width, y + 18 * depth + 9);
	return page.locator("#tooltip:visible div").allTextContents();
}

export function chooseFunction(page, name) {
	return page.locator("#functions").getByText(name, { exact: true }).click();
}
