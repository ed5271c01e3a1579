/** Keeps users' rules from showing what a mask, a restriction or a policy hides. */

import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { nameKey } from "../../expr/types.ts";
import { maxCardinality } from "../../plan/analysis/properties.ts";
import { tablesReadBy } from "../../plan/analysis/uses.ts";
import { isCheck, type Plan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { operatorsOf } from "../../plan/tree.ts";
import { brokenBy } from "../apply-rule.ts";
import { policyView, rowLimitSetBy } from "../policies.ts";
import { type Decline, decline, type Rule } from "../rule.ts";
import type { Trace } from "../trace.ts";
import { covers, describeExposure, type Hiding } from "./coverage.ts";
import { type RequiredMasks, unmaskedReadIn } from "./masks.ts";
import { type Outline, Outliner, type ReadPath } from "./paths.ts";
import { isSameRead, policyEffects } from "./policy-effects.ts";

/** What a call hides from outside its text. */
export interface Hidden {
  readonly masks: RequiredMasks | undefined;
  /** For a restricted table, the fields that its predicates test and the tables that their subqueries read. */
  readonly restrictionOn: (table: TableDefinition) => Pick<Hiding, "fields" | "reads"> | undefined;
  /** The rules that are not built in. */
  readonly userRules: readonly unknown[];
}

export const NOTHING_HIDDEN: Hidden = { masks: undefined, restrictionOn: () => undefined, userRules: [] };

const NOTHING: ReadonlySet<never> = new Set();

const rowChecksIn = (plan: Plan): number =>
  operatorsOf(plan)
    .flatMap((node) => (isCheck(node) ? node.constraints : []))
    .filter((constraint) => constraint.kind === "Check" && constraint.isRestriction).length;

const isSame = (a: Outline, b: Outline): boolean =>
  a.key === b.key && a.columns.every(({ key }, i) => key === b.columns[i].key);

const unproved = (what: string): Decline =>
  decline("hidden-rows", `the rewrite changes ${what}, and cannot be proved to hide as much`);

export class Guard {
  readonly #outliner = new Outliner();
  /** The plan before and after each policy that changed it. They are compared only if a user's rule fires. */
  readonly #policyRuns: [before: Plan, after: Plan][] = [];
  #byPolicies: ReadonlyMap<TableDefinition, Hiding>[] | undefined;
  #cap = Number.POSITIVE_INFINITY;

  constructor(
    private readonly hidden: Hidden,
    private readonly policies: readonly Rule[],
  ) {}

  notePolicy(policy: Rule, before: Plan, after: Plan): void {
    const cap = rowLimitSetBy(policy, before, after);
    if (cap === undefined) this.#policyRuns.push([before, after]);
    else this.#cap = Math.min(this.#cap, cap);
  }

  /** Throws if a firing plainly shows what is hidden. Gives a decline if it cannot be proved not to. */
  review(rule: Rule, before: Plan, after: Plan): Decline | undefined {
    if (maxCardinality(after) > this.#cap && maxCardinality(before) <= this.#cap)
      throw brokenBy(rule.name, `the plan does not obey a policy's limit of ${this.#cap} rows`);
    const isWriteChecked =
      before.kind === "Write" && before.change !== "delete" && this.hidden.restrictionOn(before.table);
    if (!isWriteChecked && this.#policyRuns.length === 0 && !tablesReadBy(after).some(this.#isHidden)) return undefined;
    const [then, now] = [this.#outliner.outline(before), this.#outliner.outline(after)];
    if (isSame(now, then)) return undefined;
    if (this.#outliner.hasDroppedPaths) return unproved("a plan that reads its tables in too many ways to compare");
    let doubt: Decline | undefined;
    for (const table of new Set(now.paths.map(({ read }) => read.table))) {
      const [old, paths] = [then, now].map((outline) => outline.paths.filter(({ read }) => read.table === table));
      for (const hiding of this.#hidingsOf(table, old.length === 0)) {
        if (!provesReadsHidden(rule, paths, old, hiding))
          doubt = unproved(`what may be the ${hiding.by} on ${clip(table.name)}`);
      }
    }
    if (!isWriteChecked) return doubt;
    const name = clip(before.table.name);
    if (rowChecksIn(after) === 0 && rowChecksIn(before) > 0)
      throw brokenBy(rule.name, `the rows that are written to ${name} are not checked against its restriction`);
    // The check may have been dropped because the query proves it, so any part of the query may be what enforces it.
    return unproved(`the rows that are written to the restricted table ${name}`);
  }

  readonly #isHidden = (table: TableDefinition): boolean =>
    Boolean(this.hidden.restrictionOn(table) ?? policyView(table, this.policies));

  #hidingsOf(table: TableDefinition, isNewlyRead: boolean): Hiding[] {
    this.#byPolicies ??= this.#policyRuns.map(([before, after]) =>
      policyEffects(this.#outliner.outline(before), this.#outliner.outline(after)),
    );
    const hidings = this.#byPolicies.flatMap((effects) => effects.get(table) ?? []);
    const plain = { fields: NOTHING, reads: NOTHING, blanked: NOTHING, adds: NOTHING };
    if (isNewlyRead && policyView(table, this.policies)) hidings.push({ ...plain, by: "policy" });
    const restriction = this.hidden.restrictionOn(table);
    if (!restriction) return hidings;
    const fields = new Set(Array.from(restriction.fields, nameKey));
    return [...hidings, { ...plain, by: "restriction", fields, reads: restriction.reads }];
  }
}

/** Whether the reads of one table are proved to be hidden as they were. Throws if one plainly is not. */
function provesReadsHidden(rule: Rule, paths: readonly ReadPath[], old: readonly ReadPath[], hiding: Hiding): boolean {
  const { table } = paths[0].read;
  const unmatched = [...old];
  const changed = paths.filter((path) => {
    const position = unmatched.findIndex((before) => covers(path, before, hiding));
    if (position >= 0) unmatched.splice(position, 1);
    return position < 0;
  });
  // A predicate that reads its own table reads all of it, and that read must not become a model for others.
  const readsItself = hiding.reads.has(table);
  const open = changed.filter((path) => readsItself || !old.some((before) => covers(path, before, hiding)));
  for (const path of open) {
    const { kind } = path.read;
    const earlier = old.filter(({ read }) => isSameRead(path.read, read));
    const candidates = [earlier, unmatched].find(({ length }) => length > 0) ?? old;
    const models = candidates.filter(({ read }) => read.kind === kind);
    if (!models.every((before) => describeExposure(path, before, hiding))) continue;
    const detail = models.length > 0 ? `: ${describeExposure(path, models[0], hiding)}` : "";
    const fault = `a ${kind} of ${clip(table.name)} does not obey the ${hiding.by} on that table`;
    throw brokenBy(rule.name, fault + detail);
  }
  return open.length === 0 && !(readsItself && unmatched.length > 0);
}

/** Blames the firing after which the plan never obeys the masks again, since a later rule may mend an earlier draft. */
export function checkMasks({ after, fired }: Trace, masks: RequiredMasks): void {
  const fault = unmaskedReadIn(after, masks);
  if (!fault) return;
  const lastSound = fired.findLastIndex((firing) => !unmaskedReadIn(firing.plan(), masks));
  const culprit = fired[lastSound + 1];
  throw culprit
    ? brokenBy(culprit.rule, fault)
    : new RowlessError("bad-rule", `a rule changed the plan in place: ${fault}`);
}
