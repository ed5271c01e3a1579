/** Gives Delta's checker the constraints of the table that the caller names, where a plan or a log does not show them. */
import { parseScript } from "../../grammar/index.ts";
import type { EnginePlan } from "../dialects/dialect.ts";
import { printName } from "../expr/print-names.ts";
import type { PrintedConstraints } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";
import { printConstraint } from "../plan/print/constraint.ts";
import { isTopLevelNotNull, type TableDefinition } from "../plan/tables.ts";
import { mapInputs, operatorsOf } from "../plan/tree.ts";
import { Catalog } from "./bind/catalog.ts";
import { bindScript } from "./bind/script.ts";
import { bindEnvironmentOf } from "./bind-environment.ts";
import type { Settings } from "./settings.ts";

const lacksConstraints = (node: Plan): boolean => node.kind === "Foreign" && node.constraints?.kind === "cut-off";

async function deltaTablesOf(settings: Settings): Promise<TableDefinition[]> {
  const names = Array.from(settings.tables ?? [], ([name]) => name);
  const text = names.map((name) => `SELECT 1 FROM ${printName(name)};`).join("\n");
  const { catalog } = await bindScript(parseScript(text), new Catalog(), bindEnvironmentOf({ text }, {}, settings));
  return names.flatMap((name) => catalog.tables.get(name) ?? []).filter(({ format }) => format === "delta");
}

function constraintsOf({ constraints, unwritable }: TableDefinition): PrintedConstraints {
  const other = constraints.find((constraint): boolean => !isTopLevelNotNull(constraint));
  if (other) return { kind: "other", from: printConstraint(other) };
  // A constraint that rowless cannot evaluate is not in the list, and makes the table read-only.
  if (unwritable) return { kind: "other", from: unwritable };
  return { kind: "not-null", columns: constraints.map((constraint) => printConstraint(constraint)) };
}

export async function withTableConstraints(
  plans: readonly EnginePlan[],
  settings: Settings,
): Promise<readonly EnginePlan[]> {
  const isGiven = Array.from(settings.tables ?? []).length > 0;
  if (!isGiven || !plans.some(({ plan }) => operatorsOf(plan).some(lacksConstraints))) return plans;
  const tables = await deltaTablesOf(settings);
  if (tables.length !== 1) {
    settings.onWarning?.(
      `the input does not say which table Delta's checker guards: give one Delta table, and not ${tables.length}`,
    );
    return plans;
  }
  const constraints = constraintsOf(tables[0]);
  const filled = (node: Plan): Plan => {
    const rebuilt = mapInputs(node, filled);
    return rebuilt.kind === "Foreign" && lacksConstraints(rebuilt) ? { ...rebuilt, constraints } : rebuilt;
  };
  const note = `Delta's checker is taken to guard the table ${tables[0].name}, with the constraints that it has now`;
  return plans.map((each) => {
    const plan = filled(each.plan);
    if (plan === each.plan) return each;
    return { ...each, plan, notes: [...(each.notes ?? []), note], reportNotes: [...(each.reportNotes ?? []), note] };
  });
}
