/** The reads of a `Cte`. */

import { nameKey } from "../expr/types.ts";
import { copyPlan } from "./copy.ts";
import type { CteScan, Plan } from "./operators.ts";
import { assignColumns, sameColumns } from "./select.ts";
import { inputsOf, mapInputs, operatorsOf, outputOf } from "./tree.ts";

const hides = (node: Plan, position: number, name: string): boolean =>
  node.kind === "Cte" && node.name === name && position === 0;

export function readsOf(name: string, node: Plan): CteScan[] {
  if (node.kind === "CteScan") return node.name === name ? [node] : [];
  return inputsOf(node).flatMap((input, position) => (hides(node, position, name) ? [] : readsOf(name, input)));
}

/** Puts a copy of the query in the place of each read. */
export function inlineReads(name: string, node: Plan, query: Plan): Plan {
  if (node.kind !== "CteScan" || node.name !== name)
    return mapInputs(node, (input, position) =>
      hides(node, position, name) ? input : inlineReads(name, input, query),
    );
  const plan = copyPlan(query, node.columns);
  return sameColumns(outputOf(plan), node.columns) ? plan : assignColumns(plan, node.columns, outputOf(plan));
}

const namesDefinedBy = (node: Plan): readonly string[] =>
  node.kind === "Cte" ? [node.name] : node.kind === "Subquery" ? node.queries.map(({ name }) => name) : [];

/** Gives names that differ from each other, and from those of the plan's own `Cte`s and subqueries. */
export function cteNamer(plan: Plan): (stem: string) => string {
  let taken: Set<string> | undefined;
  return (stem) => {
    taken ??= new Set(operatorsOf(plan).flatMap(namesDefinedBy).map(nameKey));
    let n = 1;
    while (taken.has(`${stem}${n}`)) n++;
    taken.add(`${stem}${n}`);
    return `${stem}${n}`;
  };
}
