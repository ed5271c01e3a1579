/** Compiles a join's condition, and any key that orders a row's partners, to steps of interval arithmetic. */
import { and, cast, compare, type Expr, isNull, literal, MIRRORED, not, TRUE } from "../../../expr/expr.ts";
import { columnsIn, operandsOf, sameExpr } from "../../../expr/tree.ts";
import { DOUBLE, INT, isFloating, isInteger } from "../../../expr/types.ts";
import { MAX_PRECISION, rangeOf, scaleOf } from "../../../functions/numbers.ts";
import { isBounded, isCoordinate } from "../../../optimizer/join-conditions/arithmetic.ts";
import { asNumber, isCall } from "../../../optimizer/join-conditions/bands.ts";
import { type Sides, sideOf } from "../../../optimizer/join-conditions/keys.ts";
import { canFail, failsByItself } from "../../../plan/analysis/properties.ts";

/** In the order of kernels/lib/intervals.ts. `both` is an `and` that always evaluates its second operand. */
const OPERATIONS = [
  ...["+", "-", "*", "/", "<", "<=", "=", "greatest", "least", "and", "both", "if", "is null"],
  ...["same", "abs", "square", "sqrt", "not", "unknown", "failing"],
];

/** How a result differs from the one that doubles give. */
export interface Precision {
  /** 0 if it does not, 1 for a float, and 2 for an integer or a decimal. */
  readonly kind: number;
  /** The size from which it may be inexact, how far it may then be rounded, and the range outside which it may fail. */
  readonly limits: readonly number[];
}

export interface Step extends Precision {
  readonly operation: number;
  readonly operands: readonly number[];
}

/** Its registers are `dimensions` values of a build row, then the values of a probe row, and then one for each step. */
export interface Program {
  readonly dimensions: number;
  readonly probeWidth: number;
  readonly steps: readonly Step[];
  readonly condition: number;
  readonly key: number;
  /** The key uses this many of the first dimensions. */
  readonly keyDimensions: number;
}

/** A program, and the doubles that it needs of each side's rows. */
export interface Compiled {
  readonly program: Program;
  readonly build: readonly Expr[];
  readonly probe: readonly Expr[];
}

const AS_DOUBLES: Precision = { kind: 0, limits: [] };
const [EXACT_INTEGERS, UNLIMITED] = [2 ** 53, [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY]];

function precisionOf(expr: Expr): Precision {
  const { type } = expr;
  if (isFloating(type)) return type.kind === "float" ? { kind: 1, limits: [] } : AS_DOUBLES;
  const unit = 10 ** -scaleOf(type);
  const from = expr.kind === "Cast" ? expr.operand.type : type;
  const isCut = type.kind === "decimal" && type.precision === MAX_PRECISION && isCall(expr, "+", "-", "*");
  const rounds = isCut || isCall(expr, "/") || isFloating(from) || scaleOf(from) > scaleOf(type);
  const range = rangeOf(type.kind === "date" ? INT : type).map((end) => Number(end) * unit * (1 - 2 ** -40));
  const exactBelow = rounds || scaleOf(type) > 0 ? 0 : EXACT_INTEGERS;
  return { kind: 2, limits: [exactBelow, rounds ? unit : 0, ...(failsByItself(expr) ? range : UNLIMITED)] };
}

/** A register that has no number yet: the `place`th of its list. */
interface Register {
  readonly list: "build" | "probe" | "steps";
  readonly place: number;
}

class ProgramWriter {
  readonly build: Expr[] = [];
  readonly probe: Expr[] = [];
  readonly steps: (Omit<Step, "operands"> & { operands: readonly Register[] })[] = [];
  readonly #known: [Expr, Register][] = [];

  constructor(private readonly sides: Sides) {}

  write(expr: Expr): Register {
    const known = this.#known.find(([other]) => sameExpr(other, expr));
    if (known) return known[1];
    const register = isCoordinate(expr, this.sides) && isBounded(expr, this.sides) ? this.#read(expr) : this.#of(expr);
    this.#known.push([expr, register]);
    return register;
  }

  /** A register's value, which may also fail wherever an expression may. */
  failingWith(value: Register, expr: Expr): Register {
    return this.#add("if", [this.write(expr), value, value]);
  }

  #add(name: string, operands: readonly Register[], precision = AS_DOUBLES): Register {
    const place = this.steps.push({ operation: OPERATIONS.indexOf(name), operands, ...precision }) - 1;
    return { list: "steps", place };
  }

  #read(expr: Expr): Register {
    const { type } = expr;
    const list = sideOf(expr, this.sides) as "build" | "probe";
    const register = { list, place: this[list].push(cast(asNumber(expr), DOUBLE)) - 1 };
    const hasFraction = type.kind === "timestamp" || scaleOf(type) > 0;
    if (!hasFraction && !(type.kind === "decimal" || (isInteger(type) && type.kind.endsWith("bigint"))))
      return register;
    return this.#add("same", [register], { kind: 2, limits: [hasFraction ? 0 : EXACT_INTEGERS, 0, ...UNLIMITED] });
  }

  #fold(name: string, registers: readonly Register[]): Register {
    return registers.reduce((left, right) => this.#add(name, [left, right]));
  }

  #of(expr: Expr): Register {
    if (expr.kind === "And")
      return this.#fold(
        "and",
        expr.terms.map((term) => this.write(term)),
      );
    if (expr.kind === "Or") return this.write(not(and(expr.terms.map(not))));
    if (expr.kind === "Not") return this.#add("not", [this.write(expr.operand)]);
    // Only a boolean comes here unbounded, since the operands of what is bounded are so too.
    if (!isBounded(expr, this.sides)) return this.#add(canFail(expr) ? "failing" : "unknown", []);
    const choose = (when: Expr, result: Expr, otherwise: Register): Register =>
      this.#add("if", [this.write(when), this.write(result), otherwise]);
    if (expr.kind === "Case")
      return expr.branches.reduceRight(
        (otherwise, { when, result }) =>
          choose(expr.operand ? compare("=", expr.operand, when) : when, result, otherwise),
        this.write(expr.otherwise),
      );
    if (expr.kind === "Coalesce")
      return expr.args.reduceRight(
        (otherwise, arg) => choose(not(isNull(arg)), arg, otherwise),
        this.write(literal(null, DOUBLE)),
      );
    const operands = operandsOf(expr).map((operand) => this.write(operand));
    const [first, second, third] = operands;
    if (expr.kind === "IsNull") return this.#add("is null", operands);
    if (expr.kind === "Compare") {
      if (expr.op === "<>") return this.#add("not", [this.#add("=", operands)]);
      return expr.op[0] === ">" ? this.#add(MIRRORED[expr.op], [second, first]) : this.#add(expr.op, operands);
    }
    if (expr.kind !== "Call") return this.#add("same", operands, precisionOf(expr));
    const { name } = expr;
    if (name === "between")
      return this.#add("both", [this.#add("<=", [second, first]), this.#add("<=", [first, third])]);
    if (name === "greatest" || name === "least") return this.#fold(name, operands);
    if (name === "negative") return this.#add("-", [this.write(literal(0, DOUBLE)), first], precisionOf(expr));
    if (name === "power" || (name === "*" && first === second)) return this.#add("square", [first], precisionOf(expr));
    return this.#add(name === "datediff" ? "-" : name, operands, precisionOf(expr));
  }
}

/** A tree of more dimensions, or a program of more steps, is slower than testing each pair. */
const [MAX_DIMENSIONS, MAX_COLUMN_USES] = [12, 100];

/**
 * An `order` adds a last dimension for the build rows' ranks, which no step reads. Its expressions must be bounded, and
 * its key is taken to fail wherever one of `fallible` may.
 */
export function compileIntervals(
  terms: readonly Expr[],
  order: { readonly key: Expr; readonly fallible: readonly Expr[] } | undefined,
  sides: Sides,
): Compiled | undefined {
  if (columnsIn(and(terms)).length > MAX_COLUMN_USES) return undefined;
  const writer = new ProgramWriter(sides);
  let keyRegister = writer.write(order?.key ?? TRUE);
  const keyDimensions = writer.build.length;
  for (const expr of order?.fallible ?? []) keyRegister = writer.failingWith(keyRegister, expr);
  const condition = writer.write(and(terms));
  const { build, probe, steps } = writer;
  const dimensions = build.length + (order ? 1 : 0);
  const firsts = { build: 0, probe: dimensions, steps: dimensions + probe.length };
  const numberOf = ({ list, place }: Register): number => firsts[list] + place;
  const program = {
    dimensions,
    probeWidth: probe.length,
    steps: steps.map((step) => ({ ...step, operands: step.operands.map(numberOf) })),
    condition: numberOf(condition),
    key: numberOf(keyRegister),
    keyDimensions,
  };
  return dimensions > 0 && dimensions <= MAX_DIMENSIONS ? { program, build, probe } : undefined;
}
