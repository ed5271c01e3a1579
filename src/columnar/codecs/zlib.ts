import { Readable } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { type Codec, checkSize, filled, type StreamCodec } from "./codec.ts";

function zlibCodec(name: "gunzip" | "brotliDecompress"): Codec {
  const inPool = promisify<Uint8Array, object, Buffer>(zlib[name]);
  const options = (size: number): object => ({ maxOutputLength: Math.max(size, 1), chunkSize: 2 ** 18 });
  return {
    maxRatio: Number.POSITIVE_INFINITY,
    decompressor: () => (input, output) => {
      output.set(checkSize(zlib[`${name}Sync`](input, options(output.length)), output.length));
      return filled(output);
    },
    decompressAsync: async (input, size) => checkSize(await inPool(input, options(size)), size),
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
