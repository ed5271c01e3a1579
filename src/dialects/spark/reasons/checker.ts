/** The reason and the remedy for Delta's row checker, for which no engine prints a reason. */
import { clip } from "../../../common/source.ts";
import { ROWS } from "../../../optimizer/layout/profile.ts";
import type { Foreign, PrintedConstraints } from "../../../plan/foreign.ts";
import type { Plan } from "../../../plan/operators.ts";
import type { EngineProfile } from "../../engine-profile.ts";

const REASON = "Delta checks the table's constraints row by row";

function verdictOn(constraints: PrintedConstraints): string {
  switch (constraints.kind) {
    case "cut-off":
      return "the input does not show which they are";
    case "not-null":
      return constraints.columns.length === 0
        ? "the table has none, so the write needs no check"
        : "they are all top-level NOT NULL, which can be checked natively";
    case "other":
      return `a native NOT NULL check cannot take them, because of ${clip(constraints.from)}`;
  }
}

/** The transitions that are there for the checker alone: the one that gives it rows, and the one that takes its rows. */
function transitionsAround(checker: Foreign, consumer: Plan | undefined, { graph }: EngineProfile): number {
  const transitionAt = (node: Plan | undefined) =>
    node?.kind === "Foreign" ? graph.transitions.get(node.name) : undefined;
  let below: Plan | undefined = checker.inputs.at(-1);
  while (below?.kind === "Foreign" && below.standing === "uncounted" && !transitionAt(below))
    below = below.inputs.at(-1);
  return Number(transitionAt(below)?.to === ROWS) + Number(transitionAt(consumer)?.from === ROWS);
}

export function adviceOnChecker(
  checker: Foreign,
  constraints: PrintedConstraints,
  consumer: Plan | undefined,
  engine: EngineProfile,
): { cause: string; remedy: string | null; next: string | null } {
  const cause = `${REASON}; ${verdictOn(constraints)}`;
  const isUnknown = constraints.kind === "cut-off";
  const next = isUnknown
    ? "give the table with --table NAME=PATH, to learn whether its constraints could be checked natively"
    : null;
  const advice = engine.manual?.deltaChecker;
  if (!advice)
    return {
      cause,
      remedy: null,
      next: next ?? "Gluten and RAPIDS can write Delta tables natively; no other engine documents a way",
    };
  if (constraints.kind === "other" && engine.native?.notNullCaveat)
    return {
      cause,
      remedy: null,
      next: "Gluten has no native form of that constraint, so the checker stays while the table has it",
    };
  const transitions = transitionsAround(checker, consumer, engine);
  const saved = transitions === 2 ? "2 transitions" : "the conversion of these rows, once the writer is native too";
  const saving = `Saving${isUnknown || constraints.kind === "other" ? ", if the constraints allow it" : ""}: ${saved}`;
  return { cause, remedy: transitions > 0 ? `${advice}. ${saving}` : advice, next };
}
