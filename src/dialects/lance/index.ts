/** Lance's explain and analyze text. */
import { transitionGraph } from "../../optimizer/layout/profile.ts";
import type { Plan } from "../../plan/operators.ts";
import type { EngineDialect, EnginePlans, MaskDigest } from "../dialect.ts";
import { buildLayoutProfile, type EngineProfile } from "../engine-profile.ts";
import { checkMaskNames, lanceMaskOf, withExternalMask } from "./masks.ts";
import { notesOn } from "./notes.ts";
import { LANCE_LAYOUT } from "./operators.ts";
import { buildLancePlan, findLanceTrees, type TextTree } from "./tree.ts";
import { withoutVolatile } from "./volatile.ts";

/** Every operator runs on Arrow batches, so there are no transitions. */
const LANCE: EngineProfile = {
  name: "lance",
  graph: transitionGraph([{ name: null, from: LANCE_LAYOUT, to: LANCE_LAYOUT, cost: 0 }]),
  operators: new Map(),
};

const ROOT =
  /^(?:[A-Z]\w{0,60}Exec(?::|,| verbose=)|(?:Lance[A-Z]\w{0,60}|Take|\w{0,40}MergeInsert|KNNVectorDistance|ANN[A-Z]\w{0,60}): )/;

/** Every Lance plan has one of these sources, so a plan is found after log lines too. */
const SOURCE = /^[ \t]*(?:Lance(?:Read|Scan|PushdownScan)|ANNSubIndex|(?:Match|Phrase)Query|MaterializeIndex): \w+=/m;

export const LANCE_DIALECT: EngineDialect = {
  detect: (content) => ROOT.test(content) || SOURCE.test(content),
  read: readLancePlans,
  takesMasks: true,
  withoutVolatile,
};

function readLancePlans(text: string, given: readonly MaskDigest[]): EnginePlans {
  const masks = given.map(lanceMaskOf);
  const trees = findLanceTrees(text);
  const printed = trees.map(buildLancePlan);
  checkMaskNames(trees, masks);
  const profile = buildLayoutProfile(LANCE, LANCE_LAYOUT);

  const plans = printed.map((original, i) => {
    const plan = withExternalMask(original, trees[i], masks);
    const notes = notesOn(original);
    if (plan !== original && original.name === "AnalyzeExec")
      notes.push("the metrics are of the run without this mask");
    return { plan, profile, line: original.line, notes };
  });

  const print = (after: readonly Plan[]): string => {
    const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
    let output = "";
    let copied = 0;
    for (const [i, tree] of trees.entries()) {
      if (after[i] === printed[i]) continue;
      const last = tree.lines[tree.lines.length - 1];
      output += text.slice(copied, tree.lines[0].at) + printLanceLines(after[i], tree).join(lineBreak + tree.margin);
      copied = last.at + last.body.length;
    }
    return output + text.slice(copied);
  };
  return { plans, print };
}

function printLanceLines(plan: Plan, { lines }: TextTree): string[] {
  const output: string[] = [];
  const visit = (node: Plan, indent: string): void => {
    if (node.kind !== "Foreign") return;
    const { name, args } = node;
    const origin = lines[node.line - lines[0].line];
    const same = origin?.name === name && origin.args === args;
    output.push(indent + (same ? origin.body : args ? `${name}: ${args}` : name));
    for (const input of node.inputs) visit(input, `${indent}  `);
  };
  visit(plan, "");
  return output;
}
