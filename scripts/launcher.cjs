#!/usr/bin/env node
// Starts the command from V8's compiled form of it, which halves the time of a short run. V8 itself ignores a cache
// that another version made.
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const filename = `${__dirname}/command.cjs`;
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: readFileSync(`${filename}.cache`) });
// These two are slow to load, and most runs call nothing of them.
const RARE = ["node:child_process", "node:crypto"];
const lazily = (name) => (RARE.includes(name) ? new Proxy({}, { get: (_, key) => require(name)[key] }) : require(name));
const start = () => script.runInThisContext()(lazily, require("node:url").pathToFileURL(filename).href);

if (require.main === module) start();
else module.exports = { script, start };
