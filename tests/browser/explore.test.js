// Moving about in the report: the address, the timeline, search, and the ways on from each view.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertEqualsTop, chooseFunction, commandWords, count, dragRange, pointAtFlame, readTable, withReport } from "./report_support.js";
import { importFixture, pdb, pdbJson, ROOT, scratch } from "./support.js";

const cpu = importFixture("x86_64/perf-fp");
const server = importFixture("x86_64/perf-server");
const camera = importFixture("arm64/perf-kgsl");
const SOURCES = path.join(ROOT, "scripts/capture/workloads");

function written(name, text) {
	fs.writeFileSync(scratch(name), text);
	return name;
}

const ready = (page) => page.locator("#loading").waitFor({ state: "detached" });

async function openTimeline(page) {
	await page.click("#tab-timeline");
	await page.locator("#timeline-tab:not([aria-busy])").waitFor();
}

/** The causes on the page must be the first lines of the table that its command prints. */
async function assertEqualsWhy(page) {
	const printed = pdb("why", ...(await commandWords(page, "why", "#picked-command")), "--limit", "0");
	const lines = printed.split("\n").map((line) => line.trim().replace(/ +/g, " "));
	const rows = (await readTable(page, "causes")).filter((row) => row.Cause !== "smaller causes");
	assert.ok(rows.length > 0);
	for (const { Share, Time, Cause } of rows)
		assert.ok(lines.some((line) => line.startsWith(`${Share} ${Time} ${Cause}`)), `${Share} ${Time} ${Cause} is not in\n${printed}`);
	return rows;
}

test("reloading, Back and Forward keep the view", () =>
	withReport([cpu], async (page) => {
		await dragRange(page, 0.2, 0.6);
		const words = await commandWords(page);
		await chooseFunction(page, "acl_match");
		await page.fill("#search", "acl|json");
		await page.waitForFunction(() => location.hash.includes("json"));
		await page.reload();
		await ready(page);
		assert.deepEqual(await commandWords(page), words);
		assert.equal(await page.textContent("#subject-name"), "acl_match");
		assert.equal(await page.inputValue("#search"), "acl|json");

		await page.click("#clear");
		await page.waitForFunction(() => !location.hash.includes("range"));
		await page.evaluate(() => history.back());
		await page.locator("#options", { hasText: "--time" }).waitFor();
		assert.deepEqual(await commandWords(page), words);
		await page.evaluate(() => history.forward());
		await page.locator("#options", { hasNotText: "--time" }).waitFor();
	}));

test("an address that was tampered with shows the whole", () =>
	withReport([cpu], async (page) => {
		await page.evaluate(() => (location.hash = "tab=x&event=9&threads=77,-1&range=5,a&chosen=1e9&zoom=4e7&picked=y"));
		await page.reload();
		await ready(page);
		await assertEqualsTop(page, cpu);
	}));

test("search chooses on Enter, finds inlined functions, and outlasts any pattern", () => {
	const long = written("long.folded", `main;${"a".repeat(300)} 1\n`);
	return withReport([cpu], async (page) => {
		await page.fill("#search", "^json_");
		await page.keyboard.press("Enter");
		assert.equal(await page.textContent("#subject-name"), "json_scan_string");
		await page.keyboard.press("ArrowDown");
		assert.equal(await page.textContent("#subject-name"), "json_parse_value");
		await page.keyboard.press("Escape");
		assert.equal(await page.inputValue("#search"), "^json_");
		await page.fill("#search", "shift_byte");
		assert.deepEqual((await readTable(page, "functions")).map((row) => row.Function), ["crc32_shift_byte"]);
	}).then(() =>
		withReport([long], async (page) => {
			for (const pattern of [".*.*.*.*.*.*.*.*foo", "(a+)+b", "(a|aa)*c"]) {
				await page.fill("#search", pattern);
				assert.deepEqual(await readTable(page, "functions"), []);
			}
			await page.fill("#search", "^(a|aa)+$");
			assert.equal((await readTable(page, "functions")).length, 1);
		}),
	);
});

test("the slowest span says why, and leads to its wait and on to the waker", () =>
	withReport([server], async (page) => {
		await openTimeline(page);
		const [row] = pdbJson("spans", server).rows;
		const [group] = await readTable(page, "span-groups");
		assert.deepEqual([group.Span, group.Count], [row.name, count(row.count)]);
		await page.locator("#slowest tbody tr").first().click();
		assert.equal(await page.textContent("#picked-name"), `handle_request: ${(row.max / 1e6).toFixed(1)} ms`);
		assert.match((await assertEqualsWhy(page))[0].Cause, /^server waits .* → database /);

		await page.getByRole("button", { name: /longest wait/ }).click();
		assert.match(await page.textContent("#picked-name"), /^sleeping/);
		await assertEqualsWhy(page);
		await page.getByRole("button", { name: /its waker, database/ }).click();
		assert.match(await page.textContent("#picked-name"), /^running/);
		assert.match(await page.textContent("#picked-place"), /^database/);
		await assertEqualsWhy(page);
	}));

test("the timeline zooms and pans, and a click picks what lies under it", () =>
	withReport([server], async (page) => {
		await openTimeline(page);
		const shown = () => page.textContent("#window-length");
		const length = async () => parseFloat(await shown());
		const whole = await length();
		await page.click("#zoom-in");
		assert.ok(Math.abs((await length()) - whole / 2) < 0.1);
		const { x, y, width } = await page.locator(".lane-row", { hasText: "watchdog" }).locator("canvas").boundingBox();
		const before = await shown();
		await page.mouse.move(x + width / 2, y + 8);
		await page.mouse.down();
		await page.mouse.move(x + width / 4, y + 8, { steps: 3 });
		await page.mouse.up();
		assert.notEqual(await shown(), before);
		assert.ok(await page.isHidden("#picked"));
		await page.mouse.click(x + width / 3, y + 8);
		assert.match(await page.textContent("#picked-place"), /^watchdog/);
		await assertEqualsWhy(page);
		await page.click("#profile-window");
		await assertEqualsTop(page, ...(await commandWords(page)));
	}));

test("tabs appear only where there is data, and hours read as hours", async () => {
	const tabs = (page) => page.locator("#tabs button:visible").allTextContents();
	await withReport([cpu], async (page) => assert.deepEqual(await tabs(page), ["Profile", "Recording"]));
	const lines = Array.from({ length: 60 }, (_, i) => `${600 * (i + 1)}.000000000,${100 + i},,page-faults,1000,100.00,,\n`);
	await withReport([written("faults.csv", lines.join(""))], async (page) => {
		assert.deepEqual(await tabs(page), ["Timeline", "Recording"]);
		await openTimeline(page);
		assert.match(await page.textContent("#lane-rows"), /page-faults/);
		assert.match(await page.textContent("#lane-ruler"), /8:00|8 h/);
	});
});

test("leaks group and follow the selection as the command does, and a frame shows its line", () =>
	withReport([camera, "--source-dir", SOURCES], async (page) => {
		const assertEqualsLeaks = async () => {
			const { rows } = pdbJson("leaks", ...(await commandWords(page, "leaks", "#leak-command")));
			assert.ok(rows.length > 0);
			const shown = await readTable(page, "leak-rows");
			assert.deepEqual(shown.map((row) => row.Count).sort(), rows.map((row) => count(row.count)).sort());
		};
		assert.match(await page.textContent("#leak-rows [aria-current]"), /steady growth/);
		await page.locator("#leak-stack").getByText("gpu_alloc").click();
		const line = Number((await page.textContent("#leak-place")).replace("gpushim.c:", ""));
		const source = fs.readFileSync(path.join(SOURCES, "gpushim.c"), "utf8").split("\n");
		assert.equal(await page.textContent("#leak-source [aria-current] .text"), source[line - 1]);
		for (const by of ["usage", "process", "function"]) {
			await page.selectOption("#leak-by", by);
			await assertEqualsLeaks();
		}
		await page.click("#tab-profile");
		await dragRange(page, 0.3, 0.7);
		await page.click("#tab-leaks");
		assert.match(await page.textContent("#leak-command"), /--time/);
		await assertEqualsLeaks();
	}));

test("a diff splits a function by caller, also one that is gone", () => {
	const before = written("before.folded", "main;a;copy 100\nmain;b;copy 200\nmain;b;old;old 50\n");
	const after = written("after.folded", "main;a;copy 100\nmain;b;copy 700\n");
	return withReport([after, "--base", before], async (page) => {
		const callers = async (name) => {
			await page.locator("#diff-rows").getByText(name, { exact: true }).click();
			return (await readTable(page, "diff-callers")).map((row) => [row["Called by"], row.Before, row.After]);
		};
		assert.deepEqual(await callers("copy"), [["b", "200", "700"], ["a", "100", "100"]]);
		assert.deepEqual(await callers("old"), [["b", "50", ""]]);
		assert.ok(await page.isHidden("#diff-reveal"));
	});
});

test("Recording has what info has, and the banner about names leads there", () => {
	const capture = path.join(ROOT, "testdata/x86_64/perf-fp/perf.data");
	const info = pdbJson("info", capture);
	return withReport([capture], async (page) => {
		await page.getByRole("button", { name: "See why" }).first().click();
		assert.ok(await page.isVisible("#binaries"));
		const rows = await readTable(page, "binaries");
		assert.deepEqual(rows.map((row) => [row.Binary, row.Samples]).sort(), info.binaries.map((row) => [row.dso, count(row.samples)]).sort());
		assert.match(await page.textContent("#binary-terms"), /not found/);
	});
});

test("at 1280 by 720 the hottest function's code is in view, and a drag shifts nothing", () =>
	withReport(
		[cpu],
		async (page) => {
			await page.locator("#code:not([aria-busy])").waitFor();
			const boxes = () => Promise.all(["#subject-name", "#code", "#functions", "#flame-scroller"].map((id) => page.locator(id).boundingBox()));
			const tops = async () => (await boxes()).map(({ y }) => y);
			const before = await tops();
			assert.ok(before.every((y) => y < 600));
			await dragRange(page, 0.2, 0.4);
			assert.deepEqual(await tops(), before);
		},
		{ viewport: { width: 1280, height: 720 } },
	));

test("unnamed code opens its own binary's row, and a function outside the selection goes", () => {
	const sample = (i, thread, frame) => `${thread} [000] ${i}.000000: 1 cycles:\n\t1 ${frame}\n\n`;
	const capture = written(
		"unnamed.txt",
		[sample(1, "one 7", "[unknown] (/liba.so)"), sample(2, "one 7", "[unknown] (/liba.so)"), sample(3, "one 7", "[unknown] (/libb.so)"), sample(4, "two 8", "quiet (/app)")].join(""),
	);
	return withReport([capture, "--base", capture], async (page) => {
		await page.locator("#diff-rows tr", { hasText: "libb.so" }).click();
		await page.click("#diff-reveal");
		assert.match(await page.textContent("#functions [aria-current]"), /libb\.so/);
		await page.locator(".track:not(.group) button", { hasText: "two" }).click();
		assert.equal(await page.textContent("#subject-name"), "quiet");
	});
});

test("a function has one Self figure in the flame, the table and its heading", () =>
	withReport([cpu], async (page) => {
		const { Self } = (await readTable(page, "functions")).find((row) => row.Function === "crc32_frame");
		const lines = await pointAtFlame(page, 6, 0.4);
		assert.equal(lines[0], "crc32_frame");
		assert.ok(lines.some((line) => line.startsWith(`Self ${Self}`)), lines.join("\n"));
		await page.getByText(`Self ${Self}`).first().waitFor();
	}));

test("a tall window is filled with rows, and runs' leaks are told apart", async () => {
	const many = written("many.folded", Array.from({ length: 300 }, (_, i) => `main;f${i} ${i + 1}\n`).join(""));
	await withReport([many, "--base", many], (page) => page.locator("#diff-rows tbody tr").nth(100).waitFor(), { viewport: { width: 1280, height: 3000 } });
	pdb("import", "--add", camera, camera, "-o", "twice.db");
	await withReport(["twice.db"], async (page) => {
		const rows = await readTable(page, "leak-rows");
		assert.deepEqual(rows.filter((row) => row.Count === "80").map((row) => row.Run).sort(), ["1", "2"]);
	});
});
