import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { tableFromJSON } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const over = (name: string, content: string | Uint8Array) =>
  new Rowless({ tables: { t: join(folderWith({ [name]: content }), name) } });
const typesIn = async (db: Rowless) => (await db.rows("DESCRIBE t")).map(({ data_type }) => data_type);

const CLEAN = 'pier,note\n1,"a, ""b""\nc"\n2,\n';
const SAVED = {
  "t.csv": CLEAN,
  "T.CSV": `\ufeffpier,note\r\n1,"a, ""b""\nc"\r\n\r\n,\r\n2,`,
  "semicolons.csv": 'pier;note\n1;"a, ""b""\nc"\n2;\n',
  "stated.csv": 'sep=;\npier;note\n1;"a, ""b""\nc"\n2;\n',
  "t.tsv": 'pier\tnote\n1\t"a, ""b""\nc"\n2\t\n',
  "titled.csv": `Tides of March\n\n${CLEAN}`,
  "padded.csv": 'Tides of March,,\n,,\npier,note,\n1,"a, ""b""\nc",\n2,,\n',
  "t.csv.gz": gzipSync(CLEAN),
  "t.jsonl": '\ufeff{"pier":1,"note":"a, \\"b\\"\\nc"}\r\n\n{"pier":2}',
};

for (const [name, content] of Object.entries(SAVED)) {
  test(`${name} reads as the clean file does`, async () => {
    assert.equal(await over(name, content).rows("SELECT * FROM t"), [
      { pier: 1, note: 'a, "b"\nc' },
      { pier: 2, note: null },
    ]);
  });
}

test("inferring a type changes no value", async () => {
  const cells = [
    "02134",
    "03/04/2024",
    "2024-02-29",
    "2023-02-29",
    "1.5",
    "9007199254740993",
    "0.12345678901234567891",
    "+44",
    "12E3",
    "true",
  ];
  const db = over("t.csv", `${cells.map((_, i) => `c${i}`)}\n${cells}\n`);
  assert.equal(Object.values((await db.rows("SELECT * FROM t"))[0]).map(String), cells);
  assert.equal(
    (await typesIn(db)).join(" "),
    "STRING STRING DATE STRING DOUBLE BIGINT DECIMAL(21, 20) STRING STRING BOOLEAN",
  );
  const json = over("t.jsonl", '{"n":9007199254740993,"m":1,"s":{"v":[1]}}\n{"m":"x","s":{"v":[0.5]}}\n');
  assert.equal(await json.rows("SELECT * FROM t"), [
    { n: "9007199254740993", m: "1", s: { v: [1] } },
    { n: null, m: "x", s: { v: [0.5] } },
  ]);
});

test("a late value widens its column, and records may span the pieces in which a file is read", async () => {
  const text = `id,note\n${Array.from({ length: 120_000 }, (_, i) => `${i},"é\n${i}"\n`).join("")}007,x\n`;
  for (const db of [over("t.csv", text), over("t.csv.gz", gzipSync(text))]) {
    const query = "SELECT count(*) AS n, min(id) AS least FROM t WHERE note = 'é\\n' || id OR note = 'x'";
    assert.equal([await typesIn(db), await db.rows(query)], [["STRING", "STRING"], [{ n: 120_001, least: "0" }]]);
  }
});

test("a fault names its line, or its cause", async () => {
  const messageOf = async (content: string | Uint8Array, code = "bad-table") =>
    (await failure(() => over("t.csv", content).rows("SELECT * FROM t"), code)).message;
  assert.match(await messageOf('a,b\n1,"x\ny"\n2,3,4\n'), "line 4 has 3 fields, but the header has 2");
  assert.match(await messageOf('a,b\n1,2\n3,"x\n'), "line 3 has a quote");
  assert.match(await messageOf("a,b;c\n1,2;3\n"), "by commas or by semicolons");
  assert.match(await messageOf("1,2\n3,4\n"), "no header");
  assert.match(await messageOf(Buffer.from("a,b\n\xe9,1\n", "latin1"), "encoding"), "not UTF-8");
  const folder = folderWith({ "t.txt": "a\n1\nx\n" });
  const declared = `CREATE TABLE t (a INT) USING csv LOCATION '${folder}/t.txt'; SELECT * FROM t`;
  assert.match(
    (await failure(() => new Rowless().rows(declared), "bad-table")).message,
    "line 3 has x in column a, which is INT",
  );
});

test("CSV is written so that it reads back, and so that no text is a formula", async () => {
  const cwd = folderWith({});
  const query = "SELECT -1 AS n, '=1+1' AS f, 'a,\"b' AS q, NULL AS z";
  await inProcess(["run", "-c", query, "--output", "out.csv"], { cwd });
  assert.is(readFileSync(join(cwd, "out.csv"), "utf8"), `n,f,q,z\n-1,'=1+1,"a,""b",\n`);
  await inProcess(["run", "-c", query, "--output", "out.jsonl"], { cwd });
  const { stdout } = await inProcess(["run", "--table", "t=out.jsonl", "-c", "SELECT * FROM t", "--format", "csv"], {
    cwd,
  });
  assert.is(stdout, readFileSync(join(cwd, "out.csv"), "utf8"));
});

test("one statement turns a CSV file into a Delta table, with its constraints checked", async () => {
  const folder = folderWith({ "in.csv": "id,depth\n1,2\n2,-1\n" });
  const create = (where: string) =>
    new Rowless({ tables: { src: join(folder, "in.csv") } }).rows(
      `CREATE TABLE t (id INT NOT NULL, depth INT CHECK (depth > 0)) USING delta LOCATION '${folder}/t' AS SELECT * FROM src ${where}`,
    );
  await failure(() => create(""), "constraint");
  assert.equal(await create("WHERE id = 1"), [{ inserted: 1 }]);
  await failure(() => create("WHERE id = 1"), "duplicate-name");
  const db = new Rowless({ tables: { t: join(folder, "t") } });
  assert.equal(await db.rows("CREATE TABLE u AS SELECT id + 1 AS n FROM t; DROP TABLE t; SELECT * FROM u"), [{ n: 2 }]);
  await failure(() => db.rows("SELECT * FROM t"), "unknown-table");
  await db.attach("t", join(folder, "t"));
  assert.equal(await db.rows("SELECT * FROM t"), [{ id: 1, depth: 2 }]);
});

test("objects go in and come out", async () => {
  const at = new Date("2024-02-29T01:02:03Z");
  const db = new Rowless({
    tables: {
      t: [
        { id: 2n ** 60n + 1n, at, v: Float32Array.of(1, 0.5), s: { a: [1] } },
        { id: 1, x: 0.5 },
      ],
    },
  });
  assert.equal(await typesIn(db), ["BIGINT", "TIMESTAMP", "VECTOR(2)", "STRUCT<a: ARRAY<BIGINT>>", "DOUBLE"]);
  assert.equal(await db.rows("SELECT *, 1.50 AS d FROM t"), [
    { id: "1152921504606846977", at: "2024-02-29T01:02:03Z", v: [1, 0.5], s: { a: [1] }, x: null, d: "1.50" },
    { id: 1, at: null, v: null, s: null, x: 0.5, d: "1.50" },
  ]);
  const count = await db.prepare("SELECT count(*) FROM t");
  await count.query();
  await db.attach("T", [{ a: 1 }]);
  assert.equal((await count.query()).get(0).toArray(), [1n]);
  assert.match(
    (await failure(() => db.attach("t", [{ a: 1 }, { a: "x" }]), "bad-table")).message,
    "a holds integers and strings",
  );
  assert.equal(await db.rows("DROP TABLE T; CREATE TABLE T (b INT); SELECT * FROM T"), []);
});

test("an Arrow table that was built from plain values works as it is", async () => {
  const t = tableFromJSON([
    { id: 1, name: "a", v: [1, 0], at: new Date(0), s: { tag: "x" } },
    { id: 2, name: "b", v: [0, 1], at: new Date(1), s: { tag: "y" } },
  ]);
  const query =
    "SELECT id, name, s.tag FROM t WHERE name <> 'c' AND year(at) = 1970 ORDER BY l2_distance(v, [0, 1]) LIMIT 1";
  assert.equal(await new Rowless({ tables: { t } }).rows(query), [{ id: 2, name: "b", tag: "y" }]);
});

test.run();
