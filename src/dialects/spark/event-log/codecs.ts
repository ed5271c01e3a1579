/** The codecs of event logs, as streams. A log that is still being written ends anywhere, and gives all that is whole. */
import { Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import { xxHash32 } from "../../../common/xxhash32.ts";
import { type Codec, codecOf, HEAD_LENGTH } from "./detect.ts";

export type Chunks = AsyncIterable<Uint8Array>;

const MAX_BLOCK_LENGTH = 1 << 26;

function check(isSound: boolean): void {
  if (!isSound) throw new Error("a block is damaged");
}

/** A codec whose stream is a run of blocks that each start with their length. */
interface Framing {
  readonly headerLength: number;
  /** The length of the block that starts with `header`, header included. */
  lengthOf(header: Buffer): number;
  decode(block: Buffer): Uint8Array;
}

async function* blocksOf(chunks: Chunks, { headerLength, lengthOf, decode }: Framing): Chunks {
  let pending = Buffer.alloc(0);
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= headerLength) {
      const length = lengthOf(pending);
      check(length <= MAX_BLOCK_LENGTH);
      if (length > pending.length) break;
      yield decode(pending.subarray(0, length));
      pending = pending.subarray(length);
    }
  }
}

/** lz4-java's blocks, and not the LZ4 frame format. */
async function lz4(): Promise<Framing> {
  const { decompressBlock } = (await import("lz4js")).default;
  const HEADER = 21;
  const STORED = 0x10;
  const CHECKSUM_SEED = 0x9747b28c;
  const expand = (block: Buffer, size: number): Uint8Array => {
    const bytes = new Uint8Array(size);
    check(decompressBlock(block, bytes, HEADER, block.length - HEADER, 0) === size);
    return bytes;
  };
  return {
    headerLength: HEADER,
    lengthOf: (header) => HEADER + header.readUInt32LE(9),
    decode(block) {
      const size = block.readUInt32LE(13);
      check(codecOf(block) === "lz4" && size <= MAX_BLOCK_LENGTH);
      const bytes = (block[8] & 0xf0) === STORED ? block.subarray(HEADER) : expand(block, size);
      // lz4-java keeps 28 bits of the hash, and writes 0 in the empty block that ends a stream.
      const checksum = size === 0 ? 0 : xxHash32(bytes, CHECKSUM_SEED) & 0x0fffffff;
      check(bytes.length === size && checksum === block.readUInt32LE(17));
      return bytes;
    },
  };
}

/** snappy-java's stream: a header of 16 bytes, which may come again, and then blocks with big-endian lengths. */
async function snappy(): Promise<Framing> {
  const uncompress = (await import("hysnappy")).snappyUncompressor();
  const isHeader = (bytes: Buffer): boolean => bytes[0] === 0x82;
  return {
    headerLength: 4,
    lengthOf: (header) => (isHeader(header) ? 16 : 4 + header.readUInt32BE(0)),
    decode(block) {
      if (isHeader(block)) return new Uint8Array(0);
      let size = 0;
      for (let i = 0; i === 0 || block[3 + i] >= 0x80; i++) size += (block[4 + i] & 0x7f) * 128 ** i;
      check(size <= MAX_BLOCK_LENGTH);
      return uncompress(block.subarray(4), size);
    },
  };
}

/** A control byte under 32 starts a run of literals. Any other holds a copy's length and the top of its distance. */
function expandLzf(data: Uint8Array, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let end = 0;
  for (let at = 0; at < data.length; ) {
    const control = data[at++];
    if (control < 32) {
      for (let left = control + 1; left > 0; left--) bytes[end++] = data[at++];
      continue;
    }
    const length = 2 + (control >> 5 === 7 ? 7 + data[at++] : control >> 5);
    let from = end - (((control & 31) << 8) | data[at++]) - 1;
    check(from >= 0);
    for (let left = length; left > 0; left--) bytes[end++] = bytes[from++];
  }
  check(end === size);
  return bytes;
}

const LZF: Framing = {
  headerLength: 5,
  lengthOf: (header) => (header[2] === 0 ? 5 : 7) + header.readUInt16BE(3),
  decode(block) {
    check(codecOf(block) === "lzf");
    return block[2] === 0 ? block.subarray(5) : expandLzf(block.subarray(7), block.readUInt16BE(5));
  },
};

/** zstddec reports no error: on damaged input it only stops making progress. A frame's end also gives nothing. */
const MAX_IDLE_STEPS = 100_000;

async function* zstd(chunks: Chunks): Chunks {
  const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
  await decoder.init();
  const input = chunks[Symbol.asyncIterator]();
  // The decoder pulls its input synchronously, at most one chunk for each step, so one chunk is kept ready.
  let ready: IteratorResult<Uint8Array> | undefined;
  let hasEnded = false;
  function* pulled(): Generator<Uint8Array> {
    while (ready && !ready.done) {
      const { value } = ready;
      ready = undefined;
      yield value;
    }
    hasEnded = true;
  }
  const steps = decoder.decodeStreaming(pulled());
  for (let idle = 0; ; ) {
    ready ??= await input.next();
    let step: IteratorResult<Uint8Array>;
    try {
      step = steps.next();
    } catch (error) {
      if (hasEnded) return;
      throw error;
    }
    if (step.done) return;
    idle = step.value.length === 0 ? idle + 1 : 0;
    check(idle < MAX_IDLE_STEPS);
    if (idle === 0) yield step.value;
  }
}

function gzip(chunks: Chunks): Chunks {
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 1 << 18 });
  return Readable.from(chunks, { highWaterMark: 1 }).compose(gunzip);
}

const DECODERS: Readonly<Record<Codec, (chunks: Chunks) => Promise<Chunks> | Chunks>> = {
  zstd,
  gzip,
  lz4: async (chunks) => blocksOf(chunks, await lz4()),
  snappy: async (chunks) => blocksOf(chunks, await snappy()),
  lzf: (chunks) => blocksOf(chunks, LZF),
};

/** No chunk is empty, and the first has `HEAD_LENGTH` bytes unless the file is shorter. */
export async function* decompressed(chunks: Chunks): Chunks {
  const input = chunks[Symbol.asyncIterator]();
  const first = await input.next();
  if (first.done) return;
  async function* whole(): Chunks {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => input };
  }
  const codec = codecOf(first.value.subarray(0, HEAD_LENGTH));
  yield* codec ? await DECODERS[codec](whole()) : whole();
}
