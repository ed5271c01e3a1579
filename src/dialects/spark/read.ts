/** Every plan in a text as trees of printed operators, whichever form it has. */
import type { EngineProfile } from "../engine-profile.ts";
import { countLineBreaks } from "../text.ts";
import { type Details, idOf, isFormatted, readFormatted } from "./formatted.ts";
import { treeLinesOf } from "./lines.ts";
import { sectionsOf } from "./sections.ts";
import { isSimplified, simplifiedTreesOf } from "./simplified.ts";
import { engineFor, readTree, type TextNode, type TextTree } from "./tree.ts";

export interface TextPlan {
  readonly form: "simple" | "formatted" | "simplified";
  readonly engine: EngineProfile;
  /** The plan's own tree, then those that formatted mode prints apart for its subqueries. */
  readonly trees: readonly TextTree[];
  readonly details: Details;
}

const NO_DETAILS: Details = new Map();

/** What a `ReusedExchange` and its target both end with. An id that a test has masked as `x` says nothing. */
const EXCHANGE_ID = { simple: /\[(?:plan_id=|id=#)(\d+)\]$/, simplified: /(?:^| )#(\d+)$/ };

function linkReuses({ form, trees, details }: TextPlan): void {
  const nodes = trees.flatMap((tree) => tree.nodes);
  const reusers = nodes.filter(({ name }) => name === "ReusedExchange");
  if (reusers.length === 0) return;
  const keyOf = ({ source, args }: TextNode): string | undefined =>
    form === "formatted" ? idOf(source) : EXCHANGE_ID[form].exec(args)?.[1];
  const exchanges = nodes.filter(({ name }) => name.includes("Exchange") && name !== "ReusedExchange");
  const targets = new Map(exchanges.reverse().map((node) => [keyOf(node), node]));
  for (const node of reusers) {
    const key = form === "formatted" ? details.get(keyOf(node) ?? "")?.[0].reuses : keyOf(node);
    if (key !== undefined) node.reuses = targets.get(key);
  }
}

function plansIn(text: string, source: string): TextPlan[] {
  const simplified = isSimplified(text) ? simplifiedTreesOf(text) : [];
  if (simplified.length > 0) {
    return simplified.map((tree) => ({
      form: "simplified",
      engine: engineFor(tree.lines),
      trees: [tree],
      details: NO_DETAILS,
    }));
  }
  let counted = { at: 0, line: 1 };
  return sectionsOf(text).map((section) => {
    counted = { at: section.start, line: counted.line + countLineBreaks(source, counted.at, section.start) };
    if (isFormatted(text, section)) return { form: "formatted", ...readFormatted(text, section, counted.line) };
    const lines = treeLinesOf(text, section, counted.line);
    const engine = engineFor(lines);
    return { form: "simple", engine, trees: [readTree(lines, engine)], details: NO_DETAILS };
  });
}

/** `text` is `source` with its boxes unfolded. */
export function readTextPlans(text: string, source: string): TextPlan[] {
  const plans = plansIn(text, source);
  for (const plan of plans) linkReuses(plan);
  return plans;
}
