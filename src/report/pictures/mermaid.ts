/** `explain --format mermaid`: one flowchart, within the limits that Mermaid renders by default. */

import { clip } from "../../common/source.ts";
import type { Profile } from "../../optimizer/layout/profile.ts";
import type { Plan } from "../../plan/operators.ts";
import type { Compiled } from "../compiled.ts";
import { titledPlans } from "../compiled.ts";
import { shown } from "../screen.ts";
import { NO_PLANS, type Shape, shapesOf, type Tone, transitionReasons } from "./shapes.ts";

/** Mermaid's `maxTextSize` and `maxEdges`. */
const MAX_CHARACTERS = 50_000;
const MAX_EDGES = 500;

const MAX_PLANS = 10;
const MAX_LABEL_LENGTH = 60;

const STYLES: Record<Tone | "folded", string> = {
  arrow: "fill:#dfeafb,stroke:#1a5fc4,color:#1c2330",
  foreign: "fill:#ebe2f9,stroke:#7440c4,color:#1c2330",
  rows: "fill:#fcecc8,stroke:#8f5700,color:#1c2330",
  unknown: "fill:#e8eaee,stroke:#566173,color:#1c2330",
  transition: "fill:#c4283c,stroke:#c4283c,color:#ffffff",
  folded: "fill:#ffffff,stroke:#566173,color:#566173,stroke-dasharray:4",
};

/**
 * A label is read as Mermaid, Markdown and HTML in turn, so all but plain characters become entities. Mermaid finds
 * `direction TB` even inside quotes.
 */
const escapeLabel = (text: string): string =>
  clip(text, MAX_LABEL_LENGTH).replace(/[^\p{L}\p{N} ,()]|(?<=direction) /gu, (char) => `#${char.codePointAt(0)};`);

interface Tree {
  readonly shapes: readonly Shape[];
  readonly reasons: ReadonlyMap<Plan, string>;
  /** Positions, with the root first, then transitions with the operators on either side, then the rest by depth. */
  readonly ranked: readonly number[];
}

function buildDiagramTree(plan: Plan, profile: Profile): Tree {
  const shapes = shapesOf(plan, profile);
  const depths: number[] = [];
  for (const { parent } of shapes) depths.push(parent < 0 ? 0 : depths[parent] + 1);
  const crossings = shapes.flatMap(({ tone, parent }, i) =>
    tone === "transition" ? [i, Math.max(parent, 0), i + 1] : [],
  );
  const shallowFirst = Array.from(shapes.keys()).sort((a, b) => depths[a] - depths[b]);
  return {
    shapes,
    reasons: transitionReasons(plan, profile),
    ranked: [...new Set([0].concat(crossings, shallowFirst))],
  };
}

/** Draws the first `most` of the ranked operators. The rest under each of those become one box. */
function treeLines(id: string, title: string, { shapes, reasons, ranked }: Tree, most: number): string[] {
  const kept = new Set(ranked.slice(0, most));
  const count = shapes.filter(({ tone }) => tone === "transition").length;
  const lines = [`subgraph ${id}["${title}, ${count} transition${count === 1 ? "" : "s"}"]`, "direction BT"];
  const boxes: string[] = [];
  const folds = new Map<string, number>();
  for (const [i, { node, parent, op, detail, tone }] of shapes.entries()) {
    if (kept.has(i)) {
      boxes.push(`${id}_${i}`);
      const rest = [detail, reasons.get(node)].map((text) => (text ? `<br>${escapeLabel(text)}` : "")).join("");
      lines.push(`${boxes[i]}["<b>${escapeLabel(op)}</b>${rest}"]:::${tone}`);
      if (parent >= 0) lines.push(`${boxes[i]} --> ${boxes[parent]}`);
    } else {
      boxes.push(kept.has(parent) ? `${boxes[parent]}_more` : boxes[parent]);
      if (!folds.has(boxes[i])) lines.push(`${boxes[i]} --> ${boxes[parent]}`);
      folds.set(boxes[i], (folds.get(boxes[i]) ?? 0) + 1);
    }
  }
  for (const [box, size] of folds) lines.push(`${box}["${size} more operator${size === 1 ? "" : "s"}"]:::folded`);
  return lines.concat("end", `style ${id} fill:none,stroke:#9ba6b6`);
}

export function mermaidOf(compilations: readonly Compiled[]): string {
  const all = titledPlans(compilations);
  if (all.length === 0) return `flowchart LR\n  none["${NO_PLANS}"]\n`;
  const rewrittenFirst = all.toSorted(
    (a, b) => Math.sign(b.plan.trace.fired.length) - Math.sign(a.plan.trace.fired.length),
  );
  const chosen = new Set(rewrittenFirst.slice(0, MAX_PLANS));
  const drawn = all
    .filter((titled) => chosen.has(titled))
    .map(({ title, plan: { trace, profile } }) => ({
      prefix: all.length > 1 ? `${escapeLabel(shown(title.slice(-MAX_LABEL_LENGTH)))}, ` : "",
      before: buildDiagramTree(trace.before, profile),
      after: buildDiagramTree(trace.after, profile),
    }));
  const left = all.length - drawn.length;

  for (let most = MAX_EDGES; ; most = Math.floor(most * 0.75)) {
    const lines = drawn.flatMap(({ prefix, before, after }, i) =>
      treeLines(`before${i}`, `${prefix}before`, before, most).concat(
        treeLines(`after${i}`, `${prefix}after`, after, most),
        `before${i} ==> after${i}`,
      ),
    );
    if (left > 0) lines.push(`others["${left} more plan${left === 1 ? "" : "s"}, not drawn"]:::folded`);
    const edges = lines.filter((line) => /[-=]> /.test(line)).length;
    for (const [name, style] of Object.entries(STYLES)) lines.push(`classDef ${name} ${style}`);
    const text = `flowchart LR\n  ${lines.join("\n  ")}\n`;
    if (most === 1 || (edges < MAX_EDGES && text.length < MAX_CHARACTERS)) return text;
  }
}
