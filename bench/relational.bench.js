// Filter, group-by and join on 2,000,000 rows in memory, beside DuckDB on one thread.
import { DuckDBInstance } from "@duckdb/node-api";
import { makeData, makeVector, Table, Utf8 } from "apache-arrow";
import { Rowless } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";

const [ORDERS, CUSTOMERS] = [2_000_000, 100_000];

const QUERIES = {
  filter: "SELECT id, total FROM orders WHERE quantity > 40 AND total < 250 AND status = 'open'",
  "group-by, 4 strings": "SELECT status, count(*), sum(quantity), avg(total) FROM orders GROUP BY status",
  "group-by, 100,000 integers":
    "SELECT customer_id, count(*), sum(total), max(quantity) FROM orders GROUP BY customer_id",
  join: "SELECT count(*), sum(o.total * c.discount) FROM orders o JOIN customers c ON o.customer_id = c.id",
  "join and group-by": `SELECT c.region, count(*), sum(o.total)
    FROM orders o JOIN customers c ON o.customer_id = c.id GROUP BY c.region`,
};

const STATUSES = ["open", "paid", "shipped", "returned"];

// Each side makes the same rows from row numbers. A square modulo a prime scatters them, one prime for each column.
const scatter = (i, prime, count) => ((((i * i) % prime) * 7919) % prime) % count;
const SCATTER = "CREATE MACRO scatter(i, prime, n) AS i * i % prime * 7919 % prime % n";

// Totals and discounts are multiples of 1/32, so their sums are exact in any order.
const CREATE = `${SCATTER};
  CREATE TABLE orders AS SELECT i AS id, scatter(i, 15485863, ${CUSTOMERS}) AS customer_id,
    (1 + scatter(i, 32452843, 50))::INT AS quantity, scatter(i, 49979687, 4000)::DOUBLE / 4 AS total,
    ['${STATUSES.join("', '")}'][1 + scatter(i, 67867967, 4)] AS status FROM range(${ORDERS}) t(i);
  CREATE TABLE customers AS SELECT i * 7919 % ${CUSTOMERS} AS id, 'region ' || scatter(i, 15485863, 25) AS region,
    scatter(i, 32452843, 8)::DOUBLE / 32 AS discount FROM range(${CUSTOMERS}) t(i)`;

function column(ArrayType, length, valueAt) {
  const values = new ArrayType(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(i);
  return ArrayType === Array ? strings(values) : makeVector(values);
}

const arrowTables = () => ({
  orders: new Table({
    id: column(BigInt64Array, ORDERS, BigInt),
    customer_id: column(BigInt64Array, ORDERS, (i) => BigInt(scatter(i, 15485863, CUSTOMERS))),
    quantity: column(Int32Array, ORDERS, (i) => 1 + scatter(i, 32452843, 50)),
    total: column(Float64Array, ORDERS, (i) => scatter(i, 49979687, 4000) / 4),
    status: column(Array, ORDERS, (i) => STATUSES[scatter(i, 67867967, 4)]),
  }),
  customers: new Table({
    id: column(BigInt64Array, CUSTOMERS, (i) => BigInt((i * 7919) % CUSTOMERS)),
    region: column(Array, CUSTOMERS, (i) => `region ${scatter(i, 15485863, 25)}`),
    discount: column(Float64Array, CUSTOMERS, (i) => scatter(i, 32452843, 8) / 32),
  }),
});

/** Plain strings with no dictionary. They are ASCII, so a character is a byte. */
function strings(values) {
  const valueOffsets = new Int32Array(values.length + 1);
  for (let i = 0; i < values.length; i++) valueOffsets[i + 1] = valueOffsets[i] + values[i].length;
  const data = new TextEncoder().encode(values.join(""));
  return makeVector(makeData({ type: new Utf8(), length: values.length, valueOffsets, data }));
}

export async function run() {
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await instance.connect();
  await connection.run(CREATE);
  const db = new Rowless({ tables: arrowTables() });
  // Each side ends with its whole result in columns, and neither makes a JavaScript value of a cell.
  const contenders = { rowless: (text) => db.query(text), duckdb: (text) => connection.runAndReadAll(text) };
  const rows = [];
  for (const [name, text] of Object.entries(QUERIES)) {
    const answer = await contenders.rowless(text);
    await checkAgainstDuckDb(name, answer, connection, text);
    const { rowless, duckdb } = await race(contenders, { input: () => text, warmUp: 2, rounds: 7, callsPerRound: 1 });
    rows.push({
      Query: name,
      "Result rows": answer.numRows.toLocaleString("en-US"),
      rowless: milliseconds(rowless),
      DuckDB: milliseconds(duckdb),
      "Times DuckDB's": times(rowless / duckdb),
    });
  }
  await db.close();
  connection.closeSync();
  instance.closeSync();
  printTable("Filter, group-by and join on 2,000,000 rows", rows);
}
