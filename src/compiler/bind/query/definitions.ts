/** The queries of one statement that run once, and are defined at the top of its plan. */

import { nameKey } from "../../../expr/types.ts";
import { namesUsedIn } from "../../../plan/analysis/uses.ts";
import { freeVariablesOf } from "../../../plan/analysis/variables.ts";
import { copyPlan } from "../../../plan/copy.ts";
import { inlineReads, readsOf } from "../../../plan/ctes.ts";
import type { NamedQuery, Plan } from "../../../plan/operators.ts";
import { cte } from "../../../plan/operators.ts";

interface Definition {
  readonly kind: "set" | "scalar" | "cte";
  readonly name: string;
  readonly plan: Plan;
}

export class Definitions {
  /** The definitions in order. Each may use the earlier ones. */
  readonly #all: Definition[] = [];
  readonly #names = new Set<string>();
  readonly #scalars = new Set<string>();
  #subqueries = 0;

  /** A name that no other definition or variable of the statement has. */
  newName(stem: string): string {
    let name = stem;
    for (let n = 2; this.#names.has(nameKey(name)); n++) name = `${stem}_${n}`;
    this.#names.add(nameKey(name));
    return name;
  }

  addSubquery(kind: "set" | "scalar", plan: Plan): string {
    const name = this.newName(`s${++this.#subqueries}`);
    this.#all.push({ kind, name, plan });
    if (kind === "scalar") this.#scalars.add(name);
    return name;
  }

  addCte(stem: string, plan: Plan): string {
    const name = this.newName(stem);
    this.#all.push({ kind: "cte", name, plan });
    return name;
  }

  /** Whether a plan uses a column of an outer query, and so cannot be defined at the top. */
  isCorrelated(plan: Plan): boolean {
    return [...freeVariablesOf(plan)].some((name) => !this.#scalars.has(name));
  }

  /** Puts the definitions above the plan. Those of a `WITH` query that nothing uses are left out. */
  around(input: Plan): Plan {
    if (this.#all.length === 0) return input;
    const used = namesUsedIn(input);
    let plan = input;
    let queries: NamedQuery[] = [];
    const closeSubquery = (): void => {
      if (queries.length > 0) plan = { kind: "Subquery", input: plan, queries: queries.reverse() };
      queries = [];
    };
    for (const { kind, name, plan: query } of this.#all.toReversed()) {
      if (!used.has(name)) continue;
      namesUsedIn(query, used);
      if (kind === "cte") {
        closeSubquery();
        plan = readsOf(name, plan).length === 1 ? inlineReads(name, plan, query) : cte(name, copyPlan(query), plan);
      } else queries.push(kind === "scalar" ? { name, plan: query, isScalar: true } : { name, plan: query });
    }
    closeSubquery();
    return plan;
  }
}
