// Runs the benchmarks named on the command line, or all of them, after installing the peers if they are missing.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";

const SUFFIX = ".bench.js";
const here = (path) => new URL(path, import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(here(path), "utf8"));

const all = readdirSync(here("."))
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.find((name) => !all.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark named ${unknown}. Choose from: ${all.join(", ")}`);
  process.exit(2);
}

const peers = Object.entries(readJson("package.json").dependencies);
const isInstalled = ([name, version]) => {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(here(manifest)) && readJson(manifest).version === version;
};
if (!peers.every(isInstalled)) execSync("npm ci --ignore-scripts", { cwd: here("."), stdio: ["ignore", 2, 2] });

console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}`);
console.log(`Peers: ${peers.map((peer) => peer.join(" ")).join(", ")}`);
for (const name of chosen) await (await import(`./${name}${SUFFIX}`)).run();
