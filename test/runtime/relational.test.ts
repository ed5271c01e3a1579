/** Joins, aggregations, sorts and IN sets, against naive versions on plain arrays. */
import { deepStrictEqual } from "node:assert";
import { inspect } from "node:util";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { piecesOf } from "../../src/columnar/gather.ts";
import { batchOf, type Row, rowsOf, vectorOf } from "../../src/columnar/values.ts";
import { BATCH_ROWS, type Batch } from "../../src/columnar/vector.ts";
import { RowlessError } from "../../src/common/errors.ts";
import { roomIn } from "../../src/common/memory/account.ts";
import {
  and,
  type Column,
  cast,
  compare,
  conjunctsOf,
  type Expr,
  literal,
  newColumn,
  TRUE,
} from "../../src/expr/expr.ts";
import * as T from "../../src/expr/types.ts";
import { aggregateOf } from "../../src/functions/aggregate.ts";
import { comparator } from "../../src/functions/compare.ts";
import { compileExpr } from "../../src/functions/evaluate.ts";
import { canFail } from "../../src/plan/analysis/properties.ts";
import {
  type Aggregation,
  aggregate,
  type Join,
  join,
  type Plan,
  passOn,
  sort,
  topK,
  values,
} from "../../src/plan/operators.ts";
import type { Batches, Execution } from "../../src/runtime/execution.ts";
import { MemoryBudget } from "../../src/runtime/memory.ts";
import { SORT_LIMITS } from "../../src/runtime/sort/chunks.ts";
import { ValueSet } from "../../src/runtime/value-set.ts";
import { failure } from "../support/failure.ts";
import { runOver } from "../support/run-over.ts";

type Domain = readonly [T.DataType, readonly T.Value[]];

const FLOATS = [0, -0, 1.5, -1.5, -2, Number.NaN, -Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
const field = (name: string, type: T.DataType): T.Field => ({ name, type, notNull: false });
const DOMAINS: readonly Domain[] = [
  [T.NULL_TYPE, []],
  [T.BOOLEAN, [true, false]],
  [T.TINYINT, [-128, -1, 0, 127]],
  [T.INT, [-(2 ** 31), -1, 0, 1, 2048, 2 ** 31 - 1]],
  [T.BIGINT, [-(2n ** 63n), -1n, 0n, 1n, 2n ** 31n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n - 1n]],
  [T.UBIGINT, [0n, 1n, 2n ** 32n, 2n ** 63n, 2n ** 64n - 1n]],
  [T.decimalType(38, 2), [1n - 10n ** 38n, -(2n ** 64n), -1n, 0n, 5n, 2n ** 63n, 2n ** 96n, 10n ** 38n - 1n]],
  [T.decimalType(5, 1), [-99999n, -1n, 0n, 2n, 7n]],
  [T.FLOAT, FLOATS],
  [T.DOUBLE, [...FLOATS, 1 + 2 ** -52, 1, -1, -1 - 2 ** -21, 5e-324]],
  [T.STRING, ["", "\0", "a", "a\0", "abc", "abc\0", "abcd", "abcdefgh", "abcdefgi", "é", "\uffff", "😀"]],
  [T.BINARY, [[], [0], [0, 0], [255], [1, 2, 3, 4]].map((bytes) => Uint8Array.from(bytes))],
  [{ kind: "array", element: T.STRING }, [[], [null], [""], ["", ""], ["\0"], ["a", "b"], ["ab"], ["a", null]]],
  [{ kind: "vector", dimension: 2, element: "float" }, FLOATS.map((x) => Float32Array.of(1, x))],
  [
    { kind: "struct", fields: [field("a", T.DOUBLE), field("b", T.INT)] },
    [null, 0, -0, -1].flatMap((a) => [
      [a, null],
      [a, -1],
      [a, 1],
    ]),
  ],
];

const domain = fc.constantFrom(...DOMAINS);
const rowsIn = (domains: readonly Domain[], maxLength: number): fc.Arbitrary<Row[]> =>
  fc.array(fc.tuple(...domains.map(([, items]) => fc.constantFrom<T.Value>(null, ...items))), {
    maxLength,
    size: "max",
  });
const table = (count: number, maxLength: number): fc.Arbitrary<readonly [T.DataType[], Row[]]> =>
  fc
    .array(domain, { minLength: count, maxLength: count })
    .chain((domains) => rowsIn(domains, maxLength).map((rows) => [domains.map(([type]) => type), rows] as const));
const batchSize = fc.constantFrom(3, 50, 1000);
const RUNS = { seed: 4, numRuns: 80 };

const inputs = new WeakMap<Plan, readonly Batch[]>();

function source(types: readonly T.DataType[], rows: readonly Row[], size = BATCH_ROWS): [Plan, ...Column[]] {
  const columns = types.map((type, i) => newColumn(`c${i}`, type));
  const plan = values(columns, []);
  inputs.set(plan, [...piecesOf(batchOf(rows, columns), size)]);
  return [plan, ...columns];
}

const over = (input: Plan, memory?: MemoryBudget): Execution => runOver([[input, inputs.get(input) ?? []]], memory);
const aggregated = (node, memory?): Batches => over(node.input, memory).batches(node);

async function collect(batches: Batches, rows: Row[] = []): Promise<Row[]> {
  for await (const batch of batches) {
    assert.ok(batch.length > 0 && batch.length <= BATCH_ROWS);
    for (const row of rowsOf(batch)) rows.push(row);
  }
  return rows;
}

/** The rows, ending with the code of the error if there is one. */
async function outcome(fill: (rows: Row[]) => unknown): Promise<Row[]> {
  const rows: Row[] = [];
  try {
    await fill(rows);
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
    rows.push([error.code]);
  }
  return rows;
}

const same = (type: T.DataType, a: T.Value, b: T.Value): boolean =>
  a === null || b === null ? a === b : comparator(type)(a, b) === 0;

test("Sort is stable in the comparator's order, and TopK is its first rows", async () => {
  const direction = fc.record({ descending: fc.boolean(), nullsFirst: fc.boolean() });
  const k = fc.constantFrom(0, 1, 7, 60, Number.MAX_SAFE_INTEGER);
  const copies = fc.constantFrom(1, 1, 1, 20);
  const usual = { ...SORT_LIMITS };
  const limits = fc.constantFrom(usual, { ...usual, rows: 60 }, { ...usual, rows: 200, sharedBytes: 0 });
  await fc
    .assert(
      fc.asyncProperty(
        table(2, 150),
        direction,
        direction,
        k,
        copies,
        limits,
        async ([types, some], first, second, k, copies, limits) => {
          Object.assign(SORT_LIMITS, limits);
          const rows = Array.from({ length: copies }, () => some)
            .flat()
            .map((row, i) => [...row, i]);
          const [input, a, b] = source([...types, T.INT], rows, 300);
          const keys = [
            { expr: a, ...first },
            { expr: b, ...second },
          ];
          const [byA, byB] = keys.map(({ expr, descending, nullsFirst }, i) => {
            const order = comparator(expr.type);
            return (x: Row, y: Row): number =>
              x[i] === null || y[i] === null
                ? (Number(x[i] === null) - Number(y[i] === null)) * (nullsFirst ? -1 : 1)
                : order(x[i], y[i]) * (descending ? -1 : 1);
          });
          const places = (found: Row[]): T.Value[] => found.map((row) => row[2]);
          const expected = places(rows.toSorted((x, y) => byA(x, y) || byB(x, y)));
          assert.equal(places(await collect(over(input).batches(sort(input, keys)))), expected);
          assert.equal(places(await collect(over(input).batches(topK(input, k, keys)))), expected.slice(0, k));
        },
      ),
      RUNS,
    )
    .finally(() => Object.assign(SORT_LIMITS, usual));
});

function naiveResult({ name, distinct, column }: Aggregation, type: T.DataType, all: T.Value[]): T.Value {
  const isFirst = (value: T.Value, i: number): boolean => all.findIndex((other) => same(type, value, other)) === i;
  const items = all.filter((value, i) => value !== null && (!distinct || isFirst(value, i)));
  if (name === "count") return BigInt(items.length);
  if (items.length === 0) return null;
  if (name === "min" || name === "max")
    return items.reduce((best, value) =>
      comparator(type)(value, best) * (name === "min" ? 1 : -1) < 0 ? value : best,
    );
  if (T.isFloating(type)) return (items as number[]).reduce((a, b) => a + b, 0) / (name === "avg" ? items.length : 1);
  let total = (items as bigint[]).reduce((sum, value) => sum + BigInt(value), 0n);
  const result = column.type;
  if (result.kind === "double") return Number(total) / items.length;
  if (name === "avg") {
    const count = BigInt(items.length);
    total = (total * 20_000n + (total < 0n ? -count : count)) / (2n * count);
  }
  const fits =
    result.kind === "decimal"
      ? `${total}`.replace("-", "").length <= result.precision
      : BigInt.asIntN(64, total) === total;
  if (!fits) throw new RowlessError("overflow", "too large");
  return total;
}

test("aggregations agree with a naive one, with groups in order of first appearance", async () => {
  const name = fc.constantFrom(...(["count", "sum", "avg", "min", "max"] as const));
  await fc.assert(
    fc.asyncProperty(
      table(3, 40),
      fc.nat(2),
      name,
      fc.boolean(),
      batchSize,
      async ([types, rows], width, name, distinct, size) => {
        const type = aggregateOf(name).returns(types[2]);
        fc.pre(type !== undefined);
        const [input, ...columns] = source(types, rows, size);
        const aggregation = { column: newColumn("x", type as T.DataType), name, argument: columns[2], distinct };
        const star: Aggregation = { column: newColumn("n", T.BIGINT), name: "count", argument: null, distinct: false };
        const groups: Row[][] = width === 0 ? [[]] : [];
        for (const row of rows) {
          const group = groups.find(([first]) =>
            types.slice(0, width).every((type, i) => same(type, first[i], row[i])),
          );
          if (group) group.push(row);
          else groups.push([row]);
        }
        const resultOf = (group: Row[]): Row => [
          ...(group[0] ?? []).slice(0, width),
          naiveResult(
            aggregation,
            types[2],
            group.map((row) => row[2]),
          ),
          BigInt(group.length),
        ];
        const node = aggregate(input, columns.slice(0, width).map(passOn), [aggregation, star]);
        const actual = await outcome((found) => collect(aggregated(node), found));
        deepStrictEqual(actual, await outcome((found) => found.push(...groups.map(resultOf))));
      },
    ),
    { ...RUNS, numRuns: 300 },
  );
});

test("no groups and no aggregations give one row from nothing", async () => {
  assert.equal(await collect(aggregated(aggregate(source([T.INT], [])[0], [], []))), [[]]);
});

test("a sum stays exact over millions of rows whose partial sums overflow", async () => {
  const [input, x] = source([T.BIGINT], []);
  const run = (value: bigint): Batch[] => new Array(80).fill(batchOf(new Array(BATCH_ROWS).fill([value]), [x]));
  inputs.set(input, [...run(2n ** 63n - 1n), ...run(2n - 2n ** 63n)]);
  const node = aggregate(input, [], [{ column: newColumn("s", T.BIGINT), name: "sum", argument: x, distinct: false }]);
  assert.equal(await collect(aggregated(node)), [[BigInt(80 * BATCH_ROWS)]]);
});

const joinBatches = (node: Join, memory?: MemoryBudget): Batches =>
  runOver(
    [node.left, node.right].map((side) => [side, inputs.get(side) ?? []]),
    memory,
  ).batches(node);

async function checkJoin(
  type: "inner" | "left",
  types: readonly T.DataType[],
  [ours, theirs]: readonly (readonly Row[])[],
  conditionOf: (left: Column[], right: Column[]) => Expr,
  size?: number,
): Promise<void> {
  const [[left, ...l], [right, ...r]] = [source(types, ours, size), source(types, theirs, size)];
  const condition = conditionOf(l, r);
  const position = ({ id }: Column): number => [...l, ...r].findIndex((column) => column.id === id);
  const terms = conjunctsOf(condition).map((term) => compileExpr(term, { position }));
  const expected = await outcome((found) => {
    for (const row of ours) {
      const before = found.length;
      for (const pair of theirs.map((other) => [...row, ...other]))
        if (terms.every((term) => term(pair) === true)) found.push(pair);
      if (type === "left" && found.length === before) found.push([...row, ...types.map(() => null)]);
    }
  });
  const node = join(type, left, right, condition);
  const actual = await outcome((found) => collect(joinBatches(node), found));
  // An inequality gives a row's matches in the order of their values.
  const isByRange =
    conjunctsOf(condition).some((term) => term.kind === "Compare" && term.op === "<") && !canFail(condition);
  const inOrder = (rows: Row[]): unknown[] => (isByRange ? rows.map((row) => inspect(row)).sort() : rows);
  deepStrictEqual(inOrder(actual), inOrder(expected));
}

const joinType = fc.constantFrom("inner" as const, "left" as const);

test("joins agree with nested loops, in order", async () => {
  const op = fc.constantFrom(...(["=", "=", "<=>", "<", undefined] as const));
  await fc.assert(
    fc.asyncProperty(
      table(2, 40),
      fc.nat(20),
      joinType,
      fc.tuple(op, op),
      batchSize,
      ([types, rows], cut, type, ops, size) => {
        const termOf = (op: (typeof ops)[0], a: Expr, b: Expr): Expr[] =>
          op === "<=>" ? [{ kind: "Call", type: T.BOOLEAN, name: op, args: [a, b] }] : op ? [compare(op, b, a)] : [];
        const conditionOf = (l: Column[], r: Column[]): Expr => and(ops.flatMap((op, i) => termOf(op, l[i], r[i])));
        return checkJoin(type, types, [rows.slice(cut), rows.slice(0, cut)], conditionOf, size);
      },
    ),
    RUNS,
  );
});

test("a condition that fails does so at the same pair as nested loops, after the same rows", async () => {
  const rows = rowsIn(
    [
      [T.STRING, ["1", "2", "3", "01", "02", "03", "x"]],
      [T.INT, [0, 1]],
    ],
    6,
  );
  const number = (text: Expr): Expr => cast(text, T.INT);
  const conditions: ((l: Column[], r: Column[]) => Expr)[] = [
    (l, r) => compare("=", number(l[0]), number(r[0])),
    (l, r) => compare("<", number(l[0]), number(r[0])),
    (l, r) => and([compare("=", l[1], r[1]), compare("=", number(l[0]), number(r[0]))]),
    (l, r) => and([compare("<>", l[0], literal("x", T.STRING)), compare("=", number(l[0]), r[1])]),
    (l, r) => and([compare("<", number(r[0]), l[1]), compare("=", number(l[0]), r[1])]),
  ];
  await fc.assert(
    fc.asyncProperty(
      rows,
      rows,
      joinType,
      fc.constantFrom(...conditions),
      batchSize,
      (ours, theirs, type, conditionOf, size) => checkJoin(type, [T.STRING, T.INT], [ours, theirs], conditionOf, size),
    ),
    { ...RUNS, numRuns: 300 },
  );
});

test("a key with more matches than a batch holds is spread over batches", async () => {
  const many = Array.from({ length: BATCH_ROWS + 5 }, (_, i) => [1, i]);
  const rest = (l: Column[], r: Column[]): Expr => and([compare("=", l[0], r[0]), compare(">", r[1], l[1])]);
  await checkJoin(
    "left",
    [T.INT, T.INT],
    [
      [
        [1, BATCH_ROWS],
        [2, 0],
        [1, 10 ** 6],
        [1, BATCH_ROWS - 9],
      ],
      many,
    ],
    rest,
  );
});

test("IN is three-valued, on values and on vectors", () => {
  fc.assert(
    fc.property(table(1, 14), fc.nat(5), ([[type], rows], cut) => {
      const all = rows.map(([value]) => value);
      const members = all.slice(0, cut);
      const set = new ValueSet(type, new MemoryBudget(2 ** 30).account("a set"));
      set.add(vectorOf(members, type));
      const expected = all.map((value) => {
        const equalities = members.map((member) =>
          member === null || value === null ? null : same(type, value, member),
        );
        return equalities.includes(true) || (equalities.includes(null) ? null : false);
      });
      assert.equal(
        all.map((value) => set.test(value)),
        expected,
      );
      assert.equal(rowsOf({ length: all.length, columns: [set.testVector(vectorOf(all, type))] }).flat(), expected);
      set.free();
    }),
    RUNS,
  );
});

test("each operator stops at the memory budget and gives back what it held", async () => {
  const [input, x] = source(
    [T.INT],
    Array.from({ length: 400_000 }, (_, i) => [i]),
    1000,
  );
  const keys = [{ expr: x, descending: true, nullsFirst: false }];
  const memory = new MemoryBudget(1_500_000 - roomIn(0));
  for (const batches of [
    over(input, memory).batches(sort(input, keys)),
    aggregated(aggregate(input, [passOn(x)], []), memory),
    joinBatches(join("inner", source([T.INT], [])[0], input, TRUE), memory),
  ]) {
    await failure(() => collect(batches), "limit", /memory budget/);
  }
  assert.equal(await collect(over(input, memory).batches(topK(input, 2, keys))), [[399_999], [399_998]]);
  assert.not.throws(() => memory.hold(input, 63_000));
});

test.run();
