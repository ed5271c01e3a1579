/** `rowless mask`, and masks that are bound to a folder which then changes. */
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Binary, makeTable, Table, tableToIPC, vectorFromArray } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { readMaskFile } from "../../src/storage/formats/mask.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const part = (...ids: number[]): Uint8Array => tableToIPC(makeTable({ id: Int32Array.from(ids) }), "file");

const project = (): string =>
  folderWith({
    "t/b.arrow": part(1, 2, 3),
    "t/c.arrow": part(4, 5),
    "list.txt": "0\r\n4294967297\r\n",
    "whole.mask": WHOLE,
  });

/** Fragment 1, as a whole. */
const WHOLE = new Uint8Array(Uint32Array.of(1, 1, 0).buffer);

async function succeed(cwd: string, line: string, ...more: string[]): Promise<string> {
  const { status, stdout, stderr } = await inProcess([...line.split(" "), ...more], { cwd });
  assert.is(status, 0, stderr);
  return stdout;
}

async function refuse(cwd: string, line: string, message: RegExp, ...more: string[]): Promise<void> {
  const { status, stderr } = await inProcess([...line.split(" "), ...more], { cwd });
  assert.is(status, 2);
  assert.match(stderr, message);
}

async function idsUnder(cwd: string, mask: RowMask | string, mode = "ALLOW"): Promise<number[]> {
  const db = new Rowless({ tables: { t: join(cwd, "t") } });
  const result = await (typeof mask === "string"
    ? db.query(`CREATE MASK m ON t ${mode} FROM '${join(cwd, mask)}'; SELECT id FROM t WHERE _rowaddr IN MASK m`)
    : db.query("SELECT id FROM t", { masks: { t: mask } }));
  return Array.from(result, ({ id }) => id);
}

const EVEN = "SELECT _rowaddr FROM t WHERE id % 2 = 0";

test("a query makes each form, and show counts by fragment", async () => {
  const cwd = project();
  for (const name of ["m.arrow", "m.txt", "m.mask"]) {
    await succeed(cwd, `mask create --table t=t --output ${name} -c`, EVEN);
    assert.equal(await idsUnder(cwd, name), [2, 4]);
  }
  assert.is(readFileSync(join(cwd, "m.txt"), "utf8"), "1\n4294967296\n");
  assert.is(
    await succeed(cwd, "mask show m.arrow"),
    "mask: allow, 2 rows\nbound to: t, 2 files\nfragment  rows  file\n       0     1  b.arrow\n       1     1  c.arrow\n",
  );
  assert.match(await succeed(cwd, "mask show whole.mask"), /1 whole fragment\nbound to: no table\n.*\n +1 +all\n/);
});

test("a bound mask follows its rows when a file is added ahead of them, and goes stale when one changes", async () => {
  const cwd = project();
  await succeed(cwd, "mask create list.txt --table t=t --output m.arrow");
  await succeed(cwd, "mask combine not m.arrow --output not.arrow");
  writeFileSync(join(cwd, "t/a.arrow"), part(9));
  assert.equal(await idsUnder(cwd, "m.arrow"), [1, 5]);
  assert.equal(await idsUnder(cwd, "not.arrow"), [9, 2, 3, 4]);
  assert.equal(await idsUnder(cwd, "not.arrow", "BLOCK"), [1, 5]);
  writeFileSync(join(cwd, "t/c.arrow"), part(5, 4, 6, 7, 8));
  await failure(() => idsUnder(cwd, "m.arrow"), "bad-mask", /stale.*c\.arrow was rewritten/);
  rmSync(join(cwd, "t/b.arrow"));
  await failure(() => idsUnder(cwd, "m.arrow"), "bad-mask", /stale.*b\.arrow is not in the table/);
});

test("masks with different bindings combine rightly or not at all", async () => {
  const cwd = project();
  const maskOf = (text: string): Promise<RowMask> => new Rowless({ tables: { t: join(cwd, "t") } }).mask(text);
  const early = await maskOf(EVEN);
  const mixed = early.or(RowMask.allow([0]));
  assert.equal(await idsUnder(cwd, mixed), [1, 2, 4]);
  writeFileSync(join(cwd, "t/a.arrow"), part(9));
  const late = await maskOf("SELECT _rowaddr FROM t WHERE id > 3");
  assert.equal(await idsUnder(cwd, early.and(late)), [4]);
  assert.equal(await idsUnder(cwd, late.or(early)), [9, 2, 4, 5]);
  await failure(() => idsUnder(cwd, mixed), "bad-mask", /is now fragment 1/);
  writeFileSync(join(cwd, "t/b.arrow"), part(1, 2, 3, 4, 5, 6));
  await failure(async () => early.and(await maskOf(EVEN)), "bad-mask", /different versions/);
});

test("a result that the form cannot hold is refused, and leaves no file", async () => {
  const cwd = project();
  const before = readdirSync(cwd);
  await refuse(cwd, "mask combine not list.txt --output x.mask", /\*\.arrow/);
  await refuse(cwd, "mask combine or list.txt whole.mask --output x.txt", /fragment 1 as a whole/);
  await refuse(cwd, "mask combine or list.txt --output none/x.txt", /none.x\.txt/);
  assert.equal(readdirSync(cwd), before);
});

test("Lance's two slots are read with no metadata, and a newer version is refused", async () => {
  const slots = (block: number[] | null, allow: number[] | null): Table =>
    new Table({
      slots: vectorFromArray(
        [block, allow].map((set) => set && RowMask.allow(set).toBytes()),
        new Binary(),
      ),
    });
  const read = (table: Table): Promise<RowMask> =>
    readMaskFile(join(folderWith({ "m.arrow": tableToIPC(table) }), "m.arrow"));
  const selected = async (table: Table): Promise<number[]> => {
    const mask = await read(table);
    return [0, 1, 2].filter((address) => mask.has(address));
  };
  assert.equal(await selected(slots([1], [0, 1])), [0]);
  assert.equal(await selected(slots([1], null)), [0, 2]);
  assert.equal(await selected(slots(null, null)), [0, 1, 2]);
  const newer = slots(null, [0]);
  for (const { schema } of [newer, ...newer.batches]) schema.metadata.set("rowless.mask.version", "2");
  await failure(() => read(newer), "bad-mask", /format version 2/);
  await failure(() => read(makeTable({ id: Int32Array.of(1, 2) })), "bad-mask", /is not a mask/);
});

test("a damaged Arrow mask is refused", async () => {
  const cwd = project();
  await succeed(cwd, "mask create list.txt --output m.arrow");
  const bytes = readFileSync(join(cwd, "m.arrow"));
  const badLength = Buffer.from(bytes);
  badLength.writeInt32LE(2 ** 30, bytes.length - 10);
  for (const damaged of [bytes.subarray(0, -20), badLength]) {
    writeFileSync(join(cwd, "m.arrow"), damaged);
    await refuse(cwd, "mask show m.arrow", /m\.arrow is damaged/);
  }
});

test.run();
