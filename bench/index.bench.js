// Masked top-10 through an IVF index, beside LanceDB and faiss. ROWS, SPREADS and PLOT change what it runs and writes.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeVector } from "apache-arrow";
import { Rowless, RowMask } from "../dist/index.js";
import { milliseconds, printTable, times } from "./harness.js";
import { plot } from "./plot.js";
import { cell, faissCurves, measure } from "./recall.js";
import { checkNearest, clusters, DIMENSION, idsOf, oneThreadLance, sample, seeded, vectorTable } from "./vectors.js";

const ROWS = Number(process.env.ROWS ?? 200_000);
const LISTS = Math.round(Math.sqrt(ROWS) / 2);
const QUERIES = 30;
/** How wide the centres are spread, in widths of a cluster. At 0.5 a query's neighbours lie in many lists. */
const SPREADS = (process.env.SPREADS ?? "1,0.5").split(",").map(Number);
const SEARCH = "SELECT id FROM docs ORDER BY l2_distance(vector, :q) LIMIT 10";

function masksFor(values, draw) {
  const random = seeded(2);
  const queries = () => Array.from({ length: QUERIES }, () => draw(1));
  const masks = [{ name: "5 rows", ids: Uint32Array.from([1, 2, 3, 4, 5], (i) => (i * ROWS) / 8), queries: queries() }];
  for (const share of [0.001, 0.01, 0.1, 0.5])
    masks.push({ name: `${100 * share}%`, ids: sample(ROWS, share, random), queries: queries() });

  // The tenth of the rows that is farthest from one point, with queries scattered close around that point.
  const point = draw(1);
  const distances = new Float32Array(ROWS);
  for (let i = 0; i < values.length; i++)
    distances[Math.floor(i / DIMENSION)] += (values[i] - point[i % DIMENSION]) ** 2;
  const cut = distances.toSorted()[0.9 * ROWS];
  const ids = Uint32Array.from(distances.keys()).filter((id) => distances[id] >= cut);
  masks.push({ name: "10%, far", ids, queries: queries().map(() => point.map((x) => x + random() - 0.5)) });
  return masks.map((mask, i) => ({ ...mask, column: `in_${i}`, mask: RowMask.allow(mask.ids) }));
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function runOn(spread, folder) {
  const draw = clusters(100, spread, 1);
  const values = draw(ROWS);
  const masks = masksFor(values, draw);
  const flags = masks.map(({ column, ids }) => {
    const members = new Int8Array(ROWS);
    for (const id of ids) members[id] = 1;
    return [column, makeVector(members)];
  });
  const table = vectorTable(values, Object.fromEntries(flags));

  const db = new Rowless({ tables: { docs: table } });
  const { connect, Index } = await oneThreadLance();
  const lance = await (await connect(folder)).createTable("docs", table);
  const ours = await timed(() => db.query("CREATE INDEX i ON docs USING ivf (vector)"));
  const theirs = await timed(() => lance.createIndex("vector", { config: Index.ivfFlat({ numPartitions: LISTS }) }));
  for (const { column } of masks) await lance.createIndex(column, { config: Index.bitmap() });

  const prepared = await db.prepare(SEARCH);
  const search = (q, { mask }, options) => prepared.query({ params: { q }, masks: { docs: mask }, ...options });
  const inLance = (q, where, probes = 20) =>
    lance.vectorSearch(q).where(where).nprobes(probes).select(["id", "_distance"]).limit(10).toArrow();
  for (const mask of masks) {
    mask.truths = [];
    for (const q of mask.queries) mask.truths.push(idsOf(await search(q, mask, { exact: true })));
    checkNearest(mask.name, mask.truths[0], { values, ids: mask.ids, q: mask.queries[0] });
  }
  for (let i = 0; i < 3000; i++) await search(masks[1].queries[i % QUERIES], masks[1]);
  for (const q of masks[4].queries) await inLance(q, `${masks[4].column} = 1`, LISTS);

  const curves = faissCurves(values, masks, { dimension: DIMENSION, lists: LISTS, metric: "l2" });
  const [rows, panels] = [[], []];
  for (const [i, mask] of masks.entries()) {
    const [stored, list] = [`${mask.column} = 1`, `id IN (${mask.ids.join(",")})`];
    const { rowless, column } = await measure(
      { rowless: (q) => search(q, mask), column: (q) => inLance(q, stored) },
      mask,
    );
    const { listed } = await measure({ listed: (q) => inLance(q, list) }, mask, 3);
    let matched = column;
    for (let probes = 40; matched.recall < 0.98 && probes < 2 * LISTS; probes *= 2)
      ({ matched } = await measure({ matched: (q) => inLance(q, stored, probes) }, mask, 15));
    const faiss = curves[i].find(({ recall }) => recall >= rowless.recall) ?? curves[i].at(-1);
    rows.push({
      Eligible: mask.name,
      rowless: cell(rowless),
      "LanceDB, IN list": milliseconds(listed.time),
      "Times faster": times(listed.time / rowless.time),
      "LanceDB, column": cell(column),
      "Times faster ": times(column.time / rowless.time),
      "LanceDB, column, recall 0.98": cell(matched),
      "Times faster  ": times(matched.time / rowless.time),
      "faiss, equal recall": cell(faiss),
      "2× faiss + 0.3": milliseconds(2 * faiss.time + 0.3),
    });
    if (!process.env.PLOT || i < 3) continue;
    const swept = { rowless: [], LanceDB: [], faiss: curves[i] };
    for (const probes of [4, 16, 64, LISTS]) {
      const point = await measure(
        { rowless: (q) => search(q, mask, { probes }), LanceDB: (q) => inLance(q, stored, probes) },
        mask,
        15,
      );
      for (const name of ["rowless", "LanceDB"]) swept[name].push(point[name]);
    }
    panels.push({ title: `${mask.name} eligible`, curves: swept });
  }
  const built = `built in ${milliseconds(ours)}, LanceDB's in ${milliseconds(theirs)}`;
  printTable(`${ROWS.toLocaleString("en-US")} × ${DIMENSION}, spread ${spread}, ${LISTS} lists: ${built}`, rows);
  if (process.env.PLOT) writeFileSync(process.env.PLOT, plot(panels));
  await db.close();
}

export async function run() {
  for (const spread of SPREADS) {
    const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
    await runOn(spread, folder).finally(() => rmSync(folder, { recursive: true }));
  }
}
