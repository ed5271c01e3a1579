import { cpSync, renameSync, rmSync, symlinkSync } from "node:fs";
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { checkpointPath } from "../../src/storage/delta/paths.ts";
import { deleteRows } from "../support/deletions.ts";
import {
  actionAt,
  addsAt,
  alter,
  commit,
  commitCount,
  commitFile,
  created,
  field,
  foreignTable,
  listing,
  newPath,
  on,
  struct,
} from "../support/delta.ts";
import { failure } from "../support/failure.ts";

/** Runs the insert, in which `f` gives back its argument. Its first call lets another writer act. */
function racing(tables: Record<string, string>, insert: string, otherWriter: () => void) {
  let calls = 0;
  const f = (a: number): number => {
    if (calls++ === 0) otherWriter();
    return a;
  };
  return new Rowless({ tables, functions: { f } }).query(`CREATE FUNCTION f(INT) RETURNS INT; ${insert}`);
}

/** Runs the insert, and lets another writer act just before the first such call on a file in the log. */
async function racingAt(call: "open" | "link", table: string, insert: string, otherWriter: () => void) {
  const original = fs[call];
  const replaceWith = (replacement): void => {
    fs[call] = replacement;
    syncBuiltinESMExports();
  };
  replaceWith((path, ...rest) => {
    if (String(path).includes("_delta_log")) {
      replaceWith(original);
      otherWriter();
    }
    return original(path, ...rest);
  });
  await on(table, insert).finally(() => replaceWith(original));
}

function copyOf(table: string): string {
  const copy = newPath();
  cpSync(table, copy, { recursive: true });
  return copy;
}

/** A copy is read, since nothing is remembered of it. */
const values = async (table: string) => (await on(copyOf(table), "SELECT a FROM t ORDER BY a")).flat();

const dataFiles = (table: string) => listing(table).filter((name) => /^part.*parquet$/.test(name));

async function withOneAndTwo(): Promise<string> {
  const table = await created("a INT");
  await on(table, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)");
  return table;
}

test("an insert conflicts with a writer that forbids nulls inside a list, at any depth", async () => {
  const list = (elementType, containsNull: boolean) => ({ type: "array", elementType, containsNull });
  for (const [typeOf, value] of [
    [(nulls: boolean) => list("integer", nulls), "array(f(1), NULL)"],
    [(nulls: boolean) => list(list("integer", nulls), true), "array(array(f(1), NULL))"],
    [(nulls: boolean) => struct(field("b", list("integer", nulls))), "named_struct('b', array(f(1), NULL))"],
    // One list becomes strict as the other stops being so.
    [(nulls: boolean) => list(list("integer", nulls), !nulls), "array(array(f(1), NULL))"],
  ] as const) {
    const t = foreignTable([field("a", typeOf(true))]);
    const metaData = { ...actionAt(t, 0, "metaData"), schemaString: JSON.stringify(struct(field("a", typeOf(false)))) };
    const insert = () => racing({ t }, `INSERT INTO t SELECT ${value}`, () => commit(t, 1, { metaData }));
    await failure(insert, "conflict", /changed the constraints/);
    assert.equal([commitCount(t), dataFiles(t)], [2, []]);
  }
});

/** What other writers do to a table at version 2: they commit up to 10, checkpoint, and clean versions 3 to 9. */
async function othersWork(table: string, properties = {}): Promise<() => void> {
  const ahead = copyOf(table);
  alter(ahead, properties);
  for (let a = 4; a <= 10; a++) await on(ahead, `INSERT INTO t VALUES (${a})`);
  for (let version = 3; version <= 9; version++) rmSync(commitFile(ahead, version));
  assert.ok(listing(ahead).some((name) => checkpointPath(ahead, 10).endsWith(name)));
  return () => cpSync(ahead, table, { recursive: true, force: false });
}

const OTHERS_ROWS = [1, 2, 4, 5, 6, 7, 8, 9, 10];

test("after others have checkpointed and partly cleaned the log, an insert lands at the true next version", async () => {
  const t = await withOneAndTwo();
  await racing({ t }, "INSERT INTO t SELECT f(99)", await othersWork(t));
  assert.is(addsAt(t, 11).length, 1);
  assert.equal(await values(t), [...OTHERS_ROWS, 99]);
});

test("a constraint that arrived in a cleaned commit is a conflict", async () => {
  const t = await withOneAndTwo();
  const others = await othersWork(t, { "delta.constraints.small": "a < 50" });
  await failure(() => racing({ t }, "INSERT INTO t SELECT f(99)", others), "conflict", /changed the constraints/);
  assert.equal(await values(t), OTHERS_ROWS);
});

test("a commit that a checkpoint hides is withdrawn", async () => {
  const t = await withOneAndTwo();
  const others = await othersWork(t);
  await failure(() => racingAt("link", t, "INSERT INTO t VALUES (99)", others), "conflict", /cleaned the log/);
  assert.equal(await values(t), OTHERS_ROWS);
  assert.equal([commitCount(t), dataFiles(t).length], [4, OTHERS_ROWS.length]);
});

test("an insert conflicts with the replacement of its folder by a copy", async () => {
  const moveAway = (table: string) => renameSync(table, newPath());
  const remove = (table: string) => rmSync(table, { recursive: true });
  for (const clear of [moveAway, remove]) {
    const t = await withOneAndTwo();
    const copy = copyOf(t);
    const replace = (): void => {
      clear(t);
      cpSync(copy, t, { recursive: true });
    };
    await failure(() => racingAt("open", t, "INSERT INTO t VALUES (3)", replace), "conflict");
    assert.equal(listing(t), listing(copy));
  }
});

test("an insert conflicts with the removal of its new files", async () => {
  const t = await created("a INT");
  const vacuum = () => rmSync(join(t, dataFiles(t)[0]));
  await failure(() => racingAt("open", t, "INSERT INTO t VALUES (3)", vacuum), "conflict", /removed the new files/);
  assert.is(commitCount(t), 1);
});

const removeOne = (table: string) => commit(table, 3, { remove: addsAt(table, 1)[0] });

test("an insert that reads its own table, under any name, conflicts with a delete", async () => {
  for (const source of ["t", "linked", "(SELECT a FROM t WHERE a IN (SELECT a FROM t)) s"]) {
    const t = await withOneAndTwo();
    const linked = newPath();
    symlinkSync(t, linked);
    const insert = () => racing({ t, linked }, `INSERT INTO t SELECT f(a) FROM ${source}`, () => removeOne(t));
    await failure(insert, "conflict", /deleted or rewrote rows/);
    assert.equal([await values(t), dataFiles(t).length], [[2], 2]);
  }
});

test("a new deletion vector is a delete", async () => {
  const features = ["deletionVectors"];
  const protocol = { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features };
  const t = foreignTable([field("a", "integer")], { protocol });
  await on(t, "INSERT INTO t VALUES (1), (2)");
  const insert = () => racing({ t }, "INSERT INTO t SELECT f(a) FROM t", () => deleteRows(t, 1, [0]));
  await failure(insert, "conflict", /deleted or rewrote rows/);
  assert.equal(await values(t), [2]);
});

test("a delete fails no insert that reads another table, or none", async () => {
  for (const [query, expected] of [
    ["SELECT f(7)", [2, 7]],
    ["SELECT f(a) FROM copy", [1, 2, 2]],
  ] as const) {
    const t = await withOneAndTwo();
    await racing({ t, copy: copyOf(t) }, `INSERT INTO t ${query}`, () => removeOne(t));
    assert.equal(await values(t), expected);
  }
});

test("appends, a checkpoint and a cleaning do not fail an insert that reads its own table", async () => {
  const t = await withOneAndTwo();
  await racing({ t }, "INSERT INTO t SELECT f(a) + 100 FROM t", await othersWork(t));
  assert.equal(await values(t), [...OTHERS_ROWS, 101, 102]);
});

test.run();
