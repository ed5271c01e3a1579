/** The expressions on one line of a typed plan. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Column, type Expr, newColumn } from "../../../expr/expr.ts";
import type { Mask } from "../../../expr/masks.ts";
import { printType } from "../../../expr/print-type.ts";
import { findExpr, userCallIn } from "../../../expr/tree.ts";
import { containsType, sameType } from "../../../expr/types.ts";
import { OPERATORS } from "../../../plan/operator-table.ts";
import { type Aggregation, type Assignment, passOn, type SortKey } from "../../../plan/operators.ts";
import { printExpr } from "../../../plan/print/expr.ts";
import { printAggregation } from "../../../plan/print/plan.ts";
import { printWindowCall } from "../../../plan/print/window.ts";
import { type Constraint, ROW_ADDRESS } from "../../../plan/tables.ts";
import type { WindowCall, WindowSpec } from "../../../plan/windows.ts";
import { checkAddressTables } from "../addresses.ts";
import type { Binder } from "../binder.ts";
import { checkComparable, nameFor } from "../columns.ts";
import type { ExprContext } from "../expr/context.ts";
import { bindCondition, bindExpr, bindMask } from "../expr/index.ts";
import type { Scope } from "../scope.ts";
import type { DefinedNames } from "./names.ts";

export class Line {
  readonly scope: Scope;
  readonly #operator: syntax.Operator;
  readonly #binder: Binder;
  readonly #context: ExprContext;

  constructor(operator: syntax.Operator, scope: Scope, binder: Binder, names: DefinedNames) {
    this.scope = scope;
    this.#operator = operator;
    this.#binder = binder;
    this.#context = {
      ...binder.context(scope, operator.kind),
      namedSubquery: names.subquery,
      variable: names.variable,
    };
  }

  expr(written: syntax.Expr): Expr {
    return this.#runnable(bindExpr(written, this.#context), written.at);
  }

  predicate(written: syntax.Expr): Expr {
    return this.#runnable(bindCondition(written, this.#context), written.at);
  }

  #runnable(expr: Expr, at: number): Expr {
    const { kind } = this.#operator;
    const call = OPERATORS[kind].callsUserFunctions ? undefined : userCallIn(expr);
    if (call?.kind !== "UserCall") return expr;
    const hint = "call it in a Filter, a Project or a RowInvariantCheck";
    throw new RowlessError("bad-plan", `${clip(call.name)} runs only on rows, and ${kind} only on batches`, {
      at,
      hint,
    });
  }

  /** A column with no alias is passed on, but only once: no operator gives one id twice. */
  items(written: readonly syntax.Item[]): Assignment[] {
    const passed = new Set<number>();
    return written.map(({ expr: text, alias }) => {
      const expr = this.expr(text);
      if (expr.kind !== "Column" || alias || passed.has(expr.id)) {
        return { column: newColumn(alias?.text ?? nameFor(expr), expr.type), expr };
      }
      passed.add(expr.id);
      return passOn(expr);
    });
  }

  /** `[a, b]` is a list of items. `[1, 2]` names no column and is one array, because that is how an array is printed. */
  bracketedItems(written: readonly syntax.Item[]): Assignment[] {
    const items = this.items(written);
    if (written.some(({ alias }) => alias) || items.some(({ expr }) => findExpr(expr, ({ kind }) => kind === "Column")))
      return items;
    const { at } = written[0] ?? this.#operator;
    const exprs = written.map(({ expr }) => expr);
    return this.items([
      { kind: "Item", at, alias: null, expr: { kind: "Array", at, items: { kind: "Exprs", items: exprs } } },
    ]);
  }

  aggregation({ expr, alias, at }: syntax.Item): Aggregation {
    const found: Aggregation[] = [];
    const aggregate: ExprContext["aggregate"] = ({ name, argument, distinct, type }) => {
      const call = { name, argument: argument && this.#runnable(argument, at), distinct };
      const column = newColumn(alias?.text ?? clip(printAggregation(call), 256), type);
      found.push({ ...call, column });
      return column;
    };
    if (bindExpr(expr, { ...this.#context, aggregate }) === found[0]?.column) return found[0];
    const hint = "groups go in the brackets, and other expressions in a Project above";
    throw new RowlessError("grouping", "expected one call of an aggregate function", { at, hint });
  }

  windowCall({ expr, alias, at }: syntax.Item): { call: WindowCall; spec: WindowSpec } {
    const found: { call: WindowCall; spec: WindowSpec }[] = [];
    const window: ExprContext["window"] = ({ spec, type, at: _, ...call }) => {
      for (const part of [...call.args, ...spec.partitionBy, ...spec.orderBy.map((key) => key.expr)])
        this.#runnable(part, at);
      const implied = printWindowCall(call, spec, (part) => printExpr(part, ({ name }) => name));
      const column = newColumn(alias?.text ?? clip(implied, 256), type);
      found.push({ call: { ...call, column }, spec });
      return column;
    };
    if (bindExpr(expr, { ...this.#context, window }) === found[0]?.call.column) return found[0];
    const hint = "other expressions go in a Project above";
    throw new RowlessError("grouping", "expected one call with OVER", { at, hint });
  }

  keys(written: readonly syntax.SortKey[]): SortKey[] {
    return written.map((key) => {
      const expr = this.expr(key.expr);
      checkComparable(expr, this.#operator.kind, key.expr.at);
      return { ...key, expr };
    });
  }

  /** `tables` are those whose addresses the mask is put to. */
  mask(written: syntax.Mask, tables: readonly string[]): Mask {
    return bindMask(written, (name) => {
      const mask = this.#binder.mask(name);
      checkAddressTables(mask, tables, name.at);
      return mask;
    });
  }

  address(written: syntax.Column | null): Column {
    const { at } = written ?? this.#operator;
    const address = written ? this.expr(written) : this.scope.resolve({ name: ROW_ADDRESS, at });
    if (address.kind === "Column" && address.type.kind === "ubigint") return address;
    throw new RowlessError("type", `${clip(printExpr(address))} is not a row address`, { at });
  }

  constraint(written: syntax.Constraint, position: number): Constraint {
    if (written.kind === "Check") {
      return { kind: "Check", name: written.name?.text ?? `check_${position + 1}`, expr: this.predicate(written.expr) };
    }
    const expr = this.expr(written.expr);
    if (written.kind === "NotNull") return { kind: "NotNull", expr };
    const { type, at } = written;
    if (sameType(expr.type, type) && containsType(type, (part) => "maxLength" in part))
      return { kind: "Length", expr, type };
    const message = `${clip(printType(type))} is no length limit for ${clip(printExpr(expr))}, which is ${clip(printType(expr.type))}`;
    throw new RowlessError("type", message, { at });
  }
}
