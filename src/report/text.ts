/** The text output of `rowless explain`. */

import { counted, printable } from "../common/source.ts";
import { coverageOf, standingsOf } from "../optimizer/layout/coverage.ts";
import { shownDeclines } from "../optimizer/trace.ts";
import { analysesOf, estimatesOf } from "./analysis.ts";
import { analysisText } from "./analysis-text.ts";
import { type Compiled, type CompiledPlan, formatPlanLocation, planAsRun } from "./compiled.ts";
import { type Facts, factsOf, rankSavings, type Saving } from "./facts.ts";
import { causesInPlan, shareText } from "./fallbacks/causes.ts";
import { byCost } from "./fallbacks/cost.ts";
import { causeText, predictedText } from "./fallbacks/text.ts";
import { explainLines, type Line } from "./lines.ts";
import { beforeAndAfter, pane } from "./panes.ts";
import { type Colors, type Screen, shown, wrapLine } from "./screen.ts";
import { formatSteps } from "./steps.ts";
import { verdictOf } from "./verdict.ts";

/** A heading, then each distinct entry once with its count, in the order in which they first came. */
function section(heading: string, entries: readonly string[], { columns, colors }: Screen): string[] {
  if (entries.length === 0) return [];
  const counts = new Map<string, number>();
  for (const entry of entries) counts.set(entry, (counts.get(entry) ?? 0) + 1);
  const lines = [...counts].flatMap(([entry, count]) =>
    wrapLine("  ", count > 1 ? `${entry} ${colors.dim(`×${count}`)}` : entry, columns),
  );
  return [colors.underline(heading)].concat(lines);
}

function transitionCount(before: readonly Line[], after: readonly Line[], { bold, green }: Colors): string {
  const [from, to] = [before, after].map((lines) => lines.filter((line) => line.transition).length);
  const text = bold(`transitions ${from} → ${to}`);
  return to < from ? green(text) : text;
}

/** The root causes in an engine's plan. Each reason is as the engine gave it, with its columns. */
export function fallbackTexts(plan: CompiledPlan): string[] {
  if (!plan.profile.diagnose) return [];
  const all = causesInPlan(plan);
  const { native } = coverageOf(standingsOf(planAsRun(plan), plan.profile));
  const kind = plan.exemption ? `that ${plan.exemption}` : native === 0 ? "with no native operator" : undefined;
  const listed = all.filter(({ isExplained }) => isExplained || !kind);
  const rest = all.reduce((sum, cause) => sum + (cause.isExplained || !kind ? 0 : cause.operators.length), 0);
  const summary = rest > 0 ? [`a plan ${kind}${rest > 1 ? ` (${counted(rest, "operator")})` : ""}`] : [];
  return listed
    .sort((a, b) => byCost(a, b) || b.operators.length - a.operators.length)
    .map(({ subject, operators, remedy, reason: cause }) => {
      const given = new Set(operators.flatMap((node) => (node.kind === "Foreign" && node.reason) || []));
      const reason = given.size > 0 ? [...given].join("; ") : cause;
      const size = operators.length > 1 ? ` (${counted(operators.length, "operator")})` : "";
      return causeText({ subject, reason }) + size + (remedy === null ? "" : `; remedy: ${printable(remedy)}`);
    })
    .concat(summary);
}

export const savingText = ({ operator, twin, occurrences, saves }: Saving): string =>
  `${shown(operator)}${twin ? ` → ${shown(twin)}` : ""}: ${counted(saves, "transition")}, in ${counted(occurrences, "place")}`;

/** Names are listed once each, since a group of a thousand row operators has only a few kinds. */
export function islandText(names: readonly string[]): string {
  const kinds = shown([...new Set(names)].join(", "));
  return names.length > 1 ? `${names.length} operators: ${kinds}` : kinds;
}

interface TextOptions {
  readonly steps?: boolean;
  /** The one rule whose steps are shown. */
  readonly stepsOf?: string;
}

/** The plans before and after, each once. The plan after has its estimates and measurements, if there are any. */
function planParagraphs(plan: CompiledPlan, before: Line[], after: Line[], screen: Screen): string[][] {
  const { trace, measured } = plan;
  const isChanged = trace.fired.length > 0;
  const name = isChanged ? "after" : "before and after";
  const figures = analysisText(name, after, estimatesOf(plan), measured && analysesOf(trace.after, measured), screen);
  if (!isChanged) return [figures.length > 0 ? figures : pane(name, before, screen.columns, screen.colors)];
  if (figures.length === 0) return [beforeAndAfter(before, after, screen)];
  return [pane("before", before, screen.columns, screen.colors), figures];
}

function paragraphsOf(plan: CompiledPlan, facts: Facts, screen: Screen, { steps, stepsOf }: TextOptions): string[][] {
  const { trace, profile } = plan;
  const { colors } = screen;
  const before = explainLines(trace.before, profile, "aliases");
  const after = explainLines(trace.after, profile, "aliases");
  const fired = trace.fired.map(({ rule }) => shown(rule));
  const declined = shownDeclines(trace).map(
    ({ rule, code, reason }) => `${shown(rule)} ${colors.yellow(`[${shown(code)}]`)}: ${shown(reason)}`,
  );
  const causes = facts.causes.map(({ transition, reason, fallback, rows }) => {
    const why = fallback && !reason.includes(fallback) ? ` (${shown(fallback)})` : "";
    return `${colors.red(shown(transition))}: ${shown(reason)}${why}${rows === null ? "" : ` (${counted(rows, "row")})`}`;
  });
  const hidden = facts.hidden.map(({ operator, reason }) =>
    shown(reason.startsWith(operator) ? reason : `${operator}: ${reason}`),
  );
  const missing = verdictOf(plan)
    .filter(({ code }) => code === "missing")
    .map(({ message }) => shown(message));
  return [
    ...planParagraphs(plan, before, after, screen),
    ...(steps || stepsOf !== undefined ? formatSteps(plan, screen, stepsOf) : []),
    [
      transitionCount(before, after, colors),
      ...(profile.diagnose ? [colors.bold(shareText(facts.coverage) + predictedText(plan.prediction))] : []),
    ],
    section("fallbacks", fallbackTexts(plan), screen),
    section("transitions missing before", missing, screen),
    section("transitions left", causes, screen),
    section("hidden transitions, not counted", hidden, screen),
    section("row islands", facts.islands.map(islandText), screen),
    section("offloading would save", facts.offload.map(savingText), screen),
    fired.length > 0 ? section("rules fired", fired, screen) : ["no rule fired"],
    section("rules declined", declined, screen),
    section("notes", plan.notes.map(shown), screen),
  ];
}

export function explanationTextOfAll(all: readonly Compiled[], screen: Screen, options: TextOptions = {}): string {
  const plans = all.flatMap(({ source, plans }) => plans.map((plan) => ({ plan, source, facts: factsOf(plan) })));
  if (plans.length === 0) return "The input has no query, insert or plan to explain.\n";
  const paragraphs = plans.flatMap(({ plan, source, facts }, i) => {
    const file = all.length > 1 ? `${shown(source.file ?? "<input>")}, ` : "";
    const title = screen.colors.inverse(`plan ${i + 1} of ${plans.length}, ${file}${formatPlanLocation(plan)}`);
    return [plans.length > 1 || file || plan.execution ? [title] : []].concat(
      paragraphsOf(plan, facts, screen, options),
    );
  });
  if (plans.length > 1) {
    const savings = rankSavings(plans.flatMap(({ facts }) => facts.offload)).map(savingText);
    paragraphs.push(section(`offloading would save, in all ${plans.length} plans`, savings, screen));
  }
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}
