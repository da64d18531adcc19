// Reads what src/views/report/pack.c wrote.

/**
 * Where a column of numbers is. A scale of 0 means doubles; else they are varints, times it.
 * @typedef {{ offset: number, count: number, scale: number }} Column
 */

// escape_json() spells as \uXXXX what would hide or reorder text, and also "<" and the tab.
const JSON_ESCAPES = /\\(?:\\|u(?!003c|0009)(\w{4}))/g;

/** @param {string} id of an element that holds deflated bytes, in base64 */
export async function unpackBytes(id) {
	const text = atob(document.getElementById(id)?.textContent ?? "");
	const packed = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
	const source = new ReadableStream({
		start(controller) {
			controller.enqueue(packed);
			controller.close();
		},
	});
	const inflated = new Response(source.pipeThrough(new DecompressionStream("deflate")));
	return new Uint8Array(await inflated.arrayBuffer());
}

/**
 * Turns the escape of a control character into text that shows it.
 * @param {string} escape
 * @param {string | undefined} hex
 */
function spellControl(escape, hex) {
	if (!hex) return escape;
	return hex.startsWith("00") ? `\\\\x${hex.slice(2)}` : `\\${escape}`;
}

/**
 * Null if the report has no such part.
 * @param {string} id
 */
export async function unpackJson(id) {
	if (!document.getElementById(id)) return null;
	const text = new TextDecoder().decode(await unpackBytes(id));
	return JSON.parse(text.replace(JSON_ESCAPES, spellControl));
}

/**
 * @template {Uint32Array | Float64Array} Values
 * @param {Uint8Array} bytes
 * @param {Column} column
 * @param {new (count: number) => Values} Type
 */
export function readColumn(bytes, { offset, count, scale }, Type) {
	const values = new Type(count);
	if (!scale) {
		const view = new DataView(bytes.buffer, offset);
		for (let i = 0; i < count; i++) values[i] = view.getFloat64(8 * i, true);
		return values;
	}
	for (let i = 0; i < count; i++) {
		let value = 0;
		let place = 1;
		for (; bytes[offset] > 127; place *= 128) value += (bytes[offset++] & 127) * place;
		values[i] = (value + bytes[offset++] * place) * scale;
	}
	return values;
}
