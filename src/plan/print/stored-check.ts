/** A CHECK as a Delta table stores it: Spark SQL, with no form to which delta-rs is known to give another meaning. */
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import type { Expr } from "../../expr/expr.ts";
import { printType } from "../../expr/print-type.ts";
import { findExpr } from "../../expr/tree.ts";
import { containsType, type DataType, isNumeric, type Value } from "../../expr/types.ts";
import { formatValue } from "../../functions/format.ts";
import { isDistance } from "../../functions/scalar.ts";
import type { CheckConstraint } from "../tables.ts";
import { printExpr, printExprIn, type Spelling } from "./expr.ts";
import { printValue } from "./literal.ts";

export const backticked = (name: string): string => `\`${name.replaceAll("`", "``")}\``;

/** The engines escape a quote and a backslash in different ways, and both have `chr`. */
function stringOf(text: string): string {
  const spelt = text.replace(/['\\]/g, (mark) => `' || chr(${mark.charCodeAt(0)}) || '`);
  return spelt === text ? `'${text}'` : `('${spelt}')`;
}

function literalOf(value: Value, type: DataType): string {
  if (typeof value === "string") return stringOf(value);
  if (type.kind === "array" && !type.isMap && Array.isArray(value) && value.length > 0)
    return `array(${value.map((item) => literalOf(item, type.element)).join(", ")})`;
  const text = printValue(value, type);
  const hasSuffix = isNumeric(type) && /\d[A-Z]+$/.test(text);
  return hasSuffix ? `CAST(${formatValue(value, type)} AS ${printType(type)})` : text;
}

const STORED: Spelling = { name: backticked, value: literalOf };

const isOwnType = (type: DataType): boolean =>
  ["vector", "ubigint", "opaque", "struct"].includes(type.kind) || (type.kind === "timestamp" && type.unit === "ns");

/** Finds a part of the expression that other engines could not evaluate. */
function ownPart(expr: Expr): string | undefined {
  if (expr.kind === "UserCall" || (expr.kind === "Call" && isDistance(expr))) return `the function ${expr.name}`;
  const spellsType =
    expr.kind === "Literal" || expr.kind === "Cast" || (expr.kind === "Call" && expr.name === "try_cast");
  return spellsType && containsType(expr.type, isOwnType) ? `a value of type ${printType(expr.type)}` : undefined;
}

/** What to write for a call that delta-rs would evaluate in another way. */
function adviceFor(expr: Expr): string | undefined {
  if (expr.kind !== "Call") return undefined;
  const { name, args } = expr;
  if (name === "[]") return "use element_at, which counts from 1";
  if (name === "log" && args.length === 1) return "use ln or log10";
  const countsFromStart = args[1]?.kind === "Literal" && Number(args[1].value) > 0;
  return name === "substring" && !countsFromStart ? "start at a literal of 1 or more, or use left or right" : undefined;
}

export function printStoredCheck({ name, expr }: CheckConstraint): string {
  const disputed = findExpr(expr, (part) => adviceFor(part) !== undefined);
  if (disputed) {
    const message = `constraint ${clip(name)} cannot be stored in a Delta table: engines disagree on ${clip(printExpr(disputed))}`;
    throw new RowlessError("unsupported", printable(message), { hint: adviceFor(disputed) });
  }
  const own = findExpr(expr, (part) => ownPart(part) !== undefined);
  if (!own) return printExprIn(STORED, expr);
  const message = `constraint ${clip(name)} cannot be stored in a Delta table: other engines lack ${ownPart(own)}`;
  throw new RowlessError("unsupported", printable(message));
}
