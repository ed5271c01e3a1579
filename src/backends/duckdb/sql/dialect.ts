import { clip } from "../../../common/source.ts";
import { type Call, conjunctsOf, type Expr, newColumn } from "../../../expr/expr.ts";
import { idsOf, operandsOf } from "../../../expr/tree.ts";
import { type DataType, type DecimalType, decimalType } from "../../../expr/types.ts";
import { asDecimal, MAX_PRECISION } from "../../../functions/numbers.ts";
import type { JoinType } from "../../../plan/join-types.ts";
import type { Join } from "../../../plan/operators.ts";
import { printExpr } from "../../../plan/print/expr.ts";
import { type Constraint, ERROR_CLASSES, hiddenRowMessage } from "../../../plan/tables.ts";
import { outputOf } from "../../../plan/tree.ts";
import type { WindowCall } from "../../../plan/windows.ts";
import type { AggregateCall, SqlDialect } from "../../sql/dialect.ts";
import { TOO_MANY_ROWS } from "../../sql/errors.ts";
import { decimalQuotient } from "./decimals.ts";
import { DuckDbExprWriter, type Fallback } from "./expr.ts";
import { castTo, literalSql, raise, typeText, unsupportedOnDuckDb } from "./text.ts";

/** DuckDB builds on the right side, so a join that builds on its left is written the other way round. */
const MIRRORED_JOINS: Readonly<Record<JoinType, string | null>> = {
  inner: "INNER JOIN",
  left: "RIGHT JOIN",
  right: "LEFT JOIN",
  full: "FULL JOIN",
  semi: "JOIN BY (TYPE RIGHT_SEMI)",
  anti: "JOIN BY (TYPE RIGHT_ANTI)",
  single: null,
};

/** Whether the condition only compares columns of one side with those of the other, and equates some. */
function isHashJoin({ left, condition }: Join): boolean {
  const onLeft = idsOf(outputOf(left));
  const operators = conjunctsOf(condition).map((term) => {
    const [a, b] = operandsOf(term);
    const spansSides = a?.kind === "Column" && b?.kind === "Column" && onLeft.has(a.id) !== onLeft.has(b.id);
    return term.kind === "Compare" && spansSides ? term.op : undefined;
  });
  return operators.includes("=") && !operators.includes(undefined);
}

function join(node: Join, left: string, right: string): string {
  const { type, build } = node;
  // DuckDB has the mirrored semi and anti joins only as hash joins.
  const canMirror = (type !== "semi" && type !== "anti") || isHashJoin(node);
  const mirrored = build === "left" && canMirror && MIRRORED_JOINS[type];
  return mirrored ? `${right} ${mirrored} ${left}` : `${left} ${type.toUpperCase()} JOIN ${right}`;
}

/** No query on one machine sums a number of rows with more digits than this. */
const ROW_DIGITS = 14;

/** The mean of decimals, as a decimal. DuckDB's `avg` would give a double. */
function mean({ operand, operandType, type, over }: AggregateCall, fallback: Fallback): string {
  const { precision, scale } = asDecimal(operandType as DataType);
  const [sum, count] = [decimalType(Math.min(precision + ROW_DIGITS, MAX_PRECISION), scale), decimalType(19, 0)];
  const operands = [castTo(sum, `sum(${operand})${over}`), castTo(count, `count(${operand})${over}`)];
  const spelling = decimalQuotient([operands[0], sum], [operands[1], count], type as DecimalType);
  // A sum of decimals of up to 20 digits cannot overflow on any number of rows that a machine could hold.
  const hasRoom = precision <= 20;
  if (typeof spelling === "string" || (hasRoom && spelling))
    return typeof spelling === "string" ? spelling : spelling.plain;
  const call: Call = { kind: "Call", name: "/", type, args: [newColumn("sum", sum), newColumn("count", count)] };
  return fallback(call, operands, spelling);
}

/** A variance as a value's covariance with itself. DuckDB's variance gives 0 for one NaN, and fails on several. */
function variance({ name, operand, over }: AggregateCall): string {
  const [statistic, kind] = name.split("_");
  const text = `covar_${kind}(${operand}, ${operand.replace(/^DISTINCT /, "")})${over}`;
  return statistic === "stddev" ? `sqrt(${text})` : text;
}

function windowFunction(
  { name, args, ignoresNulls, column }: WindowCall,
  write: (expr: Expr) => string,
  over: string,
): string {
  const list = args.map((arg) => write(arg)).join(", ");
  return castTo(column.type, `${name}(${list}${ignoresNulls ? " IGNORE NULLS" : ""})${over}`);
}

/** Only plan text and restrictions put a check beneath another operator. Those at the top of a write run in rowless. */
function constraintCheckSql(constraint: Constraint, writer: DuckDbExprWriter): string {
  const text = writer.write(constraint.expr);
  const hidden = hiddenRowMessage(constraint);
  if (hidden) return ` WHEN ${text} IS NOT TRUE THEN ${raise("forbidden", hidden)}`;
  const error = raise(
    "constraint",
    `[${ERROR_CLASSES[constraint.kind]}] a row violates the constraint on ${clip(printExpr(constraint.expr), 200)}`,
  );
  if (constraint.kind !== "Length")
    return ` WHEN ${text} IS ${constraint.kind === "Check" ? "NOT TRUE" : "NULL"} THEN ${error}`;
  if (constraint.type.kind !== "string")
    throw unsupportedOnDuckDb("a check of the lengths inside an array or a struct");
  return ` WHEN length(${text}) > ${constraint.type.maxLength} THEN ${error}`;
}

export const duckDbSql = (fallback: Fallback): SqlDialect => ({
  name: "DuckDB SQL",
  exprWriter: (names) => new DuckDbExprWriter(names, fallback),
  shiftRight: (value, bits) => `(${value} >> ${bits})`,
  broadcastHint: () => "",
  typeText,
  literal: literalSql,
  cast: castTo,
  isTrue: (text) => `(${text} IS TRUE)`,
  // DuckDB pushes down even a volatile condition, but nothing through an OFFSET.
  pin: (text) => text,
  fence: (relation) => `SELECT * FROM ${relation} OFFSET 0`,
  needsFences: true,
  join,
  isPushable: () => true,
  inSubquery: (operand, relation) => `(${operand} IN (SELECT value FROM ${relation}))`,
  inlineTable: (rows, names) =>
    `SELECT * FROM (VALUES ${rows.map((row) => `(${row.join(", ")})`).join(", ")}) AS _rows(${names.join(", ")})`,
  limited: (relation, orderBy, count, offset) =>
    `SELECT * FROM ${relation}${orderBy}${count === null ? "" : ` LIMIT ${count}`}${offset > 0 ? ` OFFSET ${offset}` : ""}`,
  atMostOne: (count) => `if(${count} > 1, ${raise("too-many-rows", TOO_MANY_ROWS)}, TRUE)`,
  aggregate(call) {
    const { name, operand, type, over } = call;
    if (/^(stddev|var)_/.test(name)) return variance(call);
    return castTo(
      type,
      name === "avg" && type.kind === "decimal" ? mean(call, fallback) : `${name}(${operand})${over}`,
    );
  },
  windowFunction,
  sharesQueries: true,
  // DuckDB 2.0 streams a shared query to a reader beneath a LIMIT or an OFFSET, and deadlocks if that reader waits for a
  // join that holds the same query. It streams none past a recursive query.
  materializesShared: "(WITH RECURSIVE _once AS (SELECT TRUE AS value UNION FROM _once) FROM _once)",
  maxGroupingKeys: 31,
  nestsSteps: true,
  filtersScansByKeys: true,
  uniqueId: "row_number() OVER ()",
  enforces(constraints, names) {
    const writer = new DuckDbExprWriter(names, fallback);
    return `CASE${constraints.map((constraint) => constraintCheckSql(constraint, writer)).join("")} ELSE TRUE END`;
  },
});
