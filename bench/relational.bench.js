// Filter, group-by and join on 2,000,000 rows in memory, beside DuckDB on one thread.
import assert from "node:assert/strict";
import { DuckDBInstance } from "@duckdb/node-api";
import { makeData, makeVector, Table, Utf8 } from "apache-arrow";
import { Rowless } from "../dist/index.js";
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

// Totals and discounts are multiples of a power of two, so their sums are exact in any order.
const TABLES = {
  orders: `SELECT i AS id, (hash(i, 1) % ${CUSTOMERS})::BIGINT AS customer_id, (1 + hash(hash(i), 2) % 50)::INT AS quantity,
    (hash(hash(i + 1), 3) % 4000)::DOUBLE / 4 AS total,
    ['open', 'paid', 'shipped', 'returned'][1 + (hash(hash(i + 2), 4) % 4)::INT] AS status FROM range(${ORDERS}) t(i)`,
  customers: `SELECT i AS id, 'region ' || hash(i) % 25 AS region, (hash(i, 5) % 8)::DOUBLE / 32 AS discount
    FROM range(${CUSTOMERS}) t(i) ORDER BY hash(i, 6)`,
};

const ARRAYS = { BIGINT: BigInt64Array, INTEGER: Int32Array, DOUBLE: Float64Array };

/** Plain strings with no dictionary. They are ASCII, so a character is a byte. */
function strings(values) {
  const valueOffsets = new Int32Array(values.length + 1);
  for (let i = 0; i < values.length; i++) valueOffsets[i + 1] = valueOffsets[i] + values[i].length;
  const data = new TextEncoder().encode(values.join(""));
  return makeVector(makeData({ type: new Utf8(), length: values.length, valueOffsets, data }));
}

async function copyToArrow(connection, name) {
  const result = await connection.runAndReadAll(`FROM ${name}`);
  const columns = result.getColumns().map((values, i) => {
    const ArrayType = ARRAYS[result.columnType(i).toString()];
    return [result.columnName(i), ArrayType ? makeVector(new ArrayType(values)) : strings(values)];
  });
  return new Table(Object.fromEntries(columns));
}

const asText = (rows) => rows.map((row) => row.join()).sort();

function rowsOf(table) {
  const columns = table.schema.fields.map((_, i) => [...table.getChildAt(i)]);
  return columns[0].map((_, row) => columns.map((column) => column[row]));
}

export async function run() {
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await instance.connect();
  const tables = {};
  for (const [name, query] of Object.entries(TABLES)) {
    await connection.run(`CREATE TABLE ${name} AS ${query}`);
    tables[name] = await copyToArrow(connection, name);
  }
  const db = new Rowless({ tables });
  // Each side ends with its whole result in columns, and neither makes a JavaScript value of a cell.
  const contenders = { rowless: (text) => db.query(text), duckdb: (text) => connection.runAndReadAll(text) };
  const rows = [];
  for (const [name, text] of Object.entries(QUERIES)) {
    const answer = asText(rowsOf(await contenders.rowless(text)));
    assert.deepEqual(answer, asText((await contenders.duckdb(text)).getRows()), `the answers to ${name} differ`);
    const { rowless, duckdb } = await race(contenders, { input: () => text, warmUp: 2, rounds: 7, callsPerRound: 1 });
    rows.push({
      Query: name,
      "Result rows": answer.length.toLocaleString("en-US"),
      rowless: milliseconds(rowless),
      DuckDB: milliseconds(duckdb),
      "Times DuckDB's": times(rowless / duckdb),
      "At most": times(5),
    });
  }
  await db.close();
  connection.closeSync();
  instance.closeSync();
  printTable("Filter, group-by and join on 2,000,000 rows", rows);
}
