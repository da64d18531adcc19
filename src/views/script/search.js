// How a search finds functions, in the flame graph and in the report.
import { compilePattern } from "./pattern.js";

/**
 * @param {string} text
 * @param {string[]} parts
 */
function hasPartsInOrder(text, parts) {
	let from = 0;
	return parts.every((part) => {
		const at = text.indexOf(part, from);
		from = at + part.length;
		return at >= 0;
	});
}

/**
 * Names are full of brackets and stars, so text that is part of some name is sought as it stands,
 * with any text in place of an ellipsis. Anything else is a regular expression.
 * @param {string} search
 * @param {string[][]} functions for each, the names that it may be shown under
 * @param {boolean} mindsCase
 * @returns {boolean[]} whether each function matches
 */
export function findNames(search, functions, mindsCase) {
	/** @param {(name: string) => boolean} matches */
	const matchesOf = (matches) => functions.map((names) => names.some(matches));
	/** @param {string} text */
	const folded = (text) => (mindsCase ? text : text.toLowerCase());
	const parts = folded(search).split("…");
	const literal = matchesOf((name) => hasPartsInOrder(folded(name), parts));
	// "[unknown]" means that name even where nothing has it, and not any of its letters.
	if (literal.includes(true) || /^\[[^\]]*\]$/.test(search)) return literal;
	try {
		return matchesOf(compilePattern(search, mindsCase ? "" : "i"));
	} catch {
		return literal;
	}
}
