// How a search finds functions, in the flame graph and in the report.

/**
 * Names are full of brackets and stars, so text that is part of some name is sought as it stands,
 * with any text in place of an ellipsis. Anything else is a regular expression.
 * @param {string} search
 * @param {string[][]} functions for each, the names that it may be shown under
 * @param {boolean} mindsCase
 * @returns {boolean[]} whether each function matches
 */
export function findNames(search, functions, mindsCase) {
	/** @param {string} source */
	const matchesOf = (source) => {
		const pattern = new RegExp(source, mindsCase ? "" : "i");
		return functions.map((names) => names.some((name) => pattern.test(name)));
	};
	const literal = matchesOf(search.replace(/[^\w…]/g, "\\$&").replaceAll("…", ".*"));
	// "[unknown]" means that name even where nothing has it, and not any of its letters.
	if (literal.includes(true) || /^\[[^\]]*\]$/.test(search)) return literal;
	try {
		return matchesOf(search);
	} catch {
		return literal;
	}
}
