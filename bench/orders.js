// The table of the write benchmarks: 14 columns, each with its type and its value in row i.
import * as arrow from "apache-arrow";

export const ROWS = 2_000_000;
const BATCH_ROWS = 125_000;
const STATES = ["open", "paid", "shipped", "returned"];

export const FIELDS = [
  ["id", "bigint", (i) => BigInt(i + 1)],
  ["customer", "bigint", (i) => BigInt((i * 7919) % 100_003)],
  ["product", "int", (i) => (i * 31) % 5003],
  ["store", "int", (i) => i % 97],
  ["quantity", "int", (i) => 1 + (i % 50)],
  ["price", "double", (i) => 1 + (i % 9973) / 100],
  ["discount", "double", (i) => (i % 10) / 100],
  ["tax", "double", (i) => (i % 8) / 100],
  ["ordered", "date", (i) => 19_000 + (i % 700)],
  ["shipped", "date", (i) => 19_000 + (i % 700) + (i % 9)],
  ["gift", "boolean", (i) => i % 11 === 0],
  ["state", "string", (i) => STATES[i % STATES.length]],
  ["code", "string", (i) => `SKU-${i % 65_521}`],
  ["email", "string", (i) => `user${i % 100_003}@example.com`],
];

const CHECKS = [
  "quantity > 0 AND quantity <= 50",
  "price * (1 - discount) > 0",
  "shipped >= ordered",
  "code LIKE 'SKU-%' AND state <> ''",
];

const TYPES = { bigint: arrow.Int64, int: arrow.Int32, double: arrow.Float64, boolean: arrow.Bool, string: arrow.Utf8 };

function columnOf([name, kind, valueAt], start) {
  const values = Array.from({ length: BATCH_ROWS }, (_, i) => valueAt(start + i));
  if (kind === "date") return [name, arrow.makeData({ type: new arrow.DateDay(), data: Int32Array.from(values) })];
  return [name, arrow.vectorFromArray(values, new TYPES[kind]()).data[0]];
}

const batchAt = (start) => new arrow.RecordBatch(Object.fromEntries(FIELDS.map((field) => columnOf(field, start))));

export const orders = () =>
  new arrow.Table(Array.from({ length: ROWS / BATCH_ROWS }, (_, n) => batchAt(n * BATCH_ROWS)));

export const NOT_NULL = FIELDS.map(([name, kind]) => `${name} ${kind} NOT NULL`);
export const SCHEMAS = {
  None: FIELDS.map(([name, kind]) => `${name} ${kind}`),
  "14 NOT NULL": NOT_NULL,
  "4 CHECK and 14 NOT NULL": [...NOT_NULL, ...CHECKS.map((check) => `CHECK (${check})`)],
};
export const ON_ROWS = { disable: ["vectorize-not-null-checks", "vectorize-constraint-checks"] };
