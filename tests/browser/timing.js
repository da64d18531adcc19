// Times a report for scripts/bench, and prints rows of a table: node tests/browser/timing.js FILE
import path from "node:path";
import { withPage } from "./support.js";

const LOADS = 5;
const STEPS = 10;
const times = new Map();

function note(what, milliseconds) {
	times.set(what, [...(times.get(what) ?? []), milliseconds]);
}

/** From each move of the pointer until the frame after it has been drawn. */
async function timeDrag(page, what, canvas) {
	const { x, y, width } = await canvas.boundingBox();
	await page.evaluate(() => {
		window.delays = [];
		window.onpointermove = ({ timeStamp, buttons }) =>
			buttons && requestAnimationFrame(() => setTimeout(() => window.delays.push(performance.now() - timeStamp)));
	});
	await page.mouse.move(x + 0.1 * width, y + 8);
	await page.mouse.down();
	for (let step = 1; step <= STEPS; step++) {
		await page.mouse.move(x + (0.1 + (0.8 * step) / STEPS) * width, y + 8);
		await page.waitForFunction((count) => window.delays.length >= count, step);
	}
	const start = performance.now();
	await page.mouse.up();
	await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
	note(`${what}, on letting go`, performance.now() - start);
	for (const delay of await page.evaluate(() => window.delays)) note(`${what}, each move`, delay);
}

for (let load = 0; load < LOADS; load++)
	await withPage(
		path.resolve(process.argv[2]),
		async (page) => {
			await page.locator("#loading").waitFor({ state: "detached" });
			note("Opening the page", await page.evaluate(() => performance.getEntriesByName("ready")[0].startTime));
			await timeDrag(page, "Selecting a range", page.locator(".track canvas").first());
			const start = performance.now();
			await page.locator("#tab-timeline").dispatchEvent("click");
			await page.waitForFunction(() => !document.getElementById("timeline-tab").ariaBusy);
			note("Opening the Timeline tab", performance.now() - start);
			await page.click("#zoom-in");
			await timeDrag(page, "Panning the timeline", page.locator(".lane-row canvas").first());
		},
		{ viewport: { width: 1280, height: 720 } },
	);

for (const [what, all] of times) {
	all.sort((a, b) => a - b);
	console.log(`| ${what} | ${all[all.length >> 1].toFixed(0)} ms | ${all.at(-1).toFixed(0)} ms |`);
}
