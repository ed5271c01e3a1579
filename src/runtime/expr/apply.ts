/** The expressions that evaluate all of their operands: a kernel on batches if there is one, or else the scalar one. */

import { codedOf, withValidity } from "../../columnar/encoded.ts";
import { gather } from "../../columnar/gather.ts";
import { heapSizeOfRows } from "../../columnar/heap.ts";
import { bothValid, isValid } from "../../columnar/validity.ts";
import { readerOf, repeatValue, vectorOf } from "../../columnar/values.ts";
import type { ColumnVector, StructVector } from "../../columnar/vector.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { type Call, type Expr, newColumn } from "../../expr/expr.ts";
import { mapOperands } from "../../expr/tree.ts";
import type { Value } from "../../expr/types.ts";
import { BOOLEAN } from "../../expr/types.ts";
import { compileExpr, type Evaluator } from "../../functions/evaluate.ts";
import { bytesMade, checkRowBytes } from "../../functions/heap.ts";
import { isListTest, withListInlined } from "../../functions/list-membership.ts";
import { isDistance } from "../../functions/scalar.ts";
import { distanceVector } from "../../search/vector/distance.ts";
import type { Execution } from "../execution.ts";
import { valueSetOfList } from "../value-set.ts";
import { arithmeticKernel, numberCastKernel } from "./arithmetic.ts";
import { comparisonKernel } from "./compare.ts";
import { spread } from "./frame.ts";
import type { BatchKernel } from "./kernel.ts";
import { negated, nullFlags } from "./logic.ts";
import { textKernel } from "./text.ts";
import type { Workspace } from "./workspace.ts";

function fieldOf({ fields, validity, length }: StructVector, index: number): ColumnVector {
  return withValidity(fields[index], bothValid(fields[index].validity, validity, length));
}

const distanceOf =
  (call: Call): BatchKernel =>
  ([left, right], length) =>
    distanceVector(call, spread(left, length), right.length === length ? right : readerOf(right)(0));

/** The list is converted when the first row comes, since that can fail. */
function listKernel(call: Call, execution: Execution): BatchKernel {
  let kernel: BatchKernel | undefined;
  return (operands, length) => {
    kernel ??= inRegion(undefined, () =>
      kernelOf(withListInlined(call, readerOf(operands[1])(0) as Value[]), execution),
    );
    return kernel ? kernel(operands, length) : repeatValue(false, BOOLEAN, length);
  };
}

function kernelOf(expr: Expr, execution: Execution): BatchKernel | undefined {
  switch (expr.kind) {
    case "Compare":
      return comparisonKernel(expr.op, expr.left.type);
    case "Not":
      return ([operand]) => negated(operand);
    case "IsNull":
      return ([operand]) => nullFlags(operand);
    case "GetField":
      return ([operand]) => fieldOf(operand as StructVector, expr.index);
    case "InList": {
      const members = valueSetOfList(expr.values, expr.hasNull, expr.operand.type);
      return ([operand]) => members.testVector(operand);
    }
    case "InSubquery":
      return ([operand]) => execution.subqueries.get(expr.name)?.testVector(operand);
    case "Call":
      if (isListTest(expr)) return listKernel(expr, execution);
      return isDistance(expr) ? distanceOf(expr) : (arithmeticKernel(expr) ?? textKernel(expr, execution.environment));
    case "Cast":
      return numberCastKernel(expr.operand.type, expr.type);
    default:
      return undefined;
  }
}

/** The expression on a row of its operands' values. Literals stay, since a kernel may prepare for one. */
function scalarOf(expr: Expr, { environment }: Execution): Evaluator {
  const positions = new Map<Expr, number>();
  const onColumns = mapOperands(expr, (operand) => {
    const column = newColumn("", operand.type);
    positions.set(column, positions.size);
    return operand.kind === "Literal" ? operand : column;
  });
  return compileExpr(onColumns, { ...environment, position: (column) => positions.get(column) as number });
}

function valueByValue(
  evaluate: Evaluator,
  operands: readonly ColumnVector[],
  length: number,
  workspace: Workspace,
): Value[] {
  const varying = [...operands.keys()].filter((i) => operands[i].length > 1);
  workspace.charge(heapSizeOfRows(varying.map((i) => operands[i])));
  checkRowBytes(heapSizeOfRows(operands.filter((operand) => operand.length === 1)));
  const readers = operands.map(readerOf);
  const row = readers.map((read) => read(0));
  const values = new Array<Value>(length);
  for (let i = 0; i < length; i++) {
    for (let k = 0; k < varying.length; k++) row[varying[k]] = readers[varying[k]](i);
    const before = bytesMade();
    values[i] = evaluate(row);
    if (bytesMade() > before) workspace.charge(bytesMade() - before);
  }
  return values;
}

/** A test of dictionary codes against constants is made once for each entry, and then looked up. */
function onDictionary(
  kernel: BatchKernel,
  [first, ...others]: readonly ColumnVector[],
  length: number,
): ColumnVector | undefined {
  const coded = first.length === length && others.every((other) => other.length === 1) ? codedOf(first) : undefined;
  if (!coded || 2 * coded.dictionary.length > length) return undefined;
  const results = kernel([coded.dictionary, ...others], coded.dictionary.length);
  if (results?.form !== "fixed") return undefined;
  // The dictionary ends with a NULL, which no row may need.
  const isNullFree = first.validity === null && allValidBefore(results, coded.dictionary.length - 1);
  return gather(isNullFree ? withValidity(results, null) : results, coded.codes);
}

function allValidBefore({ validity }: ColumnVector, end: number): boolean {
  for (let row = 0; row < end; row++) if (!isValid(validity, row)) return false;
  return true;
}

/** Gives the expression's values from those of `operandsOf(expr)`. */
export function applier(
  expr: Expr,
  execution: Execution,
  workspace: Workspace,
): (operands: readonly ColumnVector[], length: number) => ColumnVector {
  const kernel = kernelOf(expr, execution);
  let scalar: Evaluator | undefined;
  return (operands, length) => {
    const result = kernel && (onDictionary(kernel, operands, length) ?? kernel(operands, length));
    if (result) return result;
    scalar ??= scalarOf(expr, execution);
    return vectorOf(valueByValue(scalar, operands, length, workspace), expr.type);
  };
}
