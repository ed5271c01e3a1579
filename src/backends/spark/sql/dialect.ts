import { RowlessError } from "../../../common/errors.ts";
import type { Expr } from "../../../expr/expr.ts";
import { columnsIn } from "../../../expr/tree.ts";
import { type DataType, isFloating } from "../../../expr/types.ts";
import { printWindowFunction } from "../../../plan/print/window.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { TOO_MANY_ROWS } from "../../sql/errors.ts";
import { constraintCheckSql, enforceChecks } from "./checks.ts";
import { inSubquery, pin, SparkExprWriter } from "./expr.ts";
import { castTo, literalSql, raise, typeText } from "./text.ts";

const MAX_LIMIT = 2 ** 31 - 1;

/** Spark takes no LIMIT past 2^31 - 1. A larger one is left out, and the query fails if it would have cut rows off. */
function limited(relation: string, orderBy: string, count: number | null, offset: number): string {
  if (offset > MAX_LIMIT) throw new RowlessError("limit", "Spark takes no OFFSET past 2^31 - 1");
  const skip = offset > 0 ? ` OFFSET ${offset}` : "";
  if (count === null) return `SELECT * FROM ${relation}${orderBy}${skip}`;
  if (count + offset <= MAX_LIMIT) return `SELECT * FROM ${relation}${orderBy} LIMIT ${count}${skip}`;
  const hasMore = `(SELECT count(*) FROM ${relation}) > ${BigInt(count) + BigInt(offset)}`;
  const error = raise("limit", "Spark cannot cut rows off at a LIMIT that ends past 2^31 - 1");
  return `SELECT * FROM ${relation} WHERE ${enforceChecks([[hasMore, error]])}${orderBy}${skip}`;
}

/**
 * Spark would push a test of a float beneath a group that holds both zeros, and into statistics that leave NaN out. It
 * must see an equality of columns, though, to make a hash join of it.
 */
const isPushable = (term: Expr): boolean =>
  !columnsIn(term).some(({ type }) => isFloating(type)) ||
  (term.kind === "Compare" && term.op === "=" && term.left.kind === "Column" && term.right.kind === "Column");

/** Spark's rules for the type of a decimal differ in places. */
const typed = (type: DataType, text: string): string => (type.kind === "decimal" ? castTo(type, text) : text);

export const SPARK_SQL: SqlDialect = {
  name: "Spark SQL",
  exprWriter: (names) => new SparkExprWriter(names),
  // After the word `array`, Spark's lexer takes `>>` for the end of two types.
  shiftRight: (value, bits) => `shiftright(${value}, ${bits})`,
  broadcastHint: (aliases) => `/*+ BROADCAST(${aliases.join(", ")}) */ `,
  typeText,
  literal: literalSql,
  cast: castTo,
  isTrue: (text) => `(${text} <=> TRUE)`,
  pin,
  fence: (relation) => `SELECT * FROM ${relation} WHERE ${pin("TRUE")}`,
  needsFences: false,
  join: ({ type }, left, right) => `${left} ${type.toUpperCase()} JOIN ${right}`,
  isPushable,
  inSubquery,
  inlineTable: (rows, names) =>
    `SELECT * FROM VALUES ${rows.map((row) => `(${row.join(", ")})`).join(", ")} AS _rows(${names.join(", ")})`,
  limited,
  atMostOne: (count) => enforceChecks([[`${count} > 1`, raise("too-many-rows", TOO_MANY_ROWS)]]),
  // Spark's `median` is this `percentile`, but takes no frame.
  aggregate: ({ name, operand, type, over }) =>
    typed(type, (name === "median" ? `percentile(${operand}, 0.5)` : `${name}(${operand})`) + over),
  windowFunction: (call, write, over) => typed(call.column.type, printWindowFunction(call, write) + over),
  // Spark 4.1 cannot plan some CTEs that are read twice and hold a pinned expression, and it inlines the rest.
  sharesQueries: false,
  maxGroupingKeys: 0,
  nestsSteps: false,
  filtersScansByKeys: false,
  uniqueId: "monotonically_increasing_id()",
  enforces(constraints, names) {
    const writer = new SparkExprWriter(names);
    return enforceChecks(constraints.map((constraint) => constraintCheckSql(constraint, writer)));
  },
};
