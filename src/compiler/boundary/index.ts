/** The boundary around hidden rows, as far as it needs to look at files. `docs/security.md` states the promise. */

import { policyView } from "../../optimizer/policies.ts";
import type { Rule } from "../../optimizer/rule.ts";
import { isYetToBeCreated } from "../../plan/tables.ts";
import type { Boundary } from "../bind/binder.ts";
import type { Settings } from "../settings.ts";
import { checkChanges } from "./changes.ts";
import { SecondNames } from "./second-names.ts";
import { DataSources } from "./sources.ts";

/** The boundary checks for a call, or undefined if the call hides nothing. */
export function boundaryOf(settings: Settings, policies: readonly Rule[]): Boundary | undefined {
  if (!settings.masks?.length && !settings.restrictions?.length && policies.length === 0) return undefined;
  const sources = new DataSources(settings);
  const secondNames = new SecondNames(settings, policies, sources);
  return {
    isUnderPolicy: (table) => policyView(table, policies) !== undefined,
    checkPath: (name, location, at, binder, options) => secondNames.check({ name, location, options }, at, binder),
    async checkScript(binder): Promise<void> {
      for (const [table, at] of binder.named) await secondNames.check(table, at, binder);
      for (const statement of binder.statements)
        if (statement.kind === "CreateTable" && isYetToBeCreated(statement.table))
          await secondNames.check(statement.table, statement.at, binder);
      await checkChanges(binder, sources);
    },
  };
}
