/** Turning an `Apply` into joins. */

import { holdsCheck, planCanFail } from "../../plan/analysis/properties.ts";
import { type Apply, join, type Plan } from "../../plan/operators.ts";
import { type Decline, decline } from "../rule.ts";
import { Correlation } from "./correlation.ts";
import { type DecorrelationOptions, joinOnDomain, Obstacle } from "./domain.ts";
import { pullUp } from "./pull-up.ts";

export { DECORRELATION_DECLINES } from "./domain.ts";

export function decorrelate(apply: Apply, options: DecorrelationOptions): Plan | Decline {
  const { type, input, query, guard } = apply;
  if (holdsCheck(query)) return decline("holds-check", "the subquery holds a check");
  const correlation = new Correlation(apply);
  if (correlation.values.size === 0) {
    return planCanFail(query) && !options.atAnyPrice
      ? decline("can-fail", "the subquery can fail, so it runs only once a row needs it")
      : join(type, input, query, guard);
  }
  try {
    return pullUp(apply, correlation) ?? joinOnDomain(apply, correlation, options);
  } catch (thrown) {
    if (thrown instanceof Obstacle)
      return decline(thrown.code, `the subquery runs for each row, because ${thrown.reason}`);
    throw thrown;
  }
}
