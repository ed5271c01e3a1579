// What the benchmarks share: timing contenders side by side, and printing the result.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** A path in the folder, outside the checkout, that keeps programs and data between runs. */
export const cached = (...parts) => join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "rowless", ...parts);

/** The Python of an environment of conda-forge's packages, which is installed outside the checkout if it is missing. */
export function condaPython(name, ...packages) {
  const prefix = cached(name);
  const python = join(prefix, "bin", "python");
  if (!existsSync(python))
    execFileSync("micromamba", ["create", "-y", "-p", prefix, "-c", "conda-forge", ...packages], {
      stdio: ["ignore", 2, 2],
    });
  return python;
}

export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/**
 * Gives each contender's median milliseconds for one call, by name.
 *
 * `input(i)` makes the i-th input, off the clock; every contender gets each input once. A contender may resolve to a
 * function that cleans up, which is also off the clock. They take turns in rounds, so that a slow spell of the machine
 * falls on all of them, and the first `warmUp` calls are not counted.
 */
export async function race(contenders, { input, warmUp, rounds, callsPerRound }) {
  const entries = Object.entries(contenders).map(([name, call]) => ({ name, call, times: [] }));
  let made = 0;
  for (let round = 0; round <= rounds; round++) {
    const inputs = Array.from({ length: round === 0 ? warmUp : callsPerRound }, () => input(made++));
    for (const { call, times } of round % 2 === 0 ? entries : entries.toReversed()) {
      for (const given of inputs) {
        const start = performance.now();
        const result = await call(given);
        if (round > 0) times.push(performance.now() - start);
        if (typeof result === "function") result();
      }
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)]));
}

export const geometricMean = (ratios) => Math.exp(ratios.reduce((sum, x) => sum + Math.log(x), 0) / ratios.length);

const threeDigits = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export const milliseconds = (time) => `${threeDigits(time)} ms`;

export const times = (ratio) => `${threeDigits(ratio)}×`;

/** Prints objects with the same keys as a Markdown table, with all columns but the first aligned right. */
export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)];
  const widths = lines[0].map((_, i) => Math.max(...lines.map((line) => line[i].length)));
  const rule = widths.map((width, i) => (i === 0 ? "-" : ":").padStart(width, "-"));
  console.log(`\n## ${title}\n`);
  for (const line of lines.toSpliced(1, 0, rule))
    console.log(
      `| ${line.map((cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))).join(" | ")} |`,
    );
}

/** Runs Node, and gives what it prints. A shell stands between, or Linux would pass on this process's peak memory. */
export const runNode = (...args) =>
  execFileSync("sh", ["-c", '"$@"; exit', "sh", process.execPath, ...args], { encoding: "utf8" });

export const inNewProcess = (code, ...args) => runNode("--input-type=module", "-e", code, ...args);
