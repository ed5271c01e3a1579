/** The data that the HTML page's script receives. A plan is stored once, and each step as its edits. */

import { diffArrays } from "diff";
import { clip, counted, grouped, printable } from "../../common/source.ts";
import { standingsOf } from "../../optimizer/layout/coverage.ts";
import { findingsOf } from "../../optimizer/layout/findings.ts";
import { countTransitions } from "../../optimizer/layout/transitions.ts";
import { shownDeclines } from "../../optimizer/trace.ts";
import type { Plan } from "../../plan/operators.ts";
import { analysesOf, estimatesOf, marksOf } from "../analysis.ts";
import { type Compiled, type CompiledPlan, formatPlanLocation, type Unread } from "../compiled.ts";
import { factsOf } from "../facts.ts";
import { percentOf, shareText } from "../fallbacks/causes.ts";
import { descriptionText, pathEnd } from "../fallbacks/places.ts";
import { recordedText } from "../recorded.ts";
import { shown } from "../screen.ts";
import { fallbackTexts, islandText, savingText } from "../text.ts";
import { type OverviewData, overviewDataOf } from "./overview-data.ts";
import { fallbackCauses, type Shape, shapesOf, type Tone, transitionReasons } from "./shapes.ts";

/**
 * It has a count of inputs and no depth, or an operator that goes away would change every line under it. `whole` is
 * there if `detail` is clipped.
 */
type Label = readonly [op: string, detail: string, layout: string, tone: Tone, inputs: number, whole?: string];

/** `at` is a position in the plan before any of the step's edits. */
type Edit = readonly [at: number, removed: number, added: readonly number[]];

type Tally = readonly (readonly [text: string, count: number])[];

/** The annotations beside an operator: why a transition is there, why an operator fell back, and what it did. */
interface Remark {
  readonly cause?: string | undefined;
  readonly fallback?: string | undefined;
  /** For the list of fallbacks: the operator's cause, or the operator that it follows. */
  readonly listed?: string | undefined;
  readonly figures?: string | undefined;
}

interface PagePlan {
  readonly title: string;
  readonly engine: string;
  readonly labels: readonly Label[];
  /** Positions in `labels`, each operator before its inputs. */
  readonly before: readonly number[];
  /** The edits that turn the original plan into the final plan in one step. */
  readonly edits: readonly Edit[];
  readonly steps: readonly { readonly rules: Tally; readonly edits: readonly Edit[] }[];
  /** For before and for after, by the operator's position. */
  readonly remarks: readonly Record<number, Remark>[];
  /** The side whose transitions and fallbacks are listed: an engine's plan as it ran, or rowless's as it will. */
  readonly listedSide: "before" | "after";
  readonly transitions: readonly number[];
  readonly share: string;
  /** A rank for sorting plans. A lower rank is a worse plan. */
  readonly standing: number;
  readonly sections: readonly (readonly [heading: string, entries: Tally])[];
}

export interface PageOptions {
  readonly unread?: readonly Unread[];
  readonly opensOnCauses?: boolean;
}

export interface PageData extends OverviewData {
  readonly plans: readonly PagePlan[];
  readonly unread: readonly string[];
  readonly hasOverview: boolean;
}

/** Each step prints the whole plan to compare it. Past this many lines in all, a step covers several firings. */
const MAX_LINES_COMPARED = 100_000;

/** Past this many changed lines, the search for the shortest diff is given up. */
const MAX_DIFF_LENGTH = 2000;

/** The most of an operator's arguments that a reader can open. */
const MAX_WHOLE_LENGTH = 100_000;

function editsBetween(before: number[], after: number[]): Edit[] {
  const changes = diffArrays(before, after, { maxEditLength: MAX_DIFF_LENGTH });
  if (!changes) return [[0, before.length, after]];
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of changes) {
    if (added) edits.push([at, 0, value]);
    else if (removed) edits.push([at, value.length, []]);
    if (!added) at += value.length;
  }
  return edits;
}

function tally(texts: readonly string[]): Tally {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return Array.from(counts, ([text, count]) => [printable(clip(text, 2000)), count]);
}

/** Numbers each distinct line. Two lines are the same only if all their arguments are. */
class Labels {
  readonly all: Label[] = [];
  readonly #numbers = new Map<string, number>();

  numbered(shapes: readonly Shape[]): number[] {
    const inputs = new Uint32Array(shapes.length);
    for (const { parent } of shapes) if (parent >= 0) inputs[parent]++;
    return shapes.map(({ op, detail, wholeDetail, layout, tone }, i) => {
      const key = [op, layout, tone, inputs[i], wholeDetail].join("\n");
      if (!this.#numbers.has(key)) {
        const whole = printable(clip(wholeDetail, MAX_WHOLE_LENGTH));
        this.#numbers.set(key, this.all.length);
        this.all.push(
          whole === detail ? [op, detail, layout, tone, inputs[i]] : [op, detail, layout, tone, inputs[i], whole],
        );
      }
      return this.#numbers.get(key) ?? 0;
    });
  }
}

function metricsFormatter(plan: CompiledPlan, root: Plan): (node: Plan) => string {
  const isAfter = root === plan.trace.after;
  const analyses = isAfter && plan.measured ? analysesOf(root, plan.measured) : undefined;
  const estimates = isAfter ? estimatesOf(plan) : undefined;
  const marks = marksOf(estimates, analyses);
  return (node) => {
    const analysis = analyses?.get(node);
    const estimate = estimates?.get(node);
    const counts = Object.entries(analysis?.counts ?? {}).map(([label, count]) => `${label}: ${grouped(count)}`);
    const parts = [
      marks.has(node) && `◀ ${marks.get(node)}`,
      recordedText(node),
      analysis && `${counted(analysis.rows, "row")}, ${analysis.milliseconds.toFixed(2)} ms`,
      estimate !== undefined && `estimated ${grouped(estimate)}`,
      ...counts,
    ];
    return parts.filter(Boolean).join(", ");
  };
}

function remarksOn(shapes: readonly Shape[], plan: CompiledPlan): Record<number, Remark> {
  const root = shapes[0].node;
  const reasons = transitionReasons(root, plan.profile);
  const standings = standingsOf(root, plan.profile);
  const causes = fallbackCauses(root, plan.profile);
  const figures = metricsFormatter(plan, root);
  const remarks: Record<number, Remark> = {};
  for (const [i, { node }] of shapes.entries()) {
    const reason = node.kind === "Foreign" ? node.reason : undefined;
    const fallback = standings.get(node) === false ? printable(clip(reason ?? "", 2000)) : undefined;
    const remark = {
      cause: reasons.get(node),
      fallback,
      listed: causes.get(node),
      figures: figures(node) || undefined,
    };
    if (Object.values(remark).some((value) => value !== undefined)) remarks[i] = remark;
  }
  return remarks;
}

function buildPageSteps(
  { trace: { fired }, profile }: CompiledPlan,
  labels: Labels,
  before: number[],
  after: number[],
): PagePlan["steps"] {
  const stride = Math.ceil((fired.length * Math.max(before.length, after.length)) / MAX_LINES_COMPARED);
  const steps: PagePlan["steps"][number][] = [];
  let previous = before;
  for (let from = 0; from < fired.length; from += stride) {
    const firings = fired.slice(from, from + stride);
    const isLast = from + stride >= fired.length;
    const next = isLast ? after : labels.numbered(shapesOf(firings[firings.length - 1].plan(), profile));
    steps.push({ rules: tally(firings.map(({ rule }) => rule)), edits: editsBetween(previous, next) });
    previous = next;
  }
  return steps;
}

/** An execution is titled by its description, and a long path by its end. */
function titleOf({ source, plans }: Compiled, plan: CompiledPlan): string {
  const { execution, application } = plan;
  const path = pathEnd(source.file ?? "input");
  if (!execution) return plans.length > 1 ? `${path}, ${formatPlanLocation(plan)}` : path;
  const place = `${path}, ${formatPlanLocation(plan)}`;
  return [descriptionText(execution.description), clip(application ?? "", 40), place].filter(Boolean).join(" · ");
}

function pagePlanOf(title: string, plan: CompiledPlan): PagePlan {
  const { trace, profile } = plan;
  const labels = new Labels();
  const sides = [trace.before, trace.after].map((root) => shapesOf(root, profile));
  const [before, after] = sides.map((shapes) => labels.numbered(shapes));
  const facts = factsOf(plan);
  const missing = findingsOf(plan.prediction ? trace.after : trace.before, profile).filter(
    ({ code }) => code === "missing",
  );
  return {
    title: shown(title),
    engine: profile.name,
    before,
    edits: editsBetween(before, after),
    steps: buildPageSteps(plan, labels, before, after),
    labels: labels.all,
    remarks: sides.map((shapes) => remarksOn(shapes, plan)),
    listedSide: profile.printed && !plan.prediction ? "before" : "after",
    transitions: [countTransitions(trace.before, profile), countTransitions(trace.after, profile)],
    share: plan.exemption ? `the plan ${plan.exemption}` : shareText(facts.coverage),
    standing: plan.exemption ? 101 : percentOf(facts.coverage),
    sections: [
      ["Causes of fallbacks", tally(fallbackTexts(plan))],
      ["Offloading would save", tally(facts.offload.map(savingText))],
      ["Row islands", tally(facts.islands.map(islandText))],
      ["Hidden transitions, not counted", tally(facts.hidden.map(({ reason }) => reason))],
      ["Notes", tally(plan.notes)],
      ["Transitions missing before", tally(missing.map(({ message }) => message))],
      ["Rules fired", tally(trace.fired.map(({ rule }) => rule))],
      ["Rules declined", tally(shownDeclines(trace).map(({ rule, code, reason }) => `${rule} [${code}]: ${reason}`))],
    ],
  };
}

export function pageDataOf(
  compilations: readonly Compiled[],
  { unread = [], opensOnCauses = false }: PageOptions,
): PageData {
  const plans = compilations.flatMap((each) => each.plans);
  return {
    ...overviewDataOf(compilations, plans),
    plans: compilations.flatMap((each) => each.plans.map((plan) => pagePlanOf(titleOf(each, plan), plan))),
    unread: unread.map(({ file, message }) => shown(`${file}: ${message}`)),
    hasOverview: opensOnCauses || plans.length > 1,
  };
}
