// Runs uvu on each test file under a folder, or on the files given, and judges it by its counts as well as its exit
// code: uvu exits 0 when a hook throws, when a test throws a string, and when a file never calls `test.run()`.
import { spawn } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { bundle, withSourcePositions } from "./test-bundle.js";

const DEADLINE_MS = 20 * 60_000;

/** These start first, so that no core is idle while the last of them ends. */
const SLOW = ["delta/commits", "docs", "duckdb/", "limits", "proof/", "runtime/threads"];

const testFiles = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path, { recursive: true })
        .filter((name) => name.endsWith(".test.ts"))
        .sort()
        .map((name) => join(path, name))
    : [path];

const sum = (output, label) =>
  [...output.matchAll(new RegExp(`^ +${label}: +(\\d+)$`, "gm"))].reduce(
    (total, [, count]) => total + Number(count),
    0,
  );

function runFile(file, program) {
  const start = performance.now();
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: undefined, ROWLESS_POISON_MEMORY: "1" };
  const child = spawn(process.execPath, [program], { env, timeout: DEADLINE_MS, stdio: "pipe" });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  child.stdin.end();
  return new Promise((resolve) =>
    child.on("close", (status) => {
      const [total, passed] = [sum(output, "Total"), sum(output, "Passed")];
      const sound = status === 0 && total > 0 && passed === total && sum(output, "Skipped") === 0;
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      if (sound) console.log(`ok    ${file} (${passed}) ${seconds} s`);
      else console.log(`FAIL  ${file}\n${withSourcePositions(output) || "It ran no test."}`);
      resolve({ passed, failed: sound ? 0 : Math.max(1, total - passed) });
    }),
  );
}

const given = process.argv.slice(2);
const needsMore = (file) => file.startsWith(join("test", "external"));
const files = given.length > 0 ? given.flatMap(testFiles) : testFiles("test").filter((file) => !needsMore(file));

const startsFirst = (file) => SLOW.some((start) => file.startsWith(join("test", start)));
files.sort((a, b) => startsFirst(b) - startsFirst(a));
const programs = await bundle(files);

const queue = [...files.entries()];
let [passed, failed] = [0, 0];
async function drain() {
  while (queue.length > 0) {
    const [index, file] = queue.shift();
    const counts = await runFile(file, programs[index]);
    passed += counts.passed;
    failed += counts.failed;
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, drain));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = passed > 0 && failed === 0 ? 0 : 1;
