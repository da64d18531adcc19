import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{ rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
	{
		// Pages embed these as plain scripts, which may share names; tsc checks that those exist.
		files: ["src/**/*.js"],
		languageOptions: { sourceType: "script" },
		rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
	},
	{ files: ["src/views/report/page/*.js"], languageOptions: { sourceType: "module" } },
	{
		// Tests hand functions to the page, so they see both sets of globals.
		files: ["tests/browser/**/*.js"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
