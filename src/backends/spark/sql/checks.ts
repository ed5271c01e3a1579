/** Constraints as conditions that raise an error. The messages are those of a local run, without the row number. */

import { clip } from "../../../common/source.ts";
import type { Expr } from "../../../expr/expr.ts";
import { printName } from "../../../expr/print-names.ts";
import { printType } from "../../../expr/print-type.ts";
import { containsType, type DataType } from "../../../expr/types.ts";
import { pathsIn } from "../../../plan/print/constraint.ts";
import { printExpr } from "../../../plan/print/expr.ts";
import { type Constraint, ERROR_CLASSES, hiddenRowMessage } from "../../../plan/tables.ts";
import type { DeltaType } from "../../../storage/tables/delta/types.ts";
import { pin, type SparkExprWriter } from "./expr.ts";
import { quoted, raise, stringSql } from "./text.ts";

/** A condition under which a row is refused, and the error that it then raises. */
export type RowCheck = readonly [condition: string, error: string];

const MAX_VALUES = 20;

function valueForMessage(path: Expr, writer: SparkExprWriter): string {
  const text = `left(CAST(${writer.write(path)} AS STRING), 80)`;
  return `coalesce(${path.type.kind === "string" ? `concat('\\'', ${text}, '\\'')` : text}, 'NULL')`;
}

const any = (conditions: readonly (string | undefined)[]): string | undefined =>
  conditions.filter(Boolean).join(" OR ") || undefined;

function exceedsLength(text: string, type: DataType, writer: SparkExprWriter): string | undefined {
  if (!containsType(type, (part) => part.kind === "string" && part.maxLength !== undefined)) return undefined;
  if (type.kind === "string") return `length(${text}) > ${type.maxLength}`;
  if (type.kind === "struct")
    return any(type.fields.map(({ name, type }) => exceedsLength(`${text}.${quoted(name)}`, type, writer)));
  const item = writer.variables.fresh();
  return type.kind === "array" ? `exists(${text}, ${item} -> ${exceedsLength(item, type.element, writer)})` : undefined;
}

export function constraintCheckSql(constraint: Constraint, writer: SparkExprWriter): RowCheck {
  const { expr } = constraint;
  const text = writer.write(expr);
  const hidden = hiddenRowMessage(constraint);
  if (hidden) return [`(${text}) IS NOT TRUE`, raise("forbidden", hidden)];
  const path = printExpr(expr);
  const violation = (message: string, ...more: string[]): string =>
    raise("constraint", `[${ERROR_CLASSES[constraint.kind]}] ${message}`, ...more);
  switch (constraint.kind) {
    case "NotNull":
      return [`${text} IS NULL`, violation(`NOT NULL constraint violated by a row with ${path} = NULL`)];
    case "Check": {
      const values = pathsIn(expr)
        .slice(0, MAX_VALUES)
        .flatMap(([name, read], i) => [
          stringSql(`${i === 0 ? " with" : ","} ${name} = `),
          valueForMessage(read, writer),
        ]);
      const check = `CHECK constraint ${printName(constraint.name)} (${clip(path, 200)})`;
      return [`NOT (${text} <=> TRUE)`, violation(`${check} violated by a row`, ...values)];
    }
    case "Length": {
      const message = `length limit of ${path} ${printType(constraint.type)} exceeded by a row with `;
      return [
        exceedsLength(text, constraint.type, writer) ?? "FALSE",
        violation(message, valueForMessage(expr, writer)),
      ];
    }
  }
}

/** Whether a value that is not null has a null where its Delta type forbids one. */
export function forbiddenNull(text: string, type: DeltaType, depth = 0): string | undefined {
  if (typeof type === "string" || type.type === "map") return undefined;
  const test = (part: string, inner: DeltaType, nullable: boolean): string | undefined => {
    const within = forbiddenNull(part, inner, depth + 1);
    return any([nullable === false ? `${part} IS NULL` : undefined, within && `(${part} IS NOT NULL AND (${within}))`]);
  };
  if (type.type === "struct")
    return any(type.fields.map((field) => test(`${text}.${quoted(field.name)}`, field.type, field.nullable)));
  const inItem = test(`_item${depth}`, type.elementType, type.containsNull);
  return inItem && `exists(${text}, _item${depth} -> ${inItem})`;
}

/** A condition that raises the error of the first check that a row fails, and is otherwise true. */
export const enforceChecks = (checks: readonly RowCheck[]): string =>
  pin(`CASE${checks.map(([condition, error]) => ` WHEN ${condition} THEN ${error}`).join("")} ELSE TRUE END`);
