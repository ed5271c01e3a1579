/** Lowering: the checks and transitions that make a bound plan correct before any rule has run. */

import type { Expr } from "../../expr/expr.ts";
import { type Mask, setsOf } from "../../expr/masks.ts";
import { findExpr } from "../../expr/tree.ts";
import { NATIVE } from "../../optimizer/layout/native.ts";
import { addTransitions } from "../../optimizer/layout/transitions.ts";
import { isAddressField } from "../../plan/analysis/addresses.ts";
import { constraintsOver, withMissingChecks } from "../../plan/analysis/proofs.ts";
import { type Plan, rowInvariantCheck, type Write } from "../../plan/operators.ts";
import { exprsOf, operatorsOf, outputOf } from "../../plan/tree.ts";
import { constraintsOf } from "../../plan/writes.ts";
import { addressTablesOf, checkAddressTables } from "./addresses.ts";
import type { Binder } from "./binder.ts";
import { withCharPadding } from "./char-padding.ts";
import { checkWritable } from "./query/insert.ts";
import { checkSize } from "./size.ts";
import { restrictPlan } from "./supplied-masks.ts";

export function lowerSql(bound: Plan, at: number): Plan {
  checkSize(bound, at);
  const plan = withCharPadding(bound);
  return withTransitions(plan.kind === "Write" && constraintsOf(plan).length > 0 ? checked(plan) : plan, bound, at);
}

/** Lowers plan text. The checks and transitions that were written are kept, and only missing ones are added. */
export function lowerTyped(typed: Plan, binder: Binder, at: number): Plan {
  checkSize(typed, at);
  for (const node of operatorsOf(typed)) checkMasks(node, at);
  const plan = restrictPlan(typed, binder, at);
  if (plan.kind !== "Write") return withTransitions(plan, typed, at);
  checkWritable(plan.table, at);
  return withTransitions(withMissingChecks(plan), typed, at);
}

function withTransitions(plan: Plan, measured: Plan, at: number): Plan {
  const lowered = addTransitions(plan, NATIVE);
  if (lowered !== measured) checkSize(lowered, at);
  return lowered;
}

const checked = (write: Write): Write => ({
  ...write,
  input: rowInvariantCheck(write.input, constraintsOver(write.table, outputOf(write.input))),
});

/**
 * Refuses a mask on the addresses of another table. A value of unknown origin passes, unlike in SQL, because a rule
 * may have put NULL or an empty `Values` in the place of a scan.
 */
function checkMasks(node: Plan, at: number): void {
  const tablesOf = (address: Expr): string[] => {
    if (node.kind === "Scan") return isAddressField(address) ? [node.table.name] : [];
    return addressTablesOf(address, "input" in node ? node.input : node).filter((name) => name !== null);
  };
  const check = (mask: Mask, address: Expr): void => {
    const origins = tablesOf(address);
    for (const set of setsOf(mask)) checkAddressTables(set, origins, at);
  };
  if (node.kind === "MaskFilter") check(node.mask, node.address);
  if (node.kind === "Scan" && node.mask)
    for (const set of setsOf(node.mask)) checkAddressTables(set, [node.table.name], at);
  for (const expr of exprsOf(node)) {
    findExpr(expr, (part) => {
      if (part.kind === "InMask") check(part.mask, part.operand);
      return false;
    });
  }
}
