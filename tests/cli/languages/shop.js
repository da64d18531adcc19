let sink = 0;

function total(steps) {
	for (let i = 0; i < steps; i++) sink = (sink * 3 + i) | 0;
}

const steps = [
	() => {
		for (let i = 0; i < 40000; i++) sink = (sink * 5 + i) | 0;
	},
	() => {
		for (let i = 0; i < 10000; i++) sink = (sink * 7 + i) | 0;
	},
];

// So that each tier runs long enough to be sampled.
const { setFlagsFromString } = require("v8");
setFlagsFromString("--no-opt");
for (let round = 0; round < 600; round++) {
	if (round === 200) setFlagsFromString("--opt");
	total(40000);
	for (const step of steps) step();
}
