/** Says how each index search will go, as far as its mask's count is known before it runs. */

import { clip, grouped } from "../common/source.ts";
import { EXACT_ROWS } from "../plan/indexes.ts";
import type { Mask, MaskSet } from "../plan/masks.ts";
import type { AnnSearch, Plan } from "../plan/operators.ts";
import { printName } from "../plan/print/names.ts";
import type { NamedMask } from "../plan/statements.ts";
import { operatorsOf } from "../plan/tree.ts";
import { readMaskFile } from "../storage/mask-file.ts";
import type { BoundScript } from "./bind/catalog.ts";
import type { Settings } from "./settings.ts";

/** How many rows a set selects: Infinity if it selects all but some, or is not at hand. */
type Counter = (set: MaskSet) => Promise<number>;

export const counterFor =
  ({ externalMasks }: BoundScript, { masks = [] }: Settings): Counter =>
  async (set) => {
    const { source, mode } = set;
    if (source.kind === "values") return mode === "allow" ? source.addresses.length : Number.POSITIVE_INFINITY;
    const passed = masks.find((each) => "mask" in each && each.table === externalMasks.get(set as NamedMask));
    const given = source.kind === "file" ? await readMaskFile(source.path) : passed && "mask" in passed && passed.mask;
    const allows = given && given.mode === (source.kind === "file" ? mode : "allow");
    return allows ? Number(given.size) : Number.POSITIVE_INFINITY;
  };

async function mostSelected(mask: Mask, count: Counter): Promise<number> {
  if (mask.kind === "MaskSet") return count(mask);
  if (mask.kind === "MaskRange") return Number(mask.last - mask.first + 1n);
  if (mask.kind === "MaskNot") return Number.POSITIVE_INFINITY;
  const counts = await Promise.all(mask.terms.map((term) => mostSelected(term, count)));
  return counts.reduce((a, b) => (mask.kind === "MaskAnd" ? Math.min(a, b) : a + b));
}

async function choiceOf({ input, probes }: AnnSearch, count: Counter): Promise<string | undefined> {
  if (input.kind !== "Scan" || !input.coverage) return undefined;
  const most = input.mask ? await mostSelected(input.mask, count) : Number.POSITIVE_INFINITY;
  const index = `index ${clip(printName(input.coverage.index))}`;
  const selects = `the mask selects at most ${grouped(most)} rows`;
  if (most <= EXACT_ROWS)
    return `${index}: exact search, because ${selects}, and up to ${grouped(EXACT_ROWS)} are all ranked`;
  const until =
    probes === null ? "until the nearest rows stop changing" : `${probes} of them or until there are k rows`;
  const reason = `if over ${grouped(EXACT_ROWS)} rows are eligible${most < 2 ** 32 ? ` (${selects})` : ""}`;
  return `${index}: lists are probed, nearest first and ${until}, ${reason}; fewer are all ranked`;
}

export async function indexChoices(plan: Plan, count: Counter): Promise<string[]> {
  const searches = operatorsOf(plan).filter((node) => node.kind === "AnnSearch");
  return (await Promise.all(searches.map((search) => choiceOf(search, count)))).filter((note) => note !== undefined);
}
