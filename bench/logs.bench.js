// An event log of 1 GB beside the time that it takes only to decompress it and split its lines, and `report` on many plans.
import { execFileSync } from "node:child_process";
import {
  createReadStream,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { checkValues } from "./answers.js";

const EXECUTIONS = 1000;
const TASKS = 250;
const SQL = "org.apache.spark.sql.execution.ui.SparkListener";

/** A task's line is about 4 KB, as in real logs, and tasks are nearly all of it. */
function* events() {
  for (let id = 0; id < EXECUTIONS; id++) {
    const ids = Array.from({ length: 30 }, (_, i) => 30 * id + i);
    const metricsOf = (accumulatorId) => [{ name: "number of output rows", accumulatorId, metricType: "sum" }];
    const names = ["FileScan parquet t[a#1] Batched: true", "ColumnarToRow", ...Array(28).fill("Filter (a#1 > 0)")];
    const plan = names.reduce(
      (child, simpleString, i) => ({ simpleString, children: child ? [child] : [], metrics: metricsOf(ids[i]) }),
      null,
    );
    const accumulables = (seed) =>
      ids.map((ID) => ({
        ID,
        Name: "number of output rows",
        Update: `${(seed * ID) % 99_991}`,
        Value: `${seed * ID}`,
        Internal: true,
        "Count Failed Values": true,
        Metadata: "sql",
      }));
    const all = [
      { Event: `${SQL}SQLExecutionStart`, executionId: id, sparkPlanInfo: plan },
      { Event: "SparkListenerJobStart", "Stage IDs": [id], Properties: { "spark.sql.execution.id": `${id}` } },
      ...Array.from({ length: TASKS }, (_, task) => ({
        Event: "SparkListenerTaskEnd",
        "Stage ID": id,
        "Task Info": { Accumulables: accumulables(task) },
      })),
      { Event: "SparkListenerStageCompleted", "Stage Info": { "Stage ID": id, Accumulables: accumulables(TASKS) } },
      { Event: `${SQL}SQLExecutionEnd`, executionId: id },
    ];
    yield all.map((event) => `${JSON.stringify(event)}\n`).join("");
  }
}

const PEAK = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";

/** `plans` is how many the report must have read. */
function report(path, plans) {
  const peak = `${path}.peak`;
  const start = performance.now();
  const printed = execFileSync("sh", [
    "-c",
    '"$0" --import "$1" dist/cli.cjs report "$2" 2>"$3"',
    process.execPath,
    PEAK,
    path,
    peak,
  ]);
  const ms = performance.now() - start;
  checkValues(`the plans in ${path}`, [Number.parseInt(String(printed).replaceAll(",", ""), 10)], [plans]);
  return { ms, megabytes: Number(readFileSync(peak, "utf8")) / 1024 };
}

async function splitOnly(path) {
  const start = performance.now();
  let bytes = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }).pipe(
    createGunzip({ chunkSize: 1 << 18 }),
  )) {
    for (let at = chunk.indexOf(10); at !== -1; ) at = chunk.indexOf(10, at + 1);
    bytes += chunk.length;
  }
  return { ms: performance.now() - start, bytes };
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-logs-"));
  const log = join(folder, "app.gz");
  await pipeline(events(), createGzip({ level: 1 }), createWriteStream(log));
  const [peer, own] = [await splitOnly(log), report(log, EXECUTIONS)];
  console.log(`log of ${(peer.bytes / 1e9).toFixed(2)} GB: ${own.ms.toFixed(0)} ms in ${own.megabytes.toFixed(0)} MB;`);
  console.log(`  decompress and split ${peer.ms.toFixed(0)} ms; ratio ${(own.ms / peer.ms).toFixed(2)}`);

  const plan = readFileSync("examples/gluten-plan.txt", "utf8");
  const [few, many] = [100, 1000].map((count) => {
    mkdirSync(join(folder, `${count}`));
    for (let i = 0; i < count; i++)
      writeFileSync(join(folder, `${count}`, `q${i}.txt`), plan.replace("rate", `f${i % 40}`));
    return report(join(folder, `${count}`), count).ms;
  });
  console.log(
    `report: 100 plans ${few.toFixed(0)} ms, 1,000 plans ${many.toFixed(0)} ms; ratio ${(many / few).toFixed(1)}`,
  );
  rmSync(folder, { recursive: true });
}
