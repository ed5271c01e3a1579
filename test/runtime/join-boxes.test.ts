/** Joins on any arithmetic, and each row's nearest partners, by a search of boxes and by testing every pair. */
import { tableFromArrays } from "apache-arrow";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RowlessError } from "../../src/common/errors.ts";
import { Rowless } from "../../src/index.ts";
import { JOIN_LIMITS } from "../../src/runtime/join/limits.ts";

const USUAL = { ...JOIN_LIMITS };
const SEARCHING = { rowsPerBranch: 0, pairsPerRow: 0, pairsPerBox: 0 };
const PAIR_BY_PAIR = { rowsPerBranch: 1e9, pairsPerRow: 1e9, pairsPerBox: 1e9 };
test.after.each(() => void Object.assign(JOIN_LIMITS, USUAL));

const SEED = 31 + Number(process.env.ROWLESS_SEED ?? 0);
const CASES = Number(process.env.ROWLESS_CASES ?? 270);

const WHOLE = "-7 -3 -1 1 1 2 3 4 6 9 10 12 25 40";
const FRACTIONS = "-2.5 -0.1 0.1 0.2 0.3 0.7 1 1.1 2 2.1 3 9.99";

/** For each column, its type, its ordinary values and its awkward ones. */
const COLUMNS = {
  t: ["TINYINT", WHOLE, "0 127 -128"],
  i: ["INT", WHOLE, "0 2147483647 -2147483648 16777217"],
  l: ["BIGINT", WHOLE, "0 9223372036854775807 -9223372036854775808 9007199254740992 9007199254740993"],
  f: ["FLOAT", FRACTIONS, "0 -0.0 NaN Infinity -Infinity 3e38 1e-45 16777216"],
  d: ["DOUBLE", FRACTIONS, "0 -0.0 NaN Infinity -Infinity 1.7e308 -1.7e308 1e301 5e-324"],
  m: ["DECIMAL(9, 2)", FRACTIONS, "0 9999999.99 -9999999.99"],
  w: ["DECIMAL(38, 10)", FRACTIONS, "0 0.1000000001 9999999999999999999999999999 1000000000000000000.1"],
  dt: ["DATE", "2020-01-01 2020-01-02 2020-01-05 2020-02-01", "0001-01-01 9999-12-31"],
  ts: ["TIMESTAMP", "2020-01-01 2020-01-02 2020-01-02T00:00:00.000001", "9999-12-31 9999-12-31T00:00:00.000001"],
  g: ["INT", "0 1", "2"],
};

async function databaseOf(seed: number): Promise<Rowless> {
  const cells = Object.values(COLUMNS).map(([type, ordinary, awkward]) =>
    fc
      .oneof(
        { weight: 24, arbitrary: fc.constantFrom(...ordinary.split(" ")) },
        { weight: seed % 3, arbitrary: fc.constantFrom(...awkward.split(" ")) },
        { weight: 2 * (seed % 2), arbitrary: fc.constant(null) },
      )
      .map((text) => `CAST(${text === null ? "NULL" : `'${text}'`} AS ${type})`),
  );
  const rows = fc.sample(fc.tuple(...cells), { seed, numRuns: 70, unbiased: true }).map((row, id) => `(${id}, ${row})`);
  const tableOf = (some: string[]) =>
    new Rowless().query(`SELECT * FROM (VALUES ${some}) v (id, ${Object.keys(COLUMNS)})`);
  return new Rowless({ tables: { a: await tableOf(rows.slice(0, 25)), b: await tableOf(rows.slice(25)) } });
}

/** A text in which each placeholder is filled in. */
const filled = (parts: Record<string, fc.Arbitrary<string>>, ...templates: string[]): fc.Arbitrary<string> =>
  fc
    .constantFrom(...templates)
    .chain((template) =>
      fc.tuple(...template.split(/[{}]/).map((part, i) => (i % 2 ? parts[part] : fc.constant(part)))),
    )
    .map((pieces) => pieces.join(""));

const name = fc.constantFrom(..."tiilfdddmmw");
const leaves = {
  a: name.map((each) => `a.${each}`),
  b: name.map((each) => `b.${each}`),
  sign: fc.constantFrom(..."+--*/"),
  op: fc.constantFrom("<", "<=", ">", ">=", "=", "<>"),
  constant: fc.constantFrom("0", "1", "2", "-1", "0.1", "0.3", "3e-1", "1e302", "CAST('NaN' AS DOUBLE)"),
  type: fc.constantFrom("TINYINT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(4, 1)", "DECIMAL(38, 20)"),
};
const pair = filled(
  leaves,
  "({a} {sign} {b})",
  "({b} {sign} {a})",
  "(a.m {sign} b.m)",
  "(a.i - b.i)",
  "(b.f {sign} a.f)",
);
const number = filled(
  { ...leaves, pair },
  ...["{pair}", "abs({pair})", "abs({pair})", "-{pair}", "sqrt({pair})", "{pair} {sign} {pair}", "abs({pair}) / {b}"],
  ...[
    "power({pair}, 2) + power({pair}, 2)",
    "(a.t - b.t) * (a.t - b.t)",
    "CAST({pair} AS {type})",
    "{pair} {sign} {constant}",
  ],
  ...["greatest({a}, {b}) - least({pair}, {b})", "coalesce({pair}, {b}, {a})", "abs(datediff(a.dt, b.dt))"],
  ...["CASE WHEN {b} {op} {a} THEN {pair} ELSE {b} END", "CASE a.g WHEN b.g THEN {pair} END", "{a} / ({b} + 1)"],
);
const term = filled(
  { ...leaves, pair, number },
  ...[
    "{number} {op} {constant}",
    "{number} {op} {constant}",
    "{a} {op} {number}",
    "{number} BETWEEN {constant} AND {pair}",
  ],
  ...["{a} {op} {b}", "a.ts {op} b.ts", "{pair} IS NULL", "{pair} % 3 = 1", "{b} {op} {constant}"],
);
const condition = filled(
  { term },
  ...["{term}", "{term}", "{term} AND {term}", "a.g = b.g AND {term}", "{term} AND {term} AND {term}"],
  ...["({term} OR {term})", "NOT ({term} AND {term})"],
);

async function outcomeOf(db: Rowless, query: string, limits: object): Promise<string[] | string> {
  Object.assign(JOIN_LIMITS, limits);
  try {
    return (await db.rows(query)).map((row) => Object.values(row).map(String).join()).sort();
  } catch (error) {
    if (error instanceof RowlessError && /overflow|division-by-zero|bad-cast/.test(error.code)) return error.message;
    throw error;
  }
}

/** With `sameError`, the two must fail on the same pair, and not only both fail. */
async function agree(queries: fc.Arbitrary<string>, sameError: boolean): Promise<void> {
  const texts = fc.sample(queries, { seed: SEED, numRuns: CASES, unbiased: true });
  for (let seed = SEED; texts.length > 0; seed++) {
    const db = await databaseOf(seed);
    for (const query of texts.splice(0, 34)) {
      const [found, expected] = [await outcomeOf(db, query, SEARCHING), await outcomeOf(db, query, PAIR_BY_PAIR)];
      if (!sameError && typeof found === "string" && typeof expected === "string") continue;
      assert.equal(found, expected, `${query}, on the tables of seed ${seed}`);
    }
  }
}

test("a condition gives the same pairs and the same first error", () =>
  agree(
    filled(
      { condition, type: fc.constantFrom("", "LEFT", "RIGHT", "FULL") },
      "SELECT a.id AS x, b.id AS y FROM a {type} JOIN b ON {condition}",
      "SELECT a.id AS x, b.id AS y FROM a {type} JOIN b ON {condition}",
      "SELECT a.id FROM a SEMI JOIN b ON {condition}",
      "SELECT b.id FROM b ANTI JOIN a ON {condition}",
    ),
    true,
  ));

test("the first partners by an order of both sides are the same", () => {
  const parts = {
    ...leaves,
    number,
    on: fc.oneof(condition, fc.constantFrom("true", "a.g = b.g", "a.id + 25 <> b.id", "a.i < b.i")),
    key: fc.oneof(number, number, leaves.b),
    way: fc.constantFrom("", "DESC", "NULLS LAST", "DESC NULLS FIRST"),
    type: fc.constantFrom("", "LEFT"),
    k: fc.constantFrom("1", "2", "5"),
    ranking: fc.constantFrom("rank", "dense_rank"),
    extreme: fc.constantFrom("min", "max"),
  };
  const pairs = "SELECT a.id AS x, b.id AS y FROM a {type} JOIN b ON {on} QUALIFY";
  return agree(
    filled(
      parts,
      `${pairs} row_number() OVER (PARTITION BY a.id ORDER BY {key} {way}, b.id DESC) <= {k}`,
      `${pairs} row_number() OVER (PARTITION BY a.g ORDER BY {key} {way}, a.d - b.d, a.id, b.id) <= {k}`,
      `${pairs} {ranking}() OVER (PARTITION BY a.id ORDER BY {key} {way}) <= {k}`,
      `${pairs} {ranking}() OVER (PARTITION BY a.t ORDER BY {key} {way}, {b} {way}) <= {k}`,
      "SELECT a.t, {extreme}({key}) AS e, {extreme}({a}) AS f, {extreme}_by({key}, {key}) AS g FROM a {type} JOIN b ON {on} GROUP BY a.t",
      `SELECT * FROM (SELECT a.id AS x, b.id AS y, {number} AS e, {key} AS f FROM a JOIN b ON {on})
        QUALIFY row_number() OVER (PARTITION BY x ORDER BY f {way}, y) <= {k}`,
      "SELECT a.id, {extreme}({number}) AS e FROM a {type} JOIN b ON {on} GROUP BY a.id",
      "SELECT a.id, r.* FROM a, LATERAL (SELECT {number} AS e, b.id AS y FROM b WHERE {on} ORDER BY e {way}, y LIMIT {k}) r",
    ),
    false,
  );
});

test("70,000 rows, which have too many pairs to test, give what arithmetic says", async () => {
  const length = 70_000;
  const db = new Rowless({
    tables: { t: tableFromArrays({ x: Int32Array.from({ length }, (_, i) => 1 + ((i * 7919) % length)) }) },
  });
  for (const rows of [
    "t a JOIN t b ON a.x / b.x BETWEEN 0.99999999 AND 1.00000001",
    "t a JOIN t b ON abs(a.x % 5 - b.x % 5) < 3 AND abs(a.x % 7 - b.x % 7) < 4 AND abs(a.x - b.x) < 1",
    "t a WHERE (SELECT min(abs(a.x - b.x)) FROM t b WHERE b.x <> a.x) = 1",
    "t a WHERE (SELECT b.x FROM t b ORDER BY abs(a.x % 3 - b.x % 3), b.x LIMIT 1) = (a.x + 2) % 3 + 1",
    `(SELECT 1 FROM t a JOIN t b ON b.x - 2 < a.x AND b.x - 1 <> a.x QUALIFY dense_rank() OVER (PARTITION BY a.x ORDER BY b.x DESC) = 2
      UNION ALL SELECT 1)`,
  ])
    assert.equal(await db.rows(`SELECT CAST(count(*) AS INT) AS n FROM ${rows}`), [{ n: length }], rows);
});

test.run();
