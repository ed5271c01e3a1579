/** One plan of Spark's, from text or from an event log, with its fallback reasons attached, and its notes. */
import { clip } from "../../common/source.ts";
import type { Exemption } from "../../optimizer/layout/coverage.ts";
import type { Foreign } from "../../plan/foreign.ts";
import type { EnginePlan } from "../dialect.ts";
import { buildLayoutProfile, type EngineProfile, findOperatorEntry } from "../engine-profile.ts";
import { classify, isInitialOnly } from "./classify.ts";
import { diagnose } from "./reasons/diagnose.ts";
import { COMET_MANUAL } from "./reasons/manuals.ts";
import { placeReasons } from "./reasons/place.ts";
import type { StatedReasons } from "./reasons/stated.ts";
import type { TextNode } from "./tree.ts";

const HOW_TO_RUN =
  "call collect() on the DataFrame and then explain() on the same one, or set spark.sql.adaptive.enabled=false";

const READS_DATA = /Scan|Range|Reused|Source/;
const MAKES_ITS_OWN_ROWS = /LocalTableScan|OneRowRelation|^Execute /;

type Origins = ReadonlyMap<Foreign, TextNode>;

/** Only the plan's own adaptive part counts: a subquery that was never needed stays unfinished for good. */
function isUnfinished(node: Foreign): boolean {
  if (node.name === "AdaptiveSparkPlan") return node.unfinished === true;
  return (node.inputs.slice(node.innerCount) as Foreign[]).some(isUnfinished);
}

function exemptionOf(plan: Foreign, origins: Origins): Exemption | undefined {
  const readsData = ({ name, args, standing, inputs, innerCount }: Foreign): boolean =>
    inputs.length === innerCount &&
    (standing !== "uncounted" || name.startsWith("Reused")) &&
    READS_DATA.test(name) &&
    !MAKES_ITS_OWN_ROWS.test(`${name} ${args.slice(0, 20)}`);
  if (![...origins.keys()].some(readsData)) return "reads no data";
  return isUnfinished(plan) ? "has not finished" : undefined;
}

function unfinishedNotes(plan: Foreign, origins: Origins, isLogged: boolean): string[] {
  const notes = new Set<string>();
  for (const [node, origin] of origins) {
    if (!node.unfinished) continue;
    const subject = node === plan ? "this" : "a nested";
    const hasStarted = origin.markers && !isInitialOnly(origin);
    const state = hasStarted ? "not finished, so it may lack transitions" : "not run, so it has no transitions yet";
    if (isLogged) notes.add(`the log ends before ${subject} adaptive plan was final, so it may lack transitions`);
    else notes.add(`${subject} adaptive plan has ${state}; to get the final plan, ${HOW_TO_RUN}`);
  }
  return [...notes];
}

function unknownOperatorNotes(origins: Origins, engine: EngineProfile): string[] {
  const unknown = [...origins.keys()].filter(
    ({ name, standing }) => standing === "fallback" && !findOperatorEntry(name, engine),
  );
  if (unknown.length === 0) return [];
  const names = [...new Set(unknown.map(({ name }) => clip(name)))].reverse().join(", ");
  return [`no profile knows ${names}: what is unknown counts as not native, and any transition among it is missed`];
}

/** Its `origins` have the text of each operator, by line. */
export function enginePlanOf(
  root: TextNode,
  engine: EngineProfile,
  stated: StatedReasons,
  isLogged = false,
): EnginePlan & { readonly origins: ReadonlyMap<number, TextNode> } {
  const origins = new Map<Foreign, TextNode>();
  const bare = classify(root, engine, origins, stated.precedesTransitions ? "pending" : "planned");
  const { plan, unplaced } = placeReasons(bare, origins, stated);
  const isAnnotated = [...origins.keys()].some(({ reason }) => reason !== undefined);
  const advised = { ...engine, manual: engine.manual ?? stated.manual ?? (isAnnotated ? COMET_MANUAL : undefined) };
  const reportNotes = [
    ...unknownOperatorNotes(origins, engine),
    ...unplaced.map((reason) => `the engine gives a reason that fits no one operator: ${reason}`),
  ];
  return {
    plan,
    profile: {
      ...buildLayoutProfile(engine, plan.gives),
      diagnose: (operator, consumers) => diagnose(operator, advised, consumers),
    },
    line: plan.line,
    notes: [...unfinishedNotes(bare, origins, isLogged), ...reportNotes],
    reportNotes,
    exemption: exemptionOf(bare, origins),
    origins: new Map(Array.from(origins.values(), (origin) => [origin.source.line, origin])),
  };
}
