/** Generates calls of window functions. Where ties matter, DuckDB's spelling breaks them as rowless promises to. */
import type { Expressions, Scope } from "./expressions.ts";
import type { Random } from "./random.ts";
import { either, list, type Sql, sql, type Typed } from "./sql.ts";

/** `position` numbers the rows in DuckDB, if their order is promised. */
export function windowCall(
  random: Random,
  expressions: Expressions,
  scope: Scope,
  position?: string,
  ranksOnly = false,
): Typed {
  const kind = expressions.kindIn(scope);
  const [value, small] = [expressions.column(kind, scope), expressions.column("small", scope)];
  const direction = (): string => random.pick(["", " DESC"]) + random.pick(["", " NULLS FIRST"]);
  const keys = random.some(1, 2, () => sql`${random.pick(scope.columns).sql}${direction()}`);
  const partition = random.chance(0.7) ? sql`PARTITION BY ${random.pick(scope.columns).sql} ` : sql``;
  const over = (rest: Sql): Sql => sql`OVER (${partition}${rest})`;
  const byPeers = sql`ORDER BY ${list(keys)}`;
  const byRows = sql`${byPeers}${either("", `, ${position}`)}`;
  const frame = (): string => {
    const starts = ["UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING"];
    const start = random.below(starts.length);
    const ends = [...starts.slice(Math.max(1, start)), "2 FOLLOWING", "UNBOUNDED FOLLOWING"];
    return `BETWEEN ${starts[start]} AND ${random.pick(ends)}`;
  };
  const rank = (): Typed =>
    position && random.chance(0.4)
      ? { kind: "small", sql: sql`row_number() ${over(byRows)}` }
      : { kind: "small", sql: sql`${random.pick(["rank", "dense_rank"])}() ${over(byPeers)}` };
  if (ranksOnly) return rank();

  const anyWindow = (): Sql =>
    over(
      random.oneOf(
        () => sql``,
        () => byPeers,
        () =>
          sql`ORDER BY ${expressions.column(random.pick(["small", "decimal"]), scope)}${direction()} RANGE ${frame()}`,
        () => (position ? sql`${byRows} ROWS ${frame()}` : byPeers),
      ),
    );
  const nulls = random.pick(["", "", " IGNORE NULLS"]);
  const anyOrder: (() => Typed)[] = [
    rank,
    () => ({ kind: "small", sql: sql`count(${random.chance(0.5) ? value : "*"}) ${anyWindow()}` }),
    () => ({ kind: "small", sql: sql`CAST(sum(${small}) ${anyWindow()} AS BIGINT)` }),
    () => ({
      kind: "small",
      sql: sql`CAST(floor(${random.pick(["avg", "var_pop", "stddev_samp"])}(${small}) ${anyWindow()} + 0.0137) AS BIGINT)`,
    }),
    () => ({ kind: "double", sql: sql`median(${small}) ${anyWindow()}` }),
    () => ({ kind, sql: sql`${random.pick(["min", "max"])}(${value}) ${anyWindow()}` }),
    () => ({
      kind: "double",
      sql: sql`floor(64 * ${random.pick(["percent_rank", "cume_dist"])}() ${over(byPeers)} + 0.0137)`,
    }),
  ];
  const fixedOrder: (() => Typed)[] = [
    () => ({ kind: "small", sql: sql`ntile(${1 + random.below(5)}) ${over(byRows)}` }),
    () => ({
      kind,
      sql: sql`${random.pick(["lag", "lead"])}(${value}${random.pick(["", ", 2"])}${nulls}) ${over(byRows)}`,
    }),
    () => ({
      kind,
      sql: sql`${random.pick(["lag", "lead"])}(${value}, 1, ${expressions.literal(kind)}) ${over(byRows)}`,
    }),
    () => ({
      kind,
      sql: sql`${random.pick(["first", "last"])}_value(${value}${nulls}) ${over(sql`${byRows} ROWS ${frame()}`)}`,
    }),
    () => ({ kind, sql: sql`nth_value(${value}, 2${nulls}) ${over(sql`${byRows} ROWS ${frame()}`)}` }),
  ];
  return random.oneOf(...anyOrder, ...(position ? fixedOrder : []));
}
