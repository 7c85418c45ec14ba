// node speedscope.js PACKAGE FILE
//
// Reads FILE with speedscope's own importer, and prints each profile that the viewer would show as a
// line of JSON: {name, unit, slices: [{stack, start, end}]}, with each stack outermost first.
//
// The package holds only the bundle for a browser, which exports nothing. So the bundle is run
// here up to the point where it would draw the page, and hands out its importer there.
'use strict';
const fs = require('fs');
const path = require('path');
const vm = require('vm');

function loadImporter(packageDirectory) {
	const directory = path.join(packageDirectory, 'dist', 'release');
	const name = fs.readdirSync(directory).find((file) => /^speedscope-.*\.js$/.test(file));
	const bundle = fs.readFileSync(path.join(directory, name), 'utf8');
	const module = bundle.match(/\((\w+),\{importFromFileSystemDirectoryEntry:/)[1];
	const loading = bundle.match(new RegExp(`\\(\\w+\\(\\),${module}\\)`))[0];
	const drawing = bundle.lastIndexOf('console.log(`speedscope v');
	const browser = {
		console: { log() {}, warn: console.error, error: console.error },
		navigator: { userAgent: '', platform: '' },
		location: { hash: '', protocol: 'file:' },
		matchMedia: () => ({ matches: false, addListener() {}, addEventListener() {} }),
		TextDecoder,
		TextEncoder,
		setTimeout,
		clearTimeout,
	};

	browser.window = browser.self = browser;
	return vm.runInNewContext(`${bundle.slice(0, drawing)} return ${loading}; })()`, browser);
}

function slicesOf(profile) {
	const open = [];
	const slices = [];

	profile.forEachCall(
		(node, start) => open.push({ name: node.frame.name, start }),
		(node, end) => {
			const stack = open.map((call) => call.name);

			slices.push({ stack, start: open.pop().start, end });
		});
	return slices;
}

async function main([packageDirectory, file]) {
	const importer = loadImporter(packageDirectory);
	const group = await importer.importProfileGroupFromText(file, fs.readFileSync(file, 'utf8'));

	if (!group)
		throw new Error(`speedscope does not know the format of ${file}`);
	for (const profile of group.profiles)
		console.log(JSON.stringify({ name: profile.getName(), unit: profile.getWeightUnit(), slices: slicesOf(profile) }));
}

main(process.argv.slice(2));
