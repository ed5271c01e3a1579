/** What a plan needs from its caller, and has not been given. */

import { didYouMean, RowlessError } from "../common/errors.ts";
import { optionOrFlag } from "../common/option-names.ts";
import { clip } from "../common/source.ts";
import type { Compilation } from "../compiler/compilation.ts";
import type { Script, Settings } from "../compiler/index.ts";
import type { MaskSet } from "../expr/masks.ts";
import { nameKey } from "../expr/types.ts";
import type { RowMask } from "../mask/row-mask.ts";
import type { Trace } from "../optimizer/trace.ts";
import { maskSetsIn, subexpressionsIn } from "../plan/analysis/uses.ts";
import type { Plan } from "../plan/operators.ts";
import type { NamedMask } from "../plan/statements.ts";

/** A rule may have added a parameter, or removed one that the text still asks for. */
export function missingParameter(
  { before, baseline, after }: Trace,
  compilation: Compilation,
): RowlessError | undefined {
  const { parameters } = compilation.script as Script;
  const { missing } = parameters;
  if (missing.size === 0 && !compilation.settings.rules?.length) return undefined;
  const name = [before, baseline, after]
    .flatMap((plan) => subexpressionsIn(plan, "Parameter"))
    .find(({ name, isClock, isVariable }) => !isClock && !isVariable && !parameters.has(name))?.name;
  if (name === undefined) return undefined;
  const hint = optionOrFlag("give it in the option params", `give it with --param ${clip(name)}=JSON`);
  return new RowlessError("parameter", `parameter :${clip(name)} has no value`, { at: missing.get(name), hint });
}

export function missingBody(plan: Plan, script: Script, settings: Settings): RowlessError | undefined {
  if (script.catalog.functions.all().length === 0) return undefined;
  const given = Object.keys(settings.functions ?? {});
  const keys = new Set(given.map(nameKey));
  const call = subexpressionsIn(plan, "UserCall").find(({ name }) => !keys.has(nameKey(name)));
  if (!call) return undefined;
  const hint =
    didYouMean(call.name, given) ?? optionOrFlag("give it in the option functions", "give it with --functions MODULE");
  return new RowlessError("unknown-function", `function ${clip(call.name)} has no body`, { hint });
}

export function missingMask(plan: Plan, script: Script, settings: Settings): RowlessError | undefined {
  const set = maskSetsIn(plan).find((set) => set.source.kind === "external" && !externalMask(set, script, settings));
  if (!set) return undefined;
  const hint = "pass a RowMask under that name in the library's option masks";
  return new RowlessError("bad-mask", `the EXTERNAL mask ${clip(set.name ?? set.table)} was not given`, { hint });
}

export function externalMask(set: MaskSet, script: Script, settings: Settings): RowMask | undefined {
  const name = script.externalMasks.get(set as NamedMask);
  const given = settings.masks?.find((each) => "mask" in each && each.table === name);
  return given && "mask" in given ? given.mask : undefined;
}
