/** What the page's script is given. A plan is stored once, and each step as its edits. */
import { diffArrays } from "diff";
import { findingsOf } from "../../optimizer/layout/findings.ts";
import { countTransitions } from "../../optimizer/layout/transitions.ts";
import type { Plan } from "../../plan/operators.ts";
import { shown } from "../screen.ts";
import { reasonsOf, type Shape, shapesOf, type Titled, type Tone } from "./shapes.ts";

/** It has a count of inputs and no depth, or an operator that goes away would change every line under it. */
type Label = readonly [op: string, detail: string, layout: string, tone: Tone, inputs: number];

/** `at` is a position in the plan before any of the step's edits. */
type Edit = readonly [at: number, removed: number, added: readonly number[]];

type Tally = readonly (readonly [text: string, count: number])[];

export interface PagePlan {
  readonly title: string;
  readonly engine: string;
  readonly labels: readonly Label[];
  /** Positions in `labels`, each operator before its inputs. */
  readonly before: readonly number[];
  /** From before to after at once. */
  readonly edits: readonly Edit[];
  readonly steps: readonly { readonly rules: Tally; readonly edits: readonly Edit[] }[];
  /** For before and for after, by the transition's position. */
  readonly causes: readonly Record<number, string>[];
  readonly transitions: readonly number[];
  readonly sections: readonly (readonly [heading: string, entries: Tally])[];
}

/** Each step prints the whole plan to compare it. Past this many lines in all, a step covers several firings. */
const MAX_LINES_COMPARED = 100_000;

/** Past this many changed lines, the search for the shortest diff is given up. */
const MAX_DIFF_LENGTH = 2000;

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
  return Array.from(counts, ([text, count]) => [shown(text), count]);
}

export function pagePlanOf({ title, plan }: Titled): PagePlan {
  const { trace, profile } = plan;
  const labels: Label[] = [];
  const known = new Map<string, number>();
  const numbered = (shapes: readonly Shape[]): number[] => {
    const inputs = new Uint32Array(shapes.length);
    for (const { parent } of shapes) if (parent >= 0) inputs[parent]++;
    return shapes.map(({ op, detail, layout, tone }, i) => {
      const label: Label = [op, detail, layout, tone, inputs[i]];
      const key = label.join("\n");
      const number = known.get(key) ?? labels.push(label) - 1;
      known.set(key, number);
      return number;
    });
  };
  const side = (root: Plan): { lines: number[]; causes: Record<number, string> } => {
    const shapes = shapesOf(root, profile);
    const reasons = reasonsOf(root, profile);
    const causes = shapes.flatMap(({ node }, i) => (reasons.has(node) ? [[i, reasons.get(node)]] : []));
    return { lines: numbered(shapes), causes: Object.fromEntries(causes) };
  };

  const before = side(trace.before);
  const after = side(trace.after);
  const { fired } = trace;
  const stride = Math.ceil((fired.length * Math.max(before.lines.length, after.lines.length)) / MAX_LINES_COMPARED);
  const steps: PagePlan["steps"][number][] = [];
  let previous = before.lines;
  for (let from = 0; from < fired.length; from += stride) {
    const firings = fired.slice(from, from + stride);
    const isLast = from + stride >= fired.length;
    const next = isLast ? after.lines : numbered(shapesOf(firings[firings.length - 1].plan(), profile));
    steps.push({ rules: tally(firings.map(({ rule }) => rule)), edits: editsBetween(previous, next) });
    previous = next;
  }

  const missing = findingsOf(trace.before, profile).filter(({ code }) => code === "missing");
  return {
    title,
    engine: profile.name,
    labels,
    before: before.lines,
    edits: editsBetween(before.lines, after.lines),
    steps,
    causes: [before.causes, after.causes],
    transitions: [countTransitions(trace.before, profile), countTransitions(trace.after, profile)],
    sections: [
      ["Notes", tally(plan.notes)],
      ["Transitions missing before", tally(missing.map(({ message }) => message))],
      ["Rules fired", tally(fired.map(({ rule }) => rule))],
      ["Rules declined", tally(trace.declined.map(({ rule, code, reason }) => `${rule} [${code}]: ${reason}`))],
    ],
  };
}
