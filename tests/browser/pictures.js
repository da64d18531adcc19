// Makes the PNG files of docs/images from fixtures: node tests/browser/pictures.js
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { chooseFunction, dragRange, withReport } from "./report_support.js";
import { importFixture, PDB, ROOT, scratch, withPage } from "./support.js";

const words = [
	importFixture("x86_64/perf-fp"),
	...["--title", "pktparse"],
	...["--source-dir", path.join(ROOT, "scripts/capture/workloads")],
];

await withReport(
	words,
	async (page) => {
		await dragRange(page, 0.25, 0.75);
		await chooseFunction(page, "ip_checksum");
		await page.locator("#code:not([aria-busy])").waitFor();
		await page.mouse.move(0, 0);
		await page.screenshot({ path: path.join(ROOT, "docs/images/report.png") });
	},
	{ viewport: { width: 1280, height: 920 } },
);

await withReport(
	[importFixture("x86_64/perf-server"), "--title", "server"],
	async (page) => {
		await page.click("#tab-timeline");
		await page.locator("#slowest tbody tr").first().click();
		await page.screenshot({ path: path.join(ROOT, "docs/images/report-timeline.png") });
	},
	{ viewport: { width: 1280, height: 720 } },
);

await withReport(
	[importFixture("arm64/perf-kgsl"), "--title", "camera"],
	(page) => page.screenshot({ path: path.join(ROOT, "docs/images/report-leaks.png") }),
	{ viewport: { width: 1280, height: 840 }, colorScheme: "dark" },
);

/** A screen with the bold, dim and reversed text that ncurses drew, as HTML. */
function screenToHtml(screen) {
	const on = new Set();
	// eslint-disable-next-line no-control-regex
	const pieces = screen.split(/\x1b\[([\d;]*)m/).map((piece, i) => {
		if (i % 2 === 0) return `<span class="${[...on].join(" ")}">${piece.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</span>`;
		for (const code of piece.split(";")) {
			if (Number(code) === 0) on.clear();
			on.add(`s${code}`);
		}
		return "";
	});
	const style = "body{background:#1c2128;color:#ddd}pre{font:14px/1.25 monospace}.s1{font-weight:bold}.s2{opacity:.6}.s7{background:#ddd;color:#111}";
	return `<meta charset="utf-8"><style>${style}</style><pre>${pieces.join("")}</pre>`;
}

const tmux = (...more) => execFileSync("tmux", ["-u", "-S", scratch("tmux"), ...more], { encoding: "utf8", cwd: scratch("") });
fs.copyFileSync(scratch(words[0]), scratch("perf.db"));
tmux("new-session", "-d", "-x", "100", "-y", "20", "env", "NO_COLOR=1", "LANG=C.UTF-8", PDB, "browse");
await setTimeout(1000);
fs.writeFileSync(scratch("screen.html"), screenToHtml(tmux("capture-pane", "-p", "-e", "-N")));
tmux("kill-server");
await withPage("screen.html", (page) => page.screenshot({ path: path.join(ROOT, "docs/images/browse.png") }), {
	viewport: { width: 862, height: 378 },
});
