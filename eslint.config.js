import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{ rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
	{ files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
	{
		// Tests hand functions to the page, so they see both sets of globals.
		files: ["tests/browser/**/*.js"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
