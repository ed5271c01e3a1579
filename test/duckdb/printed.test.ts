/** SQL that is printed for plain DuckDB gives the local values in any time zone, or is refused. */
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const duck = await (await DuckDBInstance.create()).connect();
await duck.run("SET TimeZone = 'America/New_York'");
const format = "duckdb-sql";

/** `expr` reads the column `v`. Where rowless fails on a value, DuckDB must fail too. */
async function faultsOf(values: readonly unknown[], exprs: readonly string[]): Promise<string[]> {
  const db = new Rowless({ tables: { t: [...values, null].map((v, id) => ({ id, v })) } });
  const faults: string[] = [];
  const all = (await db.rows("SELECT id, v FROM t")).map(({ id }) => id);
  const path = join(folderWith({}), "t");
  await db.query(`CREATE TABLE stored USING delta LOCATION '${path}' AS SELECT * FROM t`);
  for (const expr of exprs) {
    const compare = async (ids: readonly number[]): Promise<void> => {
      const where = ids === all ? "" : `WHERE id IN (${ids})`;
      const text = `SELECT ${expr} AS value FROM stored ${where} ORDER BY id`;
      const here = await db.query(text).then(
        (table) => [...table.getChildAt(0)],
        () => undefined,
      );
      if (!here && ids.length > 1) {
        for (const id of ids) await compare([id]);
        return;
      }
      const there = await duck.runAndReadAll(await db.optimize(text, { format })).then(
        (result) => result.getRowObjectsJS(),
        ({ message }) => (here ? message : undefined),
      );
      if (!here || !Array.isArray(there)) {
        if (here !== there) faults.push(`${expr} of ${values[ids[0]]}: ${JSON.stringify(there)}`);
        return;
      }
      for (const [i, value] of here.entries())
        if (!Object.is(value, there[i].value))
          faults.push(`${expr} of ${values[ids[i]]}: ${value}, but ${there[i].value}`);
    };
    await compare(all);
  }
  await db.close();
  return faults;
}

const agree = async (values: readonly unknown[], exprs: string): Promise<void> => {
  const faults = await faultsOf(values, exprs.split(/;\s+/));
  assert.is(faults.length, 0, faults.slice(0, 20).join("\n"));
};

test("every letter has its other case, and a sigma its final form", async () => {
  const letters = Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point));
  const cased = letters.filter((letter) => /\p{Cased}/u.test(letter));
  const words = ["", "plain", "ΟΔΟΣ", "Σ", "ΑΣΣ ΑΣ.Α Α'Σ' ΑΣ\u0301 1Σ ΑΣ1", "Straße"];
  await agree([...cased, ...words], "upper(v); lower(v)");
});

test("functions on text", async () => {
  await agree(
    ["", "a", "a,b,,c", "aaa", "ßİe\u0301😀", "ΟΔΟΣ", "a\\b", "a%", "a\n", "a\r\n", "a\rb", "é1\u000b"],
    String.raw`reverse(v); lpad(v, 3, ''); lpad('ab', 7, v); rpad(v, id - 2, 'x😀'); lpad(v, 4); repeat(v, id - 2);
    split_part(v, ',', id - 3); split_part('a,b', v, -1); split_part(v, 'aa', -1); v ILIKE '%i_e%'; v ILIKE 'οδος';
    v ILIKE 'A\\%'; 'ab' LIKE v; 'A%' ILIKE v; v RLIKE 'a$'; v RLIKE '\\r$'; v RLIKE 'a.'; v RLIKE '\\s'; v RLIKE '(?i)É|A{2}';
    v RLIKE '\\p{Alpha}\\d?'; regexp_extract(v, '(a)(,b)?', 2); regexp_extract(v, '.', 0)`,
  );
});

test("rounding and powers", async () => {
  await agree(
    [0, -0, 1, -1, 1.005, -2.5, 0.285, 5e-5, -5e-7, 9e-30, 1.5e16, 1e15 + 0.5, 1e300, Number.NaN, Infinity],
    `round(v); round(v, 2); round(v, 4); round(v, 20); round(CAST(v AS FLOAT), 2); power(1, v); power(v, 'Infinity');
    CAST(TRY_CAST(v AS DECIMAL(30, 4)) AS STRING); CAST(TRY_CAST(v AS DECIMAL(5, 0)) AS STRING)`,
  );
  await agree(
    [0, 5, -15, 124, 127],
    "round(CAST(v AS TINYINT), -1); CAST(round(v * 1.1, -2) AS STRING); round(CAST(v AS INT), -12)",
  );
});

test("casts of text, and dates as text", async () => {
  await agree(
    ["", " 1.5\t", "1e3", "1e999", "1_0", "0x10", "2f", ".5", "5.", "+inf", "-nan", "NaN", "Yes", "on", "0", "1e-999"],
    "TRY_CAST(v AS DOUBLE); TRY_CAST(v AS FLOAT); TRY_CAST(v AS BOOLEAN); CAST(v AS DOUBLE)",
  );
  await agree(
    [
      "2024",
      "2024-2",
      "2024-2-3 x",
      "2024-02-30",
      "24-1-1",
      "2024/01/01",
      "epoch",
      "0000-02-29",
      "-0044-03-15",
      "+12345-01-01",
    ],
    `CAST(TRY_CAST(v AS DATE) AS STRING); CAST(CAST(v AS DATE) AS STRING); CAST(make_date(id - 3, id, 30) AS STRING);
    CAST(CAST(TRY_CAST(v AS DATE) AS TIMESTAMP) + id * INTERVAL 250 MILLISECOND AS STRING)`,
  );
});

test("an insert assigns the fields of structs in a list by name", async () => {
  const db = new Rowless();
  await duck.run(
    await db.optimize(
      "CREATE TABLE w (l ARRAY<STRUCT<a: INT, b: INT>>); CREATE TABLE s (l ARRAY<STRUCT<b: INT, a: INT>>); INSERT INTO s VALUES ([named_struct('b', 2, 'a', 1), NULL]); INSERT INTO w SELECT l FROM s",
      { format },
    ),
  );
  assert.equal((await duck.runAndReadAll("FROM w")).getRowsJS(), [[[{ a: 1, b: 2 }, null]]]);
});

test("what has no exact SQL is refused", async () => {
  const db = new Rowless({ tables: { t: [{ s: "a", x: 0.5 }] } });
  for (const expr of [
    "s RLIKE s",
    "s RLIKE '(?m)\\\\r$'",
    "s RLIKE 'a$\\\\n'",
    "regexp_extract(s, '(a)$')",
    "round(x, -1)",
    "CAST(s AS TIMESTAMP)",
    "CAST(s AS DECIMAL(9, 2))",
  ])
    await failure(
      () => db.optimize(`SELECT ${expr} FROM t`, { format }),
      "unsupported",
      /cannot be written as DuckDB SQL/,
    );
});

test.run();
