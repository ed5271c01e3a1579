/** What the masks from joins' keys are expected to leave of the rows beneath them. */

import { memoizedForPlanning } from "../../common/memoized.ts";
import type { Expr } from "../../expr/expr.ts";
import { type MaskedKey, maskedKeysOf, probeSideOf } from "../../plan/analysis/derived-masks.ts";
import { OTHER_SIDE, type Side } from "../../plan/join-types.ts";
import { type Join, join, type Plan } from "../../plan/operators.ts";
import { inputsOf, operatorsOf } from "../../plan/tree.ts";
import type { Estimator } from "./estimator.ts";

interface KnownShare {
  readonly side: Side;
  readonly blocks: boolean;
  readonly streamed: number;
  readonly held: number;
  readonly share: number;
}

/** Several rules ask about each join, and annotate a copy of it that has the same condition and the same rows. */
const sharesBy = memoizedForPlanning((_: Expr): KnownShare[] => []);

/** The share of a join's streamed rows that have a partner or, if the mask `blocks`, that have none. */
export function shareKeptByKeys(node: Join, blocks: boolean, estimator: Estimator): number {
  const side = probeSideOf(node);
  const streamed = estimator.rowsOf(node[side]);
  const held = estimator.rowsOf(node[OTHER_SIDE[side]]);
  const known = sharesBy(node.condition);
  const same = known.find(
    (it) => it.side === side && it.blocks === blocks && it.streamed === streamed && it.held === held,
  );
  if (same) return same.share;
  const kept = join(blocks ? "anti" : "semi", node[side], node[OTHER_SIDE[side]], node.condition);
  const share = estimator.rowsOf(kept) / Math.max(1, streamed);
  known.push({ side, blocks, streamed, held, share });
  return share;
}

/** A mask that keeps more than this share of the rows costs more to test than it saves. */
export const MAX_KEPT = 0.5;

/** The share of each operator's rows that masks leave. It is told of each join's masks before those beneath it. */
export class MaskedShares {
  readonly #shares = new Map<Plan, number>();

  of(node: Plan): number {
    return this.#shares.get(node) ?? 1;
  }

  /** Thins the operators between a join and the scans that its first key masks. */
  add(node: Join, keys: readonly MaskedKey[], share: number): void {
    const thinPathToScan = (below: Plan): boolean => {
      const isMasked = keys.some(({ scan, built }) => scan === below && built === keys[0].built);
      const isOnPath = isMasked || inputsOf(below).map(thinPathToScan).includes(true);
      if (isOnPath) this.#shares.set(below, this.of(below) * share);
      return isOnPath;
    };
    thinPathToScan(node[probeSideOf(node)]);
  }
}

/** Each operator's rows, less those that a join above it masks out of a scan beneath it. */
export function rowsAfterKeyMasks(root: Plan, estimator: Estimator): Map<Plan, number> {
  const operators = operatorsOf(root);
  const shares = new MaskedShares();
  const rows = new Map(operators.map((node) => [node, estimator.rowsOf(node)]));
  for (const node of operators) {
    if (node.kind !== "Join" || !node.masksByKeys) continue;
    const keys = maskedKeysOf(node);
    if (keys[0]?.op === "=") shares.add(node, keys, shareKeptByKeys(node, keys[0].blocks, estimator));
  }
  for (const [node, all] of rows) if (shares.of(node) < 1) rows.set(node, Math.max(1, all * shares.of(node)));
  return rows;
}
