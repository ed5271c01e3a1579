import { deepStrictEqual } from "node:assert";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { batchOf } from "../../src/columnar/values.ts";
import { RowlessError } from "../../src/common/errors.ts";
import { newColumn, type UserCall } from "../../src/expr/expr.ts";
import { type DataType, INT, type Value } from "../../src/expr/types.ts";
import { project, values } from "../../src/plan/operators.ts";
import { userFunctions } from "../../src/runtime/user-functions.ts";
import { onRows, outcomeOver } from "../support/execution.ts";
import { TYPES } from "../support/expressions.ts";

const callOf = (type: DataType): UserCall => ({ kind: "UserCall", name: "Tidy", type, args: [newColumn("a", type)] });

const apply = (body: (given: unknown) => unknown, type: DataType, value: Value = null): Value =>
  userFunctions({ tidy: body })(callOf(type))([value]);

const failing = (says: RegExp) => (error: unknown) =>
  error instanceof RowlessError && says.test(`${error.code}: ${error.message}; ${error.hint}`);

test("a function gets natural values, as copies, and may give them back", () => {
  const cases: [string, Value, unknown][] = [
    ["l", 2n ** 62n + 1n, 2n ** 62n + 1n],
    ["price", -1250n, "-12.50"],
    ["d", -1, new Date("1969-12-31")],
    ["ts", 1_500_000n, new Date(1500)],
    ["bytes", Uint8Array.of(1), Uint8Array.of(1)],
    ["v", Float32Array.of(1, 2), Float32Array.of(1, 2)],
    ["xs", [1, null], [1, null]],
    ["p", [30], { age: 30 }],
    ["s", null, null],
  ];
  for (const [name, value, natural] of cases) {
    const seen: unknown[] = [];
    deepStrictEqual(
      apply((given) => seen.push(given) && given, TYPES[name], value),
      value,
    );
    deepStrictEqual(seen, [natural]);
    if (ArrayBuffer.isView(value)) assert.is.not((seen[0] as Uint8Array).buffer, value.buffer);
  }
  assert.is(
    apply(() => undefined, INT),
    null,
  );
  assert.is(
    apply(() => 3, TYPES.l),
    3n,
  );
});

test("a result of another type, a throw and a missing body each name the function", () => {
  const wrong: [string, unknown][] = [
    ["i", "1"],
    ["i", 1.5],
    ["y", 128],
    ["l", 2 ** 53],
    ["s", 1],
    ["v", [1]],
    ["xs", ["a"]],
    ["p", { aeg: 1 }],
    ["d", new Date(Number.NaN)],
  ];
  for (const [name, result] of wrong) {
    assert.throws(
      () => apply(() => result, TYPES[name]),
      failing(/^function: the function Tidy returned .* is declared/),
    );
  }
  assert.throws(() => apply(() => Promise.reject(new Error("late")), TYPES.p), failing(/a promise .* async/));
  const cause = new RangeError("no good");
  const thrower = (): never => {
    throw cause;
  };
  assert.throws(
    () => apply(thrower, INT),
    (error: Error) => error.cause === cause && failing(/Tidy threw: no good/)(error),
  );
  assert.throws(
    () => userFunctions({ tidi: thrower })(callOf(INT)),
    failing(/no body.*option functions.*did you mean tidi/),
  );
});

test("each row is called for once, and the rows ahead of a throw come out", async () => {
  const call = callOf(INT);
  const columns = call.args.filter((arg) => arg.kind === "Column");
  const rows = Array.from({ length: 3000 }, (_, n) => [n]);
  let calls = 0;
  const tidy = (n: number): number => {
    if (++calls > 2500) throw new Error("full");
    return n;
  };
  const plan = onRows(values(columns, []), (input) => project(input, [{ column: newColumn("b", INT), expr: call }]));
  const outcome = await outcomeOver(plan, [batchOf(rows, columns)], { tidy });
  deepStrictEqual(outcome, { rows: rows.slice(0, 2500), error: "function: the function Tidy threw: full" });
  assert.is(calls, 2501);
});

test.run();
