// Live bytes over time, with a line for each run.
import { byId, findAs, freshContext, hideTooltip, showTooltip, themeColour } from "./dom.js";
import { formatAge, formatWeight } from "../../script/numbers.js";
import { roundStep, timeTicks } from "./format.js";

/** @typedef {{ run: number, time: number, bytes: number, most_bytes: number }} LeakPoint */

const CHART = { height: 150, left: 76, right: 10, top: 8, bottom: 20 };

/**
 * Round numbers of bytes, KiB or MiB from 0 up to `most`.
 * @param {number} most
 */
function byteTicks(most) {
	const unit = 1024 ** Math.floor(Math.log(Math.max(1, most / 4)) / Math.log(1024));
	const step = unit * roundStep(Math.max(1, most / 4 / unit));
	return Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
}

/** @param {LeakPoint[]} series */
export function drawLeakChart(series) {
	const canvas = findAs("leak-chart", HTMLCanvasElement);
	const seconds = series.reduce((most, point) => Math.max(most, point.time), 0);
	const peak = series.reduce((most, point) => Math.max(most, point.most_bytes), 0);
	byId("leak-history").hidden = !seconds || !peak;
	const width = canvas.clientWidth - CHART.left - CHART.right;
	if (width <= 0) return;
	const floor = CHART.height - CHART.bottom;
	/** @param {number} time */
	const toX = (time) => CHART.left + (time / seconds) * width;
	/** @param {number} bytes */
	const toY = (bytes) => floor - (bytes / peak) * (floor - CHART.top);

	const context = freshContext(canvas, canvas.clientWidth, CHART.height);
	context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
	context.fillStyle = themeColour("line");
	for (const bytes of byteTicks(peak))
		context.fillRect(CHART.left, Math.round(toY(bytes)), width, 1);
	context.fillStyle = themeColour("quiet");
	for (const { x, label } of timeTicks(0, seconds, width))
		context.fillText(label, CHART.left + x - context.measureText(label).width / 2, floor + 14);
	context.textAlign = "right";
	for (const bytes of byteTicks(peak))
		context.fillText(formatWeight(bytes, "bytes"), CHART.left - 8, toY(bytes) + 4);

	context.lineWidth = 1.5;
	context.lineJoin = "round";
	const runs = [...new Set(series.map((point) => point.run))];
	for (const run of runs) {
		const colour = `hsl(${215 + 137 * runs.indexOf(run)} 65% 52%)`;
		context.fillStyle = context.strokeStyle = runs.length > 1 ? colour : themeColour("accent");
		const points = series.filter((point) => point.run === run);
		const line = new Path2D();
		const area = new Path2D();
		area.moveTo(toX(0), floor);
		points.forEach(({ time, bytes, most_bytes }, i) => {
			line.lineTo(toX(time), toY(bytes));
			area.lineTo(toX(points[i - 1]?.time ?? 0), toY(most_bytes));
			area.lineTo(toX(time), toY(most_bytes));
		});
		area.lineTo(toX(points[points.length - 1].time), floor);
		context.globalAlpha = 0.15;
		context.fill(area);
		context.globalAlpha = 1;
		context.stroke(line);
		const { time, bytes } = points[points.length - 1];
		if (runs.length > 1) context.fillText(`Run ${run}`, toX(time) - 4, Math.min(toY(bytes) + 14, floor - 2));
	}

	canvas.onpointerleave = hideTooltip;
	canvas.onpointermove = (event) => {
		/** @param {LeakPoint} point */
		const distance = ({ time, bytes }) =>
			Math.abs(toX(time) - event.offsetX) + Math.abs(toY(bytes) - event.offsetY) / 100;
		const near = series.reduce((best, point) =>
			distance(point) < distance(best) ? point : best,
		);
		showTooltip(
			event,
			`${formatWeight(near.bytes, "bytes")} at ${formatAge(near.time * 1e9)}`,
			runs.length > 1 && `Run ${near.run}`,
		);
	};
}
