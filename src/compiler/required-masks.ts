import type { RequiredMasks } from "../optimizer/mask-guard.ts";
import type { MaskSet } from "../plan/masks.ts";
import { nameKey } from "../plan/types.ts";
import type { BoundScript } from "./bind/catalog.ts";
import type { Settings } from "./settings.ts";

/** The sets that stand for the masks from outside, by table. Undefined if no mask was given. */
export function requiredMasksOf({ restrictions }: BoundScript, { masks = [] }: Settings): RequiredMasks | undefined {
  if (masks.length === 0) return undefined;
  const masked = new Set(masks.map(({ table }) => nameKey(table)));
  return (table) => {
    if (!masked.has(nameKey(table.name))) return [];
    // No set is declared for a table that the script never reads. No plan holds this one, so any read is refused.
    const undeclared: MaskSet = {
      kind: "MaskSet",
      name: null,
      table: table.name,
      mode: "allow",
      source: { kind: "external" },
    };
    return restrictions.get(table) ?? [undeclared];
  };
}
