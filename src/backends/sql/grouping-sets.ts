/** Grouping sets in an engine's own syntax, which reads the input once and can make one set's groups from another's. */

import type { GroupingSets } from "../../plan/operators.ts";
import type { SqlDialect } from "./dialect.ts";

interface Parts {
  readonly from: string;
  readonly keys: readonly string[];
  /** A select item for each aggregation. */
  readonly results: readonly string[];
  readonly setName: string;
}

/** `grouping` cannot tell equal sets apart, so each is computed once, and joined to its positions by the keys that it lacks. */
export function groupingSetsSql({ groups, sets }: GroupingSets, parts: Parts, dialect: SqlDialect): string {
  const { from, keys, results, setName } = parts;
  const used = [...keys.keys()].filter((key) => sets.some((set) => set.includes(key)));
  const named = (some: readonly number[]): string => some.map((key) => keys[key]).join(", ");
  const items = keys.map((name, i) =>
    used.includes(i) ? name : `${dialect.literal(null, groups[i].column.type)} AS ${name}`,
  );
  const lists = new Set(sets.map((set) => `(${named(used.filter((key) => set.includes(key)))})`));
  const lacked = `${setName}_lacks`;
  const select = `SELECT ${[...items, ...results].join(", ")}, grouping(${named(used)}) AS ${lacked} FROM ${from}`;
  const positions = sets.map((set, i) => [
    `${used.reduce((bits, key) => 2 * bits + Number(!set.includes(key)), 0)}`,
    `${i}`,
  ]);
  const numbers = dialect.inlineTable(positions, [lacked, setName]);
  return `SELECT * FROM (${select} GROUP BY GROUPING SETS (${[...lists].join(", ")})) JOIN (${numbers}) USING (${lacked})`;
}
