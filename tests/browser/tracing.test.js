// Has Chromium trace one run twice at once, as a Perfetto trace and as JSON, and reads both.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { launchChromium, pdbJson, scratch } from "./support.js";

const CATEGORIES = ["blink", "blink.user_timing", "toplevel"];

/** Runs in the page. Returns the length of each step in milliseconds. */
function work() {
	// The two traces read the clock apart, so nothing may begin near the edges of the work.
	const pause = () => {
		for (const until = performance.now() + 1; performance.now() < until; );
		return performance.now();
	};
	pause();
	const start = pause();
	pause();
	const lengths = [];
	for (let i = 0; i < 20; i++) {
		const from = performance.now();
		document.body.append(Object.assign(document.createElement("p"), { textContent: i }));
		while (document.body.offsetHeight && performance.now() < from + 1 + i / 10);
		lengths.push(performance.measure("step", { start: from }).duration);
	}
	const end = pause();
	pause();
	performance.measure("work", { start, end });
	return lengths;
}

/** The finished spans that began on the page's thread during its work. */
function spansOfWork(file) {
	const [whole] = pdbJson("spans", file, "--list", "--span", "^work$").rows;
	return pdbJson("spans", file, "--list", "--tid", String(whole.tid))
		.rows.filter((row) => row.time >= whole.time && row.time < whole.time + whole.duration / 1e9)
		.filter((row) => row.duration !== null);
}

test("one run gives the same spans from Chromium's Perfetto trace and from its JSON", async () => {
	const browser = await launchChromium(`--trace-startup=${CATEGORIES.join(",")}`,
		"--trace-startup-format=proto", "--trace-startup-duration=0",
		`--trace-startup-file=${scratch("run.pftrace")}`);
	let lengths;
	try {
		const page = await browser.newPage({ offline: true });
		await browser.startTracing(page, { path: scratch("run.json"), categories: CATEGORIES });
		lengths = await page.evaluate(work);
		await browser.stopTracing();
	} finally {
		await browser.close();
	}
	assert.equal(fs.readFileSync(scratch("run.pftrace"))[0], 10);
	const [proto, json] = ["run.pftrace", "run.json"].map(spansOfWork);
	const outline = (rows) => rows.map((row) => `${row.name} ${row.depth} ${row.comm}`).sort();
	assert.ok(new Set(proto.map((row) => row.name)).size > 5);
	assert.deepEqual(outline(proto), outline(json));

	// The page's clock is blurred by up to 0.1 ms at either end.
	for (const rows of [proto, json]) {
		const steps = rows.filter((row) => row.name === "step");
		assert.equal(steps.length, lengths.length);
		steps.forEach((step, i) => assert.ok(Math.abs(step.duration / 1e6 - lengths[i]) < 0.25));
	}
});
