/** `x IN (:list)`: a call of `in list` on the operand and a parameter, whose items are converted to the operand's type. */
import { type Call, type Expr, FALSE } from "../expr/expr.ts";
import { type ArrayType, BOOLEAN, type Value } from "../expr/types.ts";
import { castCanFail, castKernel } from "./cast.ts";
import { memberTest } from "./compare.ts";
import { define, type SqlFunction } from "./function.ts";

const elementOf = ({ args }: Call): ArrayType["element"] => (args[1].type as ArrayType).element;

function itemsOf(call: Call, list: readonly Value[]): { values: Value[]; hasNull: boolean } {
  const convert = castKernel(elementOf(call), call.args[0].type);
  const values = list.filter((item) => item !== null).map((item) => convert(item));
  return { values, hasNull: values.length < list.length };
}

export const isListTest = (expr: Expr): boolean => expr.kind === "Call" && expr.name === IN_LIST.name;

/** The test with the list written out. Nothing is in an empty list, not even NULL. Throws if an item does not convert. */
export const withListInlined = (call: Call, list: readonly Value[]): Expr =>
  list.length === 0 ? FALSE : { kind: "InList", type: BOOLEAN, operand: call.args[0], ...itemsOf(call, list) };

export const IN_LIST: SqlFunction = define({
  name: "in list",
  takes: "a value and a parameter that is a list",
  // The binder chooses the operand's type, and makes the call itself.
  signature: () => undefined,
  strict: false,
  total: false,
  canFail: (call) => castCanFail(elementOf(call), call.args[0].type),
  kernel: (call) => {
    let test: ((value: Value) => Value) | undefined;
    return ([value, list]: readonly [Value, readonly Value[]]) => {
      if (list.length === 0) return false;
      if (test === undefined) {
        const { values, hasNull } = itemsOf(call, list);
        const isMember = memberTest(values, call.args[0].type);
        test = (tested) => (tested === null ? null : isMember(tested) || (hasNull ? null : false));
      }
      return test(value);
    };
  },
});
