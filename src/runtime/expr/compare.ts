/** Comparisons. Each is `a = b` or `a < b`, perhaps swapped or negated, or else a test that an integer is in a range. */

import { type BytesVector, type FixedVector, fixedVector } from "../../columnar/vector.ts";
import { comparisonsKernels } from "../../columnar/wasm/generated/comparisons.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { type Compare, type Comparison, type Expr, literal, MIRRORED } from "../../expr/expr.ts";
import { sameExpr, userCallIn } from "../../expr/tree.ts";
import { BOOLEAN, type DataType, isFloating } from "../../expr/types.ts";
import { type Range, within } from "../../functions/numbers.ts";
import { bitsOf, isExact } from "./exact.ts";
import { lanesOf } from "./frame.ts";
import { type BatchKernel, dataAddressOf, type KernelContext, stepOf, validityOfAll } from "./kernel.ts";

const TESTS: Readonly<Record<Comparison, readonly [isEqual: 0 | 1, swaps: 0 | 1, flip: 0 | 1]>> = {
  "=": [1, 0, 0],
  "<>": [1, 0, 1],
  "<": [0, 0, 0],
  ">=": [0, 0, 1],
  ">": [0, 1, 0],
  "<=": [0, 1, 1],
};

/** Written as a method so that a loop may declare the form of its vectors. */
type Loop = { run(isEqual: number, a: unknown, b: unknown, flip: number, out: Uint8Array): void }["run"];

const compareBytes: Loop = (isEqual, a: BytesVector, b: BytesVector, flip, out) =>
  comparisonsKernels().compareBytes(
    isEqual,
    addressOf(a.offsets),
    a.length === 1 ? 0 : 4,
    dataAddressOf(a),
    addressOf(b.offsets),
    b.length === 1 ? 0 : 4,
    dataAddressOf(b),
    out.length,
    flip,
    out.byteOffset,
  );

function loopOf(type: DataType): Loop | undefined {
  if (type.kind === "string" || type.kind === "binary") return compareBytes;
  if (!isFloating(type) && !isExact(type)) return undefined;
  const bits = bitsOf(type);
  const name = isFloating(type) ? "compareFloats" : bits > 64 ? "compareWide" : "compareIntegers";
  return (isEqual, a: FixedVector, b: FixedVector, flip, out) =>
    comparisonsKernels()[name](
      isEqual,
      bits,
      lanesOf(a),
      stepOf(a),
      lanesOf(b),
      stepOf(b),
      out.length,
      flip,
      out.byteOffset,
    );
}

/** All that the array of a type can hold, if that is integers of at most one word. */
function storableRangeOf(type: DataType): Range | undefined {
  if (type.kind === "ubigint") return [0n, 2n ** 64n - 1n];
  if (!isExact(type) || bitsOf(type) > 64) return undefined;
  const half = 1n << BigInt(bitsOf(type) - 1);
  return [-half, half - 1n];
}

/** Tests that an integer of at most one word is in a range, or with `isNegated` that it is not. */
export function rangeKernel(type: DataType, [least, most]: Range, isNegated = false): BatchKernel | undefined {
  const storable = storableRangeOf(type);
  if (!storable) return undefined;
  if (least > most) return rangeKernel(type, storable, !isNegated);
  const [width, span, flip] = [bitsOf(type) >> 3, most - least, isNegated ? 0 : 1];
  return (operands, length) => {
    const { values, validity } = operands[0] as FixedVector;
    const out = allocate(Uint8Array, length);
    comparisonsKernels().flagOutside(addressOf(values), width, least, span, length, flip, out.byteOffset);
    return fixedVector(BOOLEAN, out, validity);
  };
}

/** The integers for which a comparison with a constant on its right holds. For `<>`, those for which it does not. */
function rangeWhere({ op, left, right }: Compare, context: KernelContext): Range | undefined {
  const [storable, constant] = [storableRangeOf(left.type), context.constantOf(right)];
  if (!storable || constant === undefined) return undefined;
  const value = BigInt(constant as bigint);
  if (op === "=" || op === "<>") return [value, value];
  if (op === "<" || op === "<=") return [storable[0], op === "<" ? value - 1n : value];
  return [op === ">" ? value + 1n : value, storable[1]];
}

export function comparisonKernel(expr: Compare, context: KernelContext): BatchKernel | undefined {
  const { op, left } = expr;
  const range = rangeWhere(expr, context);
  if (range) return rangeKernel(left.type, range, op === "<>");
  const loop = loopOf(left.type);
  if (!loop) return undefined;
  const [isEqual, swaps, flip] = TESTS[op];
  return (operands, length) => {
    const out = allocate(Uint8Array, length);
    loop(isEqual, operands[swaps], operands[1 - swaps], flip, out);
    return fixedVector(BOOLEAN, out, validityOfAll(operands, length));
  };
}

/** A BETWEEN for a lower and an upper bound on the same integer. */
function betweenOf(first: Expr, second: Expr, context: KernelContext): Expr | undefined {
  if (first.kind !== "Compare" || second.kind !== "Compare" || first.op[0] !== MIRRORED[second.op][0]) return undefined;
  const { left, op } = first;
  if (op === "=" || op === "<>" || second.op === "<>" || left.type.kind === "boolean") return undefined;
  const [a, b] = [rangeWhere(first, context), rangeWhere(second, context)];
  if (!a || !b || !sameExpr(left, second.left) || userCallIn(left)) return undefined;
  const ends = op[0] === ">" ? [a[0], b[1]] : [b[0], a[1]];
  if (!ends.every((end) => within(end, storableRangeOf(left.type) as Range))) return undefined;
  const bounds = ends.map((end) => literal(bitsOf(left.type) < 64 ? Number(end) : end, left.type));
  return { kind: "Call", type: BOOLEAN, name: "between", args: [left, ...bounds] };
}

/** The terms of an AND, with each pair of neighbours such as `d >= a AND d < b` as one test. */
export function withRangesMerged(terms: readonly Expr[], context: KernelContext): Expr[] {
  const merged: Expr[] = [];
  for (let i = 0; i < terms.length; i++) {
    const between = i + 1 < terms.length ? betweenOf(terms[i], terms[i + 1], context) : undefined;
    merged.push(between ?? terms[i]);
    if (between) i++;
  }
  return merged;
}
