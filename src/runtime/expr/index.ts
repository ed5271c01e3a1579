/**
 * Expressions on batches. They give what `compileExpr` gives for each row, and fail if it fails for any. When several
 * rows would fail the error may be any one's: `longestSuccess` finds the first.
 */
import { allRows, sliceBatch } from "../../columnar/gather.ts";
import { vectorOf } from "../../columnar/values.ts";
import { type Batch, type ColumnVector, type Selection, sizeOf } from "../../columnar/vector.ts";
import { type Case, type Column, compare, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { findExpr, operandsOf } from "../../expr/tree.ts";
import { isNumeric } from "../../expr/types.ts";
import { castCanFail } from "../../functions/cast.ts";
import { compileExpr } from "../../functions/evaluate.ts";
import { hasVariableSize } from "../../functions/heap.ts";
import type { Execution } from "../execution.ts";
import { longestSuccess } from "../streams.ts";
import { applier } from "./apply.ts";
import { choice, firstPresent } from "./choice.ts";
import { Frame, spread, type Term, within } from "./frame.ts";
import { type Condition, junction, passing } from "./logic.ts";
import { positionIn } from "./row.ts";
import { Workspace } from "./workspace.ts";

const varies = ({ kind }: Expr): boolean => kind === "Column" || kind === "UserCall";

const isCostly = (part: Expr): boolean =>
  part.kind === "Cast"
    ? !isNumeric(part.type) || castCanFail(part.operand.type, part.type)
    : part.kind === "Call" || part.kind === "UserCall";

class Compiler {
  readonly workspace: Workspace;
  readonly #columns: readonly Column[];
  readonly #execution: Execution;

  constructor(columns: readonly Column[], execution: Execution) {
    this.workspace = new Workspace(execution.memory);
    this.#columns = columns;
    this.#execution = execution;
  }

  term(expr: Expr): Term {
    if (!findExpr(expr, varies)) return this.#constant(expr);
    switch (expr.kind) {
      case "Column": {
        const position = positionIn(this.#columns, expr);
        return (frame) => frame.column(position);
      }
      case "And":
      case "Or":
        return junction(expr.kind, this.conditions(expr.terms));
      case "Case":
        return this.#charged(this.#case(expr));
      case "Coalesce":
        return this.#charged(
          firstPresent(
            expr.args.map((arg) => this.spreadable(arg)),
            expr.type,
          ),
        );
      default: {
        const operands = this.#terms(operandsOf(expr));
        const apply = applier(expr, this.#execution, this.workspace);
        const term: Term = (frame) => {
          const values: ColumnVector[] = [];
          for (const operand of operands) values.push(operand(frame));
          return apply(values, frame.length);
        };
        // A field is a part of its struct, and takes no memory of its own.
        return expr.kind === "GetField" ? term : this.#charged(term);
      }
    }
  }

  conditions(terms: readonly Expr[]): Condition[] {
    return terms.map((expr) => ({ term: this.#released(this.term(expr)), harmless: !findExpr(expr, isCostly) }));
  }

  /** For a term whose result is copied to every row if it is a constant. */
  spreadable(expr: Expr): Term {
    const term = this.term(expr);
    return (frame) => {
      const vector = term(frame);
      if (vector.length < frame.length) this.workspace.charge(sizeOf(vector) * frame.length);
      return vector;
    };
  }

  /** Counts a term's result in place of the values that went into it. */
  #charged(term: Term): Term {
    const { workspace } = this;
    return (frame) => {
      const before = workspace.used;
      const vector = term(frame);
      workspace.used = before;
      workspace.charge(sizeOf(vector));
      return vector;
    };
  }

  /** For a condition, whose result is dropped before the next is evaluated. */
  #released(term: Term): Term {
    const { workspace } = this;
    return (frame) => {
      const before = workspace.used;
      const vector = term(frame);
      workspace.used = before;
      return vector;
    };
  }

  #terms(exprs: readonly Expr[]): Term[] {
    const terms: Term[] = [];
    for (const expr of exprs) terms.push(this.term(expr));
    return terms;
  }

  /** It may fail, so it waits for a row to reach it. */
  #constant(expr: Expr): Term {
    let vector: ColumnVector | undefined;
    return () => {
      if (vector) return vector;
      const made = vectorOf([compileExpr(expr, this.#execution.environment)([])], expr.type);
      if (hasVariableSize(expr.type)) this.#execution.memory.holdConstant(sizeOf(made));
      vector = made;
      return vector;
    };
  }

  #case({ operand, branches, otherwise, type }: Case): Term {
    const compiled = branches.map(({ when, result }) => ({
      when: this.#released(this.term(when)),
      equals: operand && applier(compare("=", operand, when), this.#execution, this.workspace),
      result: this.spreadable(result),
    }));
    return choice(operand && this.spreadable(operand), compiled, this.spreadable(otherwise), type);
  }
}

export interface Projected {
  /** Some rows of the batch. */
  readonly input: Batch;
  /** The expressions' values for those rows. */
  readonly output: Batch;
}

export type Projection = (batch: Batch) => Iterable<Projected>;

/** Evaluates a batch in pieces whose values fit in memory. It throws after the rows ahead of the first that fails. */
export function compileProjection(
  exprs: readonly Expr[],
  columns: readonly Column[],
  execution: Execution,
): Projection {
  const compiler = new Compiler(columns, execution);
  const { workspace } = compiler;
  const terms = exprs.map((expr) => compiler.spreadable(expr));
  const project = (input: Batch): Projected => {
    const { length } = input;
    const frame = new Frame(input, null);
    workspace.used = 0;
    return { input, output: { length, columns: terms.map((term) => spread(term(frame), length)) } };
  };
  return function* (batch) {
    const attempts = workspace.inPieces(batch.length, (start, end) =>
      longestSuccess(end - start, (count) => project(sliceBatch(batch, start, start + count))),
    );
    for (const { result, failure } of attempts) {
      if (result) yield result;
      if (failure) throw failure;
    }
  };
}

/** For an expression whose values are no larger than its columns. `columns` names the batch's columns by position. */
export function compileVector(
  expr: Expr,
  columns: readonly Column[],
  execution: Execution,
): (batch: Batch) => ColumnVector {
  const term = new Compiler(columns, execution).term(expr);
  return (batch) => (batch.length === 0 ? vectorOf([], expr.type) : spread(term(new Frame(batch, null)), batch.length));
}

/** Gives those of `rows` that pass, as a Filter decides. Null only if all of the batch's rows do. */
export function compilePredicate(
  predicate: Expr,
  columns: readonly Column[],
  execution: Execution,
): (batch: Batch, rows?: Selection) => Selection {
  const compiler = new Compiler(columns, execution);
  const { workspace } = compiler;
  const conditions = compiler.conditions(conjunctsOf(predicate));
  const passingOf = (batch: Batch, rows: Selection): Selection => {
    workspace.used = 0;
    return within(rows, passing(conditions, new Frame(batch, rows)));
  };
  return (batch, rows = null) => {
    const { length } = rows ?? batch;
    const pieces = workspace.inPieces(length, (start, end) => {
      if (end - start === length) return passingOf(batch, rows);
      if (rows) return passingOf(batch, rows.subarray(start, end));
      return (passingOf(sliceBatch(batch, start, end), null) ?? allRows(end - start)).map((row) => start + row);
    });
    const parts = Array.from(pieces);
    if (parts.length === 1) return parts[0];
    return length === 0 ? rows : Uint32Array.from(parts.flatMap((part) => Array.from(part as Uint32Array)));
  };
}
