/**
 * What happens to the rows of each read on their way to the result, in a form that can be compared between two plans.
 * A column is known by how it is computed and a name by what it defines, so renaming and copying change nothing.
 */

import { memoized } from "../../common/memoized.ts";
import { type Column, conjunctsOf, type Expr, isVariable, newColumn } from "../../expr/expr.ts";
import type { Mask } from "../../expr/masks.ts";
import { columnsIn, findExpr } from "../../expr/tree.ts";
import { BOOLEAN, nameKey, UBIGINT } from "../../expr/types.ts";
import { fetchesScannedRows } from "../../plan/analysis/addresses.ts";
import { canFail, picksByRank } from "../../plan/analysis/properties.ts";
import { isPassedOn, type Plan, type Scan, type Take } from "../../plan/operators.ts";
import { printExpr } from "../../plan/print/expr.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import { exprsOf, inputsOf, outputOf } from "../../plan/tree.ts";

/** A field that a value depends on. With no field it depends on which rows there are, and with no table on constants. */
export interface Origin {
  readonly table?: TableDefinition;
  readonly field?: string;
}

/** A column, an expression, or what a name stands for. */
interface Lineage {
  /** A key that is equal for two values that are computed alike. */
  readonly key: number;
  readonly origins: readonly Origin[];
  /** Set for a column that is a field as it is stored. */
  readonly stored?: Origin;
  /** The terms that are tested in the subqueries that it uses. */
  readonly terms?: readonly Expr[];
}

export interface Step extends Lineage {
  /** A `"value"` is computed for each row, and an `"output"` leaves the plan or a subquery. */
  readonly kind: "test" | "value" | "output" | "sort" | "rank" | "join" | "operator";
  /** For messages, and for telling what a policy has added. */
  readonly text: string;
  readonly expr?: Expr;
  readonly canFail?: boolean;
  /** The fields that it uses as they are stored. */
  readonly uses: readonly Origin[];
  /** For a value, its column. */
  readonly column?: Column;
  /** For a join, the tables of its other input. */
  readonly partners?: readonly TableDefinition[];
  /** For an operator, the key of it together with all that is beneath it. */
  readonly subtree?: number;
}

export interface ReadPath {
  readonly read: Scan | Take;
  readonly steps: readonly Step[];
}

export interface Outline {
  /** A key that is equal for two plans that compute the same result in the same way. */
  readonly key: number;
  readonly columns: readonly Lineage[];
  readonly tables: readonly TableDefinition[];
  readonly terms: readonly Expr[];
  readonly paths: readonly ReadPath[];
}

interface Scope {
  readonly ctes: ReadonlyMap<string, Outline>;
  readonly names: ReadonlyMap<string, Lineage>;
}

type Resolve = (column: Column) => Lineage;

/** Nested `Cte`s that are each read twice double the paths at every level. */
const MAX_PATHS = 16;
const ADDRESS = newColumn(ROW_ADDRESS, UBIGINT);
const INPUTS = new Set(["input", "left", "right", "inputs", "query"]);

export const exprText: (expr: Expr) => string = memoized((expr) => printExpr(expr));

const distinct = <Item>(items: readonly Item[]): Item[] => [...new Set(items)];
const originsOf = (parts: readonly Lineage[]): Origin[] => distinct(parts.flatMap(({ origins }) => origins));
const rowOrigins = (tables: readonly TableDefinition[]): Origin[] =>
  tables.length > 0 ? tables.map((table) => ({ table })) : [{}];
const followedBy = (paths: readonly ReadPath[], steps: readonly Step[]): ReadPath[] =>
  paths.map((path) => ({ ...path, steps: [...path.steps, ...steps] }));

/** Keys can be compared only among the outlines that one `Outliner` made. */
export class Outliner {
  readonly #keys = new Map<unknown, number>();
  /** Paths that end in a named subquery. */
  #ended: ReadPath[] = [];
  /** Whether some plan had so many paths that only one was kept for each read. */
  hasDroppedPaths = false;

  outline(plan: Plan): Outline {
    this.#ended = [];
    const outline = this.#visit(plan, { ctes: new Map(), names: new Map() });
    return { ...outline, paths: [...this.#finished(outline), ...this.#ended] };
  }

  #intern(value: unknown): number {
    if (!this.#keys.has(value)) this.#keys.set(value, this.#keys.size);
    return this.#keys.get(value) as number;
  }

  #key(...parts: readonly unknown[]): number {
    return this.#intern(parts.join(" "));
  }

  /** The key of any part of an operator. */
  #keyOf(data: unknown, resolve: Resolve, scope: Scope): number {
    if (typeof data !== "object" || data === null) return this.#key(typeof data, Object.is(data, -0) ? "-0" : data);
    const part = data as Expr | Mask;
    if (part.kind === "Column") return resolve(part).key;
    if (part.kind === "MaskSet") return this.#intern(part);
    const isNamed = part.kind === "InSubquery" || (part.kind === "Parameter" && isVariable(part));
    const entries = Object.entries(isNamed ? { ...part, name: scope.names.get(part.name)?.key } : data);
    const keyed = entries.map(([name, value]) => `${name}=${this.#keyOf(value, resolve, scope)}`);
    return this.#key("{", ...keyed.sort());
  }

  #field(table: TableDefinition, { name }: Column, row = -1): Lineage {
    const stored = { table, field: nameKey(name) };
    return { key: this.#key("field", this.#intern(table), row, stored.field), origins: [stored], stored };
  }

  #step(kind: Step["kind"], exprs: readonly Expr[], key: number, resolve: Resolve, scope: Scope): Step {
    const parts: Lineage[] = [];
    const note = (part: Expr): boolean => {
      const named = (part.kind === "InSubquery" || isVariable(part)) && scope.names.get(part.name);
      if (named) parts.push(named);
      if (part.kind === "Column") parts.push(resolve(part));
      return false;
    };
    for (const expr of exprs) findExpr(expr, note);
    const uses = parts.flatMap(({ stored }) => stored ?? []);
    const terms = distinct(parts.flatMap(({ terms }) => terms ?? []));
    return { kind, key, text: kind, origins: originsOf(parts), uses, terms, canFail: exprs.some(canFail) };
  }

  #exprStep(kind: Step["kind"], expr: Expr, resolve: Resolve, scope: Scope): Step {
    const step = this.#step(kind, [expr], this.#keyOf(expr, resolve, scope), resolve, scope);
    return { ...step, expr, text: exprText(expr) };
  }

  #finished({ paths, columns }: Outline): ReadPath[] {
    const steps = columns.map(({ key, origins, stored }): Step => {
      return { kind: "output", key, origins, text: "output", uses: stored ? [stored] : [] };
    });
    return followedBy(paths, steps);
  }

  #tested(below: Outline, terms: readonly Expr[], resolve: Resolve, scope: Scope): Outline {
    const steps = terms.map((term) => this.#exprStep("test", term, resolve, scope));
    return {
      ...below,
      key: steps.reduce((key, step) => this.#key("test", key, step.key), below.key),
      terms: distinct([...below.terms, ...terms, ...steps.flatMap((step) => step.terms ?? [])]),
      paths: followedBy(below.paths, steps),
    };
  }

  #visit(node: Plan, scope: Scope): Outline {
    switch (node.kind) {
      case "Scan": {
        const resolve: Resolve = (column) => this.#field(node.table, column);
        const key = this.#key("Scan", this.#intern(node.table), node.coverage?.side);
        const paths = [{ read: node, steps: [] }];
        const bare = { key, columns: node.columns.map(resolve), tables: [node.table], terms: [], paths };
        const terms = [...maskTerms(ADDRESS, node.mask), ...(node.refine ? conjunctsOf(node.refine) : [])];
        return this.#tested(bare, terms, resolve, scope);
      }
      case "CteScan":
        return scope.ctes.get(node.name) as Outline;
      case "Cte": {
        const ctes = new Map(scope.ctes).set(node.name, this.#thinned(this.#visit(node.query, scope)));
        return this.#visit(node.input, { ...scope, ctes });
      }
      case "Subquery": {
        const names = new Map(scope.names);
        for (const { name, plan } of node.queries) {
          const query = this.#visit(plan, { ...scope, names });
          this.#ended.push(...this.#finished(query));
          const origins = [...originsOf(query.columns), ...rowOrigins(query.tables)];
          names.set(name, { key: this.#key("query", query.key, query.columns[0]?.key), origins, terms: query.terms });
        }
        return this.#visit(node.input, { ...scope, names });
      }
      case "ColumnarToRow":
      case "RowToColumnar":
        return this.#visit(node.input, scope);
      case "Filter":
      case "MaskFilter": {
        const below = this.#visit(node.input, scope);
        const terms = node.kind === "Filter" ? conjunctsOf(node.predicate) : maskTerms(node.address, node.mask);
        return this.#tested(below, terms, resolverOf(outputOf(node.input), below.columns), scope);
      }
      case "Project": {
        const below = this.#visit(node.input, scope);
        const resolve = resolverOf(outputOf(node.input), below.columns);
        const steps: Step[] = [];
        const columns = node.items.map((item): Lineage => {
          const { expr, column } = item;
          if (isPassedOn(item)) return resolve(column);
          const step = { ...this.#exprStep("value", expr, resolve, scope), column };
          steps.push(step);
          if (expr.kind === "Column") return resolve(expr);
          return columnsIn(expr).length > 0
            ? step
            : { ...step, origins: [...step.origins, ...rowOrigins(below.tables)] };
        });
        return { ...below, columns, paths: followedBy(below.paths, steps) };
      }
      default:
        return this.#operator(node, scope);
    }
  }

  #thinned(outline: Outline): Outline {
    if (outline.paths.length <= MAX_PATHS) return outline;
    this.hasDroppedPaths = true;
    return { ...outline, paths: [...new Map(outline.paths.map((path) => [path.read, path])).values()] };
  }

  /** Any operator that is compared as a whole. */
  #operator(node: Plan, scope: Scope): Outline {
    const inputs = inputsOf(node);
    const given = new Map<number, Lineage>();
    const resolve: Resolve = ({ id }) => given.get(id) ?? { key: this.#key("its own"), origins: [] };
    const below: Outline[] = [];
    for (const [position, input] of inputs.entries()) {
      const names = new Map(scope.names);
      if (node.kind === "Apply" && position === 1)
        for (const { name, expr } of node.bindings) names.set(name, this.#exprStep("value", expr, resolve, scope));
      below.push(this.#visit(input, { ...scope, names }));
      for (const [i, { id }] of outputOf(input).entries()) {
        const column = below[position].columns[i];
        // The two sides of a join may read the same field.
        given.set(id, inputs.length > 1 ? { ...column, key: this.#key("input", position, column.key) } : column);
      }
    }
    const parts = Object.entries(node.kind === "Foreign" ? { kind: node.kind } : node)
      .filter(([name]) => !INPUTS.has(name) && name !== "columns")
      .map(([name, value]) => [name, name === "table" ? this.#intern(value) : value]);
    const own = this.#keyOf(Object.fromEntries(parts), resolve, scope);
    const key = this.#key("operator", own, ...below.map((input) => input.key));
    const tables = distinct([...below.flatMap((input) => input.tables), ...(node.kind === "Take" ? [node.table] : [])]);
    const isJoin = node.kind === "Join" || node.kind === "Apply";
    const kind = isJoin ? "join" : node.kind === "Sort" ? "sort" : picksByRank(node) ? "rank" : "operator";
    const step = { ...this.#step(kind, exprsOf(node), own, resolve, scope), text: node.kind, subtree: key };
    const terms = [...(step.terms ?? []), ...(node.kind === "Join" ? conjunctsOf(node.condition) : [])];

    const paths = below.flatMap((input, position) => {
      if (!isJoin) return followedBy(input.paths, [step]);
      const other = below[1 - position];
      const joined = { key: this.#key("join", own, position, other.key), terms: [...terms, ...other.terms] };
      return followedBy(input.paths, [{ ...step, ...joined, partners: other.tables }]);
    });
    if (node.kind === "Take" && !fetchesScannedRows(node)) paths.push({ read: node, steps: [step] });

    const columnAt = (column: Column, position: number): Lineage => {
      if (node.kind === "Union") {
        const sources = below.map((input) => input.columns[position]);
        return { key: this.#key("union", ...sources.map((source) => source.key)), origins: originsOf(sources) };
      }
      const isRegrouped = node.kind === "Aggregate" || node.kind === "GroupingSets";
      if (given.has(column.id) && !isRegrouped) return resolve(column);
      if (node.kind === "Take") return this.#field(node.table, column, resolve(node.address).key);
      return { key: this.#key("result", own, position), origins: [...step.origins, ...rowOrigins(tables)] };
    };
    const columns = node.kind === "Write" ? below[0].columns : outputOf(node).map(columnAt);
    return { key, columns, tables, terms: distinct([...below.flatMap((input) => input.terms), ...terms]), paths };
  }
}

function resolverOf(columns: readonly Column[], lineages: readonly Lineage[]): Resolve {
  const byId = new Map(columns.map(({ id }, position) => [id, lineages[position]]));
  return ({ id }) => byId.get(id) as Lineage;
}

const maskTerms = (operand: Column, mask: Mask | null): Expr[] =>
  mask?.kind === "MaskAnd"
    ? mask.terms.flatMap((term) => maskTerms(operand, term))
    : mask
      ? [{ kind: "InMask", type: BOOLEAN, operand, mask }]
      : [];
