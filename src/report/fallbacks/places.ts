/** Where a plan is in the input. */
import { clip } from "../../common/source.ts";
import type { Compiled, CompiledPlan } from "../compiled.ts";

/** Null stands for what the input lacks. */
export interface Place {
  file: string | null;
  line: number;
  application: string | null;
  execution: number | null;
  description: string | null;
}

export interface PlacedPlan {
  readonly plan: CompiledPlan;
  readonly place: Place;
}

export const placedPlans = (compilations: readonly Compiled[]): PlacedPlan[] =>
  compilations.flatMap(({ source, plans }) =>
    plans.map((plan) => ({
      plan,
      place: {
        file: source.file ?? null,
        line: plan.line,
        application: plan.application ?? null,
        execution: plan.execution?.id ?? null,
        description: plan.execution?.description || null,
      },
    })),
  );

const MAX_PATH_LENGTH = 60;

/** A long path keeps its end, which is what tells it from its neighbours. */
export const pathEnd = (path: string): string =>
  path.length > MAX_PATH_LENGTH ? `…${path.slice(1 - MAX_PATH_LENGTH).replace(/^\p{Cs}/u, "")}` : path;

/** A description may be a whole query. That of a streaming batch has two long ids ahead of its number. */
export const descriptionText = (description: string): string =>
  clip(
    description
      .replace(/\b(?:runI|i)d = [\da-f-]{36}/g, "")
      .trim()
      .replace(/\s+/g, " "),
    60,
  );

export function placeText({ file, line, application, execution, description }: Place): string {
  const path = pathEnd(file ?? "input");
  if (execution === null) return `${path}:${line}`;
  const log = application === null ? path : `${clip(application, 40)} (${path})`;
  return `${log}, execution ${execution}${description === null ? "" : `: ${descriptionText(description)}`}`;
}
