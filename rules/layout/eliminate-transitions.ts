import { barrierOn, type Edge, edgesOf } from "../../src/optimizer/layout/edges.ts";
import { gapsOn, isRoundTrip } from "../../src/optimizer/layout/findings.ts";
import { withTwins } from "../../src/optimizer/layout/offload.ts";
import { planLayouts } from "../../src/optimizer/layout/planner.ts";
import type { Profile } from "../../src/optimizer/layout/profile.ts";
import { countTransitions } from "../../src/optimizer/layout/transitions.ts";
import { type Decline, decline, defineRule } from "../../src/optimizer/rule.ts";
import { operatorName } from "../../src/plan/foreign.ts";
import type { Plan } from "../../src/plan/operators.ts";

/**
 * RowToColumnar > Limit > ColumnarToRow > x  →  Limit > x
 *
 * No pair is matched: the planner gives each operator its cheapest layout, and the transitions follow from that.
 * Cancelling pairs would miss the one above, and beside an operator that no profile knows it could be wrong:
 * `RowToColumnar > ColumnarToRow > x` is how x's own kind of batch becomes Spark's.
 */
export const eliminateTransitions = defineRule({
  name: "eliminate-transitions",
  summary: "Give each operator its cheapest layout, and keep only the transitions that are then needed.",
  phase: "layout",
  on: "root",
  declines: {
    "unknown-operator": "A round trip lies beside an operator whose layout is not known.",
    "inconsistent-layouts": "A round trip lies on an edge whose layouts do not add up.",
  },
  apply(root, { profile, offload, note }) {
    if (countTransitions(root, profile) === 0) return undefined;
    const { plan, swaps } = planLayouts(root, withTwins(profile, offload));
    for (const { operator, twin } of swaps) {
      const doubt = operator.reason ? `, although the engine said: ${operator.reason}` : "";
      note(`assumes that ${operator.name}${lineOf(operator)} can run as ${twin}${doubt}`);
    }
    if (plan !== root || !profile.printed) return plan;
    const held = edgesOf(plan, profile).find((edge) => isRoundTrip(edge, profile));
    return held && whyHeld(held, profile);
  },
});

const lineOf = (node: Plan): string => (node.kind === "Foreign" ? ` at line ${node.line}` : "");

function whyHeld(edge: Edge, profile: Profile): Decline {
  const stays = `the round trip${lineOf(edge.chain[0].node)} stays`;
  const barrier = barrierOn(edge);
  return barrier
    ? decline("unknown-operator", `${stays}, because the layout of ${operatorName(barrier)} is unknown`)
    : decline("inconsistent-layouts", `${stays}, because ${gapsOn(edge, profile)[0].message}`);
}
