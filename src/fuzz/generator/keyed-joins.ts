/** Joins whose keys, or whose unused sides, let the optimizer drop them or make them semi and anti joins. */

import type { Random } from "./random.ts";
import { type Sql, sql } from "./sql.ts";

export interface KeyedSide {
  readonly from: Sql;
  readonly key: Sql;
}

/** The clauses from `FROM` on. They name only the left side to the query around them. */
export function keyedJoin(random: Random, left: KeyedSide, right: KeyedSide, alias: string): Sql {
  const rows = random.pick([
    sql`SELECT ${right.key} AS k FROM ${right.from}`,
    sql`SELECT ${right.key} AS k FROM ${right.from} ORDER BY 1`,
    sql`SELECT DISTINCT ${right.key} AS k FROM ${right.from}`,
    sql`SELECT ${right.key} AS k, count(*) AS n FROM ${right.from} GROUP BY ${right.key}, ${right.key} IS NULL`,
  ]);
  const type = random.pick(["INNER", "LEFT", "LEFT", "SEMI"]);
  const sign = random.chance(0.8) ? "=" : "IS NOT DISTINCT FROM";
  const where = type === "LEFT" && random.chance(0.4) ? ` WHERE ${alias}.k IS NULL` : "";
  return sql`FROM ${left.from} ${type} JOIN (${rows}) AS ${alias} ON (${left.key} ${sign} ${alias}.k)${where}`;
}
