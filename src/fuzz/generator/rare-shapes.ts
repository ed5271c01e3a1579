/** Searches, explodes and joins of just the shapes that certain rules wait for. */

import type { Expressions } from "./expressions.ts";
import type { Random } from "./random.ts";
import { either, KINDS, type Kind, list, type Sql, sql, type Typed } from "./sql.ts";
import { type Source, TABLES, type TableName } from "./tables.ts";

/** With one list, a search of the vector index is exact. */
export const INDEXES = [
  "CREATE INDEX near ON t USING ivf (v) WITH (lists = 1, metric = 'l2')",
  "CREATE INDEX words ON t USING fts (a_string)",
];

interface Parts {
  readonly random: Random;
  readonly expressions: Expressions;
  read(table: TableName): Source;
}

interface Shape {
  readonly items: readonly Typed[];
  /** From `FROM` on. */
  readonly clauses: Sql;
  /** The sort keys by which the first rows are taken. Rows that tie in all of them are alike. */
  readonly first?: Sql;
}

const columnOf = ({ columns }: Source, kind: Kind): Typed => columns[KINDS.indexOf(kind)];

const small = (value: Sql): Typed => ({ kind: "small", sql: value });

export function distanceFrom(random: Random, vector: string): Sql {
  const query = random.pick(["[1, 2, 3]", "[5, -2, 1]", "[-3, 7, 2]"]);
  const [ours, duck] = random.pick([
    ["l2_distance", `list_distance(${vector}, ${query})`],
    ["dot_distance", `1 - list_dot_product(${vector}, ${query})`],
    ["cosine_distance", `list_cosine_distance(nullif(${vector}, [0, 0, 0]), ${query})`],
  ]);
  return either(`${ours}(${vector}, ${query})`, duck);
}

/** A search, perhaps within a bound on its key, of the rows that pass a test or have a partner. */
function search({ random, expressions, read }: Parts, rows: Source, key: Sql, bound: Sql): Shape {
  const other = read(random.pick(TABLES));
  const type = random.pick(["", "", "SEMI", "INNER", "LEFT"]);
  const join =
    type && sql` ${type} JOIN ${other.from} ON ${columnOf(rows, "small").sql} = ${columnOf(other, "small").sql}`;
  const tests = [...random.some(0, 1, () => expressions.predicate(rows, 0)), ...random.some(0, 1, () => bound)];
  return {
    items: [random.pick(rows.columns)],
    clauses: sql`FROM ${rows.from}${join}${tests.length > 0 ? sql` WHERE ${list(tests, " AND ")}` : ""}`,
    first: sql`${key} NULLS LAST, ${rows.position ?? ""}`,
  };
}

function nearest(parts: Parts): Shape {
  const rows = parts.read(parts.random.pick(TABLES));
  const distance = distanceFrom(parts.random, rows.vector as string);
  return search(parts, rows, distance, sql`${distance} < ${parts.random.pick([0.3137, 8.3137])}`);
}

/** DuckDB computes the score of one word from its definition. */
function bestMatches(parts: Parts): Shape {
  const table = parts.random.pick(TABLES);
  const [rows, all] = [parts.read(table), parts.read(table)];
  const word = parts.random.pick(["'a'", "'ab'", "'b'", "'12'"]);
  const [own, each] = [rows, all].map(
    (source) => sql`regexp_extract_all(lower(${columnOf(source, "string").sql}), '[\\pL\\pN]+')`,
  );
  const over = (aggregate: Sql): Sql => sql`(SELECT ${aggregate} FROM ${all.from})`;
  const holding = sql`count(*) FILTER (WHERE list_contains(${each}, ${word}))`;
  const rarity = over(sql`ln(1 + (count(${each}) - ${holding} + 0.5) / (${holding} + 0.5))`);
  const often = sql`len(list_filter(${own}, lambda w: w = ${word}))`;
  const length = sql`len(${own}) / ${over(sql`greatest(avg(len(${each})), 1e-9)`)}`;
  const score = either(
    sql`bm25(${columnOf(rows, "string").sql}, ${word})`,
    sql`(${rarity} * ${often} * 2.2 / (${often} + 1.2 * (0.25 + 0.75 * ${length})))`,
  );
  const shape = search(parts, rows, sql`${score} DESC`, sql`${score} > 0`);
  return { ...shape, items: [...shape.items, small(sql`CAST(floor(${score} * 1000) AS BIGINT)`)] };
}

function exploded({ random, expressions, read }: Parts): Shape {
  const rows = read(random.pick(TABLES));
  const values = list(random.some(1, 3, () => expressions.value("small", rows, 1)));
  const array = sql`CASE WHEN ${expressions.predicate(rows, 0)} THEN NULL ELSE ${either(sql`array(${values})`, sql`[${values}]`)} END`;
  const items = either("LATERAL VIEW explode(l) e AS x", ", unnest(l) AS e(x)");
  const size = either("size(l)", "len(l)");
  return {
    items: [small(sql`x`), small(size)],
    clauses: sql`FROM (SELECT ${array} AS l FROM ${rows.from}) AS lists ${items}${random.chance(0.4) ? sql` WHERE x < ${size}` : ""}`,
  };
}

/** Groups by a row's address, and by a column of that row. */
function groupedByRow({ random, read }: Parts): Shape {
  const [rows, other] = [read(random.pick(TABLES)), read(random.pick(TABLES))];
  const carried = random.pick(rows.columns);
  const on = sql`${columnOf(rows, "small").sql} ${random.pick(["=", "<"])} ${columnOf(other, "small").sql}`;
  const type = random.pick(["INNER", "LEFT", "RIGHT", "FULL"]);
  return {
    items: [carried, small(sql`count(*)`)],
    clauses: sql`FROM ${rows.from} ${type} JOIN ${other.from} ON ${on} GROUP BY ${rows.position ?? ""}, ${carried.sql}`,
  };
}

/** The first rows of an outer join by a column of one side, perhaps after a test of that side in a third table. */
function firstOfJoin({ random, read }: Parts): Shape {
  const [left, right, tested] = random.some(3, 3, () => read(random.pick(["t", "u", "u"] as const)));
  const [a, b, c] = [left, right, tested].map((source) => columnOf(source, "small").sql);
  const test = random.chance(0.5) ? sql` ${random.pick(["SEMI", "ANTI"])} JOIN ${tested.from} ON ${c} > ${a}` : "";
  const type = random.pick(test ? ["INNER", "LEFT"] : ["LEFT", "RIGHT", "FULL", "FULL"]);
  const key = random.pick(random.pick([left, right]).columns);
  return {
    items: [key],
    clauses: sql`FROM ${left.from} ${type} JOIN ${right.from} ON ${a} = ${b}${test}`,
    first: sql`${key.sql}${random.pick(["", " DESC"])} NULLS ${random.pick(["FIRST", "LAST", "LAST"])}`,
  };
}

/** The first groups by their key. */
function firstGroups({ random, expressions, read }: Parts): Shape {
  const rows = read(random.pick(["t", "u", "u"] as const));
  const key = random.pick(rows.columns);
  const where = random.chance(0.2) ? sql` WHERE ${expressions.predicate(rows, 0)}` : "";
  return {
    items: [key, small(sql`count(*)`)],
    clauses: sql`FROM ${rows.from}${where} GROUP BY ${key.sql}`,
    first: sql`${key.sql}${random.pick(["", " DESC"])} NULLS ${random.pick(["FIRST", "LAST"])}`,
  };
}

/** The first rows with their ranks, which are mostly in the same order. */
function firstRanks({ random, read }: Parts): Shape {
  const rows = read(random.pick(TABLES));
  const key = random.pick(rows.columns);
  const order = (): Sql => sql`${key.sql}${random.pick(["", " DESC"])} NULLS ${random.pick(["FIRST", "LAST"])}`;
  const first = order();
  const call = random.pick(["rank()", "rank()", "dense_rank()", "count(*)"]);
  const rank = sql`${call} OVER (ORDER BY ${random.chance(0.8) ? first : order()})`;
  return { items: [key, small(rank)], clauses: sql`FROM ${rows.from}`, first };
}

/** A bound on one side of a comparison of two tables, which may bound the other side too. */
function boundedPair({ random, expressions, read }: Parts): Shape {
  const [left, right] = [read(random.pick(TABLES)), read(random.pick(["t", "u", "u"] as const))];
  const kind = random.pick(KINDS);
  const [a, b] = [columnOf(left, kind).sql, columnOf(right, kind).sql];
  const sign = (): string => random.pick(["<", "<=", "=", ">=", ">"]);
  const bound = (value: Sql): Sql => sql`${value} ${sign()} ${expressions.literal(kind)}`;
  const type = random.pick(["INNER", "LEFT", "RIGHT", "SEMI", "ANTI"]);
  const clauses = random.oneOf(
    () => sql`${type} JOIN ${right.from} ON ${a} ${sign()} ${b} WHERE ${bound(a)}`,
    () => sql`${type} JOIN ${right.from} ON ${a} ${sign()} ${b} AND ${bound(random.pick([a, b]))}`,
    () => sql`FULL JOIN ${right.from} ON ${a} = ${b} WHERE ${bound(sql`coalesce(${a}, ${b})`)}`,
    () => {
      const few = random.some(2, 2, () => random.pick(left.columns));
      const tests = few.map((column) => sql`${column.sql} = ${expressions.literal(column.kind)} AND `);
      return sql`WHERE ${list(tests, "")}${a} IN (SELECT ${b} FROM ${right.from})`;
    },
    () => sql`WHERE ${bound(a)} AND ${a} ${random.pick(["", "NOT "])}IN (SELECT ${b} FROM ${right.from})`,
  );
  return { items: [random.pick(left.columns)], clauses: sql`FROM ${left.from} ${clauses}` };
}

/** Joins each row to those of the other table that are the last before it, or the first after it. */
function asOf({ random, read }: Parts): Shape {
  const table = random.pick(TABLES);
  const [rows, picked, all] = [read(random.pick(TABLES)), read(table), read(table)];
  const kind = random.pick(KINDS);
  const [key, time] = (["small", kind] as const).map((each) => (source: Source) => columnOf(source, each).sql);
  const within = sql`${key(all)} = ${key(random.pick([rows, picked]))} AND ${time(all)} ${random.pick(["<", "<=", ">"])} ${time(rows)}`;
  const extreme = sql`(SELECT ${random.pick(["min", "max"])}(${time(all)}) FROM ${all.from} WHERE ${within})`;
  return {
    items: [random.pick(rows.columns), random.pick(picked.columns)],
    clauses: sql`FROM ${rows.from} JOIN ${picked.from} ON ${key(rows)} = ${key(picked)} WHERE ${time(picked)} = ${extreme}`,
  };
}

export const rareQuery = (parts: Parts): Shape =>
  parts.random.pick([
    nearest,
    nearest,
    bestMatches,
    exploded,
    groupedByRow,
    firstOfJoin,
    firstGroups,
    firstRanks,
    boundedPair,
    boundedPair,
    asOf,
  ])(parts);
