/** `explain` for people. */
import { causesOf } from "../layout/causes.ts";
import { findingsOf } from "../layout/findings.ts";
import { operatorName } from "../plan/foreign.ts";
import type { Compiled, CompiledPlan } from "./compiled.ts";
import { type Line, linesOf } from "./lines.ts";
import { beforeAndAfter } from "./panes.ts";
import { type Colors, type Screen, shown, wrapped } from "./screen.ts";
import { stepsOf } from "./steps.ts";

/** A heading, then each distinct entry once with its count, in the order in which they first came. */
function section(heading: string, entries: readonly string[], { columns, colors }: Screen): string[] {
  if (entries.length === 0) return [];
  const counts = new Map<string, number>();
  for (const entry of entries) counts.set(entry, (counts.get(entry) ?? 0) + 1);
  const lines = [...counts].flatMap(([entry, count]) =>
    wrapped("  ", count > 1 ? `${entry} ${colors.dim(`×${count}`)}` : entry, columns),
  );
  return [colors.underline(heading)].concat(lines);
}

function transitionCount(before: readonly Line[], after: readonly Line[], { bold, green }: Colors): string {
  const [from, to] = [before, after].map((lines) => lines.filter((line) => line.transition).length);
  const text = bold(`transitions ${from} → ${to}`);
  return to < from ? green(text) : text;
}

function paragraphsOf(plan: CompiledPlan, screen: Screen, steps: boolean): string[][] {
  const { trace, profile } = plan;
  const { colors } = screen;
  const [before, after] = [linesOf(trace.before, profile), linesOf(trace.after, profile)];
  const fired = trace.fired.map(({ rule }) => shown(rule));
  const declined = trace.declined.map(
    ({ rule, code, reason }) => `${shown(rule)} ${colors.yellow(`[${shown(code)}]`)}: ${shown(reason)}`,
  );
  const causes = causesOf(trace.after, profile).map(
    ({ transition, reason }) => `${colors.red(shown(operatorName(transition)))}: ${shown(reason)}`,
  );
  const missing = findingsOf(trace.before, profile)
    .filter(({ code }) => code === "missing")
    .map(({ message }) => shown(message));
  return [
    beforeAndAfter(before, after, screen),
    ...(steps ? stepsOf(plan, screen) : []),
    [transitionCount(before, after, colors)],
    section("transitions missing before", missing, screen),
    section("transitions left", causes, screen),
    fired.length > 0 ? section("rules fired", fired, screen) : ["no rule fired"],
    section("rules declined", declined, screen),
  ];
}

export function explanationText({ plans }: Compiled, screen: Screen, { steps = false } = {}): string {
  if (plans.length === 0) return "The input has no query, insert or plan to explain.\n";
  const title = ({ line }: CompiledPlan, i: number): string[] =>
    plans.length > 1 ? [screen.colors.inverse(`plan ${i + 1} of ${plans.length}, line ${line}`)] : [];
  return plans
    .flatMap((plan, i) => [title(plan, i)].concat(paragraphsOf(plan, screen, steps)))
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}
