import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

async function one(name, text, options = "", select = "max(v)") {
  const using = `${name.endsWith("json") ? "json" : "csv"} ${options && `OPTIONS (${options})`}`;
  const path = join(folderWith({ [name]: text }), name);
  const script = `CREATE TABLE t USING ${using} LOCATION '${path}'; SELECT ${select} AS x FROM t`;
  return (await new Rowless().rows(script))[0].x;
}
const json = (values, ...rest) => one("t.json", values.map((v) => JSON.stringify({ v })).join("\n"), ...rest);

test("options settle the keys of JSON", async () => {
  const days = ["03/04/2024", "04/03/2024"];
  await failure(() => json(days), "type", /in doubt/);
  assert.is(await json(days, "dateFormat 'dd/MM/yyyy'"), "2024-04-03");
  assert.is(await json(["03/04/2024 10:30"], "timestampFormat 'MM/dd/yyyy HH:mm'", "month(max(v))"), 3);
  assert.is(await json([9, "?", 120], "nullValue '?'"), 120);
  assert.is(await json(["9,5", "1.200,5", 2.25], "decimal ','", "sum(v)"), 1212.25);
});

test("ISO timestamps in JSON are in doubt where text order is not time order", async () => {
  const first = "2024-01-01T10:00:00Z";
  for (const odd of ["2024-01-01T11:00:00+02:00", "2024-01-01T10:00:00.5Z", "2024-01-01 11:00:00Z"])
    await failure(() => json([first, odd]), "type", /line 2 of/);
  assert.is(await json([first, "2024-01-01T09:00:00Z"]), first);
});

test("a row of totals is an error until an option settles it", async () => {
  for (const rows of [2, 300_000]) {
    const text = `k,v\n${"7,1.5\n".repeat(rows)}Total,${1.5 * rows}\n`;
    await failure(() => one("t.csv", text), "bad-table", new RegExp(`line ${rows + 2} seems to be the total`));
    assert.is(await one("t.csv", text, "totalRow 'true'", "sum(k * v)"), 10.5 * rows);
    assert.is(await one("t.csv", text, "totalRow 'false'"), 1.5 * rows);
  }
  assert.is(await one("t.csv", "k,v\nShell,9\nTotal,12\n"), 12);
  assert.is(await one("t.csv", "k,v\na,9\nb,12\n", "totalRow 'true'"), 12);
});

test("a TSV file with another separator is an error until sep settles it", async () => {
  for (const sep of [",", ";"]) {
    const text = "k,v\na,9\nb,12\n".replaceAll(",", sep);
    await failure(() => one("t.tsv", text), "bad-table", /has no tab/);
    await failure(() => one("t.tsv", `Report\n\n${text}`), "bad-table", /has no tab/);
    assert.is(await one("t.tsv", `v\na${sep}b\nc\n`), "c");
    assert.is(await one("t.tsv", text, `sep '${sep}'`), 12);
    assert.is(await one("t.tsv", text, "sep '\\t'", "count(*)"), 2);
  }
});

test.run();
