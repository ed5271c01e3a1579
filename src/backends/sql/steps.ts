/** The base of the query writer: steps, column names, and conditions evaluated in order. */

import { RowlessError } from "../../common/errors.ts";
import type { Parameter } from "../../expr/expr.ts";
import { type Column, type Expr, type InMask, type InSubquery, isVariable } from "../../expr/expr.ts";
import { operandsOf } from "../../expr/tree.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { balanced } from "./balanced.ts";
import type { SqlDialect } from "./dialect.ts";
import type { ExprWriter, NameResolver } from "./expr.ts";
import { MaskJoins } from "./masks.ts";
import type { Order } from "./order.ts";
import type { Sources } from "./sources.ts";

/** A query that has more subqueries than this in it becomes a common table expression, which bounds their depth. */
const MAX_NESTED = 64;

/** The rows of one step. They have at least the operator's output columns and the sort keys in `order`. */
export interface Relation {
  /** What follows `FROM`: the name of a common table expression, or a subquery that must be written only once. */
  readonly name: string;
  readonly order: Order;
}

/** An expression that an engine computes with a join or a subquery: an `IN` test, or a scalar subquery. */
type Membership = InMask | InSubquery | Parameter;

/** Lists the memberships in the expressions, with inner ones before those that contain them. */
export function membershipsIn(exprs: readonly Expr[]): Membership[] {
  const found: Membership[] = [];
  const visit = (expr: Expr): void => {
    if (expr.kind === "InMask" || expr.kind === "InSubquery" || isVariable(expr)) found.push(expr);
    for (const operand of operandsOf(expr)) visit(operand);
  };
  for (const expr of exprs) visit(expr);
  return found.reverse();
}

const isPlainSetTest = (term: Expr): term is InSubquery =>
  term.kind === "InSubquery" && !canFail(term) && membershipsIn([term.operand]).length === 0;

export class StepWriter {
  readonly steps: string[] = [];
  protected readonly sources: Sources;
  readonly #columns = new Map<number, string>();
  protected readonly subqueries = new Map<string, string>();
  protected readonly scalars = new Map<string, string>();
  readonly #memberships = new Map<Membership, string>();
  protected readonly sql: SqlDialect;
  protected readonly exprNames: NameResolver;
  protected readonly exprs: ExprWriter;
  #count = 0;
  #hasLimit = false;

  constructor(dialect: SqlDialect, sources: Sources) {
    this.sql = dialect;
    this.sources = sources;
    this.exprNames = {
      column: (column) => this.nameOf(column),
      parameter: (parameter) =>
        parameter.isVariable
          ? (this.#memberships.get(parameter) ?? this.#scalar(parameter))
          : sources.parameter(parameter),
      parameterValue: (parameter) => sources.parameterValue(parameter),
      membership: (test) =>
        this.#memberships.get(test) ??
        (test.kind === "InSubquery"
          ? this.#inSubquery(test, true)
          : this.refuse("a mask test on both sides of a join that is not inner")),
    };
    this.exprs = dialect.exprWriter(this.exprNames);
  }

  protected refuse(what: string): never {
    throw new RowlessError("unsupported", `${what} cannot be written as ${this.sql.name}`);
  }

  protected fresh(stem: string): string {
    return `${stem}_${++this.#count}`;
  }

  nameOf({ id, name }: Column): string {
    const known = this.#columns.get(id) ?? this.fresh(/^[a-z]\w{0,29}/i.exec(name)?.[0] ?? "column");
    this.#columns.set(id, known);
    return known;
  }

  protected names(columns: readonly Column[]): string[] {
    return columns.map((column) => this.nameOf(column));
  }

  protected step(kind: string, sql: string, order: Order = []): Relation {
    this.#hasLimit ||= kind === "limit" || kind === "fence";
    const nests = this.sql.nestsSteps && sql.split("\n", MAX_NESTED).length < MAX_NESTED;
    return nests ? { name: `(\n  ${sql})`, order } : this.sharedStep(kind, sql, order);
  }

  /** A step that may be read any number of times. */
  protected sharedStep(kind: string, sql: string, order: Order = []): Relation {
    const name = this.fresh(`_${kind}`);
    this.steps.push(`${name} AS (${sql})`);
    return { name, order };
  }

  /** The relation that the query's result is selected from. */
  outermost(input: Relation): Relation {
    const condition = this.#hasLimit && this.steps.length > 0 && this.sql.materializesShared;
    return condition ? this.step("result", `SELECT * FROM ${input.name} WHERE ${condition}`, input.order) : input;
  }

  protected maskJoins(): MaskJoins {
    return new MaskJoins(this.sql, this.sources, () => this.fresh("_bits"));
  }

  /** Puts a fence over the input, if the dialect needs one to keep other rows from an expression that can fail. */
  protected guarded(input: Relation, exprs: readonly Expr[]): Relation {
    if (!this.sql.needsFences || !exprs.some(canFail)) return input;
    return this.step("fence", this.sql.fence(input.name), input.order);
  }

  /** An expression's SQL, which the engine may not move to where it could fail on more rows. */
  protected pinned(expr: Expr): string {
    const text = this.exprs.write(expr);
    return canFail(expr) ? this.sql.pin(text) : text;
  }

  #subquery(name: string): string {
    return this.subqueries.get(name) ?? this.refuse(`subquery ${name}`);
  }

  #inSubquery({ operand, name }: InSubquery, spansJoin: boolean): string {
    return this.sql.inSubquery(this.exprs.write(operand), this.#subquery(name), spansJoin);
  }

  #scalar({ name }: Parameter): string {
    return `(SELECT value FROM ${this.scalars.get(name) ?? this.refuse(`$${name}`)})`;
  }

  /** Computes each test as an extra column, because an engine plans it as a join, which not every clause allows. */
  protected async withMemberships(input: Relation, tests: readonly Membership[]): Promise<Relation> {
    let { name: from } = input;
    for (const test of tests) {
      from = this.guarded({ name: from, order: [] }, operandsOf(test)).name;
      const joins = this.maskJoins();
      const name = this.fresh("_member");
      let value: string;
      if (test.kind === "InMask") value = await joins.selectsValue(test.mask, this.exprs.write(test.operand));
      else value = test.kind === "InSubquery" ? this.sql.pin(this.#inSubquery(test, false)) : this.#scalar(test);
      const alias = this.fresh("_tested");
      const source = `${from} AS ${alias}${joins.clauses}`;
      from = this.step("test", `SELECT ${joins.hint}${alias}.*, ${value} AS ${name} FROM ${source}`).name;
      this.#memberships.set(test, name);
    }
    return { name: from, order: input.order };
  }

  /** A term that can fail sees only the rows that pass those before it. */
  protected condition(terms: readonly Expr[], guard = this.sql.pin): string {
    const split = terms.findIndex(canFail);
    const safe = split === -1 ? terms : terms.slice(0, split);
    const written = safe.map((term) =>
      this.sql.isPushable(term) ? this.exprs.write(term) : guard(`coalesce(${this.exprs.write(term)}, FALSE)`),
    );
    if (split !== -1) {
      const tests = terms.map((term) => ` WHEN NOT ${this.sql.isTrue(this.exprs.write(term))} THEN FALSE`);
      written.push(guard(`CASE${tests.join("")} ELSE TRUE END`));
    }
    return written.length === 0 ? "TRUE" : balanced(written, "AND");
  }

  protected async filter(input: Relation, terms: readonly Expr[]): Promise<Relation> {
    if (terms.length === 0) return input;
    const set = this.sql.filtersScansByKeys ? terms.find(isPlainSetTest) : undefined;
    if (set) {
      const join = `SEMI JOIN ${this.#subquery(set.name)} ON ${this.exprs.write(set.operand)} = value`;
      const kept = this.step("kept", `SELECT * FROM ${input.name} ${join}`, input.order);
      return this.filter(
        kept,
        terms.filter((term) => term !== set),
      );
    }
    // A test is computed for every row ahead of the condition, so one that can fail needs a filter of its own.
    const split = terms.findLastIndex((term) => membershipsIn([term]).some((test) => operandsOf(test).some(canFail)));
    if (split > 0) return this.filter(await this.filter(input, terms.slice(0, split)), terms.slice(split));
    const { name, order } = this.guarded(await this.withMemberships(input, membershipsIn(terms)), terms);
    return this.step("filter", `SELECT * FROM ${name} WHERE ${this.condition(terms)}`, order);
  }
}
