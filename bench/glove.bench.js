// Masked top-10 by cosine on real word vectors, beside faiss IVF with a bitmap selector.
import { Rowless, RowMask } from "../dist/index.js";
import { GLOVE_DIMENSION, gloveVectors } from "./glove.js";
import { printTable, times } from "./harness.js";
import { cell, faissCurves, measure } from "./recall.js";
import { idsOf, sample, seeded, vectorTable } from "./vectors.js";

const QUERIES = 99;
const FAISS_LISTS = 1024;
const FAISS_RECALL = 0.98;

/** Takes evenly spaced rows out of the vectors, to serve as queries. */
function holdOut(all) {
  const rows = all.length / GLOVE_DIMENSION;
  const stride = Math.floor(rows / QUERIES);
  const values = new Float32Array((rows - QUERIES) * GLOVE_DIMENSION);
  const queries = [];
  for (let row = 0; row < rows; row++) {
    const vector = all.subarray(row * GLOVE_DIMENSION, (row + 1) * GLOVE_DIMENSION);
    if (row % stride === stride - 1 && queries.length < QUERIES) queries.push(vector.slice());
    else values.set(vector, (row - queries.length) * GLOVE_DIMENSION);
  }
  return { values, queries };
}

export async function run() {
  const { values, queries } = holdOut(gloveVectors());
  const count = values.length / GLOVE_DIMENSION;
  const db = new Rowless({ tables: { words: vectorTable(values, {}, GLOVE_DIMENSION) } });
  await db.query("CREATE INDEX i ON words USING ivf (vector) WITH (metric = 'cosine')");
  const prepared = await db.prepare("SELECT id FROM words ORDER BY cosine_distance(vector, :q) LIMIT 10");
  const search = (q, { masks }, options) => prepared.query({ params: { q }, masks, ...options });

  const random = seeded(2);
  const sets = [];
  for (const share of [1, 0.5, 0.1, 0.01]) {
    const ids = sample(count, share, random);
    const masks = share === 1 ? {} : { words: RowMask.allow(ids) };
    const truths = [];
    for (const q of queries) truths.push(idsOf(await search(q, { masks }, { exact: true })));
    sets.push({ name: `${100 * share}%`, ids, masks, queries, truths });
  }

  const curves = faissCurves(values, sets, { dimension: GLOVE_DIMENSION, lists: FAISS_LISTS, metric: "cosine" });
  const rows = [];
  for (const [i, set] of sets.entries()) {
    for (const q of queries) await search(q, set);
    const { rowless } = await measure({ rowless: (q) => search(q, set) }, set);
    const faiss = curves[i].find(({ recall }) => recall >= FAISS_RECALL) ?? curves[i].at(-1);
    rows.push({
      Eligible: set.name,
      rowless: cell(rowless),
      faiss: cell(faiss),
      "Times faiss's": times(rowless.time / faiss.time),
    });
  }
  await db.close();
  printTable(`GloVe, ${count.toLocaleString("en-US")} × ${GLOVE_DIMENSION}, by cosine`, rows);
}
