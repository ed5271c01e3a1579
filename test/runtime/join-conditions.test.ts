/** Conditions that an index answers only once they are restated, against nested loops. */
import fc from "fast-check";
import { test } from "uvu";
import {
  and,
  type Column,
  cast,
  coalesce,
  compare,
  type Expr,
  isNull,
  literal,
  not,
  notDistinct,
  or,
  TRUE,
} from "../../src/expr/expr.ts";
import * as T from "../../src/expr/types.ts";
import { call } from "../../src/optimizer/builders.ts";
import { JOIN_LIMITS } from "../../src/runtime/join/limits.ts";
import {
  type Condition,
  casesOf,
  check,
  DOMAINS,
  type Domain,
  junctionOf,
  termOf,
  upTo,
} from "../support/nested-loops.ts";

const USUAL_LIMITS = { ...JOIN_LIMITS };
test.before(() => void Object.assign(JOIN_LIMITS, { rowsPerBranch: 0, rowsForUnequal: 0, rowsForInfixes: 1 }));
test.after(() => void Object.assign(JOIN_LIMITS, USUAL_LIMITS));

const OPS = fc.constantFrom("=", "<>", "<", "<=", ">", ">=");

/** A term of a comparison, and of the sides' columns in any order. */
const shapesOf = (...shapes: ((is: (a: Expr, b: Expr) => Expr, l: Column[], r: Column[]) => Expr)[]) =>
  fc.tuple(fc.constantFrom(...shapes), OPS, fc.boolean(), fc.boolean(), fc.boolean()).map(
    ([shape, op, swapsSides, swapsOperands, isGrouped]): Condition =>
      (l, r) => {
        const is = (a: Expr, b: Expr): Expr => (swapsOperands ? compare(op, b, a) : compare(op, a, b));
        const term = swapsSides ? shape(is, r, l) : shape(is, l, r);
        return isGrouped ? and([compare("=", l[2], r[2]), term]) : term;
      },
  );

const agree = (domains: readonly Domain[], condition: fc.Arbitrary<Condition>, numRuns: number): Promise<void> =>
  fc.assert(fc.asyncProperty(casesOf(fc.constantFrom(...domains), condition), check), {
    seed: 29 + Number(process.env.ROWLESS_SEED ?? 0),
    numRuns: Number(process.env.ROWLESS_CASES ?? numRuns),
  });

test("ANDs and ORs of equalities, inequalities and tests of one side", () => {
  const ofOneSide = fc.tuple(fc.nat(1), fc.boolean()).map(
    ([side, isOfNull]): Condition =>
      (...sides) =>
        isOfNull ? isNull(sides[side][1]) : compare("<", sides[side][0], sides[side][1]),
  );
  const term = fc.oneof(termOf("=", "<=>", "<>"), termOf("<", "<=", ">", ">="), termOf("<", ">="), ofOneSide);
  return agree(DOMAINS, junctionOf(and, junctionOf(or, junctionOf(and, term, 1, 2), 1, 3), 1, 3), 400);
});

test("choices among the columns of both sides", () => {
  const choice = (when: Expr, result: Expr, otherwise: Expr): Expr => ({
    kind: "Case",
    type: result.type,
    operand: null,
    branches: [{ when, result }],
    otherwise,
  });
  const shapes = shapesOf(
    (is, l, r) => is(call("greatest", l[0], r[0]), call("least", l[1], r[1])),
    (is, l, r) => is(call("least", l[0], r[0]), l[1]),
    (is, l, r) => is(coalesce([l[0], r[0], l[1]]), r[1]),
    (is, l, r) => coalesce([is(l[0], r[0]), TRUE]),
    (is, l, r) => is(choice(compare("<", l[0], l[1]), r[0], r[1]), l[0]),
    (is, l, r) => choice(is(l[0], r[0]), compare("=", l[1], r[1]), compare("<", l[1], r[0])),
    (_, l, r) => not(notDistinct(l[0], r[0])),
    (_, l, r) => call("between", l[0], r[0], r[1]),
    (is, l, r) => and([call("between", l[0], r[0], r[1]), is(l[1], r[0]), is(r[1], l[1])]),
    (_, l, r) => call("in", l[0], r[0], r[1]),
  );
  return agree(DOMAINS, shapes, 400);
});

test("sums, differences and distances, also in whether one overflows", () => {
  const two = literal(2, T.TINYINT);
  const near = (is: (a: Expr, b: Expr) => Expr, value: Expr, limit: Expr): Expr =>
    value.type.kind === "decimal"
      ? is(cast(value, T.DOUBLE), cast(limit, T.DOUBLE))
      : is(
          value,
          limit === two
            ? literal(T.isInteger(value.type) && /bigint/.test(value.type.kind) ? 2n : 2, value.type)
            : cast(limit, value.type),
        );
  const square = (l: Column, r: Column): Expr => call("power", call("-", l, r), two);
  const shapes = shapesOf(
    ...["+", "-"].flatMap(
      (name): Parameters<typeof shapesOf> => [
        (is, l, r) => near(is, call(name, l[0], r[0]), two),
        (is, l, r) => near(is, call(name, l[0], r[0]), l[1]),
        (is, l, r) => near(is, call(name, l[0], r[0]), r[1]),
        (is, l, r) => near(is, call("abs", call(name, l[0], r[0])), two),
        (is, l, r) => near(is, call("abs", call(name, l[0], r[0])), r[1]),
      ],
    ),
    (is, l, r) => near(is, call("sqrt", call("+", square(l[0], r[0]), square(l[1], r[1]))), two),
    (is, l, r) => near(is, call("+", square(l[0], r[0]), square(l[1], r[1])), two),
  );
  const tenths = upTo(30).map((i) => i / 10);
  const domains: Domain[] = [
    ...DOMAINS.filter(([type]) => T.isNumeric(type)),
    [T.INT, upTo(9).map((i) => i - 4)],
    [T.BIGINT, [-1n, 0n, 1n, 2n, 2n ** 60n, 2n ** 60n + 1n, 2n ** 60n + 2n]],
    [T.INT, [0, 1, 2 ** 31 - 4, 2 ** 31 - 3, 2 ** 31 - 1]],
    [T.INT, [...upTo(20).map((i) => 2 ** 31 - 1 - i), -30]],
    [T.decimalType(38, 2), [-150n, 0n, 199n, 200n, 201n, 10n ** 30n, 10n ** 30n + 200n]],
    [T.DOUBLE, tenths],
    [T.FLOAT, [...tenths.map(Math.fround), 2 ** 24, 2 ** 24 + 2, 2 ** 127, -(2 ** 127), Infinity]],
    [T.DOUBLE, [0, 1, 2, 1e16, 1e16 + 2, 1.7e308, -1.7e308, Infinity]],
  ];
  return agree(domains, shapes, 900);
});

test("prefixes, suffixes, infixes and patterns, also in whether a pattern is bad", () => {
  const wild = literal("%", T.STRING);
  const shapes = shapesOf(
    ...["startswith", "endswith", "contains", "like", "ilike"].map(
      (name) => (_: unknown, l: Column[], r: Column[]) => call(name, l[0], r[0]),
    ),
    ...["like", "ilike"].flatMap(
      (name): Parameters<typeof shapesOf> => [
        (_, l, r) => call(name, l[0], call("concat", r[0], wild)),
        (_, l, r) => call(name, l[0], call("concat", wild, r[0])),
        (_, l, r) => call(name, l[0], call("concat", wild, r[0], wild)),
      ],
    ),
    (is, l, r) => and([is(l[1], r[1]), call("contains", l[0], r[0])]),
    (is, l, r) => is(call("instr", l[0], r[0]), literal(0, T.INT)),
    (is, l, r) => is(call("position", l[0], r[0]), literal(1, T.INT)),
    (is, l, r) => is(call("left", l[0], call("length", r[1])), r[0]),
    (is, l, r) => is(call("right", l[0], call("length", r[0])), r[0]),
    (is, l, r) => is(call("substring", l[0], literal(1, T.INT), call("length", r[0])), r[0]),
  );
  const texts = [
    "",
    "a",
    "ab",
    "Ab",
    "ba",
    "a%",
    "a_",
    "%b",
    "a\\%",
    "a\u{10ffff}",
    "a\u{10ffff}b",
    "\u{10ffff}",
    "a\n",
  ];
  const domains: Domain[] = [
    [T.STRING, texts],
    [
      T.STRING,
      [...upTo(70).map((i) => (i * i).toString(2).slice(1)), ...["0", "1"].map((end) => "01".repeat(70) + end)],
    ],
    [T.STRING, [...texts, ...texts, "a\\b", "a\\"]],
    [T.STRING, ["abcdefgh", "abcdefghi", "abcdefghij", "ΟΣ", "ΟΣΟ", "οσ", "ος", "İ", "i", "i̇", "😀", "😀é", "é😀"]],
  ];
  return agree(domains, shapes, 700);
});

test("arrays that share an item, also beside a range or under an OR", () => {
  const sizeOf = (array: Expr): Expr => call("size", array);
  const shapes = shapesOf(
    (_, l, r) => call("arrays_overlap", l[0], r[0]),
    (_, l, r) => call("array_contains", l[0], sizeOf(r[0])),
    (is, l, r) => and([call("arrays_overlap", l[0], r[0]), is(sizeOf(l[1]), sizeOf(r[1]))]),
    (_, l, r) => and([call("arrays_overlap", l[0], r[0]), call("arrays_overlap", l[1], r[1])]),
    (is, l, r) => or([call("array_contains", l[0], sizeOf(r[0])), is(sizeOf(l[1]), sizeOf(r[1]))]),
  );
  const arrays = [[], [null], [0], [1, 1, 1, 1, 1, 1, 1, 1, 1, 2], [2, null, 3], [3, 0], [4, 5, 6], [1e9]];
  const domains: Domain[] = [
    [{ kind: "array", element: T.INT }, arrays],
    [{ kind: "array", element: T.INT }, [[]]],
    [{ kind: "array", element: T.DOUBLE }, [[0], [-0, 2], [Number.NaN], [1, Number.NaN, null]]],
  ];
  return agree(domains, shapes, 300);
});

test.run();
