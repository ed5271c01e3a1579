/** A CHECK as a Delta table stores it: Spark SQL, kept to the spellings that delta-rs reads in the same way. */
import { RowlessError } from "../../errors.ts";
import { clip, printable } from "../../source.ts";
import type { Expr } from "../expr.ts";
import { findExpr } from "../expr-tree.ts";
import { formatValue } from "../scalar/format.ts";
import { isDistance } from "../scalar/functions.ts";
import type { CheckConstraint } from "../tables.ts";
import { containsType, type DataType, isNumeric, type Value } from "../types.ts";
import { printExprIn, type Spelling } from "./expr.ts";
import { printValue } from "./literal.ts";
import { printType } from "./type.ts";

export const backticked = (name: string): string => `\`${name.replaceAll("`", "``")}\``;

/** The engines escape a quote and a backslash in different ways, and both have `chr`. */
function stringOf(text: string): string {
  const spelt = text.replace(/['\\]/g, (mark) => `' || chr(${mark.charCodeAt(0)}) || '`);
  return spelt === text ? `'${text}'` : `('${spelt}')`;
}

function literalOf(value: Value, type: DataType): string {
  if (typeof value === "string") return stringOf(value);
  if (type.kind === "array" && Array.isArray(value) && value.length > 0)
    return `array(${value.map((item) => literalOf(item, type.element)).join(", ")})`;
  const text = printValue(value, type);
  const hasSuffix = isNumeric(type) && /\d[A-Z]+$/.test(text);
  return hasSuffix ? `CAST(${formatValue(value, type)} AS ${printType(type)})` : text;
}

const STORED: Spelling = { name: backticked, value: literalOf };

const isOwnType = (type: DataType): boolean =>
  ["vector", "ubigint", "opaque", "struct"].includes(type.kind) || (type.kind === "timestamp" && type.unit === "ns");

/** What other engines could not evaluate. */
function ownPart(expr: Expr): string | undefined {
  if (expr.kind === "UserCall" || (expr.kind === "Call" && isDistance(expr))) return `the function ${expr.name}`;
  const spellsType =
    expr.kind === "Literal" || expr.kind === "Cast" || (expr.kind === "Call" && expr.name === "try_cast");
  return spellsType && containsType(expr.type, isOwnType) ? `a value of type ${printType(expr.type)}` : undefined;
}

export function printStoredCheck({ name, expr }: CheckConstraint): string {
  const own = findExpr(expr, (part) => ownPart(part) !== undefined);
  if (!own) return printExprIn(STORED, expr);
  const message = `constraint ${clip(name)} cannot be stored in a Delta table: other engines lack ${ownPart(own)}`;
  throw new RowlessError("unsupported", printable(message));
}
