/** The table of codecs. Each is loaded when a file first needs it, and reports damage by throwing. */
import type { Codec, StreamCodec } from "./codec.ts";

export { type Chunks, type Codec, decompress } from "./codec.ts";

const LOADERS = {
  brotli: async () => (await import("./zlib.ts")).brotli,
  gzip: async () => (await import("./zlib.ts")).gzip,
  lz4Block: async () => (await import("./lz4.ts")).lz4Block,
  lz4Frame: async () => (await import("./lz4.ts")).lz4Frame,
  lz4Java: async () => (await import("./lz4.ts")).lz4Java,
  lz4Parquet: async () => (await import("./lz4.ts")).lz4Parquet,
  lzf: async () => (await import("./lzf.ts")).lzf,
  snappy: async () => (await import("./snappy.ts")).snappy,
  snappyJava: async () => (await import("./snappy.ts")).snappyJava,
  zstd: async () => (await import("./zstd.ts")).zstd,
  zstdStream: async () => (await import("./zstd-stream.ts")).loadZstdStream(),
} satisfies Record<string, () => Promise<Codec | StreamCodec>>;

type CodecName = keyof typeof LOADERS;
type Loading<Name extends CodecName> = ReturnType<(typeof LOADERS)[Name]>;

const loaded = new Map<CodecName, unknown>();

export function loadCodec<Name extends CodecName>(name: Name): Loading<Name> {
  if (!loaded.has(name)) loaded.set(name, LOADERS[name]());
  return loaded.get(name) as Loading<Name>;
}
