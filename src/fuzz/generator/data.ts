/** Small hostile tables for a plan: NULLs, repeats, no rows at all, extremes, and the plan's constants and their neighbours. */
import type { Row } from "../../columnar/values.ts";
import { RowlessError } from "../../common/errors.ts";
import { type Expr, type Literal, literal } from "../../expr/expr.ts";
import { columnsIn, findExpr } from "../../expr/tree.ts";
import { type DataType, type Field, nameKey, unconstrained, type Value } from "../../expr/types.ts";
import { compileExpr } from "../../functions/evaluate.ts";
import { tablesReadBy } from "../../plan/analysis/uses.ts";
import type { Plan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { exprsOf, operatorsOf } from "../../plan/tree.ts";
import type { Random } from "./random.ts";
import { anyValue, valueNear } from "./values.ts";

/** A limit up to this size sometimes gets more rows than it keeps. */
const MAX_ROWS = 130;

function partsOfExpr(expr: Expr): Expr[] {
  const parts: Expr[] = [];
  findExpr(expr, (part) => parts.push(part) < 0);
  return parts;
}

const constantsIn = (expr: Expr): Literal[] =>
  partsOfExpr(expr).flatMap((part) => {
    if (part.kind === "InList") return part.values.map((value) => literal(value, part.operand.type));
    return part.kind === "Literal" && part.value !== null ? part : [];
  });

function obeysConstraints({ constraints, columns }: TableDefinition): (row: Row) => boolean {
  const position = ({ id }: { id: number }): number => columns.findIndex((column) => column.id === id);
  const tests = constraints.flatMap(({ kind, expr }) => {
    if (kind !== "Check" && kind !== "NotNull") return [];
    const evaluate = compileExpr(expr, { position });
    return (row: Row): boolean => (kind === "Check" ? evaluate(row) === true : evaluate(row) !== null);
  });
  return (row) => {
    try {
      return tests.every((test) => test(row));
    } catch (error) {
      if (error instanceof RowlessError) return false;
      throw error;
    }
  };
}

/** Whether a row can join the others with no key repeated, and no NULL in a primary key. */
function keepsKeys({ keys = [], fields }: TableDefinition, row: Row, others: readonly Row[]): boolean {
  return keys.every((key) => {
    const positions = key.fields.map((name) => fields.findIndex((field) => nameKey(field.name) === nameKey(name)));
    if (positions.some((at) => row[at] === null)) return !key.isPrimary;
    // As text, NaN equals NaN and -0.0 equals 0.0, as they do in SQL.
    return !others.some((other) => positions.every((at) => String(other[at]) === String(row[at])));
  });
}

export class DataGenerator {
  readonly #tables: readonly TableDefinition[];
  readonly #constants: Literal[];
  /** By the name of a column, the constants of the tests that read it. */
  readonly #testedAgainst = new Map<string, Literal[]>();
  readonly #sizes = [0, 1, 2, 3, 3, 4, 4, 5, 6, 6];

  constructor(plan: Plan) {
    const operators = operatorsOf(plan);
    const exprs = operators.flatMap((node) => exprsOf(node));
    const target = plan.kind === "Write" ? plan.table.constraints.map(({ expr }) => expr) : [];
    this.#tables = [...new Set(tablesReadBy(plan))];
    this.#constants = [...exprs, ...target].flatMap(constantsIn);
    for (const part of exprs.flatMap(partsOfExpr)) {
      if (part.type.kind !== "boolean" || !["Compare", "InList", "Call"].includes(part.kind)) continue;
      for (const { name } of columnsIn(part))
        this.#testedAgainst.set(name, constantsIn(part).concat(this.#testedAgainst.get(name) ?? []));
    }
    if (tablesReadBy(plan).length > 2) return;
    // More rows cost little, and one table alone makes no pairs.
    this.#sizes.push(...(this.#tables.length > 1 ? [12] : [8, 12, 12, 20, 20]));
    for (const node of operators) {
      const kept = node.kind === "Limit" ? (node.count ?? 0) + node.offset : "k" in node ? node.k : 0;
      if (kept > 4 && kept < MAX_ROWS) this.#sizes.push(kept + 2);
    }
  }

  /** Rows for each table that the plan reads. They obey its constraints and keys. `least` is the fewest rows to draw. */
  draw(random: Random, least = 0): Map<TableDefinition, Row[]> {
    const oddness = random.pick([0.05, 0.3, 0.6, 0.9]);
    // Columns of one type share a few values, so that joins match and groups have several rows.
    const pools = new Map<string, Value[]>();
    const poolSize = random.pick([1, 2, 3, 4]);
    const fresh = (type: DataType): Value =>
      (this.#constants.length > 0 && random.chance(0.3)
        ? valueNear(random, type, random.pick(this.#constants))
        : undefined) ?? anyValue(random, type, oddness);
    const cellsOf = ({ name, type: declared, notNull }: Field): (() => Value) => {
      const type = unconstrained(declared);
      const key = JSON.stringify(type);
      const pool = pools.get(key) ?? random.some(poolSize, poolSize, () => fresh(type));
      pools.set(key, pool);
      const own = this.#testedAgainst.get(name) ?? [];
      const [nulls, pooled] = [
        notNull ? 0 : random.pick([0, 0.15, 0.15, 0.4]),
        random.pick(this.#tables.length > 1 ? [0.2, 0.7, 1] : [0, 0.2, 0.8]),
      ];
      const draw = (): Value => {
        if (random.chance(nulls)) return null;
        const near = own.length > 0 && random.chance(0.5) ? valueNear(random, type, random.pick(own)) : undefined;
        return near ?? (random.chance(pooled) ? random.pick(pool) : fresh(type));
      };
      const most = declared.kind === "string" ? declared.maxLength : undefined;
      return () => {
        const value = draw();
        return typeof value === "string" ? [...value].slice(0, most).join("") : value;
      };
    };
    return new Map(
      this.#tables.map((table) => {
        const [cells, obeys] = [table.fields.map(cellsOf), obeysConstraints(table)];
        const size = Math.max(least, random.pick(this.#sizes));
        const rows: Row[] = [];
        for (let tries = 0; rows.length < size && tries < 10 * size; tries++) {
          const row = rows.length > 0 && random.chance(0.1) ? random.pick(rows) : cells.map((cell) => cell());
          if (obeys(row) && keepsKeys(table, row, rows)) rows.push(row);
        }
        return [table, rows];
      }),
    );
  }
}
