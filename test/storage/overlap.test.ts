/** Second names for one table's data. */
import { linkSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Table, tableFromArrays, tableFromIPC, tableToIPC, Utf8, vectorFromArray } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { footprintOf, overlap, sharesMemory } from "../../src/storage/tables/overlap.ts";
import { folderWith } from "../support/temporary-folder.ts";

async function shared(a, b, formatOfA = "parquet", formatOfB = formatOfA) {
  const [first, second] = [await footprintOf(a, formatOfA), await footprintOf(b, formatOfB)];
  assert.is(overlap(first, second), overlap(second, first));
  return overlap(first, second);
}

function deltaTable(folder, ...actions) {
  mkdirSync(join(folder, "_delta_log"), { recursive: true });
  const head = [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: "t",
        format: { provider: "parquet" },
        schemaString: '{"type":"struct","fields":[]}',
        partitionColumns: [],
        configuration: {},
      },
    },
  ];
  const lines = [...head, ...actions].map((action) => JSON.stringify(action));
  writeFileSync(join(folder, "_delta_log", "00000000000000000000.json"), lines.join("\n"));
  return folder;
}

const file = (path) => ({ path, size: 4, modificationTime: 1, partitionValues: {}, dataChange: true });

function layout() {
  const root = folderWith({});
  const at = (...names) => join(root, ...names);
  for (const name of ["docs/day=1", "docs2", "links", "hard"]) mkdirSync(at(name), { recursive: true });
  for (const name of ["docs/day=1/a.parquet", "docs2/a.parquet"]) writeFileSync(at(name), "PAR1");
  return at;
}

test("paths, links and URIs that lead to a table's files overlap it, and a copy beside it does not", async () => {
  const at = layout();
  symlinkSync(at("docs"), at("link"));
  symlinkSync(at("docs/later"), at("dangling"));
  symlinkSync(at("docs/day=1/a.parquet"), at("links/b.parquet"));
  symlinkSync(at("links"), at("links/again"));
  linkSync(at("docs/day=1/a.parquet"), at("hard/c.parquet"));
  const names = ["", "docs/", "docs/day=1/a.parquet", "link", "link/new/table", "dangling", "links", "hard"];
  for (const name of names) assert.ok(await shared(at("docs"), at(name)), name);
  assert.ok(await shared(at("docs"), `${at("docs2")}/../docs`));
  const path = pathToFileURL(at("link")).pathname;
  for (const uri of [
    `file://${path}`,
    `FILE:${path}`,
    `file://localhost${path.replace(/k$/, "%6B")}`,
    `file:${at("do*")}`,
  ])
    assert.ok(await shared(at("docs"), uri, "parquet", "spark"), uri);
  for (const name of ["docs2", "doc", "new/table"]) assert.not.ok(await shared(at("docs"), at(name)), name);
});

test("a Delta table has the files that its log names, and those that its log has removed", async () => {
  const at = layout();
  const docs = deltaTable(at("docs"));
  symlinkSync(at("docs/day=1/a.parquet"), at("links/b.parquet"));
  linkSync(at("docs/day=1/a.parquet"), at("hard/c.parquet"));
  for (const name of ["links", "hard"]) assert.ok(await shared(docs, at(name), "delta", "parquet"), name);
  const paths = ["../docs/day%3D1/a.parquet", pathToFileURL(at("docs/day=1/a.parquet")).href, at("links/b.parquet")];
  for (const [i, path] of paths.entries())
    for (const kind of ["add", "remove"])
      assert.ok(await shared(docs, deltaTable(at(kind + i), { [kind]: file(path) }), "delta"), `${kind} ${path}`);
  assert.not.ok(await shared(docs, deltaTable(at("other"), { add: file("../docs2/a.parquet") }), "delta"));
});

test("the spellings of a URI, and of a name in a catalog, are one place", async () => {
  for (const uri of [
    "s3a://b/x/docs/",
    "S3N://b//x//docs",
    "s3://b/x/y/../docs/a",
    "s3a://k:s@b/x",
    "s3://b",
    "s3://b/x/{docs,y}",
  ])
    assert.ok(await shared("s3://b/x/docs", uri, "parquet", "spark"), uri);
  for (const uri of ["s3://b/x/docs2", "s3://b2/x/docs", "gs://b/x/docs", "s3://b/y/*"])
    assert.not.ok(await shared("s3://b/x/docs", uri, "parquet", "spark"), uri);
  assert.ok(await shared("main.docs", "`Docs`", "spark"));
  assert.not.ok(await shared("main.docs", "other.docs", "spark"));
});

test("views of an Arrow table share its memory, and copies and separate slices do not", () => {
  const id = Int32Array.from([1, 2, 3, 4]);
  const table = new Table({
    id: tableFromArrays({ id }).getChild("id"),
    s: vectorFromArray(["a", "b", "c", "d"], new Utf8()),
  });
  const views = [
    table.slice(1, 3),
    table.select(["s"]),
    new Table(table.batches),
    table.slice(2).concat(table.slice(0, 1)),
  ];
  for (const view of views) assert.ok(sharesMemory(table, view) && sharesMemory(view, table));
  assert.not.ok(sharesMemory(table, tableFromIPC(tableToIPC(table))));
  assert.not.ok(sharesMemory(table.slice(0, 2), table.slice(2)));
  assert.not.ok(sharesMemory(table.select(["s"]).slice(0, 2), table.select(["s"]).slice(2)));
  assert.not.ok(sharesMemory(table, tableFromArrays({ id, level: Int32Array.from([0, 0, 1, 1]) })));
});

test.run();
