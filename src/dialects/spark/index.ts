/** Spark's simple-mode plan text. */
import type { Plan } from "../../plan/operators.ts";
import { type EnginePlans, profileOf } from "../engine.ts";
import { countLineBreaks } from "../text.ts";
import { classify } from "./classify.ts";
import { treeLinesOf } from "./lines.ts";
import { SPARK } from "./operators.ts";
import { printTree } from "./print.ts";
import { sectionsOf } from "./sections.ts";
import { readTree, type TextNode } from "./tree.ts";

export function readSparkPlans(text: string): EnginePlans {
  const origins = new Map<number, TextNode>();
  let counted = { at: 0, line: 1 };

  const found = sectionsOf(text).map((section) => {
    const { start } = section;
    counted = { at: start, line: counted.line + countLineBreaks(text, counted.at, start) };
    const lines = treeLinesOf(text, section, counted.line);
    const last = lines[lines.length - 1];
    const tree = readTree(lines, SPARK);
    return { start, end: last.at + last.body.length, tree, plan: classify(tree, SPARK, origins) };
  });

  const print = (after: readonly Plan[]): string => {
    let printed = "";
    let copied = 0;
    for (const [i, { start, end, tree, plan }] of found.entries()) {
      if (after[i] === plan) continue;
      printed += text.slice(copied, start) + printTree(after[i], tree, origins);
      copied = end;
    }
    return printed + text.slice(copied);
  };

  return { plans: found.map(({ plan }) => ({ plan, profile: profileOf(SPARK, plan.gives), line: plan.line })), print };
}
