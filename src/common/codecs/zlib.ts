import { Readable } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { type Codec, checkSize, type StreamCodec } from "./codec.ts";

function zlibCodec(name: "gunzip" | "brotliDecompress"): Codec {
  const inPool = promisify<Uint8Array, object, Buffer>(zlib[name]);
  const options = (size: number): object => ({ maxOutputLength: Math.max(size, 1), chunkSize: 2 ** 18 });
  // zlib's result may be a slice of a shared buffer, so it is copied.
  return {
    decompress: (input, size) => checkSize(new Uint8Array(zlib[`${name}Sync`](input, options(size))), size),
    decompressAsync: async (input, size) => checkSize(new Uint8Array(await inPool(input, options(size))), size),
  };
}

export const brotli: Codec = zlibCodec("brotliDecompress");

export const gzip: Codec & StreamCodec = {
  ...zlibCodec("gunzip"),
  decompressStream(chunks, mayBeTruncated) {
    const finishFlush = mayBeTruncated ? zlib.constants.Z_SYNC_FLUSH : zlib.constants.Z_FINISH;
    return Readable.from(chunks, { highWaterMark: 1 }).compose(zlib.createGunzip({ finishFlush, chunkSize: 2 ** 20 }));
  },
};
