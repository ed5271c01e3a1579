// Text to optimized plan, beside DuckDB's prepare; and compile time against the size of a mask and the number of constraints.
import { DuckDBInstance } from "@duckdb/node-api";
import { Float64, Int32, Int64, Table, Utf8, vectorFromArray } from "apache-arrow";
import { Rowless, RowMask } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";

const TABLES = {
  customers: { id: "BIGINT", name: "VARCHAR", region: "VARCHAR" },
  orders: { id: "BIGINT", customer_id: "BIGINT", status: "VARCHAR", total: "DOUBLE" },
  items: { order_id: "BIGINT", quantity: "INT", price: "DOUBLE" },
};
const ARROW_TYPES = { BIGINT: new Int64(), INT: new Int32(), DOUBLE: new Float64(), VARCHAR: new Utf8() };

const filter = (i) => `SELECT id, total FROM orders WHERE status = 'open' AND total > ${i}.5 AND customer_id <> ${i}`;

const join = (i) => `
  SELECT c.region, count(*) AS lines, sum(i.quantity * i.price) AS revenue
  FROM customers c JOIN orders o ON o.customer_id = c.id JOIN items i ON i.order_id = o.id
  WHERE o.status = 'open' AND i.price > ${i}.5
  GROUP BY c.region`;

const SHORT = { warmUp: 2000, rounds: 10, callsPerRound: 100 };
const QUERIES = [
  { name: "filter", input: filter, ...SHORT },
  { name: "three-way join with aggregation", input: join, ...SHORT },
];

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

const FEW_ROWS = `
  INSERT INTO customers VALUES (1, 'a', 'north'), (2, 'b', 'south');
  INSERT INTO orders VALUES (1, 2, 'open', 9), (2, 1, 'open', 8), (3, 2, 'paid', 7), (7919994, 2, 'open', 1);
  INSERT INTO items VALUES (1, 2, 5), (1, 1, 1), (2, 3, 4), (3, 1, 9), (7919994, 2, 2)`;

/** The tables are empty while plans are timed. With a few rows in them, the plans must give the same answers. */
async function checkAnswers(connection, declarations) {
  const db = new Rowless();
  await db.query(`${declarations}; ${FEW_ROWS}`);
  await connection.run(FEW_ROWS);
  for (const { name, input } of QUERIES) await checkAgainstDuckDb(name, await db.query(input(1)), connection, input(1));
}

async function besideDuckDb(db) {
  const instance = await DuckDBInstance.create(":memory:");
  const connection = await instance.connect();
  const declarations = Object.entries(TABLES)
    .map(([name, columns]) => `CREATE TABLE ${name} (${Object.entries(columns).map((column) => column.join(" "))})`)
    .join(";");
  await connection.run(declarations);
  const contenders = {
    rowless: (text) => db.optimize(text),
    async duckdb(text) {
      const statement = await connection.prepare(text);
      return () => statement.destroySync();
    },
  };
  const rows = [];
  for (const query of QUERIES) {
    const { rowless, duckdb } = await race(contenders, query);
    rows.push({
      Query: query.name,
      rowless: milliseconds(rowless),
      DuckDB: milliseconds(duckdb),
      "Times faster": times(duckdb / rowless),
    });
  }
  await checkAnswers(connection, declarations);
  connection.closeSync();
  instance.closeSync();
  printTable("Text to optimized plan", rows);
}

async function againstMaskSize(db) {
  const sizes = [10, 1000, 100_000, 10_000_000];
  const contenders = sizes.map((size) => {
    const masks = { orders: RowMask.allow(new BigUint64Array(size).map((_, i) => BigInt(3 * i))) };
    return [size, (text) => db.optimize(text, { masks })];
  });
  const medians = await race(Object.fromEntries(contenders), { input: filter, ...SHORT });
  const rows = sizes.map((size) => ({
    "Rows in the mask": size.toLocaleString("en-US"),
    rowless: milliseconds(medians[size]),
    "Against the smallest": times(medians[size] / medians[sizes[0]]),
  }));
  printTable("The filter query under a mask", rows);
}

/** An insert into a table whose columns each have a NOT NULL and a CHECK. The filter proves half of them. */
function checkedInsert(constraints, i) {
  const names = Array.from({ length: constraints / 2 }, (_, n) => `c${n}`);
  const proofs = names.filter((_, n) => n % 2 === 0).map((name) => `${name} > ${i}`);
  return `
    CREATE TABLE source (${names.map((name) => `${name} INT`)});
    CREATE TABLE target (${names.map((name) => `${name} INT NOT NULL CHECK (${name} > ${i})`)});
    INSERT INTO target SELECT * FROM source WHERE ${proofs.join(" AND ")}`;
}

async function againstConstraints(db) {
  const counts = [40, 400, 4000];
  const contenders = counts.map((count, n) => [count, (texts) => db.optimize(texts[n])]);
  const input = (i) => counts.map((count) => checkedInsert(count, i));
  const medians = await race(Object.fromEntries(contenders), { input, warmUp: 5, rounds: 9, callsPerRound: 1 });
  const rows = counts.map((count, n) => ({
    Constraints: count.toLocaleString("en-US"),
    rowless: milliseconds(medians[count]),
    "Against a tenth as many": n === 0 ? "" : times(medians[count] / medians[counts[n - 1]]),
  }));
  printTable("An insert into a table with many constraints", rows);
}

export async function run() {
  const emptyTable = (columns) => new Table(mapValues(columns, (type) => vectorFromArray([], ARROW_TYPES[type])));
  const db = new Rowless({ tables: mapValues(TABLES, emptyTable) });
  await besideDuckDb(db);
  await againstMaskSize(db);
  await againstConstraints(db);
  await db.close();
}
