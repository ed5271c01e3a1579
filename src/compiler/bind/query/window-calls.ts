/** The window functions of one `SELECT`. A column stands for each until the `Window` operators are made. */

import { clip } from "../../../common/source.ts";
import type { Column, Expr } from "../../../expr/expr.ts";
import { newColumn } from "../../../expr/expr.ts";
import type { Assignment, Plan } from "../../../plan/operators.ts";
import { windowOver } from "../../../plan/operators.ts";
import type { Label } from "../../../plan/print/expr.ts";
import { printExpr } from "../../../plan/print/expr.ts";
import { printWindowCall } from "../../../plan/print/window.ts";
import { extend } from "../../../plan/select.ts";
import type { WindowSpec } from "../../../plan/windows.ts";
import { sameSpec, sameWindowCall } from "../../../plan/windows.ts";
import type { BoundWindowCall } from "../expr/context.ts";
import { hoist } from "./user-calls.ts";

export class WindowCalls {
  readonly ids = new Set<number>();
  readonly #calls: (BoundWindowCall & { readonly column: Column; readonly text: string })[] = [];
  readonly #aliasAt: (at: number) => string | undefined;
  readonly #inputLabel: Label;

  constructor(aliasAt: (at: number) => string | undefined, inputLabel: Label) {
    this.#aliasAt = aliasAt;
    this.#inputLabel = inputLabel;
  }

  readonly label: Label = (column) =>
    (this.ids.has(column.id) && this.#calls.find((call) => call.column.id === column.id)?.text) ||
    this.#inputLabel(column);

  readonly add = (call: BoundWindowCall): Column => {
    const text = clip(
      printWindowCall(call, call.spec, (expr) => printExpr(expr, this.#inputLabel)),
      256,
    );
    const same = this.#calls.find(
      (other) => other.text === text && sameSpec(other.spec, call.spec) && sameWindowCall(other, call),
    );
    if (same) return same.column;
    const column = newColumn(this.#aliasAt(call.at) ?? call.name, call.type);
    this.#calls.push({ ...call, column, text });
    this.ids.add(column.id);
    return column;
  };

  /** One `Window` for each distinct window. `restate` puts an expression in terms of the input. */
  over(input: Plan, restate: (expr: Expr, at: number) => Expr): Plan {
    const windows: { spec: WindowSpec; calls: BoundWindowCall[]; columns: Column[] }[] = [];
    for (const call of this.#calls) {
      let window = windows.find(({ spec }) => sameSpec(spec, call.spec));
      if (!window) {
        window = { spec: call.spec, calls: [], columns: [] };
        windows.push(window);
      }
      window.calls.push(call);
      window.columns.push(call.column);
    }
    return windows.reduce((below: Plan, { spec, calls, columns }) => {
      const hoisted: Assignment[] = [];
      const plain = (expr: Expr, at: number): Expr => hoist(restate(expr, at), hoisted);
      const partitionBy = spec.partitionBy.map((key) => plain(key, calls[0].at));
      const orderBy = spec.orderBy.map((key) => ({ ...key, expr: plain(key.expr, calls[0].at) }));
      const bound = calls.map(({ name, args, distinct, ignoresNulls, frame, at }, i) => ({
        column: columns[i],
        name,
        args: args.map((arg) => (arg.kind === "Literal" ? arg : plain(arg, at))),
        distinct,
        ignoresNulls,
        frame,
      }));
      return windowOver(extend(below, hoisted), { partitionBy, orderBy }, bound);
    }, input);
  }
}
