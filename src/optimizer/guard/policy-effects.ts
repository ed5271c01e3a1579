/** What a policy hides, as far as the plans before and after it show. */

import { nameKey } from "../../expr/types.ts";
import type { Scan, Take } from "../../plan/operators.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import type { Hiding } from "./coverage.ts";
import type { Outline, ReadPath, Step } from "./paths.ts";

/** Whether `after` is `before`, or was made from it. */
export const isSameRead = (after: Scan | Take, before: Scan | Take): boolean =>
  after.table === before.table &&
  (after.columns === before.columns || after.columns.some(({ id }) => before.columns.some((old) => old.id === id)));

function addedSteps(after: ReadPath, before: ReadPath): Step[] {
  const nameOf = ({ kind, text, column }: Step): string => `${kind} ${text} ${column?.id}`;
  const old = [...before.steps];
  return after.steps.filter((step) => {
    const isAlike = (other: Step): boolean =>
      nameOf(other) === nameOf(step) && (step.kind !== "rank" || other.key === step.key);
    const position = step.kind === "output" ? 0 : old.findIndex(isAlike);
    if (position >= 0 && step.kind !== "output") old.splice(position, 1);
    return position < 0;
  });
}

function hidingBy(steps: readonly Step[], table: TableDefinition, readsItself: boolean): Hiding {
  const allFields = [ROW_ADDRESS, ...table.fields.map(({ name }) => nameKey(name))];
  const tests = steps.filter(({ kind }) => kind === "test" || kind === "join");
  const origins = tests.flatMap((step) => step.origins);
  const consulted = [
    ...origins.flatMap((origin) => origin.table ?? []),
    ...tests.flatMap((step) => step.partners ?? []),
  ];
  const blanked = steps.flatMap(({ kind, column }) => {
    if (!column) return kind === "operator" ? allFields : [];
    return allFields.includes(nameKey(column.name)) ? [nameKey(column.name)] : allFields;
  });
  return {
    by: "policy",
    fields: new Set(origins.flatMap((origin) => (origin.table === table && origin.field) || [])),
    reads: new Set(consulted.filter((other) => other !== table || readsItself)),
    blanked: new Set(blanked),
    adds: new Set(steps.flatMap(({ kind }) => (kind === "rank" || kind === "operator" ? kind : []))),
  };
}

export function policyEffects(before: Outline, after: Outline): Map<TableDefinition, Hiding> {
  const effects = new Map<TableDefinition, Hiding>();
  for (const table of new Set(before.paths.map(({ read }) => read.table))) {
    const [old, paths] = [before, after].map((outline) => outline.paths.filter(({ read }) => read.table === table));
    const steps = old.flatMap((path) => {
      const heirs = paths.filter(({ read }) => isSameRead(read, path.read));
      // A `Cte` gives one read several paths, which keep their order.
      const twins = old.filter(({ read }) => read === path.read);
      const own = heirs.length === twins.length ? [heirs[twins.indexOf(path)]] : heirs.length > 0 ? heirs : paths;
      return own.flatMap((heir) => addedSteps(heir, path));
    });
    if (steps.length > 0 || paths.length < old.length)
      effects.set(table, hidingBy(steps, table, paths.length > old.length));
  }
  return effects;
}
