/** Compiling another engine's plans, which are read and rewritten but never bound. */

import { RowlessError } from "../common/errors.ts";
import type { Source } from "../common/source.ts";
import type { EnginePlan, MaskDigest } from "../dialects/dialect.ts";
import { type EngineDialectName, readEnginePlans, takesMasks } from "../dialects/index.ts";
import { SPARK } from "../dialects/spark/operators.ts";
import type { TargetName } from "../dialects/spark/prediction/names.ts";
import type { Profile } from "../optimizer/layout/profile.ts";
import type { Trace } from "../optimizer/trace.ts";
import type { Plan } from "../plan/operators.ts";
import { withTableConstraints } from "./checked-table.ts";
import type { CompiledPlan } from "./compilation.ts";
import { type Compilation, notesOf } from "./compilation.ts";
import { type Host, hostOf } from "./host.ts";
import type { Input } from "./inputs.ts";
import type { Settings } from "./settings.ts";

type Optimizer = (plan: Plan, profile: Profile) => Trace;

const OFFLOAD_NEEDS_ENGINE =
  "--offload changes nothing in a plain Spark plan; to predict an engine's plan, use --target comet, gluten or rapids with explain, report or check";

export const needsSparkPlan = (input: string): RowlessError =>
  new RowlessError("usage", `--target predicts from a plain Spark plan or event log, and this is ${input}`, {
    hint: 'give the output of df.explain("formatted")',
  });

/** No rule runs on a prediction, because the engine would not run it either. */
async function predicted(plans: readonly EnginePlan[], target: TargetName, host: Host): Promise<CompiledPlan[]> {
  const { predict } = await host.loadPredictor();
  return plans.map((given) => {
    const { release, plain, predicted: after, profile, notes } = predict(given, target);
    const { line, execution, application, exemption } = given;
    const fired = [{ rule: `predict-${target}`, plan: () => after }];
    return {
      trace: { before: plain, baseline: plain, policyFirings: 0, after, fired, declined: [], notes: [] },
      profile,
      line,
      execution,
      application,
      exemption: exemption === "has not finished" ? undefined : exemption,
      prediction: release,
      notes,
      reportNotes: notes,
    };
  });
}

async function rewritten(
  plans: readonly EnginePlan[],
  settings: Settings,
  optimize: Optimizer,
): Promise<CompiledPlan[]> {
  if (settings.target) return predicted(plans, settings.target, hostOf(settings, "a target's tables"));
  if (settings.offload && plans.length > 0 && plans.every(({ profile }) => profile.name === SPARK.name))
    settings.onWarning?.(OFFLOAD_NEEDS_ENGINE);
  return (await withTableConstraints(plans, settings)).map(({ plan, initial, notes = [], ...rest }) => {
    const trace = optimize(plan, rest.profile);
    return { ...rest, trace, notes: [...notes, ...notesOf(trace)] };
  });
}

export async function compileEventLog(source: Input, settings: Settings, optimize: Optimizer): Promise<Compilation> {
  if (settings.masks?.length) throw new RowlessError("unsupported", "a mask cannot be applied to an event log");
  const logged = await hostOf(settings, "an event log").plansOfEventLog(source, settings.onWarning);
  const plans = await rewritten(logged, settings, optimize);
  const print = (): never => {
    throw new RowlessError("unsupported", "an event log cannot be rewritten", {
      hint: "give it to explain, report, check or diff",
    });
  };
  return { source: { text: "", file: source.file }, settings, dialect: "event-log", plans, print };
}

export async function compileEnginePlans(
  source: Source,
  dialect: EngineDialectName,
  settings: Settings,
  optimize: Optimizer,
): Promise<Compilation> {
  const { masks = [] } = settings;
  if (settings.target && dialect !== "spark") throw needsSparkPlan(`a ${dialect} plan`);
  // To go on without the mask would print a plan that reads the rows that it was meant to keep out.
  if (masks.length > 0 && !takesMasks(dialect))
    throw new RowlessError("unsupported", `a mask cannot be applied to the text of a ${dialect} plan`);
  const digests: MaskDigest[] = [];
  for (const mask of masks) digests.push(await hostOf(settings, "a mask").digestOfMask(mask));
  const read = readEnginePlans(source, dialect, digests);
  const lacksPlan = read.plans.some(({ exemption }) => exemption === "is only a list of reasons");
  if (lacksPlan && (!settings.reasonsAlone || settings.target))
    throw new RowlessError("bad-plan", "the text has an engine's reasons for fallbacks, and no plan", {
      hint: "rowless report ranks the reasons; for anything else, put the plan after them in the same file",
    });
  const plans = await rewritten(read.plans, settings, optimize);
  return { source, settings, dialect, plans, print: () => read.print(plans.map(({ trace }) => trace.after)) };
}
