/** Binds and evaluates one expression over a fixed set of columns. */
import { parseExpression } from "../../grammar/index.ts";
import { RowlessError } from "../../src/common/errors.ts";
import { bindExpr, type ExprContext } from "../../src/compiler/bind/expr/index.ts";
import { Parameters } from "../../src/compiler/bind/expr/parameters.ts";
import { Scope } from "../../src/compiler/bind/scope.ts";
import { type Expr, newColumn } from "../../src/expr/expr.ts";
import { printType } from "../../src/expr/print-type.ts";
import * as types from "../../src/expr/types.ts";
import { compileExpr } from "../../src/functions/evaluate.ts";
import { formatValue } from "../../src/functions/format.ts";

export const TYPES: Record<string, types.DataType> = {
  ok: types.BOOLEAN,
  y: types.TINYINT,
  sm: types.SMALLINT,
  i: types.INT,
  l: types.BIGINT,
  _rowaddr: types.UBIGINT,
  f: types.FLOAT,
  x: types.DOUBLE,
  price: types.decimalType(10, 2),
  wide: types.decimalType(38, 10),
  huge: types.decimalType(38, 0),
  s: types.STRING,
  bytes: types.BINARY,
  d: types.DATE,
  ts: types.TIMESTAMP,
  nanos: { kind: "timestamp", zoned: false, unit: "ns" },
  v: { kind: "vector", dimension: 2, element: "float" },
  xs: { kind: "array", element: types.DOUBLE },
  p: { kind: "struct", fields: [{ name: "age", type: types.INT, notNull: false }] },
  blob: { kind: "opaque", name: "Map" },
};

export const COLUMNS = Object.entries(TYPES).map(([name, type]) => newColumn(name, type));

const SCOPE = Scope.of(COLUMNS, "t");

export const bind = (text: string, context: Partial<ExprContext> = {}): Expr =>
  bindExpr(parseExpression(text), { scope: SCOPE, clause: "a test", parameters: new Parameters(), ...context });

/** `value: TYPE`, or the stage and the code of the failure. */
export function outcome(text: string): string {
  let stage = "bind";
  try {
    const expr = bind(text);
    stage = "run";
    return `${formatValue(compileExpr(expr, {})([]), expr.type)}: ${printType(expr.type)}`;
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
    return `${stage} ${error.code}`;
  }
}

/** The lines of `left → right`. */
export const pairsIn = (table: string): string[][] =>
  table
    .trim()
    .split("\n")
    .map((line) => line.split("→").map((side) => side.trim()));
