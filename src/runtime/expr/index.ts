/**
 * Expressions on batches. They give what `compileExpr` gives for each row, and fail if it fails for any. When several
 * rows would fail the error may be any one's: `longestSuccess` finds the first.
 */

import { copyOf } from "../../columnar/concat.ts";
import { Frame, within } from "../../columnar/frame.ts";
import { allRows } from "../../columnar/gather.ts";
import { vectorOf } from "../../columnar/values.ts";
import { type Batch, type ColumnVector, type Selection, sizeOf } from "../../columnar/vector.ts";
import { inRegion, withKernels } from "../../common/memory/scratch.ts";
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
import { spread, type Term } from "./frame.ts";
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
      const made = inRegion(undefined, () => vectorOf([compileExpr(expr, this.#execution.environment)([])], expr.type));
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

export interface Projected<Rows = Batch> {
  /** Some of the rows that were given. */
  readonly input: Rows;
  /** The expressions' values for those rows. */
  readonly output: Rows;
}

/** Evaluates a frame in pieces whose values fit in memory. It throws after the rows ahead of the first that fails. */
export function frameProjection(
  exprs: readonly Expr[],
  columns: readonly Column[],
  execution: Execution,
): (frame: Frame) => Iterable<Projected<Frame>> {
  const compiler = new Compiler(columns, execution);
  const { workspace } = compiler;
  const terms = exprs.map((expr) => (expr.kind === "Column" ? positionIn(columns, expr) : compiler.spreadable(expr)));
  const project = (input: Frame): Projected<Frame> => {
    workspace.used = 0;
    const values = withKernels(
      () => terms.map((term) => (typeof term === "number" ? term : spread(term(input), input.length))),
      (made) => made.map((value) => (typeof value === "number" ? value : copyOf([value]))),
    );
    return { input, output: input.withColumns(values) };
  };
  return function* (frame) {
    const attempts = workspace.inPieces(frame.length, (start, end) =>
      longestSuccess(end - start, (count) => project(frame.slice(start, start + count))),
    );
    for (const { result, failure } of attempts) {
      if (result) yield result;
      if (failure) throw failure;
    }
  };
}

/** Gives the rows that pass, as a Filter decides. Null only if all do. If a row fails, it throws some row's error. */
export function framePredicate(
  predicate: Expr,
  columns: readonly Column[],
  execution: Execution,
): (frame: Frame) => Selection {
  const compiler = new Compiler(columns, execution);
  const { workspace } = compiler;
  const conditions = compiler.conditions(conjunctsOf(predicate));
  return (frame) => {
    const pieces = workspace.inPieces(frame.length, (start, end) => {
      workspace.used = 0;
      if (end - start === frame.length) return passing(conditions, frame);
      return (passing(conditions, frame.slice(start, end)) ?? allRows(end - start)).map((row) => start + row);
    });
    const parts = Array.from(pieces);
    return parts.length === 1 ? parts[0] : Uint32Array.from(parts.flatMap((part) => Array.from(part as Uint32Array)));
  };
}

export type Projection = (batch: Batch) => Iterable<Projected>;

/** As `frameProjection`, for code outside a pipeline. */
export function compileProjection(
  exprs: readonly Expr[],
  columns: readonly Column[],
  execution: Execution,
): Projection {
  const project = frameProjection(exprs, columns, execution);
  return function* (batch) {
    for (const { input, output } of project(Frame.of(batch))) yield { input: input.batch(), output: output.batch() };
  };
}

/** For an expression whose values are no larger than its columns. `columns` names the batch's columns by position. */
export function compileVector(
  expr: Expr,
  columns: readonly Column[],
  execution: Execution,
): (batch: Batch) => ColumnVector {
  const term = new Compiler(columns, execution).term(expr);
  return (batch) =>
    batch.length === 0
      ? vectorOf([], expr.type)
      : withKernels(
          () => spread(term(Frame.of(batch)), batch.length),
          (made) => copyOf([made]),
        );
}

/** As `framePredicate`, for code outside a pipeline. It gives those of `rows` that pass. */
export function compilePredicate(
  predicate: Expr,
  columns: readonly Column[],
  execution: Execution,
): (batch: Batch, rows?: Selection) => Selection {
  const passingOf = framePredicate(predicate, columns, execution);
  return (batch, rows = null) =>
    (rows ?? batch).length === 0
      ? rows
      : within(
          rows,
          withKernels(
            () => passingOf(Frame.of(batch, rows)),
            (kept) => kept?.slice() ?? null,
          ),
        );
}
