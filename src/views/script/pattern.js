// Regular expressions that take linear time. The browser's own backtrack, and a pattern such as
// .*.*.*.*x would freeze the page.

/**
 * A state of the automaton. It takes a character that passes `test`, or holds only at an `edge` of
 * the text, or else leads on without either.
 * @typedef {{ id: number, next: PatternState[], test?: RegExp, edge?: string }} PatternState
 * @typedef {(next: PatternState) => PatternState} PatternPiece makes its states before `next`
 * @typedef {{ states: PatternState[], moves: Map<string, PatternStep> }} PatternStep
 */

const MOST_PATTERN_STATES = 1000;
const MOST_PATTERN_STEPS = 10_000;
const PATTERN_TOKENS = /\[(?:\\.|[^\]\\])*\]|\\x\w\w|\\u\w{4}|\\.|\(\?:|\{\d+,?\d*\}|[^]/g;

class PatternParser {
	count = 0;

	/**
	 * @param {string} source
	 * @param {string} flags
	 */
	constructor(source, flags) {
		this.tokens = [...(source.match(PATTERN_TOKENS) ?? [])].reverse();
		this.flags = flags;
	}

	/**
	 * @param {PatternState[]} next
	 * @param {{ test?: RegExp, edge?: string }} [condition]
	 * @returns {PatternState}
	 */
	state(next, condition) {
		if (this.count === MOST_PATTERN_STATES) throw new SyntaxError("the pattern is too large");
		return { id: this.count++, next, ...condition };
	}

	/** @returns {PatternPiece} */
	alternatives() {
		/** @type {PatternPiece[][]} */
		const branches = [[]];
		for (let token; (token = this.tokens.pop()) && token !== ")";) {
			if (token === "|") branches.push([]);
			else branches[branches.length - 1].push(this.#repeated(this.#atom(token)));
		}
		return (next) =>
			this.state(branches.map((pieces) => pieces.reduceRight((after, piece) => piece(after), next)));
	}

	/**
	 * @param {string} token
	 * @returns {PatternPiece}
	 */
	#atom(token) {
		if (token.startsWith("(")) return this.alternatives();
		if (/^\\[1-9bBk]/.test(token)) throw new SyntaxError(`${token} is not supported`);
		const condition = "^$".includes(token) ? { edge: token } : { test: new RegExp(token, this.flags) };
		return (next) => this.state([next], condition);
	}

	/**
	 * @param {PatternPiece} piece
	 * @returns {PatternPiece}
	 */
	#repeated(piece) {
		const token = this.tokens[this.tokens.length - 1] ?? "";
		const spelt = { "*": "{0,}", "+": "{1,}", "?": "{0,1}" }[token] ?? token;
		const [, least, comma, most] = spelt.match(/^\{(\d+)(,?)(\d*)\}$/) ?? [];
		if (!least) return piece;
		this.tokens.pop();
		// Laziness changes what is matched, but not whether.
		if (this.tokens[this.tokens.length - 1] === "?") this.tokens.pop();
		return (next) => {
			let start = this.state([next]);
			if (comma && !most) start.next.push(piece(start));
			for (let i = Number(least); i < Number(most); i++) start = this.state([piece(start), next]);
			for (let i = 0; i < Number(least); i++) start = piece(start);
			return start;
		};
	}
}

/**
 * The states that these lead to without taking a character.
 * @param {PatternState[]} states
 * @param {string} edges of the text, at which this is
 */
function statesReached(states, edges) {
	const reached = new Set(states);
	for (const { next, test, edge } of reached)
		if (!test && (!edge || edges.includes(edge))) next.forEach((state) => reached.add(state));
	return [...reached].sort((a, b) => a.id - b.id);
}

/**
 * Throws unless it is a regular expression, without lookaround, references or word boundaries.
 * @param {string} source
 * @param {string} flags
 * @returns {(text: string) => boolean} whether some part of the text matches
 */
export function compilePattern(source, flags) {
	const parser = new PatternParser(new RegExp(source, flags).source, flags);
	const matched = parser.state([]);
	const start = parser.alternatives()(matched);
	/** @type {Map<string, PatternStep>} */
	const steps = new Map();
	/** @param {PatternState[]} states */
	const stepOf = (states) => {
		const key = states.map(({ id }) => id).join();
		const step = steps.get(key) ?? { states, moves: new Map() };
		if (steps.size < MOST_PATTERN_STEPS) steps.set(key, step);
		return step;
	};
	const first = stepOf(statesReached([start], "^"));
	return (text) => {
		let step = first;
		for (let i = 0; i < text.length && step.states[0] !== matched; i++) {
			let next = step.moves.get(text[i]);
			if (!next) {
				const taken = step.states.flatMap((state) => (state.test?.test(text[i]) ? state.next : []));
				next = stepOf(statesReached([start, ...taken], ""));
				if (steps.size < MOST_PATTERN_STEPS) step.moves.set(text[i], next);
			}
			step = next;
		}
		return statesReached(step.states, text ? "$" : "^$")[0] === matched;
	};
}
