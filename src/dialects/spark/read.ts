/** Every plan in a text as trees of printed operators, whichever form it has. */
import type { EngineProfile } from "../engine-profile.ts";
import { countLineBreaks } from "../text.ts";
import { type Details, formattedOperatorId, isFormatted, readFormatted } from "./formatted.ts";
import { splitTreeLines } from "./lines.ts";
import { findPlanSections } from "./sections.ts";
import { isSimplified, parseSimplifiedTrees } from "./simplified.ts";
import { engineFor, readTree, type TextNode, type TextTree } from "./tree.ts";

export interface TextPlan {
  readonly form: "simple" | "formatted" | "simplified";
  readonly engine: EngineProfile;
  /** The plan's own tree, then those that formatted mode prints apart for its subqueries. */
  readonly trees: readonly TextTree[];
  readonly details: Details;
}

const NO_DETAILS: Details = new Map();

/** What a `ReusedExchange` and its target both end with. An id that a test has masked as `x` is ignored. */
const EXCHANGE_ID = { simple: /\[(?:plan_id=|id=#)(\d+)\]$/, simplified: /(?:^| )#(\d+)$/ };

function linkReuses({ form, trees, details }: TextPlan): void {
  const nodes = trees.flatMap((tree) => tree.nodes);
  const reusers = nodes.filter(({ name }) => name === "ReusedExchange");
  if (reusers.length === 0) return;
  const exchangeKey = ({ source, args }: TextNode): string | undefined =>
    form === "formatted" ? formattedOperatorId(source) : EXCHANGE_ID[form].exec(args)?.[1];
  const exchanges = nodes.filter(({ name }) => name.includes("Exchange") && name !== "ReusedExchange");
  const targets = new Map(exchanges.reverse().map((node) => [exchangeKey(node), node]));
  for (const node of reusers) {
    const key = form === "formatted" ? details.get(exchangeKey(node) ?? "")?.[0].reuses : exchangeKey(node);
    if (key !== undefined) node.reuses = targets.get(key);
  }
}

function plansIn(text: string, source: string): TextPlan[] {
  const simplified = isSimplified(text) ? parseSimplifiedTrees(text) : [];
  if (simplified.length > 0) {
    return simplified.map((tree) => ({
      form: "simplified",
      engine: engineFor(tree.lines),
      trees: [tree],
      details: NO_DETAILS,
    }));
  }
  let counted = { at: 0, line: 1 };
  return findPlanSections(text).map((section) => {
    counted = { at: section.start, line: counted.line + countLineBreaks(source, counted.at, section.start) };
    if (isFormatted(text, section)) return { form: "formatted", ...readFormatted(text, section, counted.line) };
    const lines = splitTreeLines(text, section, counted.line);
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
