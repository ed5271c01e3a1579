/** The plan text of Spark, and of the engines that plug into it. */
import type { Plan } from "../../plan/operators.ts";
import type { EngineDialect, EnginePlans } from "../dialect.ts";
import { profileOf } from "../engine-profile.ts";
import { applyEdits } from "../text.ts";
import { fold, unfold } from "./box.ts";
import { classify } from "./classify.ts";
import { isTranscript, looksLikeSpark } from "./detect.ts";
import { idOf } from "./formatted.ts";
import { readTextPlans, type TextPlan } from "./read.ts";
import { textEditsFor } from "./text-edits.ts";
import type { TextNode } from "./tree.ts";
import { withoutVolatile } from "./volatile.ts";

const HOW_TO_RUN =
  "call collect() on the DataFrame and then explain() on the same one, or set spark.sql.adaptive.enabled=false";

function notesOn({ form, trees, details }: TextPlan, counted: Iterable<TextNode>): string[] {
  const notes = new Set<string>();
  for (const node of counted) {
    if (node.name === "AdaptiveSparkPlan" && node.args.includes("isFinalPlan=false")) {
      const subject = node === trees[0].root ? "this" : "a nested";
      const state = node.markers ? "not finished, so it may lack transitions" : "not run, so it has no transitions yet";
      notes.add(`${subject} adaptive plan has ${state}; to get the final plan, ${HOW_TO_RUN}`);
    }
    const id = form === "formatted" ? idOf(node.source) : undefined;
    if (id !== undefined && id !== "unknown" && !details.has(id)) {
      notes.add("some operators have no detail block, so the text may be cut off and lack subqueries");
    }
  }
  return [...notes];
}

export const SPARK_DIALECT: EngineDialect = {
  detect: looksLikeSpark,
  detectAfterSql: isTranscript,
  read: readSparkPlans,
  takesMasks: false,
  withoutVolatile,
};

function readSparkPlans(source: string): EnginePlans {
  const { text, rows } = unfold(source);
  let row = 0;
  const found = readTextPlans(text, source).map((read) => {
    const origins = new Map<number, TextNode>();
    const { root } = read.trees[0];
    while (row < rows.length && rows[row].end < root.source.at) row++;
    const box = row < rows.length && rows[row].start <= root.source.at ? rows[row] : undefined;
    return { read, origins, box, plan: classify(root, read.engine, origins) };
  });

  const print = (after: readonly Plan[]): string => {
    const edits = found.flatMap(({ read, origins, box, plan }, i) => {
      if (after[i] === plan) return [];
      const changes = textEditsFor(after[i], read, origins, text);
      return box ? fold(changes, source, box) : changes;
    });
    return applyEdits(source, edits);
  };

  const plans = found.map(({ read, origins, plan }) => ({
    plan,
    profile: profileOf(read.engine, plan.gives),
    line: plan.line,
    notes: notesOn(read, origins.values()),
  }));
  return { plans, print };
}
