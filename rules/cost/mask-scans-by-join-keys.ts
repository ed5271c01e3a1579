import { withSame } from "../../src/common/lists.ts";
import { clip } from "../../src/common/source.ts";
import { printName } from "../../src/expr/print-names.ts";
import { MAX_KEPT, MaskedShares, shareKeptByKeys } from "../../src/optimizer/costs/key-masks.ts";
import { decline, defineRule, type Outcome } from "../../src/optimizer/rule.ts";
import { maskedKeysOf } from "../../src/plan/analysis/derived-masks.ts";
import { describeExpr } from "../../src/plan/analysis/moving.ts";
import type { Join, Plan, Scan } from "../../src/plan/operators.ts";
import { mapInputs } from "../../src/rules.ts";

/** Setting a mask up costs as much as probing this many rows that need no decoding. */
const MIN_ROWS_IN_MEMORY = 1000;

/** A bound costs little to test, so it need not be expected to keep few rows. Finding it reads each held row. */
const MIN_ROWS_PER_BOUND = 8;

/**
 * Join over (Scan lineitem, few orders)  →  Join mask=keys over (Scan lineitem, few orders)
 *
 * Once the join holds one side, its keys mask the scans of the other, which then read their other columns only for rows
 * that can have a partner. A join with only inequalities masks by its least or greatest key. The target of a `MERGE` is
 * masked whatever the estimates say, since it is read with all of its columns and its source often has no statistics.
 */
export const maskScansByJoinKeys = defineRule({
  name: "mask-scans-by-join-keys",
  summary: "Mask the scans that a join streams by the keys that it holds.",
  phase: "cost",
  on: "root",
  needs: ["Join"],
  onlyAnnotates: true,
  declines: { "keeps-most": "Most rows of the scan are expected to have a partner." },
  quiet: { "keeps-most": true },
  apply(root, { estimator }) {
    const target = root.kind === "Write" && root.change === "merge" ? root.table : undefined;
    if (!estimator.hasStatistics && !target) return undefined;
    if (estimator.hasStatistics) estimator.noteNamesIn(root);
    let refusal: Outcome;
    const isSmallInMemory = (scan: Scan): boolean =>
      scan.table.location === null && estimator.tableRowsOf(scan) < MIN_ROWS_IN_MEMORY;
    const shares = new MaskedShares();
    const pays = (node: Join): boolean => {
      const keys = maskedKeysOf(node);
      const [key] = keys;
      const held = node[node.build ?? "right"];
      if (key && key.scan.table === target) return true;
      if (!key || !estimator.hasStatistics || isSmallInMemory(key.scan)) return false;
      if (key.op !== "=") return estimator.rowsOf(key.scan) >= MIN_ROWS_PER_BOUND * estimator.rowsOf(held);
      const ownShare = shareKeptByKeys(node, key.blocks, estimator);
      if (ownShare <= MAX_KEPT) shares.add(node, keys, ownShare);
      // The joins above may mask the side that gives the keys.
      const share = key.blocks ? ownShare : ownShare * shares.of(held);
      if (share > MAX_KEPT && !refusal) {
        const table = clip(printName(key.scan.table.name));
        refusal = decline("keeps-most", `a mask from ${describeExpr(node.condition)} would keep most of ${table}`);
      }
      return share <= MAX_KEPT;
    };
    const visit = (original: Plan): Plan => {
      const isMasking = original.kind === "Join" && pays(original);
      const node = mapInputs(original, visit);
      if (node.kind !== "Join") return node;
      if (isMasking) return withSame(node, "masksByKeys", true);
      if (!node.masksByKeys) return node;
      const { masksByKeys: _, ...plain } = node;
      return plain;
    };
    const plan = visit(root);
    return plan === root ? refusal : plan;
  },
});
