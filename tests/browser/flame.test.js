import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { importFixture, pdb, pdbJson, scratch, withPage } from "./support.js";

const FULL_WIDTH = 1200 - 2 * 16;

function flame(...words) {
	pdb("flame", ...words, "-o", "out.svg");
	return "out.svg";
}

function folded(lines) {
	fs.writeFileSync(scratch("in.folded"), lines.map((line) => `${line}\n`).join(""));
	return "in.folded";
}

function frame(page, name) {
	return page.locator("#frames g", { has: page.locator(`text:text-is("${name}")`) }).first();
}

async function widthOf(page, name) {
	return Number(await frame(page, name).locator("rect").getAttribute("width"));
}

function drawn(page) {
	return page.locator("#frames g").evaluateAll((groups) =>
		groups.map(({ children: [title, rect, text] }) => ({
			title: title.textContent,
			label: text?.textContent,
			...Object.fromEntries(["x", "y", "width", "fill"].map((key) => [key, rect.getAttribute(key)])),
		})),
	);
}

async function search(page, pattern) {
	await page.keyboard.press("Control+f");
	await page.keyboard.insertText(pattern);
	return page.locator("#matched").textContent();
}

const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;
const count = (number) => number.toLocaleString("en-US");

/** Seeded stacks, most of them far narrower than a pixel, as perf script prints them. */
function crowdedCapture() {
	let seed = 1;
	const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
	const stacks = Array.from({ length: 30000 }, () => [
		"main",
		...Array.from({ length: 1 + random(16) }, (_, depth) => `f${random(4 + 8 * depth)}`),
	]);
	const text = stacks.map(
		(stack, index) =>
			`app 7/7 [000] ${(1 + index / 1000).toFixed(6)}: 1000000 cpu-clock:\n` +
			stack.map((name) => `\t1000 ${name}+0x1 (/bin/app)\n`).reverse().join(""),
	);
	fs.writeFileSync(scratch("crowded.txt"), `${text.join("\n")}\n`);
	pdb("import", "crowded.txt", "-o", "crowded.db");
	return stacks;
}

const crowdedStacks = crowdedCapture();

test("the script draws just what a reader without scripts sees", async () => {
	const [before, after] = ["x86_64/perf-fp", "x86_64/perf-fp-v2"].map(importFixture);
	const camera = importFixture("arm64/simpleperf-kgsl-dwarf");
	const commands = [
		["flame", importFixture("x86_64/perf-fork"), "--chart", "-o"],
		["flame", camera, "--weight", "size", "--icicle", "--width", "700", "-o"],
		["flame", camera, "--reverse", "--min-width", "3", "-o"],
		["flame", "crowded.db", "-o"],
		["flame", "crowded.db", "--chart", "-o"],
		["diff", before, after, "--flame"],
		["leaks", camera, "--flame"],
	];
	for (const command of commands) {
		pdb(...command, "out.svg");
		const pictures = [];
		for (const javaScriptEnabled of [false, true])
			await withPage("out.svg", async (page) => pictures.push(await drawn(page)), { javaScriptEnabled });
		assert.ok(pictures[0].length > 3);
		assert.deepEqual(pictures[1], pictures[0], command.join(" "));
	}
});

test("tooltips, zoom and search agree with pdb top", async () => {
	const database = importFixture("x86_64/perf-fp");
	const top = pdbJson("top", database);
	const row = (name) => top.rows.find((candidate) => candidate.function === name);
	const total = (name) => row(name).total_samples;
	await withPage(flame(database, "--no-inline"), async (page) => {
		await frame(page, "verify_frames").hover();
		assert.deepEqual(await page.locator("#tooltip > *").allTextContents(), [
			"verify_frames",
			`total: ${total("verify_frames")} samples, 1.38 s, ${percent(total("verify_frames"), top.samples)}`,
			`self: ${row("verify_frames").self_samples} sample, 2.00 ms, ${percent(1, top.samples)}`,
			"application, pktparse",
		]);

		// A recursive function, and a callee of it, count once.
		const json = total("json_parse_value");
		assert.match(await search(page, "^json_"), new RegExp(`${json} samples, .*, ${percent(json, top.samples)}$`));
		assert.equal(await frame(page, "json_parse_value").getAttribute("class"), "match");
		assert.ok(!(await frame(page, "main").getAttribute("class")));

		await frame(page, "net_layer").click();
		assert.equal(await widthOf(page, "net_layer"), FULL_WIDTH);
		assert.equal(await widthOf(page, "main"), FULL_WIDTH);
		const share = total("acl_match") / total("net_layer");
		assert.ok(Math.abs((await widthOf(page, "acl_match")) - FULL_WIDTH * share) < 0.01);
		assert.equal(await frame(page, "crc32_frame").count(), 0);
		assert.ok((await search(page, "acl")).endsWith(`(${percent(share, 1)} of the zoomed frame)`));

		await page.click("#reset");
		assert.equal(await frame(page, "crc32_frame").count(), 1);
	});
});

test("a search counts the frames that are too narrow to draw", async () => {
	for (const layout of [[], ["--min-width", "50"], ["--reverse"], ["--chart"]]) {
		await withPage(flame("crowded.db", ...layout), async (page) => {
			for (const pattern of [/^f100$/, /^f(2|9\d)$/]) {
				const hits = crowdedStacks.filter((stack) => stack.some((name) => pattern.test(name))).length;
				const text = await search(page, pattern.source);
				assert.ok(text.startsWith(`Matched: ${count(hits)} samples, `), `${text} for ${hits}`);
				assert.ok(text.endsWith(percent(hits, crowdedStacks.length)));
			}
			assert.equal(await search(page, "F100"), "No match");
			await page.check("#any-case");
			assert.match(await page.locator("#matched").textContent(), /^Matched/);
		});
	}
});

test("a name on the screen is found as it stands", async () => {
	const lines = ["main;execute(int) 1", "main;[unknown] 2", "main;operator|(A, A) 4", "main;Queue<int>::push(int) 8", "main;work 85"];
	await withPage(flame(folded(lines)), async (page) => {
		const wanted = { "execute(int)": 1, "[unknown]": 2, "operator|": 4, "Queue::push": 8, "^(exec|work)": 86 };
		for (const [text, samples] of Object.entries(wanted))
			assert.match(await search(page, text), new RegExp(`^Matched: ${samples} sample`), text);
		assert.equal(await search(page, "[truncated]"), "No match");
	});
});

test("zooming in reveals frames that were too narrow", async () => {
	await withPage(flame(folded(["main;big 90000", "main;small;tiny 1", "main;small 9999"])), async (page) => {
		const hasTiny = async () => (await drawn(page)).some(({ title }) => title.startsWith("tiny (1 sample"));
		assert.ok(!(await hasTiny()));
		await page.setViewportSize({ width: 3000, height: 800 });
		await page.waitForFunction(() => document.querySelector("#frames rect").getAttribute("width") === "2968.00");
		await frame(page, "small").click();
		assert.ok(await hasTiny());
	});
});

test("the keyboard moves, zooms and resets, and a link keeps the view", async () => {
	const file = flame(folded(["main;draw;fill 5", "main;parse;scan(int) 3", "main;parse 1"]));
	let fragment;
	await withPage(file, async (page) => {
		for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight", "Enter"]) await page.keyboard.press(key);
		assert.equal(await page.locator("#tooltip b").textContent(), "parse");
		assert.equal(await widthOf(page, "parse"), FULL_WIDTH);
		assert.match(await search(page, "scan(i"), /^Matched: 3 samples, 33.33% \(75.00%/);
		fragment = await page.evaluate(() => location.hash);
		await page.keyboard.press("Escape");
		assert.equal(await page.locator(".match").count(), 0);
		assert.equal(await widthOf(page, "parse"), FULL_WIDTH);
		await page.keyboard.press("Escape");
		assert.equal(await frame(page, "draw").count(), 1);
	});
	await withPage(file + fragment, async (page) => {
		assert.equal(await widthOf(page, "parse"), FULL_WIDTH);
		assert.equal(await page.locator(".match text").textContent(), "scan");
	});
	await withPage(`${file}#zoom=99.5`, async (page) => assert.equal(await widthOf(page, "all"), FULL_WIDTH));
});

test("a 1,000-frame stack opens at its base, with the controls in sight", async () => {
	const stack = Array.from({ length: 1000 }, (_, depth) => `f${depth}`).join(";");
	await withPage(flame(folded([`${stack} 1`])), async (page) => {
		await page.waitForFunction(() => document.querySelector("#search").getBoundingClientRect().top > 0);
		for (const element of [frame(page, "f0"), page.locator("#search"), page.locator(".title")]) {
			const { y } = await element.boundingBox();
			assert.ok(y > 0 && y < 800, `at ${y}`);
		}
		assert.equal(await search(page, "f999"), "Matched: 1 sample, 100.00%");
	});
});

test("hostile names stay text", async () => {
	const names = [
		"</title></metadata><script>alert(1)</script>",
		`]]>"'&lt<img src=x onerror=alert(2)>`,
		"__proto__",
	];
	const file = flame(folded([...names.map((name) => `main;${name} 2`), "main;\x1b[31m\tred 1"]), "--title", names[0]);
	await withPage(file, async (page) => {
		const shown = [];
		for (const group of (await page.locator("#frames g").all()).slice(2)) {
			await group.hover();
			shown.push(await page.locator("#tooltip b").textContent());
		}
		assert.deepEqual(shown, ["\\x1b[31m\\x09red", ...names]);
		assert.equal(await page.locator(".title").textContent(), names[0]);
		assert.equal(await search(page, "<img src=x"), "Matched: 2 samples, 28.57%");
		assert.equal(await page.locator("script, img").count(), 1);
	});
});

test("reversing in place draws what --reverse draws, and the other way round", async () => {
	const database = importFixture("x86_64/perf-fork");
	const frames = async (page) => (await drawn(page)).map(({ title }) => title).sort();
	const views = [];
	for (const words of [[], ["--reverse"]])
		await withPage(flame(database, "--root", "comm", ...words), async (page) => {
			const first = await frames(page);
			await page.click("#reverse");
			views.push([first, await frames(page)]);
		});
	assert.notDeepEqual(views[0][0], views[0][1]);
	assert.deepEqual(views[0], views[1].reverse());
});

test("a leak graph colours what grows, and gives its verdict and rate", async () => {
	const database = importFixture("arm64/perf-kgsl");
	const printed = pdb("leaks", database, "--flame", "leaks.svg");
	await withPage("leaks.svg", async (page) => {
		const [leak, harmless] = ["cam::DenoiseNode::createHistoryTexture", "loadCalibrationTable"].map((name) => frame(page, name));
		const [, rate] = (await leak.locator("title").textContent()).match(/steady growth: 93.8 MiB, (.*)/);
		assert.ok(printed.includes(rate));
		assert.match(await harmless.locator("title").textContent(), /one-off: 16.0 MiB/);
		assert.equal(await harmless.locator("rect").getAttribute("fill"), "#dcdcdc");
		assert.notEqual(await leak.locator("rect").getAttribute("fill"), "#dcdcdc");
	});
});
