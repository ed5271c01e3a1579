/** What compiling a text gives. */

import type { Source } from "../common/source.ts";
import type { Dialect } from "../dialects/index.ts";
import type { Trace } from "../optimizer/trace.ts";
import type { NamedMask } from "../plan/statements.ts";
import type { CompiledPlan } from "../report/compiled.ts";
import type { BoundScript } from "./bind/catalog.ts";
import type { Settings } from "./settings.ts";

export type { CompiledPlan };

/** What running needs. Its statements hold the plans as they were bound; the nth has the trace of the nth compiled plan. */
export interface Script extends BoundScript {
  /** The masks that the text declares, as against those that stand for a mask from outside. */
  readonly ownMasks: ReadonlySet<NamedMask>;
  /** The offset of the text's last statement. */
  readonly lastAt: number | undefined;
}

export interface Compilation {
  readonly settings: Settings;
  /** Absent for another engine's plan. */
  readonly script?: Script;
  readonly source: Source;
  readonly dialect: Dialect;
  /** One for each query, insert or physical plan. */
  readonly plans: readonly CompiledPlan[];
  /** The optimized text. Paths are absolute, unless `relativeTo` names a folder. */
  print(options?: { readonly relativeTo?: string }): string;
}

/** The distinct assumptions and caveats of a plan's rewrites, then the user's rules that had nothing to look at. */
export const notesOf = ({ notes, unoffered = [] }: Trace): string[] => [
  ...new Set(notes.map(({ text }) => text)),
  ...unoffered.map(
    ({ name, on }) =>
      `${name} was never offered an operator: the plan had no ${[on].flat().join(" or ")} when its turn came`,
  ),
];
