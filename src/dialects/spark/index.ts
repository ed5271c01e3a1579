/** The plan text of Spark, and of the engines that plug into it. */

import type { Plan } from "../../plan/operators.ts";
import type { EngineDialect, EnginePlans } from "../dialect.ts";
import { applyEdits } from "../text.ts";
import { fold, unfold } from "./box.ts";
import { classify } from "./classify.ts";
import { isTranscript, looksLikeSpark, resemblesSpark } from "./detect.ts";
import { enginePlanOf } from "./engine-plan.ts";
import { formattedOperatorId } from "./formatted.ts";
import { SPARK } from "./operators.ts";
import { unwrapPaste } from "./paste.ts";
import { readTextPlans, type TextPlan } from "./read.ts";
import { reasonsAloneIn } from "./reasons/alone.ts";
import { statedReasonsIn } from "./reasons/stated.ts";
import { textEditsFor } from "./text-edits.ts";
import type { TextNode } from "./tree.ts";
import { withoutVolatile } from "./volatile.ts";

const LACKS_DETAILS = "some operators have no detail block, so the text may be cut off and lack subqueries";

function lacksDetails({ form, details }: TextPlan, counted: Iterable<TextNode>): boolean {
  if (form !== "formatted") return false;
  return Array.from(counted, ({ source }) => formattedOperatorId(source)).some(
    (id) => id && id !== "unknown" && !details.has(id),
  );
}

export const SPARK_DIALECT: EngineDialect = {
  detect: looksLikeSpark,
  detectAfterSql: isTranscript,
  resembles: resemblesSpark,
  unwrap: unwrapPaste,
  read: readSparkPlans,
  takesMasks: false,
  withoutVolatile,
};

function initialPlanOf({ trees }: TextPlan): (() => Plan) | undefined {
  const root = trees[0].root.markers?.initial?.root;
  return root && (() => classify(root, SPARK, new Map()));
}

function readSparkPlans(source: string): EnginePlans {
  const reasons = reasonsAloneIn(source);
  if (reasons) return { plans: [reasons], print: () => source };
  const { text, rows } = unfold(source);
  let row = 0;
  const found = readTextPlans(text, source).map((read, i, all) => {
    const { root } = read.trees[0];
    const planOffset = (at: number): number | undefined => all[at]?.trees[0].root.source.at;
    // An engine logs its reasons ahead of the plan, and appends others to it.
    const before = text.slice(planOffset(i - 1) ?? 0, root.source.at);
    const after = text.slice(root.source.at, planOffset(i + 1));
    const stated = statedReasonsIn(i + 1 < all.length ? before : `${before}\n${after}`, after, before);
    while (row < rows.length && rows[row].end < root.source.at) row++;
    const box = row < rows.length && rows[row].start <= root.source.at ? rows[row] : undefined;
    return { read, box, ...enginePlanOf(root, read.engine, stated) };
  });

  const print = (after: readonly Plan[]): string => {
    const edits = found.flatMap(({ read, origins, box, plan }, i) => {
      if (after[i] === plan) return [];
      const changes = textEditsFor(after[i], read, origins, text);
      return box ? fold(changes, source, box) : changes;
    });
    return applyEdits(source, edits);
  };

  const plans = found.map(({ read, origins, plan, profile, line, notes = [], reportNotes, exemption }) => ({
    plan,
    profile,
    line,
    notes: lacksDetails(read, origins.values()) ? [...notes, LACKS_DETAILS] : notes,
    reportNotes,
    initial: initialPlanOf(read),
    exemption,
  }));
  return { plans, print };
}
