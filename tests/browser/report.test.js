import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
	assertEqualsTop,
	chooseFunction,
	commandWords,
	count,
	dragRange,
	pointAtFlame,
	readTable,
	share,
	withReport,
} from "./report_support.js";
import { importFixture, pdb, pdbJson, ROOT, scratch, withPage } from "./support.js";

const SOURCES = path.join(ROOT, "scripts/capture/workloads");
const cpu = importFixture("x86_64/perf-fp");

function written(name, text) {
	fs.writeFileSync(scratch(name), text);
	return name;
}

function totalOf(top, name) {
	return top.rows.find((row) => row.function === name).total_weight;
}

test("the table equals top for the whole, with inlines apart, and for dragged ranges", () =>
	withReport([cpu], async (page) => {
		const whole = await assertEqualsTop(page, cpu);
		await page.check("#inline");
		await assertEqualsTop(page, cpu, "--inline");
		await page.uncheck("#inline");
		for (const [from, to] of [
			[0.1, 0.35],
			[0.9, 0.52],
			[0.7, 1.02],
		]) {
			await dragRange(page, from, to);
			const part = await assertEqualsTop(page, ...(await commandWords(page)));
			// The workload is always busy, so the samples follow the length of the drag.
			const dragged = Math.abs(Math.min(to, 1) - from);
			assert.ok(Math.abs(part.samples / whole.samples - dragged) < 0.02);
		}
		await page.click("#clear");
		await assertEqualsTop(page, cpu);
	}));

test("samples on the edges of a range fall as they do with --time", () => {
	const sample = (i) =>
		`app 7 [000] ${(100 + i / 10).toFixed(6)}: ${i + 1} cycles:\n\t1 f${i} (/app)\n\n`;
	const capture = written("edges.txt", Array.from({ length: 31 }, (_, i) => sample(i)).join(""));
	return withReport([capture], async (page) => {
		await page.fill("#from", "0.3");
		await page.fill("#to", "0.7");
		await page.keyboard.press("Enter");
		const top = await assertEqualsTop(page, capture, "--time", "0.3,0.7");
		assert.deepEqual(top.rows.map((row) => row.function).sort(), ["f3", "f4", "f5", "f6"]);
		await page.check("#by-samples");
		await assertEqualsTop(page, capture, "--time", "0.3,0.7", "--weight", "samples");
	});
});

test("a report made with filters stays within them", () =>
	withReport([cpu, "--time", "0.5003,1.5", "--user"], async (page) => {
		await assertEqualsTop(page, cpu, "--time", "0.5003,1.5", "--user");
		await dragRange(page, 0.5, -0.02);
		const options = await commandWords(page);
		assert.match(options.at(-1), /^0\.5003,/);
		await assertEqualsTop(page, ...options);
	}));

test("the command on the page gives its numbers, whatever the report was made with", async () => {
	const [fork, group] = ["x86_64/perf-fork", "x86_64/perf-group"].map(importFixture);
	const lastEvent = pdbJson("info", group).events.at(-1).name;
	const tids = pdbJson("top", fork, "--by", "thread").rows.map(({ tid }) => tid);
	for (const words of [
		[cpu, "--inline", "--focus", "^verify_(frames|headers)$", "--ignore", "ip_", "--user"],
		[fork, "--tid", tids.slice(0, 3).join(), "--weight", "samples"],
		[group, "--event", lastEvent],
	])
		await withReport(words, async (page) => {
			const assertCommand = async () => assertEqualsTop(page, ...(await commandWords(page)));
			assert.deepEqual(await assertCommand(), pdbJson("top", ...words));
			await page.locator(".track:not(.group) button").first().click();
			await assertCommand();
			if (!words.includes("--inline")) return;
			await page.uncheck("#inline");
			await assertCommand();
		});
});

test("the range fields take units, and refuse what is no time", () =>
	withReport([cpu], async (page) => {
		const type = async (id, text) => {
			await page.fill(id, text);
			await page.keyboard.press("Enter");
			return page.locator(id).evaluate((field) => field.validationMessage);
		};
		assert.equal(await type("#from", "500ms"), "");
		assert.equal(await type("#to", " 0.02 min"), "");
		await assertEqualsTop(page, cpu, "--time", "0.5,1.2");
		assert.match(await type("#to", "1,5"), /comma/);
		for (const text of ["2 weeks", "1.2.3", "-1", "1constructor"])
			assert.match(await type("#to", text), /Type a time/);
		assert.match(await type("#to", "0.1"), /not after/);
		await assertEqualsTop(page, cpu, "--time", "0.5,1.2");
	}));

test("each thread, alone and with another and a range, equals top", () => {
	const database = importFixture("x86_64/perf-fork");
	const threads = pdbJson("top", database, "--by", "thread").rows;
	return withReport([database], async (page) => {
		const buttons = page.locator(".track:not(.group) button");
		assert.equal(await buttons.count(), threads.length);
		for (const button of await buttons.all()) {
			await button.click();
			const [name, tid] = await button.locator("span").allTextContents();
			const top = await assertEqualsTop(page, database, "--tid", tid, "--comm", name);
			assert.equal(
				pdbJson("top", ...(await commandWords(page))).samples,
				top.samples,
			);
		}
		await buttons.nth(0).click();
		await buttons.nth(1).click({ modifiers: ["Shift"] });
		await dragRange(page, 0.05, 0.8);
		assert.match(await page.textContent("#selected-share"), /in 2 threads/);
		await assertEqualsTop(page, ...(await commandWords(page)));
	});
});

test("the lightest of many threads, and the last of many functions, can be reached", () => {
	const sample = (i) =>
		`t${i} ${i + 1} [000] ${i + 1}.000000: ${999 - i} cycles:\n\t1 f${i} (/app)\n\n`;
	const capture = written("many.txt", Array.from({ length: 150 }, (_, i) => sample(i)).join(""));
	return withReport([capture], async (page) => {
		await assertEqualsTop(page, capture);
		assert.match(await page.textContent("#more-tracks"), /110 other threads/);
		await page.click("#more-tracks");
		await page.locator(".track button").last().click();
		await assertEqualsTop(page, capture, "--comm", "t149");
	});
});

for (const fixture of ["x86_64/perf-group", "x86_64/perf-offcpu", "arm64/simpleperf-kgsl"]) {
	test(`every event of ${fixture} equals top, whole and in a range`, () => {
		const database = importFixture(fixture);
		const events = pdbJson("info", database).events.filter(({ samples }) => samples);
		return withReport([database], async (page) => {
			await page.click("#tab-profile");
			assert.deepEqual(
				await page.locator("#event option").allTextContents(),
				events.map(({ name }) => name),
			);
			for (const { name } of events) {
				await page.selectOption("#event", name);
				await assertEqualsTop(page, database, "--event", name, "--by", "function");
				await dragRange(page, 0.7, -0.02);
				await assertEqualsTop(page, ...(await commandWords(page)));
				await page.click("#clear");
			}
		});
	});
}

test("callers and callees equal those of the command, through recursion", () =>
	withReport([cpu], async (page) => {
		await chooseFunction(page, "json_parse_value");
		const wanted = pdbJson("callers", "json_parse_value", cpu);
		for (const [id, heading] of [
			["callers", "Called by"],
			["callees", "Calls"],
		]) {
			const rows = (await readTable(page, id)).map((row) => [row[heading], row.Samples]);
			assert.deepEqual(
				rows,
				wanted[id].map((row) => [row.function, count(row.samples)]),
			);
		}
		await page.locator("#callers").getByText("parse_payloads").click();
		assert.equal(await page.textContent("#subject-name"), "parse_payloads");
		assert.match(await page.textContent("#functions [aria-current]"), /parse_payloads/);
	}));

test("the flame graph zooms, turns over, and follows the selection", () =>
	withReport([cpu], async (page) => {
		const top = pdbJson("top", cpu);
		const [name, , total] = await pointAtFlame(page, 4, 0.9);
		assert.equal(name, "net_layer");
		assert.ok(total.startsWith(`Total ${share(totalOf(top, name), top.weight)}`));
		await page.mouse.down();
		await page.mouse.up();
		assert.equal(await page.textContent("#subject-name"), "net_layer");
		assert.equal((await pointAtFlame(page, 5, 0.05))[0], "filter_flows");

		await dragRange(page, 0.2, 0.4);
		const part = pdbJson("top", ...(await commandWords(page)));
		const zoomed = await pointAtFlame(page, 4, 0.05);
		assert.ok(zoomed[2].startsWith(`Total ${share(totalOf(part, name), part.weight)}`));
		await page.click("#flame-reset");
		assert.equal((await pointAtFlame(page, 4, 0.05))[0], "app_layer");

		await page.getByText("Bottom up").click();
		assert.equal((await pointAtFlame(page, 1, 0.05))[0], "crc32_shift_byte");
		assert.equal((await pointAtFlame(page, 3, 0.05))[0], "verify_frames");
	}));

test("search narrows the table and gives the share that --focus keeps; headings sort", () =>
	withReport([cpu], async (page) => {
		const names = async () => (await readTable(page, "functions")).map((row) => row.Function);
		await page.fill("#search", "^json_|acl");
		assert.deepEqual(await names(), ["json_scan_string", "acl_match", "json_parse_value"]);
		const kept = share(
			pdbJson("top", cpu, "--focus", "^json_|acl").weight,
			pdbJson("top", cpu).weight,
		);
		assert.equal(await page.textContent("#matched"), `${kept} matched`);
		await page.locator("#functions").getByRole("button", { name: "Function" }).click();
		assert.deepEqual(await names(), ["acl_match", "json_parse_value", "json_scan_string"]);
		await page.locator("#functions").getByRole("button", { name: "Total" }).click();
		assert.deepEqual(await names(), ["json_parse_value", "json_scan_string", "acl_match"]);
		await page.fill("#search", "json_(");
		assert.deepEqual(await names(), []);
	}));

test("the keyboard alone selects a range and a thread, zooms, chooses and searches", () =>
	withReport([cpu], async (page) => {
		const press = async (...keys) => {
			for (const key of keys) await page.keyboard.press(key);
		};
		const tabTo = async (selector) => {
			for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
				assert.ok(presses < 40, `Tab does not reach ${selector}`);
				await press("Tab");
			}
		};
		await tabTo("#ruler");
		await press("ArrowRight", "ArrowRight", "Shift+ArrowRight");
		await tabTo(".track button");
		await press("Enter");
		assert.match(await page.textContent("#options"), /^pdb top \S+ --tid \d+ --time 0\.1,0\.7$/);
		await assertEqualsTop(page, ...(await commandWords(page)));

		await tabTo("#flame");
		await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight");
		assert.match(await page.textContent("#flame-status"), /^net_layer/);
		await press("Enter");
		assert.ok(await page.isVisible("#flame-reset"));
		await press("Escape");
		assert.ok(await page.isHidden("#flame-reset"));

		await press("/", "j", "s", "o", "n");
		await tabTo("#functions tr");
		await press("ArrowDown");
		assert.equal(await page.textContent("#subject-name"), "json_parse_value");
		await press("Escape", "Escape");
		await assertEqualsTop(page, cpu);
	}));

test("instructions and source lines have annotate's counts for the selected range", () =>
	withReport([cpu, "--source-dir", SOURCES], async (page) => {
		const sampled = async () => {
			await page.locator("#code:not([aria-busy])").waitFor();
			const read = (rows) =>
				rows.map((row) => [...row.cells].slice(1).map((cell) => cell.textContent));
			return page.locator("#code tr:has(.meter)").evaluateAll(read);
		};
		await dragRange(page, 0.25, 0.5);
		const options = await commandWords(page);
		for (const name of ["crc32_frame", "ip_checksum"]) {
			await chooseFunction(page, name);
			const { rows } = pdbJson("annotate", name, ...options);
			const wanted = rows
				.filter((row) => row.samples)
				.map((row) => [count(row.samples), row.address.slice(2)]);
			assert.ok(wanted.length > 1);
			assert.deepEqual(
				(await sampled()).map((cells) => cells.slice(0, 2)),
				wanted,
			);
		}
		await page.getByRole("button", { name: "Source" }).click();
		const source = fs.readFileSync(path.join(SOURCES, "pktparse.c"), "utf8").split("\n");
		const lines = pdbJson("top", "--by", "line", ...options)
			.rows.filter((row) => row.function === "ip_checksum" && row.self_samples)
			.sort((a, b) => a.line - b.line);
		assert.deepEqual(
			await sampled(),
			lines.map((row) => [count(row.self_samples), `${row.line}`, source[row.line - 1]]),
		);
	}));

test("leaks are those of the workload, and a frame leads to the profile", () => {
	const database = importFixture("arm64/perf-kgsl");
	const { rows } = pdbJson("leaks", database);
	return withReport([database], async (page) => {
		assert.match(
			await page.innerText("#leak-classes div"),
			/Outstanding\s+117\.7 MiB\s+82 allocations/,
		);
		assert.ok(await page.isVisible("#leak-chart"));
		const shown = await readTable(page, "leak-rows");
		assert.deepEqual(
			shown.map((row) => [row["Allocated by"], row.Count]),
			rows.map((row) => [row.function.replace("()", ""), count(row.count)]),
		);
		await page.locator("#leak-rows tbody tr").nth(1).click();
		assert.equal((await readTable(page, "leak-stack")).length, rows[1].stack.length);
		await page.click("#leak-reveal");
		assert.ok(await page.isVisible("#subject-name"));
		assert.equal(await page.textContent("#subject-name"), "cam::LensShading::loadCalibrationTable");
	});
});

test("--base shows diff's verdicts", () => {
	const after = importFixture("x86_64/perf-fp-v2");
	const wanted = pdbJson("diff", cpu, after).rows.filter((row) => row.before || row.after);
	return withReport([after, "--base", cpu], async (page) => {
		const rows = (await readTable(page, "diff-rows")).map((row) => [row.Function, row.Verdict]);
		assert.deepEqual(rows.slice(0, 2), [
			["crc32_frame", "faster"],
			["acl_match", "slower"],
		]);
		assert.deepEqual(rows.sort(), wanted.map((row) => [row.function, row.verdict]).sort());
		await page.locator("#diff-rows").getByText("acl_match").click();
		await page.click("#diff-reveal");
		assert.equal(await page.textContent("#subject-name"), "acl_match");
	});
});

test("folded text has no timeline, and keeps fractions, huge counts and deep stacks", () => {
	const deep = Array.from({ length: 1000 }, (_, i) => `f${i}`).join(";");
	const capture = written(
		"stacks.folded",
		`main;a 0.25\nmain;b 5000000000\n${deep} 9000000000\n`,
	);
	return withReport([capture], async (page) => {
		await assertEqualsTop(page, capture);
		assert.ok(await page.isHidden("#timeline"));
		await page
			.locator("#flame-scroller")
			.evaluate((scroller) => (scroller.scrollTop = 18 * 900));
		assert.equal((await pointAtFlame(page, 1, 0.1))[0], "f900");
	});
});

test("a capture without samples shows what was recorded, and why that may be", () => {
	const capture = written(
		"empty.txt",
		"# tracer: nop\n#\n# entries-in-buffer/entries-written: 0/0   #P:2\n#\n",
	);
	return withReport([capture], async (page) => {
		assert.deepEqual(
			await page.locator("#warnings li").allTextContents(),
			pdbJson("info", capture).warnings,
		);
		assert.match(await page.textContent("#warnings"), /no samples/);
		assert.ok(await page.isVisible("#facts"));
		assert.ok(await page.isHidden("#tab-profile"));
	});
});

test("names stay text in every view", () => {
	const names = [
		"</script><script>alert(1)</script>",
		"<img src=x onerror=alert(1)>",
		"<!--",
		"\"'&amp;`${a}`",
		"__proto__",
		"\\u0007",
	];
	const stack = [...names, "a\u202eb"].map((name) => `\t1 ${name} (/<i>lib)\n`).join("");
	const sample = (i) => `<b>t</b> ${7 + (i % 2)} [000] ${i + 1}.000000: 1 cycles:\n${stack}\n`;
	const capture = written("<u>.txt", [0, 1, 2].map(sample).join(""));
	return withReport([capture, "--base", capture, "--title", names[0]], async (page) => {
		assert.equal(await page.textContent("h1"), names[0]);
		await page.click("#tab-profile");
		const shown = (await readTable(page, "functions")).map((row) => row.Function);
		assert.deepEqual(shown.sort(), [...names, "a\\u202eb"].sort());
		assert.equal((await pointAtFlame(page, 6, 0.5))[0], names[1]);
		assert.equal(
			await page
				.locator(".track.member .label, .track:not(.group) .label")
				.first()
				.textContent(),
			"<b>t</b>",
		);
		assert.equal(await page.locator("img, i, u, #page script, .track b").count(), 0);
	});
});

test("the policy stops a script that was added to the file", async () => {
	written("altered.html", `${pdb("report", cpu)}<script>document.title = "ran"</script>`);
	await assert.rejects(
		withPage("altered.html", (page) => page.title()),
		/Content.Security.Policy/,
	);
});

test("the theme follows the system until it is switched, and a phone needs no sideways scroll", () =>
	withReport(
		[cpu],
		async (page) => {
			const lightness = () =>
				page.evaluate(() =>
					Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]),
				);
			assert.ok((await lightness()) < 50);
			await page.click("#theme");
			assert.ok((await lightness()) > 200);
			await dragRange(page, 0.2, 0.6);
			const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
			assert.equal(await page.evaluate(overflow), 0);
		},
		{ colorScheme: "dark", viewport: { width: 390, height: 800 } },
	));
