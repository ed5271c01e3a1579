/** Decompressing pages. Each codec's package is loaded when a file first needs it. */

import { promisify } from "node:util";
import { check } from "../../../../columnar/arrow/data.ts";
import { THIS_THREAD } from "../../../../common/threads/protocol.ts";
import { CODEC } from "../footer.ts";
import { ByteReader } from "./byte-reader.ts";

/** The result has `size` bytes, and starts a buffer that nothing else uses. */
export type Decompress = (compressed: Uint8Array, size: number) => Uint8Array | Promise<Uint8Array>;

/** Snappy cannot shrink anything by more. */
const MAX_SNAPPY_RATIO = 256;

/** A smaller page is decompressed in less time than it takes to hand it to another thread. */
const MIN_BYTES_FOR_A_THREAD = 2 ** 15;

/** The native package works on Node's thread pool. It is optional, and hysnappy stands behind it. */
async function snappy(): Promise<Decompress> {
  const native = await import("snappy").catch(() => undefined);
  const uncompress = (await import("hysnappy")).snappyUncompressor();
  return (compressed, size) => {
    // hysnappy believes the size that it is told, and would fill out a short page with bytes of the one before.
    check(new ByteReader(compressed).varint() === size, "a page has the wrong size");
    check(size <= MAX_SNAPPY_RATIO * compressed.length, "a page has the wrong size");
    if (!native || size < MIN_BYTES_FOR_A_THREAD) return uncompress(compressed, size);
    const input = Buffer.from(compressed.buffer, compressed.byteOffset, compressed.length);
    const plain = ({ buffer, byteOffset, length }: Buffer): Uint8Array => new Uint8Array(buffer, byteOffset, length);
    // A copy is quicker than a buffer that the addon owns, which only a finalizer can free.
    if (THIS_THREAD.slot > 0) return plain(native.uncompressSync(input, { copyOutputData: true }) as Buffer);
    return (native.uncompress(input) as Promise<Buffer>).then(plain);
  };
}

async function zstd(): Promise<Decompress> {
  const decoder = new (await import("zstddec")).ZSTDDecoder();
  await decoder.init();
  return (compressed, size) => decoder.decode(compressed, size);
}

async function fromZlib(name: "gunzip" | "brotliDecompress"): Promise<Decompress> {
  const decompress = promisify<Uint8Array, object, Buffer>((await import("node:zlib"))[name]);
  return async (compressed, size) =>
    new Uint8Array(await decompress(compressed, { maxOutputLength: size, chunkSize: 2 ** 18 }));
}

/** Writers have meant three things by the deprecated codec LZ4: a frame, Hadoop's blocks, and a bare block. */
async function deprecatedLz4(): Promise<Decompress> {
  const { decompressHadoopLz4, decompressLz4Block, decompressLz4Frame, isLz4Frame } = await import(
    "../../../../columnar/arrow/ipc/lz4.ts"
  );
  return (compressed, size) =>
    decompressHadoopLz4(compressed, size) ??
    (isLz4Frame(compressed) ? decompressLz4Frame : decompressLz4Block)(compressed, size);
}

const LOADERS: Readonly<Record<number, () => Promise<Decompress>>> = {
  [CODEC.none]: async () => (bytes) => bytes.slice(),
  [CODEC.snappy]: snappy,
  [CODEC.gzip]: () => fromZlib("gunzip"),
  [CODEC.brotli]: () => fromZlib("brotliDecompress"),
  [CODEC.lz4]: deprecatedLz4,
  [CODEC.zstd]: zstd,
  [CODEC.lz4Raw]: async () => (await import("../../../../columnar/arrow/ipc/lz4.ts")).decompressLz4Block,
};

const loaded = new Map<number, Promise<Decompress>>();

export async function decompressorOf(codec: number): Promise<Decompress> {
  const loading = loaded.get(codec) ?? LOADERS[codec]();
  loaded.set(codec, loading);
  const decompress = await loading;
  if (codec === CODEC.none) return decompress;
  return async (compressed, size) => {
    const bytes = size === 0 ? new Uint8Array(0) : await decompress(compressed, size);
    check(bytes.length === size, "a page has the wrong size");
    return bytes;
  };
}
