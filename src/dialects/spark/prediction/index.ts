/** Predicts the plan that a native engine would run in place of a plain Spark plan. */
import { RowlessError } from "../../../common/errors.ts";
import { type Profile, ROWS } from "../../../optimizer/layout/profile.ts";
import { addTransitions } from "../../../optimizer/layout/transitions.ts";
import { type Foreign, operatorName } from "../../../plan/foreign.ts";
import type { Plan } from "../../../plan/operators.ts";
import { operatorsOf } from "../../../plan/tree.ts";
import type { EnginePlan } from "../../dialect.ts";
import { buildLayoutProfile } from "../../engine-profile.ts";
import { detectEngine } from "../engines/index.ts";
import { SPARK } from "../operators.ts";
import { diagnose } from "../reasons/diagnose.ts";
import { COMET_TARGET } from "./comet.ts";
import { decide } from "./decide.ts";
import { GLUTEN_TARGET } from "./gluten.ts";
import type { TargetName } from "./names.ts";
import { RAPIDS_TARGET } from "./rapids.ts";
import { withDecisions } from "./rewrite.ts";
import type { Target } from "./target.ts";

const TARGETS: Record<TargetName, Target> = { comet: COMET_TARGET, gluten: GLUTEN_TARGET, rapids: RAPIDS_TARGET };

export interface Prediction {
  /** The engine and its release. */
  readonly release: string;
  readonly plain: Plan;
  readonly predicted: Plan;
  readonly profile: Profile;
  readonly notes: readonly string[];
}

const isPlain = (plan: Plan): boolean => detectEngine(operatorsOf(plan).map(operatorName)) === SPARK;

/** A plan that an engine has already run may show Spark's own plan as its initial one. */
function plainPlanOf({ plan, profile, initial }: EnginePlan): Foreign {
  const plain = profile.name === SPARK.name ? plan : initial?.();
  if (plain?.kind === "Foreign" && isPlain(plain)) return plain;
  throw new RowlessError(
    "usage",
    `--target predicts from a plain Spark plan, and this one already runs on ${profile.name}`,
    {
      hint: "leave out --target to see what it runs natively",
    },
  );
}

function caveatsOn(plain: Foreign, given: EnginePlan): string[] {
  const nodes = operatorsOf(plain) as Foreign[];
  const isCut = nodes.some(({ name, args }) => !name.includes("Scan") && /\.\.\. \d+ more fields/.test(args));
  const isBare = nodes.some(
    ({ name, args }) => /^(?:Filter|Project)$/.test(name) && !args.includes("#") && !args.includes("[]"),
  );
  return [
    // The notes on the transitions of the plan as given do not hold for the prediction, which has its own.
    ...(given.notes ?? []).filter((note) => !note.includes("transition")),
    ...(plain === given.plan ? [] : ["predicted from the initial plan, which may lack the final plan's subqueries"]),
    ...(isCut
      ? [
          "Spark cut some lists of expressions short, and the rest were not judged; raise spark.sql.debug.maxToStringFields",
        ]
      : []),
    ...(isBare ? ['some operators print no expressions, so those were not judged; use explain("formatted")'] : []),
  ];
}

export function predict(given: EnginePlan, name: TargetName): Prediction {
  const target = TARGETS[name];
  const { engine, release, assumes } = target;
  const plain = plainPlanOf(given);
  const profile: Profile = { ...buildLayoutProfile(engine, ROWS), diagnose: (operator) => diagnose(operator, engine) };
  const decided = withDecisions(plain, decide(plain, target), target);
  return {
    release,
    plain,
    predicted: addTransitions(decided, { ...profile, printed: false }),
    profile,
    notes: [`this is a prediction for ${release}, with ${assumes}`, ...caveatsOn(plain, given)],
  };
}
