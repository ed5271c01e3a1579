import { counted, grouped } from "../common/source.ts";
import { recordedOf } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";

/** The rows and time that an event log has for an operator, as words. Empty if it has neither. */
export function recordedText(node: Plan): string {
  const { rows, time } = recordedOf(node) ?? {};
  const spent = time && `${time.metric} ${grouped(Math.round(time.milliseconds * 10) / 10)} ms`;
  return [rows === undefined ? undefined : counted(rows, "row"), spent].filter(Boolean).join(", ");
}
