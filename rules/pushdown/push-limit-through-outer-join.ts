import { idsOf, usesOnly } from "../../src/expr/tree.ts";
import { planCanFail } from "../../src/plan/analysis/properties.ts";
import { JOIN_TYPES } from "../../src/plan/join-types.ts";
import { decline, defineRule, limit, maxCardinality, outputOf } from "../../src/rules.ts";

/**
 * TopK k=10 a.x over (a LEFT JOIN b)  →  TopK k=10 a.x over ((TopK k=10 a.x over a) LEFT JOIN b)
 *
 * Each row of `a` gives at least one row, so ten of them are enough. The operator above stays, since a row may give
 * several. In a full join, the rows of `b` that lost their partners would come back unmatched.
 */
export const pushLimitThroughOuterJoin = defineRule({
  name: "push-limit-through-outer-join",
  summary: "Limit the side of an outer join whose rows are all kept.",
  phase: "pushdown",
  on: ["Limit", "TopK"],
  declines: { "can-fail": "The join or an input can fail, and other rows might be read before the limit is reached." },
  apply(node) {
    const join = node.input;
    if (join.kind !== "Join") return undefined;
    const traits = JOIN_TYPES[join.type];
    const side = traits.left.keepsUnmatched ? "left" : "right";
    if (!traits[side].keepsUnmatched || traits[side].isPadded || !traits.right.isGiven) return undefined;
    const kept = join[side];
    const needed = node.kind === "TopK" ? node.k : (node.count ?? Number.NaN) + node.offset;
    if (!Number.isSafeInteger(needed) || maxCardinality(kept) <= needed) return undefined;
    if (node.kind === "Limit") {
      if (planCanFail(join)) return decline("can-fail", "the join can fail on rows that the limit may now spare it");
      return { ...node, input: { ...join, [side]: limit(kept, needed) } };
    }
    const ids = idsOf(outputOf(kept));
    if (!node.keys.every(({ expr }) => usesOnly(expr, ids))) return undefined;
    return { ...node, input: { ...join, [side]: { ...node, input: kept } } };
  },
});
