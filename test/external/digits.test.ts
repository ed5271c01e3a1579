/** Files that pyarrow wrote, against answers that NumPy computed. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RULES } from "../../rules/index.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder of sample masks and tables");
const path = (name: string): string => join(corpus, "tables", name);

interface Answers {
  readonly count: number;
  readonly idSum: number;
  readonly top10: readonly { metric: string; ids: number[]; distances: number[] }[];
}

const expected: Record<"allow" | "block", Answers> = JSON.parse(readFileSync(path("expected.json"), "utf8"));
const params = { q: JSON.parse(readFileSync(path("query.json"), "utf8")) };
const oddLabels = RowMask.fromBytes(readFileSync(path("odd-labels.mask")), "allow");
const ALL_RULES = RULES.map(({ name }) => name);

/** The Feather file holds the folder's rows in one fragment, so there a row's address is its place in the folder. */
async function inOneFragment(mask: RowMask): Promise<RowMask> {
  const table = await new Rowless({ tables: { digits: path("digits") } }).query("SELECT _rowaddr FROM digits");
  const addresses: bigint[] = Array.from(table.getChildAt(0) ?? []);
  return RowMask.allow(addresses.flatMap((address, place) => (mask.has(address) ? [place] : [])));
}

for (const file of ["digits", "digits.feather"]) {
  for (const mode of ["allow", "block"] as const) {
    for (const disable of [[], ALL_RULES]) {
      test(`${file}, ${mode}, ${disable.length > 0 ? "as written" : "optimized"}`, async () => {
        const db = new Rowless({ tables: { digits: path(file) } });
        const odd = file === "digits" ? oddLabels : await inOneFragment(oddLabels);
        const options = { masks: { digits: mode === "allow" ? odd : odd.not() }, disable };
        const { count, idSum, top10 } = expected[mode];
        const totals = await db.query("SELECT count(*) AS n, sum(id) AS total FROM digits", options);
        assert.equal(totals.get(0)?.toJSON(), { n: BigInt(count), total: BigInt(idSum) });
        for (const { metric, ids, distances } of top10) {
          const text = `SELECT id, ${metric}(pixels, :q) AS distance FROM digits ORDER BY distance LIMIT 10`;
          const nearest = (await db.query(text, { ...options, params })).toArray();
          assert.equal(
            nearest.map(({ id }) => Number(id)),
            ids,
            metric,
          );
          for (const [rank, distance] of distances.entries())
            assert.ok(Math.abs(nearest[rank].distance - distance) < 1e-5, `${metric}: ${nearest[rank].distance}`);
        }
      });
    }
  }
}

const CHECKERS = {
  RowInvariantCheck: ["vectorize-not-null-checks", "vectorize-constraint-checks"],
  ColumnarCheck: [],
  ColumnarNotNullCheck: [],
};

/** The third row of each is null, however well the file hides it. */
const HIDDEN_NULLS = [
  ["dictionary-value", "v STRING NOT NULL", "v"],
  ["schema-says-not-null", "v STRING NOT NULL", "v"],
  ["null-parent", "v STRUCT<a: INT> NOT NULL", "v"],
  ["null-parent", "a INT NOT NULL", "v.a"],
  ["null-parent", "v STRUCT<a: INT NOT NULL>", "v"],
] as const;

/** Only a constraint other than a top-level NOT NULL calls for `ColumnarCheck`, so it gets one that all rows meet. */
async function withTarget(file: string, column: string, checker: string): Promise<Rowless> {
  const name = column.split(" ")[0];
  const check = checker === "ColumnarCheck" ? `, CHECK (length(coalesce(CAST(${name} AS STRING), '')) < 99)` : "";
  const db = new Rowless({ tables: { source: path(`nulls/${file}.arrow`) } });
  await db.query(`CREATE TABLE target (${column}${check})`);
  return db;
}

for (const [file, column, selected] of HIDDEN_NULLS) {
  test(`each checker finds the null of ${file} for ${column}`, async () => {
    const insert = `INSERT INTO target SELECT ${selected} FROM source`;
    const messages = new Set<string>();
    for (const [checker, disable] of Object.entries(CHECKERS)) {
      if (checker === "ColumnarNotNullCheck" && !column.endsWith("NOT NULL")) continue;
      const db = await withTarget(file, column, checker);
      assert.match(await db.optimize(insert, { disable }), checker);
      messages.add((await failure(() => db.query(insert, { disable }), "constraint", /row 3\b/)).message);
      assert.is((await db.query("SELECT * FROM target")).numRows, 0);
    }
    assert.is(messages.size, 1, [...messages].join("\n"));
  });
}

for (const [checker, disable] of Object.entries(CHECKERS)) {
  test(`${checker} passes a dictionary whose null no row uses`, async () => {
    const db = await withTarget("dictionary-unused-null", "v STRING NOT NULL", checker);
    await db.query("INSERT INTO target SELECT v FROM source", { disable });
    assert.equal(Array.from((await db.query("SELECT v FROM target")).getChildAt(0) ?? []), ["a", "a", "a", "a"]);
  });
}

test("an index on the digits finds nearly all of the nearest, also with few probes", async () => {
  const digits = await new Rowless({ tables: { digits: path("digits") } }).query("SELECT id, pixels FROM digits");
  const db = new Rowless({ tables: { digits } });
  const search = "SELECT id FROM digits ORDER BY l2_distance(pixels, :q) LIMIT 10";
  const masks = { digits: await inOneFragment(oddLabels) };
  await db.query("CREATE INDEX i ON digits USING ivf (pixels)");
  for (const [probes, least] of [
    [undefined, 1],
    [4, 0.9],
  ] as const) {
    let hits = 0;
    for (let row = 0; row < 100; row++) {
      const options = { masks, params: { q: digits.get(17 * row)?.pixels.toArray() } };
      const idsWith = async (more: object) => [
        ...((await db.query(search, { ...options, ...more })).getChildAt(0) ?? []),
      ];
      const truth = await idsWith({ exact: true });
      hits += (await idsWith({ probes })).filter((id) => truth.includes(id)).length;
    }
    assert.ok(hits / 1000 >= least, `recall is ${hits / 1000} with ${probes} probes`);
  }
});

test.run();
