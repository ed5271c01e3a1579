/** Judges one row. Every checker's error comes from here: the columnar ones only find the row. */
import type { Row } from "../../columnar/values.ts";
import { forbidden, RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { printName, printString } from "../../expr/print-names.ts";
import { printType } from "../../expr/print-type.ts";
import type { DataType, Value } from "../../expr/types.ts";
import { formatValue } from "../../functions/format.ts";
import { pathsIn } from "../../plan/print/constraint.ts";
import { printExpr } from "../../plan/print/expr.ts";
import { printValue } from "../../plan/print/literal.ts";
import { type CheckConstraint, type Constraint, ERROR_CLASSES, hiddenRowMessage } from "../../plan/tables.ts";
import type { Execution } from "../execution.ts";
import { compileRow } from "../expr/row.ts";
import { overlong } from "./length.ts";

const MAX_VALUES = 20;

function shown(value: Value, type: DataType): string {
  if (value === null) return "NULL";
  if (typeof value === "string") return printString(clip(value));
  if (type.kind === "opaque") return `a ${type.name}`;
  return clip(type.kind === "binary" ? printValue(value, type) : formatValue(value, type));
}

function checkAt({ name, expr }: CheckConstraint, number: number, read: (path: Expr) => Value): [string, string] {
  const paths = pathsIn(expr);
  const values = paths.slice(0, MAX_VALUES).map(([text, path]) => `${text} = ${shown(read(path), path.type)}`);
  if (paths.length > MAX_VALUES) values.push("…");
  const row = values.length === 0 ? `row ${number}` : `row ${number} with ${values.join(", ")}`;
  return [`CHECK constraint ${printName(name)} (${clip(printExpr(expr), 200)})`, row];
}

function violation(constraint: Constraint, value: Value, number: number, read: (path: Expr) => Value): RowlessError {
  const hidden = hiddenRowMessage(constraint);
  if (hidden) return forbidden(printable(hidden));
  const error = (text: string, hint?: string): RowlessError =>
    new RowlessError("constraint", printable(`[${ERROR_CLASSES[constraint.kind]}] ${text}`), { hint });
  const path = printExpr(constraint.expr);
  switch (constraint.kind) {
    case "NotNull":
      return error(`NOT NULL constraint violated by row ${number} with ${path} = NULL`);
    case "Check": {
      const [check, row] = checkAt(constraint, number, read);
      const hint = value === null ? "a CHECK must be true, and this one is NULL" : undefined;
      return error(`${check} violated by ${row}`, hint);
    }
    case "Length": {
      const text = printString(clip(overlong(value, constraint.type) ?? ""));
      const limit = `length limit of ${path} ${printType(constraint.type)}`;
      return error(`${limit} exceeded by row ${number} with ${text}`);
    }
  }
}

function meets(constraint: Constraint, value: Value): boolean {
  switch (constraint.kind) {
    case "NotNull":
      return value !== null;
    case "Check":
      return value === true;
    case "Length":
      return overlong(value, constraint.type) === undefined;
  }
}

/** Throws for the first constraint that a row does not meet. `number` counts from 1. */
export function compileViolationFinder(
  constraints: readonly Constraint[],
  columns: readonly Column[],
  execution: Execution,
): (row: Row, number: number) => void {
  const evaluators = constraints.map(({ expr }) => compileRow(expr, columns, execution));
  const readerOf = (row: Row) => (path: Expr) => compileRow(path, columns, execution)(row);
  return (row, number) => {
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i];
      let value: Value;
      try {
        value = evaluators[i](row);
      } catch (error) {
        if (constraint.kind !== "Check" || !(error instanceof RowlessError)) throw error;
        const [check, where] = checkAt(constraint, number, readerOf(row));
        const message = `${error.message}, ${printable(`in ${check} on ${where}`)}`;
        throw new RowlessError(error.code, message, { hint: error.hint, cause: error.cause });
      }
      if (!meets(constraint, value)) throw violation(constraint, value, number, readerOf(row));
    }
  };
}
