// Deletes and merges in a Delta table beside delta-rs, and an indexed search after rows have changed.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Rowless } from "../dist/index.js";
import { checkSameTable } from "./answers.js";
import { condaPython, milliseconds, printTable, race, times } from "./harness.js";
import { tpcSuite } from "./tpc.js";
import { checkEligible, checkNearest, clusters, DIMENSION, idsOf, seeded, vectorTable } from "./vectors.js";

const ROWS = 2_000_000;
const VECTORS = "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')";
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const summaryOf = (t) =>
  new Rowless({ tables: { t } }).query("SELECT count(*), sum(id), sum(id * l_linenumber) FROM t");

async function changes(root) {
  const { lineitem } = tpcSuite("tpch", 1).tables;
  const rows = `SELECT row_number() OVER () AS id, * FROM (SELECT * FROM lineitem LIMIT ${ROWS})`;
  const [ours, theirs] = [join(root, "ours"), join(root, "theirs")];
  // delta-rs writes no deletion vectors, so its copy does without the feature.
  for (const [path, properties] of [
    [ours, VECTORS],
    [theirs, ""],
  ])
    await new Rowless({ tables: { lineitem } }).query(
      `CREATE TABLE t USING delta LOCATION '${path}' ${properties} AS ${rows}`,
    );
  const source = join(root, "source.parquet");
  const names = (await new Rowless({ tables: { t: ours } }).query("SELECT * FROM t LIMIT 0")).schema.names;
  const items = names.map((name) => (name === "l_linenumber" ? `-${name} AS ${name}` : name));
  const changed = `SELECT ${items} FROM t WHERE id % ${ROWS / 1000} = 7`;
  execFileSync(process.execPath, [
    here("../dist/cli.cjs"),
    "run",
    "--table",
    `t=${ours}`,
    "-c",
    changed,
    "--output",
    source,
  ]);
  const random = seeded(1);
  const where = `id IN (${Array.from({ length: 100 }, () => Math.ceil(random() * ROWS))})`;

  // The build of 1.5.0 on conda-forge takes over ten times as long to write a file.
  const python = condaPython("delta-0.18", "deltalake=0.18.2", "pyarrow<18", "numpy");
  const peer = spawn(python, [here("changes_peer.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface({ input: peer.stdout })[Symbol.asyncIterator]();
  let copies = 0;
  const copy = (table) => {
    const path = join(root, `copy-${copies++}`);
    cpSync(table, path, { recursive: true });
    // The commit's own sync would otherwise wait for the copy to reach the disk.
    execFileSync("sync");
    return path;
  };
  const works = {
    "Delete 100 scattered rows": [`DELETE FROM t WHERE ${where}`, { where }],
    "Merge 1,000 rows by key": [
      "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
      { source },
    ],
  };
  const results = [];
  try {
    for (const [work, [sql, job]] of Object.entries(works)) {
      const contenders = {
        rowless: ([t]) => new Rowless({ tables: { t, s: source } }).query(sql),
        async deltaRs([, table]) {
          peer.stdin.write(`${JSON.stringify({ ...job, table })}\n`);
          if ((await answers.next()).done) throw new Error("deltalake failed");
        },
      };
      const pair = [copy(ours), copy(theirs)];
      for (const change of Object.values(contenders)) await change(pair);
      checkSameTable(work, await summaryOf(pair[0]), await summaryOf(pair[1]));
      const { rowless, deltaRs } = await race(contenders, {
        input: () => [copy(ours), copy(theirs)],
        warmUp: 1,
        rounds: 3,
        callsPerRound: 1,
      });
      results.push({
        Work: work,
        rowless: milliseconds(rowless),
        "delta-rs": milliseconds(deltaRs),
        Faster: times(deltaRs / rowless),
      });
    }
  } finally {
    peer.stdin.end();
  }
  printTable("Changing 2,000,000 rows of lineitem", results);
}

async function searches(root) {
  const draw = clusters(1000, 1, 1);
  const queries = Array.from({ length: 50 }, () => draw(1));
  const values = draw(ROWS);
  const db = new Rowless({ tables: { s: vectorTable(values) } });
  await db.query(`CREATE TABLE t USING delta LOCATION '${join(root, "vectors")}' ${VECTORS} AS SELECT * FROM s;
    CREATE INDEX i ON t USING ivf (vector)`);
  const steps = {
    Before: "",
    "1% deleted": "DELETE FROM t WHERE id % 100 = 1",
    "And 1% updated": "UPDATE t SET id = -id WHERE id % 100 = 2",
  };
  const results = [];
  for (const [step, sql] of Object.entries(steps)) {
    if (sql) await db.query(sql);
    const prepared = await db.prepare("SELECT id FROM t ORDER BY l2_distance(vector, :q) LIMIT 10");
    const search = (q) => prepared.query({ params: { q } });
    const ids = Uint32Array.from({ length: ROWS }, (_, id) => id).filter((id) => !sql || id % 100 !== 1);
    const [q] = queries;
    const nearest = await prepared.query({ params: { q }, exact: true });
    checkNearest(step, idsOf(nearest).map(Math.abs), { values, ids, q });
    for (const each of queries) checkEligible(step, idsOf(await search(each)).map(Math.abs), ids);
    results.push([
      step,
      (await race({ search }, { input: (i) => queries[i % 50], warmUp: 100, rounds: 5, callsPerRound: 50 })).search,
    ]);
  }
  const rows = results.map(([step, time]) => ({
    Table: step,
    "Top-10": milliseconds(time),
    "Times before": times(time / results[0][1]),
  }));
  printTable(`Searching 2,000,000 × ${DIMENSION} after changes`, rows);
}

export async function run() {
  const root = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    await changes(root);
    await searches(root);
  } finally {
    rmSync(root, { recursive: true });
  }
}
