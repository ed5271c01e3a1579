import { clip } from "../common/source.ts";
import { brokenBy } from "../optimizer/apply-rule.ts";
import type { Trace } from "../optimizer/trace.ts";
import { tablesReadBy } from "../plan/analysis/uses.ts";
import type { Plan } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";

/** Refuses a user's rule that scans a table which the script never opens, such as a definition kept from an earlier call. */
export function checkReadsAreDeclared({ before, after, fired }: Trace, declared: ReadonlySet<TableDefinition>): void {
  const reads = (plan: Plan, table: TableDefinition): boolean => tablesReadBy(plan).includes(table);
  const table = tablesReadBy(after).find((each) => !declared.has(each) && !reads(before, each));
  const firing = table && fired.find(({ plan }) => reads(plan(), table));
  if (!firing) return;
  const advice = "a rule may scan only the script's own tables, so test another table in a restriction's subquery";
  throw brokenBy(firing.rule, `it scans a definition of ${clip(table.name)} that this script does not use; ${advice}`);
}
