// Whole appends to a Delta table beside delta-rs, their peak memory, and opening a table of 10,000 commits.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, linkSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import * as arrow from "apache-arrow";
import { Rowless } from "../dist/index.js";
import { checkSameTable, checkValues } from "./answers.js";
import { condaPython, inNewProcess, milliseconds, printTable, race, times } from "./harness.js";
import { FIELDS, NOT_NULL, ON_ROWS, orders, ROWS, SCHEMAS } from "./orders.js";

const COMMITS = 10_000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const command = (...args) => execFileSync(process.execPath, [here("../dist/cli.cjs"), ...args], { encoding: "utf8" });

const create = (columns, path) => `CREATE TABLE t (${columns}) USING delta LOCATION '${path}';`;

/** The checker's own time in an insert, from `explain --analyze` in a new process. */
function checkTime(script, source) {
  const { plans } = JSON.parse(
    command("explain", "--analyze", "--format", "json", "--table", `s=${source}`, "-c", script),
  );
  return plans[0].after.children[0].analysis.milliseconds;
}

const SUMMARY = `SELECT count(*), sum(id), sum(id * quantity), ${FIELDS.map(([name]) => `count(${name}), min(${name}), max(${name})`)} FROM t`;

const summaryOf = (t) => new Rowless({ tables: { t } }).query(SUMMARY);

async function appends(root, source, rows) {
  const python = condaPython("delta-0.18", "deltalake=0.18.2", "pyarrow<18", "numpy");
  const peer = spawn(python, [here("deltalake_peer.py"), source], { stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface({ input: peer.stdout })[Symbol.asyncIterator]();
  const results = [];
  try {
    for (const [i, [label, columns]] of Object.entries(SCHEMAS).entries()) {
      const path = (name) => join(root, `${i}-${name}`);
      for (const name of ["peer", "columnar", "rows"]) await new Rowless().query(create(columns, path(name)));
      const insert = (name, options) => () =>
        new Rowless({ tables: { s: rows, t: path(name) } }).query("INSERT INTO t SELECT * FROM s", options);
      const deltaRs = async () => {
        peer.stdin.write(`${path("peer")}\n`);
        if ((await answers.next()).done) throw new Error("deltalake failed");
      };
      const input = () => null;
      const took = await race(
        { columnar: insert("columnar"), deltaRs },
        { input, warmUp: 1, rounds: 5, callsPerRound: 1 },
      );
      const slow =
        i > 0 && (await race({ rows: insert("rows", ON_ROWS) }, { input, warmUp: 0, rounds: 1, callsPerRound: 1 }));
      checkSameTable(label, await summaryOf(path("columnar")), await summaryOf(path("peer")));
      if (slow) checkSameTable(`${label}, on rows`, await summaryOf(path("rows")), await summaryOf(rows));
      const check = i > 0 && checkTime(`${create(columns, path("none"))} INSERT INTO t SELECT * FROM s`, source);
      results.push({
        Constraints: label,
        rowless: milliseconds(took.columnar),
        "delta-rs": milliseconds(took.deltaRs),
        "Against delta-rs": times(took.columnar / took.deltaRs),
        "The check's share": slow ? `${((100 * check) / took.columnar).toFixed(1)}%` : "",
        "With the row checker": slow ? milliseconds(slow.rows) : "",
      });
    }
  } finally {
    peer.stdin.end();
  }
  printTable("Appending 2,000,000 rows × 14 columns to a Delta table", results);
}

const APPENDER = `
  const { Rowless } = await import(${JSON.stringify(new URL("../dist/index.js", import.meta.url))});
  await new Rowless({ tables: { s: process.argv[1] } }).query(process.argv[2]);
  console.log(process.resourceUsage().maxRSS / 1024);`;

function memory(root, source) {
  const part = join(root, "part.parquet");
  command("run", "--table", `s=${source}`, "-c", "SELECT * FROM s", "--output", part);
  const peaks = [1, 10].map((files) => {
    const folder = join(root, `${files}-files`);
    mkdirSync(folder);
    for (let i = 0; i < files; i++) linkSync(part, join(folder, `part-${i}.parquet`));
    const script = `${create(NOT_NULL, `${folder}.delta`)} INSERT INTO t SELECT * FROM s`;
    const peak = Number(inNewProcess(APPENDER, folder, script));
    const count = command("run", "--table", `t=${folder}.delta`, "--format", "jsonl", "-c", "SELECT count(*) FROM t");
    checkValues(`the rows of ${files} files`, Object.values(JSON.parse(count)), [files * ROWS]);
    return [files * ROWS, peak];
  });
  printTable(
    "Appending from Parquet",
    peaks.map(([rows, peak]) => ({
      Rows: rows.toLocaleString("en-US"),
      "Peak memory": `${Math.round(peak)} MB`,
      "Against the smaller": times(peak / peaks[0][1]),
    })),
  );
}

async function opening(root) {
  const [table, db] = [join(root, "long"), new Rowless()];
  await db.query(create("a INT", table));
  const start = performance.now();
  for (let a = 0; a < COMMITS; a++) await db.query("INSERT INTO t VALUES (:a)", { params: { a } });
  const perCommit = (performance.now() - start) / COMMITS;
  const totals = await new Rowless({ tables: { t: table } }).query("SELECT count(*), sum(a) FROM t");
  checkValues("the commits", totals.get(0).toArray(), [COMMITS, (COMMITS * (COMMITS - 1)) / 2]);
  let copies = 0;
  // Under a new name, nothing that was read of the log is remembered.
  const copy = (filter) => {
    const path = join(root, `copy-${copies++}`);
    cpSync(join(table, "_delta_log"), join(path, "_delta_log"), { recursive: true, filter });
    return path;
  };
  const newest = `${COMMITS}.checkpoint.parquet`;
  const open = (path) => new Rowless({ tables: { t: path } }).optimize("SELECT a FROM t");
  const took = await race(
    { checkpoint: ([path]) => open(path), replay: ([, path]) => open(path) },
    {
      input: () => [
        copy((path) => !path.endsWith(".parquet") || path.endsWith(newest)),
        copy((path) => !path.endsWith(".parquet")),
      ],
      warmUp: 1,
      rounds: 3,
      callsPerRound: 1,
    },
  );
  printTable("A table of 10,000 commits and as many files", [
    {
      "One commit": milliseconds(perCommit),
      Opening: milliseconds(took.checkpoint),
      "With no checkpoint": milliseconds(took.replay),
    },
  ]);
}

export async function run() {
  const root = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    const source = join(root, "orders.arrow");
    writeFileSync(source, arrow.tableToIPC(orders(), "file"));
    await appends(root, source, arrow.tableFromIPC(readFileSync(source)));
    memory(root, source);
    await opening(root);
  } finally {
    rmSync(root, { recursive: true });
  }
}
