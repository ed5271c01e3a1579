import assert from "node:assert/strict";
import { test } from "uvu";
import { RowlessError } from "../../src/common/errors.ts";
import { and, cast, compare, isNull, literal, newColumn, not, or } from "../../src/expr/expr.ts";
import { BIGINT, DATE, DOUBLE, decimalType, FLOAT, INT, STRING, TIMESTAMP, TINYINT } from "../../src/expr/types.ts";
import { compileExpr } from "../../src/functions/evaluate.ts";
import { functionOf } from "../../src/functions/scalar.ts";
import { datePartAsRange } from "../../src/plan/analysis/date-part-ranges.ts";
import { followsFromRanges, predicateFor, rangeTestOf } from "../../src/plan/analysis/ranges.ts";
import { fencedFormOf, safeFormOf } from "../../src/plan/analysis/safe-forms.ts";
import { prunerOf } from "../../src/runtime/scan/prune.ts";

const OPS = ["=", "<>", "<", "<=", ">", ">="];
const HOUR = 3_600_000_000n;
const FAILS = Symbol("fails");

function call(name, ...given) {
  const { parameters, returns } = functionOf({ name }).signature(given);
  const args = given.map((arg, i) => {
    const converted = cast(arg, parameters[i]);
    return arg.kind === "Literal" ? literal(compileExpr(converted, {})([]), parameters[i]) : converted;
  });
  return { kind: "Call", type: returns, name, args };
}

function outcomesOf(expr, rows, columns) {
  const evaluate = compileExpr(expr, { position: (column) => columns.indexOf(column) });
  return rows.map((row) => {
    try {
      return evaluate(row);
    } catch (error) {
      if (error instanceof RowlessError) return FAILS;
      throw error;
    }
  });
}

const x = newColumn("x", TINYINT);
const tiny = (value) => literal(value, TINYINT);
const TINY_ROWS = Array.from({ length: 256 }, (_, i) => [i - 128]);
const FUNCTIONS = [
  x,
  call("+", x, tiny(100)),
  call("-", tiny(20), call("*", x, tiny(3))),
  call("*", x, tiny(-2)),
  call("negative", x),
  call("div", x, tiny(-7)),
  call("floor", call("/", x, tiny(4))),
  call("*", x, literal(15n, decimalType(2, 1))),
  cast(x, DOUBLE),
  call("round", x, literal(-1, INT)),
  call("round", call("/", x, tiny(4))),
];

/** Asserts that the range of each term keeps the rows that the term does, and gives the number that had a range. */
function checkRanges(terms, column, rows) {
  const rewritten = terms.flatMap((term) => {
    const found = rangeTestOf(term);
    return found ? [[term, predicateFor(column, found.set)]] : [];
  });
  for (const [term, predicate] of rewritten) {
    const actual = outcomesOf(predicate, rows, [column]);
    for (const [i, expected] of outcomesOf(term, rows, [column]).entries())
      if (expected !== FAILS) assert.equal(actual[i] === true, expected === true, `at ${rows[i]}`);
  }
  return rewritten.length;
}

const comparisonsOf = (fn, values) =>
  values.flatMap((value) => OPS.map((op) => compare(op, fn, literal(value, fn.type))));

const someValuesOf = (fn) =>
  outcomesOf(fn, [[-128], [-30], [-1], [0], [13], [27], [127]], [x]).filter((value) => value !== FAILS);

test("a range keeps the same rows as the function that it replaces, for every TINYINT", () => {
  for (const fn of FUNCTIONS)
    assert.ok(checkRanges(comparisonsOf(fn, someValuesOf(fn)), x, [...TINY_ROWS, [null]]) >= 12);
});

test("a range keeps the same rows as a BETWEEN of a function", () => {
  for (const fn of FUNCTIONS) {
    const bounds = someValuesOf(fn).map((value) => literal(value, fn.type));
    const terms = bounds.flatMap((low) => bounds.map((high) => call("between", fn, low, high)));
    assert.ok(checkRanges([...terms, ...terms.map(not)], x, [...TINY_ROWS, [null]]) >= 8);
  }
});

test("within a year's span, a range keeps the same days as a test of the month or the quarter", () => {
  const d = newColumn("d", DATE);
  // From 1969-01-01, which is day -365, to 1970-12-31.
  const days = Array.from({ length: 730 }, (_, i) => [i - 365]);
  for (const [first, last, isOneYear] of [
    [-365, -1, true],
    [40, 364, true],
    [-100, 200, true],
    [-200, 200, false],
  ]) {
    const bounds = [compare(">=", d, literal(first, DATE)), compare("<=", d, literal(last, DATE))];
    for (const term of ["month", "quarter"].flatMap((name) => comparisonsOf(call(name, d), [0, 1, 2, 4, 12]))) {
      const range = datePartAsRange(term, [...bounds, term]);
      assert.equal(range !== undefined, isOneYear);
      assert.deepEqual(
        outcomesOf(and([...bounds, range ?? term]), days, [d]),
        outcomesOf(and([...bounds, term]), days, [d]),
      );
    }
  }
});

test("within a few months, a range keeps the same times as a test of the day", () => {
  const t = newColumn("t", TIMESTAMP);
  const hours = Array.from({ length: 600 }, (_, i) => [BigInt(i - 300) * 6n * HOUR]);
  const bounds = [compare(">", t, literal(-1000n * HOUR, TIMESTAMP)), compare("<", t, literal(999n * HOUR, TIMESTAMP))];
  for (const name of ["day", "dayofyear", "weekofyear"])
    for (const term of comparisonsOf(call(name, t), [0, 1, 2, 20, 31, 52, 365]))
      assert.deepEqual(
        outcomesOf(and([...bounds, datePartAsRange(term, bounds)]), hours, [t]),
        outcomesOf(and([...bounds, term]), hours, [t]),
      );
});

test("a range keeps the same floats as the function that it replaces, beside each bound and at NaN", () => {
  for (const type of [DOUBLE, FLOAT]) {
    const f = newColumn("f", type);
    const narrow = type === FLOAT ? Math.fround : Number;
    const number = (value) => literal(narrow(value), type);
    const neighbours = (value) => {
      const floats = type === FLOAT ? Float32Array.of(value) : Float64Array.of(value);
      const words = new Int32Array(floats.buffer);
      const [low] = words;
      return [-3, -2, -1, 0, 1, 2, 3].map((step) => {
        words[0] = low + step;
        return floats[0];
      });
    };
    const usual = [0, 5e-324, 1e-17, 0.1, 0.5, 1, 1.005, 2.5, 4, 2 ** 31, 1e16, 3e38, 1e308, Infinity, Number.NaN];
    const values = usual.flatMap((value) => [narrow(value), -narrow(value)]);
    for (const fn of [
      call("+", f, number(1)),
      call("-", number(0.1), f),
      call("*", f, number(1.1)),
      call("/", f, number(-3)),
      call("negative", f),
      call("floor", f),
      call("ceil", call("*", f, number(-2))),
      call("round", f, literal(2, INT)),
      cast(f, type === FLOAT ? DOUBLE : FLOAT),
      cast(f, INT),
      cast(f, decimalType(9, 2)),
    ]) {
      const results = outcomesOf(
        fn,
        values.map((value) => [value]),
        [f],
      ).filter((value) => value !== FAILS);
      const terms = comparisonsOf(fn, [...new Set(results)]);
      const cuts = terms.flatMap((term) => rangeTestOf(term)?.set.flatMap(({ from, to }) => [from, to]) ?? []);
      const near = [...new Set(cuts.map((cut) => cut?.value ?? 0))].flatMap(neighbours);
      const rows = [...values, ...near, null].map((value) => [value]);
      assert.ok(checkRanges(terms, f, rows) > 0.8 * terms.length, fn.name);
    }
  }
});

test("a range keeps the same times as a timestamp plus months, or there is none", () => {
  const t = newColumn("t", TIMESTAMP);
  // From 1970-01-25 to 1970-04-05, every twelve hours.
  const rows = Array.from({ length: 140 }, (_, i) => [BigInt(48 + i) * 12n * HOUR]);
  for (const months of [1, -1]) {
    const later = { kind: "Call", type: TIMESTAMP, name: "+ month", args: [t, literal(months, INT)] };
    const terms = comparisonsOf(later, [...new Set(outcomesOf(later, rows, [t]))]);
    const count = checkRanges(terms, t, rows);
    assert.ok(count > 0.9 * terms.length && count < terms.length);
  }
});

test("a range keeps the same strings as the prefix that it replaces", () => {
  const s = newColumn("s", STRING);
  const texts = ["", "a", "ab", "abc", "ab😀", "ac", "a😀", "a😀b", "a\uffff", "b", "é", "éa"];
  const terms = [1, 2, 3].flatMap((n) => comparisonsOf(call("left", s, literal(n, INT)), texts));
  assert.ok(
    checkRanges(
      terms,
      s,
      [...texts, null].map((text) => [text]),
    ) > 150,
  );
});

test("a range proves a term only if the term is true, and does not fail, all through it", () => {
  let proved = 0;
  for (const known of comparisonsOf(x, [-30, 0, 27])) {
    const rows = TINY_ROWS.filter((row) => outcomesOf(known, [row], [x])[0]);
    for (const goal of FUNCTIONS.flatMap((fn) => comparisonsOf(fn, someValuesOf(fn)))) {
      if (!followsFromRanges(goal, [known])) continue;
      proved++;
      assert.deepEqual(new Set(outcomesOf(goal, rows, [x])), new Set([true]));
    }
  }
  assert.ok(proved > 500);
});

test("a safe form is NULL where its expression fails, and equal to it elsewhere", () => {
  const cases = [
    [INT, INT, [-(2 ** 31), -1, 0, 7, 2 ** 31 - 1], ["+", "-", "*", "/", "%", "div", "pmod"]],
    [BIGINT, BIGINT, [-(2n ** 63n), -1n, 0n, 7n, 2n ** 63n - 1n], ["+", "-", "*", "%"]],
    [DATE, INT, [-(2 ** 31), -1, 0, 7, 2 ** 31 - 1], ["+", "-", "date_add", "date_sub"]],
  ];
  for (const [left, right, values, names] of cases) {
    const columns = [newColumn("a", left), newColumn("b", right)];
    const rows = [...values, null].flatMap((a) => [...values, null].map((b) => [a, b]));
    for (const expr of names.map((name) => call(name, ...columns))) {
      const expected = outcomesOf(expr, rows, columns).map((value) => (value === FAILS ? null : value));
      assert.deepEqual(outcomesOf(safeFormOf(expr), rows, columns), expected, expr.name);
    }
  }
});

test("a safe form of a BIGINT and a literal is NULL just where it overflows", () => {
  const y = newColumn("y", BIGINT);
  const most = 2n ** 63n - 1n;
  const rows = [0n, most / 3n, most - 3n].flatMap((end) =>
    [-2n, -1n, 0n, 1n, 2n, 3n].flatMap((step) => [[end + step], [-end - step - 1n]]),
  );
  for (const name of ["+", "-", "*"])
    for (const c of [-most - 1n, -3n, -1n, 0n, 1n, 3n, most].map((value) => literal(value, BIGINT)))
      for (const expr of [call(name, y, c), call(name, c, y), call("+", call(name, y, c), c)]) {
        const expected = outcomesOf(expr, rows, [y]).map((value) => (value === FAILS ? null : value));
        assert.deepEqual(outcomesOf(safeFormOf(expr), rows, [y]), expected, `${name} ${c.value}`);
      }
});

test("a fenced form never fails, and is NULL or equal to its expression", () => {
  const around = (...ends) => ends.flatMap((end) => [end - 1n, end, end + 1n]);
  const powers = (digits) =>
    Array.from({ length: digits }, (_, i) => around(10n ** BigInt(i), -(10n ** BigInt(i)))).flat();
  const days = [0n, ...around(-62_091n, 84_006n), -106_751n, 106_751n];
  const nanoseconds = days.map((day) => day * 86_400_000_000_000n);
  const months = [1, -601, -600, 600, 601, 2 ** 31 - 1];
  const timestamp = { ...TIMESTAMP, unit: "ns" };
  const cases = [
    ["add_months", DATE, [...days.map(Number), 2 ** 31 - 1], INT, months],
    ["+ month", timestamp, nanoseconds, INT, months],
    ["+ microsecond", timestamp, nanoseconds, BIGINT, [...powers(18), ...around(1_576_800_000_000_000n)]],
    ["*", decimalType(30, 2), powers(30), decimalType(20, 2), powers(20)],
    ["+", decimalType(38, 0), [...powers(38), 10n ** 38n - 1n], decimalType(38, 0), powers(38).slice(-12)],
  ];
  for (const [name, left, lefts, right, rights] of cases) {
    const columns = [newColumn("a", left), newColumn("b", right)];
    const rows = lefts.flatMap((a) => rights.map((b) => [a, b]));
    const expr = call(name, ...columns);
    const [plain, fenced] = [expr, fencedFormOf(expr)].map((each) => outcomesOf(each, rows, columns));
    assert.ok(plain.includes(FAILS) && fenced.some((value) => value !== null), name);
    assert.ok(
      fenced.every((value, i) => value === null || (value !== FAILS && value === plain[i])),
      name,
    );
  }
});

test("a scan skips by the function of its bounds, where a parameter keeps the function in the plan", () => {
  const d = newColumn("d", DATE);
  const table = { name: "t", fields: [{ name: "d", type: DATE, notNull: false }], columns: [d] };
  const days = (text) => Date.parse(text) / 86_400_000;
  const years = [1994, 1995, 1996].map((year) => ({
    bounds: () => ({ min: days(`${year}-01-01`), max: days(`${year}-12-31`), mayHaveValues: true }),
  }));
  const read = (op, fn, value) => {
    const refine = compare(op, fn, { kind: "Parameter", type: INT, name: "p" });
    return years.map(prunerOf(refine, table, { parameter: () => value }).mayPass);
  };
  assert.deepEqual(read("=", call("year", d), 1995), [false, true, false]);
  assert.deepEqual(read("<", call("datediff", literal(days("1997-01-01"), DATE), d), 30), [false, false, true]);
  assert.deepEqual(read("=", call("month", d), 6), [true, true, true]);
});

test("a scan skips by an optional bound only if it is given", () => {
  const a = newColumn("a", INT);
  const table = { name: "t", fields: [{ name: "a", type: INT, notNull: false }], columns: [a] };
  const bound = { kind: "Parameter", type: INT, name: "p" };
  const mayPass = (value) =>
    prunerOf(or([isNull(bound), compare("<", a, bound)]), table, { parameter: () => value }).mayPass({
      bounds: () => ({ min: 5, max: 9, mayHaveValues: true }),
    });
  assert.deepEqual([null, 3, 7].map(mayPass), [true, false, true]);
});

test("a scan does not skip by the floor of its bounds, which leave out a NaN whose floor is 0", () => {
  const f = newColumn("f", DOUBLE);
  const table = { name: "t", fields: [{ name: "f", type: DOUBLE, notNull: false }], columns: [f] };
  const mayPass = (fn) =>
    prunerOf(compare("=", fn, literal(fn.type === DOUBLE ? 0 : 0n, fn.type)), table, {}).mayPass({
      bounds: () => ({ min: 5, max: 9, mayHaveValues: true }),
    });
  assert.deepEqual([call("floor", f), call("negative", f)].map(mayPass), [true, false]);
});

test.run();
