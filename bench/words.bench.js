// Masked top-10 on real word vectors, beside faiss IVF with a bitmap selector; and other ways of naming the same rows.
// SETS picks among the sets of vectors.
import { tableFromArrays } from "apache-arrow";
import { Rowless, RowMask } from "../dist/index.js";
import { checkSameTable } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { realVectors, VECTOR_SETS } from "./real-vectors.js";
import { cell, faissCurves, measure } from "./recall.js";
import { checkNearest, idsOf, sample, seeded, vectorTable } from "./vectors.js";

const QUERIES = 198;
const FAISS_LISTS = 1024;
const FAISS_RECALL = 0.98;

/** Takes evenly spaced rows out of the vectors, to serve as queries. */
function holdOut(all, dimension) {
  const rows = all.length / dimension;
  const stride = Math.floor(rows / QUERIES);
  const values = new Float32Array((rows - QUERIES) * dimension);
  const queries = [];
  for (let row = 0; row < rows; row++) {
    const vector = all.subarray(row * dimension, (row + 1) * dimension);
    if (row % stride === stride - 1 && queries.length < QUERIES) queries.push(vector.slice());
    else values.set(vector, (row - queries.length) * dimension);
  }
  return { values, queries };
}

async function besideFaiss(db, nearest, values, queries, { dimension, metric }) {
  const count = values.length / dimension;
  const prepared = await db.prepare(`SELECT id FROM words ${nearest}`);
  const search = (q, { masks }, options) => prepared.query({ params: { q }, masks, ...options });
  const random = seeded(2);
  const chosen = [1, 0.5, 0.1, 0.01].map((share) => [`${100 * share}%`, sample(count, share, random)]);
  const mean = queries[0].map((_, i) => queries.reduce((sum, q) => sum + q[i], 0) / QUERIES);
  const farthest = `SELECT id FROM words ORDER BY ${metric}_distance(vector, :q) DESC LIMIT ${Math.floor(count / 10)}`;
  chosen.push(["10%, far", Uint32Array.from(idsOf(await db.query(farthest, { params: { q: mean } }))).sort()]);
  const sets = [];
  for (const [name, ids] of chosen) {
    const masks = ids.length === count ? {} : { words: RowMask.allow(ids) };
    const truths = [];
    for (const q of queries) truths.push(idsOf(await search(q, { masks }, { exact: true })));
    checkNearest(name, truths[0], { values, ids, q: queries[0], metric });
    sets.push({ name, ids, masks, queries, truths });
  }
  const curves = faissCurves(values, sets, { dimension, lists: FAISS_LISTS, metric });
  const rows = [];
  for (const [i, set] of sets.entries()) {
    for (const q of queries) await search(q, set);
    const { rowless } = await measure({ rowless: (q) => search(q, set) }, set);
    const faiss = curves[i].find(({ recall }) => recall >= FAISS_RECALL) ?? curves[i].at(-1);
    const ratio = times(rowless.time / faiss.time);
    rows.push({ Eligible: set.name, rowless: cell(rowless), faiss: cell(faiss), "Times faiss's": ratio });
  }
  return rows;
}

async function byWayOfNaming(db, nearest, queries, count) {
  const random = seeded(3);
  const users = Array.from({ length: 20 }, () => Int32Array.from(sample(count, 0.01, random)));
  const doc = Int32Array.from(users.flatMap((ids) => [...ids]));
  await db.attach(
    "grants",
    tableFromArrays({ who: Int32Array.from(users.flatMap((ids, who) => [...ids].fill(who))), doc }),
  );
  const granted = "id IN (SELECT doc FROM grants WHERE who = :who)";
  const masks = users.map((ids) => ({ words: RowMask.allow(Uint32Array.from(ids)) }));
  const ways = {
    "A ready mask": ["", (who) => ({ masks: masks[who] })],
    JOIN: ["JOIN grants ON doc = id WHERE who = :who"],
    IN: [`WHERE ${granted}`],
    EXISTS: ["WHERE EXISTS (SELECT 1 FROM grants WHERE doc = id AND who = :who)"],
    "IN (:ids)": ["WHERE id IN (:ids)"],
    restrict: ["", () => ({ restrict: { words: granted } })],
  };
  const contenders = {};
  for (const [name, [clause, more]] of Object.entries(ways)) {
    const prepared = await db.prepare(`SELECT id FROM words ${clause} ${nearest}`);
    contenders[name] = ([q, who]) => prepared.query({ params: { q, who, ids: users[who] }, ...more?.(who) });
  }
  for (const [name, search] of Object.entries(contenders))
    checkSameTable(name, await search([queries[0], 19]), await contenders["A ready mask"]([queries[0], 19]));
  const repeated = await race(contenders, {
    input: (i) => [queries[i % QUERIES], 0],
    warmUp: 300,
    rounds: 3,
    callsPerRound: 66,
  });
  const rows = [];
  for (const [i, name] of Object.keys(ways).entries()) {
    const input = (call) => [queries[call], 1 + 3 * i + call];
    const first = await race({ [name]: contenders[name] }, { input, warmUp: 0, rounds: 3, callsPerRound: 1 });
    const ratio = times(repeated[name] / repeated["A ready mask"]);
    rows.push({
      Set: name,
      Repeated: milliseconds(repeated[name]),
      "Times a mask's": ratio,
      "A new set": milliseconds(first[name]),
    });
  }
  return rows;
}

/** Searches a second, with eight in flight. */
async function rateOf(prepared, queries, threads) {
  process.env.ROWLESS_THREADS = threads;
  const client = async () => {
    for (const q of queries) await prepared.query({ params: { q } });
  };
  const all = () => Promise.all(Array.from({ length: 8 }, client));
  const { time } = await race({ time: all }, { input: () => null, warmUp: 1, rounds: 3, callsPerRound: 1 });
  return (8 * QUERIES * 1000) / time;
}

export async function run() {
  const threads = process.env.ROWLESS_THREADS ?? "";
  for (const name of process.env.SETS?.split(",") ?? Object.keys(VECTOR_SETS)) {
    const { dimension, metric } = VECTOR_SETS[name];
    const { values, queries } = holdOut(realVectors(name), dimension);
    const count = values.length / dimension;
    const db = new Rowless({ tables: { words: vectorTable(values, dimension) } });
    const start = performance.now();
    await db.query(`CREATE INDEX i ON words USING ivf (vector) WITH (metric = '${metric}')`);
    const built = milliseconds(performance.now() - start);
    const nearest = `ORDER BY ${metric}_distance(vector, :q) LIMIT 10`;
    const title = `${name}, ${count.toLocaleString("en-US")} × ${dimension}, by ${metric}, indexed in ${built}`;
    printTable(title, await besideFaiss(db, nearest, values, queries, VECTOR_SETS[name]));
    printTable(`${name}: ways of naming 1% of the rows`, await byWayOfNaming(db, nearest, queries, count));
    const prepared = await db.prepare(`SELECT id FROM words ${nearest}`);
    const [one, two] = [await rateOf(prepared, queries, "1"), await rateOf(prepared, queries, "2")];
    process.env.ROWLESS_THREADS = threads;
    const rates = { "One thread": one.toFixed(0), "Two threads": two.toFixed(0), Gain: times(two / one) };
    printTable(`${name}: searches a second`, [rates]);
    await db.close();
  }
}
