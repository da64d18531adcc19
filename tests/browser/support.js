// Shared by the browser tests: runs pdb in a scratch folder, and opens what it wrote.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PDB = path.resolve(ROOT, process.env.BUILD ?? "build", "pdb");
const QUIET_FLAGS = [
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "pdb-browser-"));
process.on("exit", () => fs.rmSync(folder, { recursive: true }));

/** The full path of a file in the scratch folder. */
export function scratch(name) {
	return path.resolve(folder, name);
}

/** Runs pdb in the scratch folder and returns its output. Throws if it fails. */
export function pdb(...words) {
	return execFileSync(PDB, words, {
		cwd: folder,
		encoding: "utf8",
		stdio: "pipe",
		maxBuffer: Infinity,
	});
}

export function pdbJson(...words) {
	return JSON.parse(pdb(...words, "--format", "json"));
}

/** Imports testdata/ARCH/NAME with its symbols, and returns the database's name. */
export function importFixture(name) {
	const fixture = path.join(ROOT, "testdata", name);
	const database = `${name.replace("/", "-")}.db`;
	const capture = fs.readdirSync(fixture).find((file) => file.startsWith("perf.data"));
	if (!fs.existsSync(scratch(database)))
		pdb("import", path.join(fixture, capture), "-o", database,
			"--symfs", path.join(fixture, "sysroot"),
			"--kallsyms", path.join(fixture, "kallsyms.xz"));
	return database;
}

function findProgram(name) {
	const places = process.env.PATH.split(path.delimiter).map((place) => path.resolve(place, name));
	return places.find((place) => fs.existsSync(place)) ?? assert.fail(`${name} is not on PATH`);
}

/** Starts Chromium, with further flags. */
export function launchChromium(...flags) {
	const executablePath = findProgram(process.env.CHROMIUM ?? "chromium");
	return chromium.launch({ executablePath, args: [...QUIET_FLAGS, ...flags] });
}

const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";

/** That channel drives an ordinary Firefox, through WebDriver BiDi. */
function launchFirefox({ colorScheme }) {
	return firefox.launch({
		channel: "moz-firefox",
		executablePath: findProgram(process.env.FIREFOX ?? "firefox-esr"),
		firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": colorScheme === "dark" ? 0 : 1 },
	});
}

/**
 * Opens a file of the scratch folder, which may end in "#fragment", and calls `use` with
 * Playwright's page. Fails on any console error, exception or dialog, and on any request but for
 * that file, none of which is let through.
 *
 * `options.mayLoad` is a folder whose files the page may request too. The other options are
 * Playwright's for a context, such as javaScriptEnabled, viewport and colorScheme.
 */
export async function withPage(file, use, { mayLoad, ...options } = {}) {
	const [name, fragment] = file.split(/(?=#)/);
	const url = pathToFileURL(scratch(name)).href;
	const isAllowed = (address) =>
		address.split("#")[0] === url ||
		/^(data|blob):/.test(address) ||
		(mayLoad && address.startsWith(`${pathToFileURL(mayLoad).href}/`));
	const problems = [];
	const browser = await (IS_FIREFOX ? launchFirefox(options) : launchChromium());
	try {
		const page = await browser.newPage({
			viewport: { width: 1200, height: 800 },
			offline: true,
			...options,
		});
		page.on("console", (message) => {
			if (message.type() === "error") problems.push(`console: ${message.text()}`);
		});
		page.on("pageerror", (error) => problems.push(`exception: ${error.stack}`));
		page.on("dialog", (dialog) => {
			problems.push(`dialog: ${dialog.message()}`);
			dialog.dismiss();
		});
		page.on("request", (request) => {
			if (!isAllowed(request.url())) problems.push(`request: ${request.url()}`);
		});
		await page.goto(url + (fragment ?? ""));
		await use(page);
	} finally {
		await browser.close();
		// These come first, since they usually explain why `use` failed.
		assert.deepEqual(problems, []);
	}
}
