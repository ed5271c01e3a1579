/** The queries of a `Subquery` operator. */
import { piecesOf } from "../columnar/gather.ts";
import type { Plan } from "../plan/operators.ts";
import type { DataType } from "../plan/types.ts";
import type { Execution } from "./execution.ts";
import type { ValueSet } from "./value-set.ts";
import { Members } from "./value-set.ts";
/** Runs a query of one column. Its values count toward the budget until the statement ends. */
export async function valueSetOf(plan: Plan, type: DataType, execution: Execution): Promise<ValueSet> {
  const members = new Members(type);
  // The query's own root may be holding memory under its name.
  const holder: Plan = { kind: "Subquery", input: plan, queries: [] };
  for await (const batch of execution.batches(plan)) {
    for (const { columns } of piecesOf(batch)) members.add(columns[0]);
    execution.memory.hold(holder, members.bytes);
  }
  return members;
}
