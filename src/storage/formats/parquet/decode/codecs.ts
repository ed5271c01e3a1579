/** Which codec each of Parquet's codec numbers stands for. */

import { type Codec, loadCodec } from "../../../../common/codecs/index.ts";
import { CODEC } from "../footer.ts";

/** The result has `size` bytes, and starts a buffer that nothing else uses. */
export type Decompress = (compressed: Uint8Array, size: number) => Uint8Array | Promise<Uint8Array>;

const CODEC_NAMES = {
  [CODEC.snappy]: "snappy",
  [CODEC.gzip]: "gzip",
  [CODEC.brotli]: "brotli",
  [CODEC.lz4]: "lz4Parquet",
  [CODEC.zstd]: "zstd",
  [CODEC.lz4Raw]: "lz4Block",
} as const;

export const loadPageCodec = (codec: number): Promise<Codec> =>
  loadCodec(CODEC_NAMES[codec as keyof typeof CODEC_NAMES]);

export async function decompressorOf(codec: number): Promise<Decompress> {
  if (codec === CODEC.none) return (bytes) => bytes.slice();
  const { decompress, decompressAsync = decompress } = await loadPageCodec(codec);
  return async (compressed, size) => (size === 0 ? new Uint8Array(0) : decompressAsync(compressed, size));
}
