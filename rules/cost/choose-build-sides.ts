import { withSame } from "../../src/common/lists.ts";
import { MAX_KEPT, MaskedShares, shareKeptByKeys } from "../../src/optimizer/costs/key-masks.ts";
import { maskedKeysOf, probeSideOf } from "../../src/plan/analysis/derived-masks.ts";
import { OTHER_SIDE, type Side } from "../../src/plan/join-types.ts";
import { defineRule, type Join, mapInputs, type Plan } from "../../src/rules.ts";

/** What masks leave of a side is a rough guess, so it must be this many times smaller than the other to be held. */
const MIN_GAIN = 8;

function holding(node: Join, side: Side): Join {
  if (side === "left") return withSame(node, "build", "left");
  if (node.build !== "left") return node;
  const { build: _, ...plain } = node;
  return plain;
}

/**
 * Join over (small, large)  →  Join build=left over (small, large)
 *
 * A hash join holds one side and streams the other. Where either has no estimate, the join stays as it was written.
 * The larger side is held if the keys of the joins above mask most of it away, unless the smaller could mask it too.
 */
export const chooseBuildSides = defineRule({
  name: "choose-build-sides",
  summary: "Hold the smaller side of each join in its hash table.",
  phase: "cost",
  on: "root",
  needs: ["Join"],
  onlyAnnotates: true,
  apply(root, { estimator }) {
    if (!estimator.hasStatistics) return undefined;
    estimator.noteNamesIn(root);
    const shares = new MaskedShares();
    const maskOf = (node: Join) => {
      const keys = maskedKeysOf(node);
      const share = keys[0]?.op === "=" ? shareKeptByKeys(node, keys[0].blocks, estimator) : 1;
      return share <= MAX_KEPT ? { keys, share } : undefined;
    };
    const choose = (node: Join): Join => {
      const rows = { left: estimator.rowsOf(node.left), right: estimator.rowsOf(node.right) };
      const held: Side = rows.left < rows.right ? "left" : rows.right < rows.left ? "right" : (node.build ?? "right");
      const [planned, other] = [holding(node, held), OTHER_SIDE[held]];
      const [ownRows, otherRows] = [held, other].map((side) => rows[side] * shares.of(node[side]));
      return MIN_GAIN * otherRows < ownRows && !maskOf(planned) ? holding(node, other) : planned;
    };
    const visit = (original: Plan): Plan => {
      if (original.kind !== "Join") return mapInputs(original, visit);
      const node = choose(original);
      const mask = node[probeSideOf(node)].kind !== "Scan" && maskOf(node);
      if (mask) shares.add(node, mask.keys, mask.share);
      return mapInputs(node, visit);
    };
    return visit(root);
  },
});
