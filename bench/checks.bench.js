// The check stage of an insert alone: the columnar checkers beside the row checker with its two transitions.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { checkValues } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { CHECKS, FIELDS } from "./orders.js";

const ROWS = 2_000_000;
const ROOT = fileURLToPath(new URL("..", import.meta.url));

const INTERNALS = `
  export { parseExpression } from "./grammar/index.ts";
  export { allValid } from "./src/columnar/validity.ts";
  export { vectorOf } from "./src/columnar/values.ts";
  export { BATCH_ROWS } from "./src/columnar/vector.ts";
  export { bindExpr } from "./src/compiler/bind/expr/index.ts";
  export { Scope } from "./src/compiler/bind/scope.ts";
  export { checkBatches, checkRows } from "./src/runtime/check/index.ts";
  export { toBatches, toRows } from "./src/runtime/rows.ts";
  export { MemoryBudget } from "./src/runtime/memory.ts";
  export { newColumn } from "./src/expr/expr.ts";
`;

/** No public call runs one stage alone. The bundle goes under node_modules, from where its imports resolve. */
async function internals() {
  const folder = mkdtempSync(join(ROOT, "node_modules", ".checks-"));
  try {
    const outfile = join(folder, "internals.mjs");
    const stdin = { contents: INTERNALS, resolveDir: ROOT };
    await build({ stdin, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function batchesOf({ BATCH_ROWS, allValid, vectorOf }) {
  return Array.from({ length: Math.ceil(ROWS / BATCH_ROWS) }, (_, n) => {
    const length = Math.min(BATCH_ROWS, ROWS - n * BATCH_ROWS);
    const columns = FIELDS.map(([, kind, valueAt]) => {
      const values = Array.from({ length }, (_, i) => valueAt(n * BATCH_ROWS + i));
      return { ...vectorOf(values, { kind }), validity: allValid(length) };
    });
    return { length, columns };
  });
}

async function drain(batches) {
  let rows = 0;
  for await (const { length } of batches) rows += length;
  checkValues("the rows that a checker passed on", [rows], [ROWS]);
}

export async function run() {
  const rowless = await internals();
  const { bindExpr, checkBatches, checkRows, newColumn, parseExpression, Scope, toBatches, toRows } = rowless;
  const columns = FIELDS.map(([name, kind]) => newColumn(name, { kind }));
  const batches = batchesOf(rowless);
  // One batch, in which the last column of every row is null.
  const [{ length, columns: vectors }] = batches;
  const nulls = rowless.vectorOf(Array(length).fill(null), { kind: FIELDS.at(-1)[1] });
  const violating = [{ length, columns: vectors.with(-1, nulls) }];
  let given;
  const source = { kind: "Values", columns, rows: [] };
  const execution = {
    environment: {},
    memory: new rowless.MemoryBudget(Infinity),
    batches: () => given,
    rows: (node) => (node.kind === "ColumnarToRow" ? toRows : checkRows)(node, execution),
  };
  const context = { scope: Scope.of(columns, "orders"), clause: "CHECK" };
  const notNulls = columns.map((expr) => ({ kind: "NotNull", expr }));
  const checks = CHECKS.map((text, i) => ({
    kind: "Check",
    name: `c${i}`,
    expr: bindExpr(parseExpression(text), context),
  }));

  const results = [];
  for (const [label, kind, constraints] of [
    ["14 NOT NULL", "ColumnarNotNullCheck", notNulls],
    ["4 CHECK and 14 NOT NULL", "ColumnarCheck", [...checks, ...notNulls]],
  ]) {
    const onRows = { kind: "RowInvariantCheck", input: { kind: "ColumnarToRow", input: source }, constraints };
    const contenders = {
      columnar: () => drain(checkBatches({ kind, input: source, constraints }, execution)),
      rows: () => drain(toBatches({ kind: "RowToColumnar", input: onRows }, execution)),
    };
    given = violating;
    for (const [name, check] of Object.entries(contenders))
      checkValues(`${name} on a null`, [await check().catch(({ code }) => code)], ["constraint"]);
    given = batches;
    const { columnar, rows } = await race(contenders, { input: () => null, warmUp: 1, rounds: 1, callsPerRound: 1 });
    results.push({
      Constraints: label,
      Columnar: milliseconds(columnar),
      "Rows, with transitions": milliseconds(rows),
      "Times faster": times(rows / columnar),
    });
  }
  printTable("The check stage, 2,000,000 rows × 14 columns", results);
}
