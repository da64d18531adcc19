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

for (let round = 0; round < 600; round++) {
	total(40000);
	for (const step of steps) step();
}
