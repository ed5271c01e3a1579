// The data of the vector benchmarks.
import { Field, FixedSizeList, Float32, Int32, makeData, makeVector, Table } from "apache-arrow";
import { checkAnswer, inAnyOrder, inOrder } from "./answers.js";

export const DIMENSION = 128;

/** Uniform on [0, 1), by mulberry32. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Gaussian clusters of unit width, whose centres are `spread` wide. `draw` gives more points of the same kind. */
export function clusters(count, spread, seed) {
  const random = seeded(seed);
  const gaussian = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const centres = Float32Array.from({ length: count * DIMENSION }, () => spread * gaussian());
  return function draw(rows) {
    const values = new Float32Array(rows * DIMENSION);
    for (let row = 0; row < rows; row++) {
      const centre = Math.floor(random() * count) * DIMENSION;
      for (let i = 0; i < DIMENSION; i++) values[row * DIMENSION + i] = centres[centre + i] + gaussian();
    }
    return values;
  };
}

export function vectorTable(values, dimension = DIMENSION) {
  const length = values.length / dimension;
  const type = new FixedSizeList(dimension, new Field("item", new Float32(), true));
  const child = makeData({ type: new Float32(), data: values });
  const id = makeVector(makeData({ type: new Int32(), data: new Int32Array(length).map((_, row) => row) }));
  return new Table({ id, vector: makeVector(makeData({ type, length, child })) });
}

export const sample = (rows, share, random) =>
  new Uint32Array(rows).map((_, row) => row).filter(() => random() < share);

export const idsOf = (table) => Array.from(table.getChild("id")?.toArray() ?? []);

const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);

const DISTANCES = {
  l2: (a, b) => Math.sqrt(a.reduce((sum, x, i) => sum + (x - b[i]) ** 2, 0)),
  cosine: (a, b) => 1 - dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)),
  dot: (a, b) => -dot(a, b),
};

/** Holds an exact top-10 to a plain loop over the eligible `ids`. Distances are compared, since near ties may fall either way. */
export function checkNearest(label, found, { values, ids, q, metric = "l2" }) {
  const distanceOf = (id) => DISTANCES[metric](q, values.subarray(id * q.length, (id + 1) * q.length));
  const rowsOf = (distances) => Array.from(distances, (distance) => [distance]);
  const least = Float64Array.from(ids, distanceOf).sort().subarray(0, 10);
  checkEligible(label, found, ids);
  checkAnswer(label, { rows: rowsOf(found.map(distanceOf)) }, inOrder({ rows: rowsOf(least), floating: [true] }));
}

/** Even an approximate search gives only eligible rows, and each once. */
export function checkEligible(label, found, ids) {
  const eligible = Array.from(
    ids.filter((id) => found.includes(id)),
    (id) => [id],
  );
  checkAnswer(label, { rows: found.map((id) => [id]) }, inAnyOrder({ rows: eligible }));
}
