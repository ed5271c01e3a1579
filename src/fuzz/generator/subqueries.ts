/** Generates subqueries that use the columns of the queries around them. */
import type { Expressions, Scope } from "./expressions.ts";
import type { Random } from "./random.ts";
import { either, type Kind, list, type Sql, sql, type Typed } from "./sql.ts";

export interface Parts {
  readonly random: Random;
  readonly expressions: Expressions;
  readonly source: (depth: number) => Scope & { readonly from: Sql };
  readonly aggregate: (scope: Scope) => Typed;
  readonly name: (prefix: string) => string;
}

interface Rows extends Scope {
  /** `FROM … WHERE …` */
  readonly clauses: Sql;
  /** Its own columns and the outer ones. */
  readonly all: Scope;
}

export class Subqueries {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** The scope, in which expressions may now hold subqueries. */
  within(scope: Scope, depth: number, onUse = (): void => {}): Scope {
    if (depth <= 0) return scope;
    const used = (text: Sql): Sql => {
      onUse();
      return text;
    };
    return {
      ...scope,
      scalar: (kind) => used(this.#scalar(kind, scope, depth - 1)),
      test: () => used(this.#test(scope, depth - 1)),
    };
  }

  #rows(outer: Scope, depth: number): Rows {
    const { random, expressions, source, name } = this.#parts;
    const own = random.chance(0.3) ? this.#derived(outer, name("r")) : source(0);
    const both = { columns: own.columns.concat(outer.columns), addressTests: own.addressTests };
    const all = this.within(both, depth);
    const link = (sign: string): Sql => {
      const kind = expressions.kindIn(outer);
      return sql`(${expressions.column(kind, own)} ${sign} ${expressions.value(kind, { ...outer, addressTests: [] }, random.pick([0, 0, 0, 1]))})`;
    };
    const terms = random.some(1, 2, () =>
      random.oneOf(
        () => link("="),
        () => link("="),
        () => link(random.pick(["<", ">=", "<>", "IS NOT DISTINCT FROM"])),
        () => expressions.predicate(all, 1),
      ),
    );
    return { ...own, all, clauses: sql`FROM ${own.from} WHERE ${list(terms, " AND ")}` };
  }

  /** A table that itself depends on the outer row, beneath an operator that a filter cannot simply rise past. */
  #derived(outer: Scope, alias: string): Scope & { readonly from: Sql } {
    const { random, expressions, aggregate, name } = this.#parts;
    const [rows, kind] = [this.#rows(outer, 0), expressions.kindIn(outer)];
    const key = expressions.column(kind, rows);
    const keys = (): Sql => {
      const other = this.#rows(outer, 0);
      return sql`SELECT ${expressions.value(kind, other.all, 0)} AS x ${other.clauses}`;
    };
    const table = (query: Sql, second?: Kind) => ({
      from: sql`(${query}) AS ${alias}`,
      columns: [{ kind, sql: sql`${alias}.x` }, ...(second ? [{ kind: second, sql: sql`${alias}.y` }] : [])],
      addressTests: [],
    });
    return random.oneOf(
      () => table(sql`${keys()} ${random.pick(["UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL"])} ${keys()}`),
      () =>
        table(sql`${keys()} ORDER BY x ${random.pick(["", "DESC"])} LIMIT ${random.pick(["1", "3", "2 OFFSET 1"])}`),
      () =>
        table(
          sql`SELECT ${key} AS x, rank() OVER (ORDER BY ${expressions.column("small", rows)}) AS y ${rows.clauses}`,
          "small",
        ),
      () => {
        const [call, own] = [aggregate(rows), random.pick(rows.columns)];
        const groups = random.chance(0.7) ? own.sql : sql`ROLLUP (${own.sql})`;
        return {
          ...table(sql`SELECT ${own.sql} AS x, ${call.sql} AS y ${rows.clauses} GROUP BY ${groups}`),
          columns: [
            { kind: own.kind, sql: sql`${alias}.x` },
            { kind: call.kind, sql: sql`${alias}.y` },
          ],
        };
      },
      () => {
        const [a, b, type] = [name("r"), name("r"), random.pick(["INNER", "LEFT", "RIGHT", "FULL"])];
        const joined = sql`(${keys()}) AS ${a} ${type} JOIN (${keys()}) AS ${b} ON ${a}.x = ${b}.x`;
        return table(sql`SELECT ${a}.x AS x, ${b}.x AS y FROM ${joined}`, kind);
      },
    );
  }

  #scalar(kind: Kind, outer: Scope, depth: number): Sql {
    const { random, expressions } = this.#parts;
    const rows = this.#rows(outer, depth);
    const own = rows.columns.find((column) => column.kind === kind)?.sql ?? expressions.literal(kind);
    const extreme = sql`${random.pick(["min", "max"])}(${own})`;
    const call = kind === "small" && random.chance(0.6) ? sql`count(*)` : extreme;
    return random.oneOf(
      () => sql`(SELECT ${call} ${rows.clauses})`,
      () => sql`(SELECT ${call} ${rows.clauses} HAVING count(*) ${random.pick(["= 0", "< 2", "> 1"])})`,
      () => sql`(SELECT coalesce(${call}, ${expressions.column(kind, outer)}) ${rows.clauses})`,
      () => sql`(SELECT ${expressions.value(kind, rows.all, 1)} AS x ${rows.clauses} ORDER BY x LIMIT 1)`,
      // Without its guard, this one would fail for a row with two partners.
      () => {
        const value = expressions.value(kind, rows.all, 1);
        const [ours, duck] = [sql`(SELECT ${value} ${rows.clauses})`, sql`(SELECT ${value} ${rows.clauses} LIMIT 1)`];
        return sql`CASE WHEN (SELECT count(*) ${rows.clauses}) < 2 THEN ${either(ours, duck)} END`;
      },
    );
  }

  #test(outer: Scope, depth: number): Sql {
    const { random, expressions } = this.#parts;
    const [rows, kind, not] = [this.#rows(outer, depth), expressions.kindIn(outer), random.pick(["", "NOT "])];
    const operand = expressions.value(kind, outer, random.pick([0, 0, 1]));
    const query = sql`(SELECT ${expressions.column(kind, rows)} ${rows.clauses})`;
    const quantified = `${random.pick(["=", "<>", "<", "<=", ">", ">="])} ${random.pick(["ANY", "ALL"])}`;
    return random.oneOf(
      () => sql`(${not}EXISTS (SELECT 1 ${rows.clauses}))`,
      () => sql`(${not}EXISTS (SELECT 1 ${rows.clauses}))`,
      () => sql`(${operand} ${not}IN ${query})`,
      () => sql`(${operand} ${quantified} ${query})`,
    );
  }
}
