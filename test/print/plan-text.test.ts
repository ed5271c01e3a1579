import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { printPlan } from "../../src/plan/print/plan.ts";
import { failure } from "../support/failure.ts";

const DECLARATIONS = `
CREATE TABLE docs (id BIGINT, title STRING, price DECIMAL(10, 2), s STRUCT<a: INT>, v VECTOR(2));
CREATE TABLE picks (id BIGINT NOT NULL, title VARCHAR(3), CONSTRAINT c CHECK (id > 0));
CREATE MASK m ON docs ALLOW VALUES (1, 2);
CREATE FUNCTION f(STRING) RETURNS INT;
`;

async function lowered(text: string): Promise<string> {
  const { plans } = await compile({ text: DECLARATIONS + text });
  return printPlan(plans[0].trace.before);
}

const CANONICAL = `
Write picks
  ColumnarCheck CONSTRAINT c CHECK (id > 0), id NOT NULL, title VARCHAR(3)
    ColumnarNotNullCheck id
      Take docs [id, title]
        FlatKnn k=10 cosine_distance(v, [0.1, 2.0])
          Scan docs [v, _rowaddr] mask=(m AND NOT (m OR 0 TO 99)) refine=(title = 'en' AND price > 1.50)

Project id#2, id#1 + 1 AS "select", id#1 * 2, s.a, id#2 AS id
  MaskFilter NOT m address=_rowaddr#2
    Join left id#1 = id#2
      Scan docs [id, _rowaddr, s]
      Scan docs [id, _rowaddr]

Take docs [title, docs.title]
  Project _rowaddr, 'x' AS title
    Scan docs [_rowaddr]

Limit ALL offset=5
  TopK k=3 n DESC NULLS FIRST, "sum(DISTINCT id)"
    Aggregate [title] count(*) AS n, sum(DISTINCT id)
      Scan docs [title, id]

Subquery s1
  Filter a NOT IN SUBQUERY s1 AND (a > 1 OR a IS NOT NULL)
    Union [a]
      Values [x TINYINT] (1), (NULL)
      Values [y TINYINT]
  Values [z TINYINT] (-128)

Join cross
  Project
    Scan docs []
  Values [] (), ()`;

test("each operator prints as it was typed", async () => {
  for (const plan of CANONICAL.trim().split("\n\n")) assert.is(await lowered(plan), plan);
});

test("an address that is used but not listed is scanned, and kept out of the result", async () => {
  assert.is(
    await lowered("MaskFilter m\n  Scan docs [id]"),
    "Project id\n  MaskFilter m\n    Scan docs [id, _rowaddr]",
  );
  assert.is(await lowered("Take docs [id]\n  Scan docs []"), "Take docs [id]\n  Scan docs [_rowaddr]");
});

test("a plan that could not run is refused at its line", async () => {
  for (const [text, code, says, line] of [
    ["Take docs [id]\n  Scan picks", "type", /address of picks/, 1],
    ["Limit 1\n  MaskFilter m\n    Scan picks", "type", /mask m is on docs/, 2],
    ["MaskFilter m address=id\n  Scan docs", "type", /not a row address/, 1],
    ["Limit 1\n  Write picks\n    Scan picks", "bad-plan", /root/, 2],
    ["Write picks\n  Scan docs", "type", /takes 2 columns/, 1],
    ["Sort f(title)\n  Scan docs", "bad-plan", /only on rows/, 1],
    ["Filter id IN SUBQUERY s\n  Scan docs", "bad-plan", /no Subquery/, 1],
    ["FlatKnn k=1 id\n  Scan docs", "bad-plan", /distance/, 1],
    ["Filter id\n  Scan docs", "type", /BOOLEAN/, 1],
    ["Filter title = 'a'\n  Scan docs [id]", "unknown-column", /title/, 1],
    ["Aggregate [] count(*) + 1\n  Scan docs", "grouping", /one call/, 1],
    ["Union\n  Scan docs [id]\n  Scan picks", "type", /gives 2/, 3],
    ["ColumnarNotNullCheck s.a\n  Scan docs", "bad-plan", /whole columns/, 1],
  ] as const) {
    const error = await failure(() => lowered(text), code, says);
    assert.is(error.location?.line, line + 5, text);
  }
});

test("a printed script stands alone, and is its own optimized form", async () => {
  const text = `${DECLARATIONS}
    CREATE MASK rows_1 ON docs BLOCK EXTERNAL;
    CREATE INDEX i ON docs USING ivf (v) WITH (metric = 'dot', lists = 4);
    DROP INDEX IF EXISTS i;
    SELECT a.id, b.id, a.id FROM docs a JOIN docs b USING (title) WHERE a._rowaddr IN (7, 9);
    INSERT INTO picks SELECT id, title FROM docs ORDER BY l2_distance(v, :q) LIMIT 2`;
  const printed = (await compile({ text })).print();
  assert.match(printed, "CREATE MASK rows_2 ON docs ALLOW VALUES (7, 9);");
  assert.is((await compile({ text: printed })).print(), printed);
});

test.run();
