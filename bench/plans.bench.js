// `rowless check` on a corpus of engine plans in one process, and its time against the size of a plan.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { checkValues } from "./answers.js";
import { milliseconds, printTable, race } from "./harness.js";

const CLI = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
const ROUNDS = { input: () => null, warmUp: 1, rounds: 3, callsPerRound: 1 };

function check(files) {
  const { stdout, stderr } = spawnSync(process.execPath, [CLI, "check", ...files], { encoding: "utf8" });
  const summary = /^\d+ plans? passed.*/m.exec(stdout);
  if (!summary) throw new Error(stderr);
  return summary[0];
}

const BRANCH = [
  "+- Project [id#1L]",
  "   +- Filter (id#1L > 0)",
  "      +- ColumnarToRow",
  "         +- FileScan parquet [id#1L] Batched: true, Format: Parquet",
];

/** A union, so that the text grows as the operators do. A chain's indentation would grow with their square. */
function planOf(operators) {
  const inner = BRANCH.map((line) => `:${line.slice(1)}\n`).join("");
  return `== Physical Plan ==\nUnion\n${inner.repeat(operators / BRANCH.length - 1)}${BRANCH.join("\n")}\n`;
}

async function corpus(folder) {
  const files = readdirSync(folder, { recursive: true })
    .filter((file) => /\.(txt|out)$/.test(file))
    .map((file) => join(folder, file));
  const { time } = await race({ time: () => check(files) }, ROUNDS);
  printTable("The corpus, start-up included", [
    { Files: `${files.length}`, Result: check(files), Time: milliseconds(time) },
  ]);
}

async function sizes(folder) {
  const contenders = [4, 2000, 8000, 32_000].map((operators) => {
    const file = join(folder, `${operators}.txt`);
    writeFileSync(file, planOf(operators));
    checkValues(`${operators} operators`, [check([file])], ["1 plan passed, 0 failed"]);
    return [operators, () => check([file])];
  });
  const [[, startUp], ...rest] = Object.entries(await race(Object.fromEntries(contenders), ROUNDS));
  printTable(
    `One plan, less ${milliseconds(startUp)} of start-up`,
    rest.map(([operators, time]) => ({
      Operators: operators,
      Time: milliseconds(time - startUp),
      "Per 1,000": milliseconds(((time - startUp) * 1000) / Number(operators)),
    })),
  );
}

export async function run() {
  if (process.env.ROWLESS_CORPUS) await corpus(join(process.env.ROWLESS_CORPUS, "plans"));
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    await sizes(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
