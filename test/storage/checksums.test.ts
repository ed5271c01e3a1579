/** Damage that a checksum shows is an error. The bytes here come from other writers. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decompress } from "../../src/columnar/codecs/codec.ts";
import { lz4Frame } from "../../src/columnar/codecs/lz4.ts";
import { decompressLog } from "../../src/dialects/spark/event-log/lines.ts";
import { Rowless } from "../../src/index.ts";
import { loadPageCodec } from "../../src/storage/formats/parquet/decode/codecs.ts";
import { CODEC } from "../../src/storage/formats/parquet/footer.ts";
import { readCheckpoint } from "../../src/storage/tables/delta/read-checkpoint.ts";
import { failure } from "../support/failure.ts";
import { fileWith } from "../support/temporary-folder.ts";

const hex = (text: string): Buffer => Buffer.from(text.replaceAll(" ", ""), "hex");
const textOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

function withBitFlipped(bytes: Buffer, at: number): Buffer {
  assert.ok(at >= 0);
  const copy = Buffer.from(bytes);
  copy[at] ^= 1;
  return copy;
}

/** From pyarrow, with page checksums and a page index. `n` is 1000 to 1003 in two pages, and `s` has a dictionary. */
const PARQUET = Buffer.from(
  `
  UEFSMRUGFSQVJBW0ioObCEwVBBUAFQQVABUEFQASAAAEAegDAAAAAAAA6QMAAAAAAAAVBhUkFSQV9/3VvA9MFQQVABUEFQAVBBUAEgAABAHqAwAAAAAA
  AOsDAAAAAAAAFQQVJBUkFaCb9sMMPBUEFQASAAAFAAAAbm9ydGgFAAAAc291dGgVBhUKFQoVwLn7/wlMFQQVABUEFRAVBBUAEgAABAEBAwIVBhUKFQoV
  wLn7/wlMFQQVABUEFRAVBBUAEgAABAEBAwIZIQICGSgI6AMAAAAAAAAI6gMAAAAAAAAZKAjpAwAAAAAAAAjrAwAAAAAAABUCGSYAAClGAAQABAAZIQIC
  GSgFbm9ydGgFbm9ydGgZKAVzb3V0aAVzb3V0aBUCGSYAAClGAAQABAAZLBYIFVwWAAAWZBVcFgQAABksFowCFUIWAAAWzgIVQhYEABkmFBQAFQQZPDUA
  GAZzY2hlbWEVBAAVBCUCGAFuABUMJQIYAXMlAEwcAAAAFggZHBksJgAcFQQZJQYAGRgBbhUAFggWuAEWuAEmCDwYCOsDAAAAAAAAGAjoAwAAAAAAABYA
  KAjrAwAAAAAAABgI6AMAAAAAAAAREQAZHBUAFQAVBAA8KQYZJgAIAAAW3AQVIhaQAxVyACYAHBUMGTUABhAZGAFzFQAWCBbQARbQASaMAibAARw2ACgF
  c291dGgYBW5vcnRoEREAGSwVBBUAFQIAFQAVEBUEADwWKBkGGSYACAAAFv4EFS4WggQVWgAWiAMWCCYIFogDACggcGFycXVldC1jcHAtYXJyb3cgdmVy
  c2lvbiAyNS4wLjAZLBwAABwAAAAfAQAAUEFSMQ==`,
  "base64",
);

const rowsIn = (bytes: Buffer, query: string) =>
  new Rowless({ tables: { t: fileWith("t.parquet", bytes) } }).rows(query);

test("a Parquet page is verified, whether it is found by its header or by the page index", async () => {
  const [whole, indexed] = ["SELECT n, s FROM t", "SELECT n, s FROM t WHERE n > 1001"];
  const rows = [1000, 1001, 1002, 1003].map((n) => ({ n, s: n % 2 ? "south" : "north" }));
  assert.equal(await rowsIn(PARQUET, whole), rows);
  assert.equal(await rowsIn(PARQUET, indexed), rows.slice(2));
  const lastPage = PARQUET.indexOf(new Uint8Array(BigInt64Array.of(1002n, 1003n).buffer));
  for (const at of [lastPage, PARQUET.indexOf("north")])
    for (const query of [whole, indexed])
      await failure(() => rowsIn(withBitFlipped(PARQUET, at), query), "bad-table", /does not match its checksum/);
});

/** From pyarrow, with page checksums: one `txn` action. */
const CHECKPOINT = Buffer.from(
  `
  UEFSMRUAFR4VHhW05Jq1DhwVAhUAFQYVBhwAAAACAAAAAgIFAAAAbm9ydGgVABUcFRwVkLOagQIcFQIVABUGFQYcAAAAAgAAAAICBwAAAAAAAAAVBBlM
  NQAYBnNjaGVtYRUCADUCGAN0eG4VBAAVDCUCGAVhcHBJZCUATBwAAAAVBCUCGAd2ZXJzaW9uABYCGRwZLCYAHBUMGSUGABkoA3R4bgVhcHBJZBUAFgIW
  UBZQJghJHBUAFQAVAgA8FgoZBhk2AAACAAAAJgAcFQQZJQYAGSgDdHhuB3ZlcnNpb24VABYCFk4WTiZYSRwVABUAFQIAPCkGGTYAAAIAAAAWngEWAiYI
  Fp4BACggcGFycXVldC1jcHAtYXJyb3cgdmVyc2lvbiAyNS4wLjAZLBwAABwAAADhAAAAUEFSMQ==`,
  "base64",
);

test("a page of a Delta checkpoint is verified", async () => {
  const read = (bytes: Buffer) => readCheckpoint(fileWith("0.checkpoint.parquet", bytes), "");
  assert.equal((await read(CHECKPOINT))[0].txn, { appId: "north", version: 7 });
  await failure(() => read(withBitFlipped(CHECKPOINT, CHECKPOINT.indexOf("north"))), "bad-table", /fails its checksum/);
});

/** From `lz4 -BX --content-size`, which gives a checksum to the header, to each block and to the content. */
const FRAME = hex(
  "04224d18 7c40 3100000000000000 64 12000000 8f726f776c65737320080011506573732121 0a19c32e 00000000 131d7ee1",
);
/** From `lz4`: one block that is not compressed, and a checksum of the content. */
const STORED_FRAME = hex("04224d18 6440 a7 05000080 73686f7274 00000000 c774b750");

test("an LZ4 frame is read, and refused if any one byte changes", () => {
  for (const [frame, text] of [
    [FRAME, "rowless rowless rowless rowless rowless rowless!!"],
    [STORED_FRAME, "short"],
  ] as const) {
    assert.is(textOf(decompress(lz4Frame, frame, text.length)), text);
    for (const at of frame.keys())
      assert.throws(() => decompress(lz4Frame, withBitFlipped(frame, at), text.length), /LZ4/, `byte ${at}`);
  }
});

test("a Parquet page in the deprecated LZ4 codec may have runs of several blocks", async () => {
  const codec = await loadPageCodec(CODEC.lz4);
  // Each block is a token that counts its literals, and then those. The first run is "abc" and "de", and the second "f".
  const hadoop = hex("00000005 00000004 30616263 00000003 206465 00000001 00000002 1066");
  assert.is(textOf(decompress(codec, hadoop, 6)), "abcdef");
  assert.is(textOf(decompress(codec, hex("30616263"), 3)), "abc");
  assert.is(textOf(decompress(codec, STORED_FRAME, 5)), "short");
});

/** From lz4-java, as Spark uses it: a compressed block, a stored block, and the empty one that ends a stream. */
const EVENT_LOG = hex(
  "4c5a34426c6f636b 20 10000000 40000000 7a23e001 6f737061726b20060022502073706172" +
    "4c5a34426c6f636b 10 0b000000 0b000000 1f153103 6b20737061726b20656e64" +
    "4c5a34426c6f636b 10 00000000 00000000 00000000",
);

async function logText(bytes: Buffer): Promise<string> {
  async function* chunks() {
    yield bytes;
  }
  let text = "";
  for await (const chunk of decompressLog(chunks())) text += textOf(chunk);
  return text;
}

test("an lz4 block of an event log is verified, compressed or not", async () => {
  assert.is(await logText(EVENT_LOG), `${"spark ".repeat(12)}end`);
  for (const text of ["spark", "end"]) {
    const damaged = withBitFlipped(EVENT_LOG, EVENT_LOG.indexOf(text));
    assert.is(await logText(damaged).catch(({ message }) => message), "a block is damaged");
  }
});

/** From pyarrow: a frame's header, and one compressed block. */
const ZSTD_FRAME = hex("28b52ffd 2048 750000 40726f776c6573732001009d54b8");

test("a zstd event log may have many frames and end anywhere, but a damaged block is an error", async () => {
  const text = "rowless ".repeat(9);
  const [empty, skippable] = [hex("28b52ffd 2000 010000"), hex("502a4d18 02000000 ffff")];
  const log = Buffer.concat([ZSTD_FRAME, empty, empty, skippable, ZSTD_FRAME]);
  assert.is(await logText(log), text + text);
  for (let end = ZSTD_FRAME.length; end < log.length; end++) assert.is(await logText(log.subarray(0, end)), text);
  const damaged = Buffer.from(ZSTD_FRAME).fill(0xff, 9);
  for (const frames of [[damaged], [damaged, ZSTD_FRAME], [ZSTD_FRAME, damaged]])
    assert.is(await logText(Buffer.concat(frames)).catch(({ message }) => message), "a block is damaged");
});

test("a zstd page must have the size that its header states", async () => {
  const codec = await loadPageCodec(CODEC.zstd);
  assert.is(textOf(decompress(codec, ZSTD_FRAME, 72)), "rowless ".repeat(9));
  for (const size of [-1, 71, 73, 2 ** 30]) assert.throws(() => decompress(codec, ZSTD_FRAME, size), /the wrong size/);
});

test.run();
