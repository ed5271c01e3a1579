/** Detects the engine from the operator names in a plan. */

import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { Offload } from "../../../optimizer/layout/offload.ts";
import type { EngineProfile } from "../../engine-profile.ts";
import { SPARK } from "../operators.ts";
import { COMET } from "./comet.ts";
import { CLICKHOUSE, EARLY_ARROW_VELOX, EARLY_VELOX, GLUTEN, VELOX } from "./gluten.ts";
import { PHOTON } from "./photon.ts";
import { RAPIDS } from "./rapids.ts";

/** The first engine whose patterns all match some name is chosen. Any other engine's operators are barriers. */
const MARKS: readonly (readonly [EngineProfile, ...RegExp[]])[] = [
  [EARLY_ARROW_VELOX, /^VeloxColumnarToRowExec$/, /^(?:Load|Offload)ArrowData$/],
  [EARLY_VELOX, /^VeloxColumnarToRowExec$/],
  [VELOX, /Velox|^(?:Load|Offload)ArrowData$/],
  [CLICKHOUSE, /^(?:RowTo)?CH[A-Z]/],
  [GLUTEN, /Transformer$|^Columnar(?:Exchange|BroadcastExchange|Union)$/],
  [COMET, /^Comet[A-Z]/],
  [RAPIDS, /^Gpu[A-Z]|^HostColumnarToGpu$/],
  [PHOTON, /^Photon[A-Z]/],
];

export const ENGINES: readonly EngineProfile[] = MARKS.map(([engine]) => engine);

export function detectEngine(names: Iterable<string>): EngineProfile {
  const words = Array.from(new Set(names), (name) => name.replace(/^Execute /, "").split(" ", 1)[0]);
  return MARKS.find(([, ...marks]) => marks.every((mark) => words.some((word) => mark.test(word))))?.[0] ?? SPARK;
}

/** The operators that `--offload` names, spelt as Spark prints them. */
export function offloadOf(names: readonly string[] | undefined): Offload {
  if (!names) return null;
  const known = ["all", ...new Set(ENGINES.flatMap(({ native }) => [...(native?.twins.keys() ?? [])]))];
  if (names.length === 0) throw new RowlessError("usage", "--offload takes all, or the names of operators");
  const chosen = names.map((name) => {
    const found = known.find((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (found) return found;
    throw new RowlessError("usage", `--offload knows no columnar twin of ${clip(name)}`, {
      hint: didYouMean(name, known) ?? "give all, or row operators such as Filter,HashAggregate",
    });
  });
  return chosen.includes("all") ? "all" : new Set(chosen);
}
