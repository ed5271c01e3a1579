/** Decides which operators of a plain plan an engine would run, and spreads each fallback as that engine does. */
import type { Foreign } from "../../../plan/foreign.ts";
import { operatorsOf } from "../../../plan/tree.ts";
import { findOperatorEntry } from "../../engine-profile.ts";
import { SPARK } from "../operators.ts";
import { columnTypesOf } from "./column-types.ts";
import { expressionsIn } from "./expressions.ts";
import { isAggregate, isBroadcast, kindOf, type Operator } from "./operator.ts";
import { ownReason, type Target } from "./target.ts";

export interface Decision {
  readonly operator: Operator;
  /** The native operator's name. Undefined for a fallback, which has a `reason` unless it only follows another. */
  readonly twin: string | undefined;
  readonly reason?: string | undefined;
}

export const innerOf = (node: Foreign): Foreign[] => node.inputs.slice(0, node.innerCount ?? 0) as Foreign[];
export const childrenOf = (node: Foreign): Foreign[] => node.inputs.slice(node.innerCount ?? 0) as Foreign[];

/** A command's inner children are logical plans, which no engine runs. */
export const holdsLogicalPlans = ({ name }: Foreign): boolean =>
  findOperatorEntry(name, SPARK)?.holdsLogicalPlans === true;

/** Whether a node does no work of its own on the rows: a wrapper, a transition, or the head of a subquery. */
export const isPassive = ({ name, standing }: Foreign): boolean =>
  name !== "ReusedExchange" && (standing === "uncounted" || name.startsWith("Subquery"));

/** Every operator that is not passive, each after its inputs. */
function operatorsIn(root: Foreign): Operator[] {
  const typeOf = columnTypesOf(operatorsOf(root) as Foreign[]);
  const all: Operator[] = [];
  const visit = (node: Foreign, consumer: Operator | undefined): Operator[] => {
    if (!holdsLogicalPlans(node)) for (const inner of innerOf(node)) visit(inner, undefined);
    if (isPassive(node)) return childrenOf(node).flatMap((child) => visit(child, consumer));
    const { name, args } = node;
    // A scan leaves its filters to the operator above it, and the other leaves print no expression.
    const calls = childrenOf(node).length === 0 || name.startsWith("Execute") ? [] : expressionsIn(args).calls;
    const inputs: Operator[] = [];
    const operator = { node, kind: kindOf(node), args, calls, consumer, inputs, typeOf };
    for (const child of childrenOf(node)) inputs.push(...visit(child, operator));
    all.push(operator);
    return [operator];
  };
  visit(root, undefined);
  return all;
}

export function decide(root: Foreign, target: Target): Map<Foreign, Decision> {
  const operators = operatorsIn(root);
  const exchanges = new Map(
    operators.filter(({ kind }) => kind !== "ReusedExchange").map((each) => [each.node.reuseKey, each]),
  );
  exchanges.delete(undefined);
  const original = (operator: Operator): Operator => exchanges.get(operator.node.reuseKey) ?? operator;
  const decisions = new Map<Foreign, Decision>();

  const isNative = (operator: Operator): boolean => decisionOn(operator).twin !== undefined;
  const judge = (operator: Operator): Decision => {
    const { kind, inputs } = operator;
    // An exchange that the text does not name is in a part of the plan that is not shown, so it holds nothing back.
    if (kind === "ReusedExchange")
      return { operator, twin: original(operator) === operator || isNative(original(operator)) ? kind : undefined };
    const reason = ownReason(operator, target, isNative);
    const needed = target.takesRows(operator) ? inputs.filter((input) => isBroadcast(original(input))) : inputs;
    if (reason !== undefined || !needed.every(isNative)) return { operator, twin: undefined, reason };
    return { operator, twin: target.nameOf(operator, isNative) ?? target.engine.native?.twins.get(kind) };
  };
  function decisionOn(operator: Operator): Decision {
    const known = decisions.get(operator.node);
    if (known) return known;
    // A damaged plan can have an exchange reuse itself.
    decisions.set(operator.node, { operator, twin: undefined });
    const decision = judge(operator);
    decisions.set(operator.node, decision);
    return decision;
  }

  // A join of Spark's cannot read a native broadcast.
  const readsBroadcast = ({ kind }: Operator, input: Operator): boolean =>
    isBroadcast(original(input)) || (kind.startsWith("Broadcast") && original(input).kind === "ReusedExchange");
  const reverted = operators
    .filter((operator) => !isNative(operator))
    .flatMap((fallback) => [
      ...fallback.inputs.filter((input) => readsBroadcast(fallback, input)),
      ...(target.revertedBy?.(fallback, isNative) ?? []),
    ]);
  for (const operator of reverted.filter(isNative)) {
    const reason = isAggregate(operator)
      ? "the final aggregate runs in Spark, and cannot merge native buffers"
      : undefined;
    decisions.set(operator.node, { operator, twin: undefined, reason });
  }
  return decisions;
}
