/** Zstandard, as RFC 8878 lays it out. */
import { ZSTDDecoder } from "zstddec/stream";
import { type Chunks, type Codec, check, checkSize, filled, framedCodec, type StreamCodec } from "./codec.ts";

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const MAX_BLOCK_SIZE = 2 ** 17;
const RUN_LENGTH_BLOCK = 1;

/** The length of a frame's header, or of a whole skippable frame. If `bytes` is too short to say, a greater length. */
function frameHeaderLength(bytes: Buffer): number {
  if (bytes.length < 8) return 8;
  const magic = bytes.readUInt32LE(0);
  if ((magic & ~0xf) === SKIPPABLE_MAGIC) return 8 + bytes.readUInt32LE(4);
  check(magic === FRAME_MAGIC);
  const isSingleSegment = (bytes[4] >> 5) & 1;
  return 6 - isSingleSegment + [0, 1, 2, 4][bytes[4] & 3] + [isSingleSegment, 2, 4, 8][bytes[4] >> 6];
}

/**
 * zstddec drops libzstd's error code and tries the same input again without end. It is therefore given one header or
 * block at a time, which takes exactly one step: if it does not then ask for the next, libzstd has refused the last.
 */
async function* decompressStream(decoder: ZSTDDecoder, chunks: Chunks, mayBeTruncated: boolean): Chunks {
  let checksumLength = 0;
  let isInFrame = false;
  const queue: Uint8Array[] = [];
  const steps = decoder.decodeStreaming({
    *[Symbol.iterator]() {
      for (let block = queue.pop(); block; block = queue.pop()) yield block;
    },
  });
  yield* framedCodec({
    headerLength: 3,
    blockLength(bytes) {
      if (!isInFrame) return frameHeaderLength(bytes);
      const header = bytes.readUIntLE(0, 3);
      check(header >> 3 <= MAX_BLOCK_SIZE);
      return 3 + (((header >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : header >> 3) + (header & 1 ? checksumLength : 0);
    },
    decode(block) {
      if (!isInFrame) checksumLength = block[4] & 4;
      isInFrame = isInFrame ? (block[0] & 1) === 0 : block.readUInt32LE(0) === FRAME_MAGIC;
      queue.push(block);
      const { value } = steps.next();
      check(queue.length === 0);
      return value;
    },
  }).decompressStream(chunks, mayBeTruncated);
  // The last step frees the decoder's memory, and then throws if a frame is unfinished.
  let isDone: boolean | undefined = true;
  try {
    isDone = steps.next().done;
  } catch (error) {
    if (!mayBeTruncated) throw error;
  }
  check(isDone === true);
}

export async function loadZstd(): Promise<Codec & StreamCodec> {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  return {
    // The densest block holds MAX_BLOCK_SIZE bytes in four.
    maxRatio: MAX_BLOCK_SIZE / 4,
    decompressor: () => (input, output) => {
      if (output.length > 0) output.set(checkSize(decoder.decode(input, output.length), output.length));
      return filled(output);
    },
    decompressStream: (chunks, mayBeTruncated) => decompressStream(decoder, chunks, mayBeTruncated),
  };
}
