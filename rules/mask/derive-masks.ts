import { partition } from "../../src/common/lists.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { isDerivable, splitRefine, testsSet } from "../../src/plan/analysis/derived-masks.ts";
import { canFailReason } from "../../src/plan/analysis/moving.ts";
import type { Expr } from "../../src/rules.ts";
import { and, conjunctsOf } from "../../src/rules.ts";

/**
 * Scan refine=(lang = 'en' AND id IN SUBQUERY s)  →  Scan derive=(id IN SUBQUERY s) refine=(lang = 'en')
 *
 * The rows that pass become a mask, which is kept for the next query that has the same set, whatever its other terms.
 */
export const deriveMasks = defineRule({
  name: "derive-masks",
  summary: "Make a mask of the rows whose key is in a subquery or a list.",
  phase: "mask",
  on: ["Scan"],
  declines: { "can-fail": "The test can fail, and as a mask it would meet rows that it does not now." },
  apply(scan) {
    if (!scan.refine || !testsSet(scan.refine)) return undefined;
    const [derived, rest] = partition(conjunctsOf(scan.refine), isDerivable);
    if (derived.length === 0) return decline("can-fail", canFailReason(rest.find(testsSet) as Expr));
    const before = splitRefine(scan).derived;
    if (before && conjunctsOf(before).length === derived.length) return undefined;
    return { ...scan, refine: and([...derived, ...rest]), derives: true };
  },
});
