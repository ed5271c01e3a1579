// Exact top-10 under a mask, beside LanceDB's flat search with an IN list; and with no mask, beside one pass over memory.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Rowless, RowMask } from "../dist/index.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { checkNearest, clusters, idsOf, oneThreadLance, sample, seeded, vectorTable } from "./vectors.js";

const ROWS = 200_000;
const SEARCH = "SELECT id FROM docs ORDER BY l2_distance(vector, :q) LIMIT 10";

async function masked(db, lance, values, draw) {
  const random = seeded(2);
  const rows = [];
  for (const share of [0.001, 0.01, 0.1, 0.5]) {
    // Each side is given the set in the form that it takes, built off the clock.
    const input = () => {
      const ids = sample(ROWS, share, random);
      return { q: draw(1), ids, mask: RowMask.allow(ids), list: `id IN (${ids.join(",")})` };
    };
    const contenders = {
      rowless: ({ q, mask }) => db.query(SEARCH, { params: { q }, masks: { docs: mask } }),
      lance: ({ q, list }) => lance.vectorSearch(q).where(list).select(["id", "_distance"]).limit(10).toArrow(),
    };
    const given = input();
    for (const [name, search] of Object.entries(contenders))
      checkNearest(name, idsOf(await search(given)), { values, ...given });
    const time = await race(contenders, { input, warmUp: 1, rounds: 2, callsPerRound: share < 0.1 ? 8 : 3 });
    rows.push({
      Eligible: `${100 * share}%`,
      rowless: milliseconds(time.rowless),
      LanceDB: milliseconds(time.lance),
      "Times faster": times(time.lance / time.rowless),
      Target: times(40),
    });
  }
  printTable("Exact top-10 of 200,000 × 128 under a mask", rows);
}

async function unmasked(db, values, draw) {
  // The C library's search for a byte that is not there reads memory as fast as anything does.
  const ones = Buffer.alloc(values.byteLength, 1);
  const contenders = { rowless: (q) => db.query(SEARCH, { params: { q } }), pass: () => ones.indexOf(2) };
  const [q, ids] = [draw(1), Uint32Array.from({ length: ROWS }, (_, id) => id)];
  checkNearest("with no mask", idsOf(await contenders.rowless(q)), { values, ids, q });
  const time = await race(contenders, { input: () => draw(1), warmUp: 5, rounds: 6, callsPerRound: 5 });
  printTable("The same with no mask", [
    {
      rowless: milliseconds(time.rowless),
      "One pass": milliseconds(time.pass),
      "Times as long": times(time.rowless / time.pass),
      Target: times(1.5),
    },
  ]);
}

export async function run() {
  const draw = clusters(100, 1, 1);
  const values = draw(ROWS);
  const table = vectorTable(values);
  const db = new Rowless({ tables: { docs: table } });
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    const lance = await (await (await oneThreadLance()).connect(folder)).createTable("docs", table);
    const masks = { docs: RowMask.allow(sample(ROWS, 0.001, seeded(3))) };
    for (let i = 0; i < 3000; i++) await db.query(SEARCH, { params: { q: draw(1) }, masks });
    await unmasked(db, values, draw);
    await masked(db, lance, values, draw);
  } finally {
    await db.close();
    rmSync(folder, { recursive: true });
  }
}
