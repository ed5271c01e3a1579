import type { Mask, MaskSet } from "../../expr/masks.ts";
import { printName } from "../../expr/print-names.ts";
import { nameKey } from "../../expr/types.ts";

/** Names the sets that rules made, in the order that they are met. */
export class MaskNames {
  readonly made = new Map<MaskSet, string>();
  readonly #taken: ReadonlySet<string>;
  #count = 0;

  constructor(taken: readonly string[] = []) {
    this.#taken = new Set(taken.map(nameKey));
  }

  of(set: MaskSet): string {
    let name = set.name ?? this.made.get(set);
    if (name !== undefined) return name;
    do name = `rows_${++this.#count}`;
    while (this.#taken.has(name));
    this.made.set(set, name);
    return name;
  }
}

export function printMask(mask: Mask, names: MaskNames): string {
  switch (mask.kind) {
    case "MaskSet":
      return printName(names.of(mask));
    case "MaskRange":
      return `${mask.first} TO ${mask.last}`;
    case "MaskNot":
      return `NOT ${printMaskTerm(mask.operand, names)}`;
    default: {
      const terms = mask.terms.map((term) => ("terms" in term ? printMaskTerm : printMask)(term, names));
      return terms.join(mask.kind === "MaskAnd" ? " AND " : " OR ");
    }
  }
}

/** Prints a mask as an operand: in parentheses, unless it is one name. */
export const printMaskTerm = (mask: Mask, names: MaskNames): string =>
  mask.kind === "MaskSet" ? printMask(mask, names) : `(${printMask(mask, names)})`;
