/** Turns expressions into terms. One compiler serves all those of a step, so that what they share is computed once. */

import { Frame } from "../../columnar/frame.ts";
import { vectorOf } from "../../columnar/values.ts";
import { type ColumnVector, sizeOf } from "../../columnar/vector.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { type Case, type Column, compare, type Expr, newColumn } from "../../expr/expr.ts";
import { ExprIndex } from "../../expr/expr-index.ts";
import { findExpr, operandsOf, sameExpr, userCallIn } from "../../expr/tree.ts";
import { isFloating, isNumeric, type Value } from "../../expr/types.ts";
import { castCanFail } from "../../functions/cast.ts";
import { compileExpr } from "../../functions/evaluate.ts";
import { literalValue } from "../../functions/function.ts";
import { hasVariableSize } from "../../functions/heap.ts";
import type { Execution } from "../execution.ts";
import { applier } from "./apply.ts";
import { choice, either, firstPresent, lookupChoice, orElse } from "./choice.ts";
import { withoutWidening, withRangesMerged } from "./compare.ts";
import { onDictionary, onlyFieldIn, onRange, suitsRange } from "./dictionary.ts";
import { isExact } from "./exact.ts";
import { spread, type Term } from "./frame.ts";
import type { BatchKernel, KernelContext } from "./kernel.ts";
import { type Condition, junction } from "./logic.ts";
import { positionIn } from "./row.ts";
import { arrayColumn, callOnRuns, mayBeLong, onRuns } from "./runs.ts";
import type { Workspace } from "./workspace.ts";

/** What an expression's value depends on. With a call of a user's function, it may differ each time. */
type Inputs = "nothing" | Column | "columns" | "user call";

function bothInputs(a: Inputs, b: Inputs): Inputs {
  if (a === "nothing" || b === "user call") return b;
  if (b === "nothing" || a === "user call") return a;
  return a !== "columns" && b !== "columns" && a.id === b.id ? a : "columns";
}

const isCostly = (part: Expr): boolean =>
  part.kind === "Cast"
    ? !isNumeric(part.type) || castCanFail(part.operand.type, part.type)
    : (part.kind === "Call" && part.name !== "between") || part.kind === "UserCall";

/** Whether a choice may as well have the value for every row, and blend it with another. */
const isBlendable = ({ kind, type }: Expr): boolean =>
  (kind === "Column" || kind === "Literal" || kind === "Parameter") && (isExact(type) || isFloating(type));

/** With fewer branches than this, testing each in turn is as quick as hashing. */
const MIN_LOOKUP_BRANCHES = 4;

/** The one value that every branch of a CASE compares with a literal, and those literals. */
function lookupIn({ operand, branches }: Case): { value: Expr; constants: Value[] } | undefined {
  if (branches.length < MIN_LOOKUP_BRANCHES) return undefined;
  const sides = branches.map(({ when }) =>
    operand ? [operand, when] : when.kind === "Compare" && when.op === "=" ? [when.left, when.right] : [],
  );
  const [[value]] = sides;
  const constants = sides.map(([, right]) => literalValue(right) ?? null);
  if (constants.includes(null) || userCallIn(value) || !sides.every(([left]) => sameExpr(left, value)))
    return undefined;
  return { value, constants };
}

interface Subexpression {
  readonly expr: Expr;
  readonly term: Term;
  /** Whether it occurs more than once. */
  isCommon: boolean;
}

export class Compiler implements KernelContext {
  readonly execution: Execution;
  readonly workspace: Workspace;
  readonly #columns: readonly Column[];
  readonly #inputs = new Map<Expr, Inputs>();
  readonly #subexpressions = new ExprIndex<Subexpression>();
  /** Whether the expression being compiled is a part of one that is evaluated on a column's runs or dictionary. */
  #isOfOneColumn = false;

  constructor(columns: readonly Column[], execution: Execution, workspace: Workspace) {
    this.execution = execution;
    this.workspace = workspace;
    this.#columns = columns;
  }

  term(given: Expr): Term {
    const expr = withoutWidening(given, this);
    const inputs = this.#inputsOf(expr);
    if (inputs === "nothing") return this.#constant(expr);
    if (inputs === "user call" || expr.kind === "Column") return this.#compile(expr);
    if (inputs === "columns" || this.#isOfOneColumn) return this.#shared(expr);
    const isOnRange = suitsRange(expr, inputs);
    if (!isOnRange && !mayBeLong(inputs.type)) return this.#shared(expr);
    this.#isOfOneColumn = true;
    const term = this.#shared(expr);
    this.#isOfOneColumn = false;
    const position = positionIn(this.#columns, inputs);
    if (isOnRange) return onRange(term, position, this.workspace);
    const field = inputs.type.kind === "struct" ? onlyFieldIn(expr) : undefined;
    const { kind } = (field ?? inputs).type;
    const mayBeCoded = kind === "string" || kind === "binary";
    return onRuns(
      mayBeCoded ? onDictionary(term, position, this.workspace, field?.index) : term,
      position,
      this.workspace,
    );
  }

  conditions(kind: "And" | "Or", given: readonly Expr[]): Condition[] {
    const terms = given.map((term) => withoutWidening(term, this));
    return (kind === "And" ? withRangesMerged(terms, this) : terms).map((expr) => ({
      term: this.#released(this.term(expr)),
      harmless: !findExpr(expr, isCostly),
    }));
  }

  /** Compiles a term whose caller repeats a constant result for every row, and charges for that memory beforehand. */
  spreadable(expr: Expr): Term {
    const term = this.term(expr);
    return (frame) => {
      const vector = term(frame);
      if (vector.length < frame.length) this.workspace.charge(sizeOf(vector) * frame.length);
      return vector;
    };
  }

  constantOf(expr: Expr | undefined): NonNullable<Value> | undefined {
    return (expr?.kind === "Parameter" ? this.execution.environment.parameter(expr) : literalValue(expr)) ?? undefined;
  }

  rewritten(operands: readonly Expr[], rewrite: (operands: readonly Expr[]) => Expr): BatchKernel {
    const varying = [...operands.keys()].filter((i) => this.#inputsOf(operands[i]) !== "nothing");
    const columns = varying.map((i) => newColumn("", operands[i].type));
    const standIns = [...operands];
    for (const [k, i] of varying.entries()) standIns[i] = columns[k];
    const term = new Compiler(columns, this.execution, this.workspace).spreadable(rewrite(standIns));
    return (values, length) => {
      for (const i of varying) if (values[i].length < length) this.workspace.charge(sizeOf(values[i]) * length);
      return spread(term(Frame.of({ length, columns: varying.map((i) => spread(values[i], length)) })), length);
    };
  }

  #inputsOf(expr: Expr): Inputs {
    let inputs = expr.kind === "Column" ? expr : this.#inputs.get(expr);
    if (inputs) return inputs;
    inputs = expr.kind === "UserCall" ? "user call" : "nothing";
    for (const operand of operandsOf(expr)) inputs = bothInputs(inputs, this.#inputsOf(operand));
    this.#inputs.set(expr, inputs);
    return inputs;
  }

  /** A result serves again only for the same frame. A CASE or an AND gives what it guards a narrower one. */
  #shared(expr: Expr): Term {
    const known = this.#subexpressions.find(expr);
    if (known) {
      known.isCommon = true;
      return known.term;
    }
    const compute = this.#compile(expr);
    let lastFrame: Frame | undefined;
    let lastResult: ColumnVector;
    const term: Term = (frame) => {
      if (!subexpression.isCommon) return compute(frame);
      if (frame !== lastFrame) {
        lastResult = compute(frame);
        lastFrame = frame;
      }
      return lastResult;
    };
    const subexpression: Subexpression = { expr, term, isCommon: false };
    this.#subexpressions.add(subexpression);
    return term;
  }

  #compile(expr: Expr): Term {
    if (expr.kind === "Column") {
      const position = positionIn(this.#columns, expr);
      return expr.type.kind === "array" ? arrayColumn(position, this.workspace) : (frame) => frame.column(position);
    }
    this.workspace.addTerms(1);
    switch (expr.kind) {
      case "And":
      case "Or":
        return junction(expr.kind, this.conditions(expr.kind, expr.terms));
      case "Case":
        return this.#charged(this.#case(expr));
      case "Coalesce": {
        const args = expr.args.map((arg) => this.spreadable(arg));
        const blends = args.length === 2 && isBlendable(expr.args[1]);
        return this.#charged(blends ? orElse(args[0], args[1]) : firstPresent(args, expr.type));
      }
      default: {
        const operands: Term[] = [];
        for (const operand of operandsOf(expr)) operands.push(this.term(operand));
        const apply = applier(expr, this);
        const term: Term = (frame) => {
          const values: ColumnVector[] = [];
          for (const operand of operands) values.push(operand(frame));
          return apply(values, frame.length);
        };
        // A field is a part of its struct, and takes no memory of its own.
        if (expr.kind === "GetField") return term;
        const position = this.#positionOfLongArgument(expr);
        return this.#charged(
          position === undefined
            ? term
            : callOnRuns(term, { operands, apply, type: expr.type }, position, this.workspace),
        );
      }
    }
  }

  /** The one column that a call's first argument reads, if that argument may be long and the others read more. */
  #positionOfLongArgument(expr: Expr): number | undefined {
    if (expr.kind !== "Call" || this.#inputsOf(expr) !== "columns" || !mayBeLong(expr.args[0].type)) return undefined;
    const inputs = this.#inputsOf(expr.args[0]);
    return typeof inputs === "string" ? undefined : positionIn(this.#columns, inputs);
  }

  /** Counts a term's result in place of the values that went into it. */
  #charged(term: Term): Term {
    const { workspace } = this;
    const released = this.#released(term);
    return (frame) => {
      const vector = released(frame);
      workspace.charge(sizeOf(vector));
      return vector;
    };
  }

  /** Stops counting a term's memory once it returns, as for a condition, which is dropped before the next. */
  #released(term: Term): Term {
    const { workspace } = this;
    return (frame) => {
      const before = workspace.used;
      const vector = term(frame);
      workspace.used = before;
      return vector;
    };
  }

  /** A constant is evaluated only when the first row reaches it, since it may fail. */
  #constant(expr: Expr): Term {
    let vector: ColumnVector | undefined;
    return () => {
      if (vector) return vector;
      const made = inRegion(undefined, () => vectorOf([compileExpr(expr, this.execution.environment)([])], expr.type));
      if (hasVariableSize(expr.type)) this.execution.memory.holdConstant(sizeOf(made));
      vector = made;
      return vector;
    };
  }

  #case(expr: Case): Term {
    const { operand, branches, otherwise, type } = expr;
    this.workspace.addTerms(branches.length);
    if (!operand && branches.length === 1 && isBlendable(branches[0].result) && isBlendable(otherwise))
      return either(this.#released(this.term(branches[0].when)), this.term(branches[0].result), this.term(otherwise));
    const lookup = lookupIn(expr);
    if (lookup) {
      const results = [...branches.map(({ result }) => result), otherwise].map((result) => this.spreadable(result));
      const constants = inRegion(undefined, () => vectorOf(lookup.constants, lookup.value.type));
      return lookupChoice(this.spreadable(lookup.value), constants, results, type, this);
    }
    const compiled = branches.map(({ when, result }) => ({
      when: this.#released(this.term(when)),
      equals: operand && applier(compare("=", operand, when), this),
      result: this.spreadable(result),
    }));
    return choice(operand && this.spreadable(operand), compiled, this.spreadable(otherwise), type);
  }
}
