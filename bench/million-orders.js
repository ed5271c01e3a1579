// A Parquet file of a million rows that are made from TPC-H's orders, and DuckDB with a view of it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { duckDbOver, sqlString, tpcSuite } from "./tpc.js";

const ROWS = 1_000_000;

/** `columns` holds DuckDB's expression for each column. `use` gets the file as `t`, which is also the view's name. */
export async function withMillionOrders(columns, use) {
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  const duck = await duckDbOver({ orders: tpcSuite("tpch", 1).tables.orders });
  try {
    const t = join(folder, "t.parquet");
    const list = Object.entries(columns).map(([name, value]) => `${value} AS ${name}`);
    await duck.run(`COPY (SELECT ${list} FROM orders LIMIT ${ROWS}) TO ${sqlString(t)};
      CREATE VIEW t AS FROM ${sqlString(t)}`);
    await use({ t, duck, folder });
  } finally {
    duck.closeSync();
    rmSync(folder, { recursive: true });
  }
}
