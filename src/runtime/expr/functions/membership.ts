/** `IN` with a list of constants, on batches. */
import { readerOf, repeatValue } from "../../../columnar/values.ts";
import { inRegion } from "../../../common/memory/scratch.ts";
import { type InList, literal } from "../../../expr/expr.ts";
import { BOOLEAN, isFloating, type Value } from "../../../expr/types.ts";
import { withListInlined } from "../../../functions/list-membership.ts";
import { listTest } from "../../value-set.ts";
import { isExact } from "../exact.ts";
import type { BatchKernel, KernelContext, VectorForm } from "../kernel.ts";
import { equalsAny } from "./comparisons.ts";

/** Up to this many items, comparing with each costs less than hashing. */
const MAX_COMPARED_NUMBERS = 8;
const MAX_COMPARED_STRINGS = 2;

export function listKernel({ operand, values, hasNull }: InList, context: KernelContext): BatchKernel {
  const { type } = operand;
  const most =
    isExact(type) || isFloating(type) ? MAX_COMPARED_NUMBERS : type.kind === "string" ? MAX_COMPARED_STRINGS : 0;
  if (values.length > 0 && values.length <= most) {
    const items = (hasNull ? [...values, null] : values).map((value) => literal(value, type));
    return context.rewritten([operand], ([value]) => equalsAny(value, items));
  }
  const test = listTest(values, hasNull, type, context.execution.memory);
  return (operands) => test(operands[0]);
}

/** The list is a parameter. It is converted when the first row comes, since that can fail. */
export const inList: VectorForm = (call, context) => {
  let kernel: BatchKernel | undefined;
  const kernelOf = (list: Value): BatchKernel => {
    const test = withListInlined(call, list as Value[]);
    return test.kind === "InList" ? listKernel(test, context) : (_, length) => repeatValue(false, BOOLEAN, length);
  };
  return (operands, length) => {
    kernel ??= inRegion(undefined, () => kernelOf(readerOf(operands[1])(0)));
    return kernel(operands, length);
  };
};
