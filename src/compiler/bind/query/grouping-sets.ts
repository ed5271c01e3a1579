/** `ROLLUP`, `CUBE` and `GROUPING SETS`, written out as lists of keys. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import type { Column, Expr } from "../../../expr/expr.ts";
import { literal } from "../../../expr/expr.ts";
import type { DataType } from "../../../expr/types.ts";
import { BIGINT, BOOLEAN } from "../../../expr/types.ts";
import { convert } from "../expr/coercion.ts";

export type KeySet = readonly number[];

export const makesSets = ({ kind }: syntax.GroupingElement): boolean =>
  kind === "Rollup" || kind === "Cube" || kind === "GroupingSets";

/** Each set of the first list, joined with each of the second, and so on. */
function product(factors: readonly (readonly KeySet[])[], at: number): KeySet[] {
  let sets: number[][] = [[]];
  for (const factor of factors) {
    checkLimit("groupingSets", sets.length * factor.length, at);
    if (factor.length === 1) for (const set of sets) set.push(...factor[0]);
    else sets = sets.flatMap((set) => factor.map((more) => set.concat(more)));
  }
  return sets;
}

/** `positionOf` binds a key, and gives its position among the groups. */
export function setsOfGroupBy(
  elements: readonly syntax.GroupingElement[],
  positionOf: (key: syntax.Expr) => number,
): KeySet[] {
  const unitOf = (element: syntax.GroupingElement): KeySet => {
    if (element.kind === "KeyList") return element.keys.map(positionOf);
    if ("elements" in element)
      throw new RowlessError("syntax", "ROLLUP and CUBE take only keys and lists of keys", { at: element.at });
    return [positionOf(element)];
  };
  const setsIn = (element: syntax.GroupingElement): KeySet[] => {
    const { at } = element;
    switch (element.kind) {
      case "Rollup": {
        checkLimit("groupingSets", element.elements.length + 1, at);
        const units = element.elements.map(unitOf);
        return Array.from({ length: units.length + 1 }, (_, dropped) => units.slice(0, units.length - dropped).flat());
      }
      case "Cube":
        return product(
          element.elements.map((each) => [unitOf(each), []]),
          at,
        );
      case "GroupingSets":
        return element.elements.flatMap(setsIn);
      case "Unused":
        for (const each of element.elements) unitOf(each);
        return [];
      default:
        return [unitOf(element)];
    }
  };
  return product(elements.map(setsIn), elements[0]?.at).map((set) => [...new Set(set)].sort((a, b) => a - b));
}

/** A bit for each of the keys, the last one's lowest. It is 1 where a row's set lacks that key. */
export function groupingBits(keys: KeySet, sets: readonly KeySet[], setColumn: Column, type: DataType): Expr {
  const setsByBits = new Map<bigint, number[]>();
  for (const [position, set] of sets.entries()) {
    const bits = keys.reduce((sum, key) => 2n * sum + (set.includes(key) ? 0n : 1n), 0n);
    setsByBits.set(bits, (setsByBits.get(bits) ?? []).concat(position));
  }
  const branches = Array.from(setsByBits, ([bits, values]) => ({
    when: { kind: "InList", type: BOOLEAN, operand: setColumn, values, hasNull: false } as const,
    result: convert(literal(bits, BIGINT), type),
  }));
  const otherwise = branches[branches.length - 1].result;
  return branches.length === 1
    ? otherwise
    : { kind: "Case", type, operand: null, branches: branches.slice(0, -1), otherwise };
}
