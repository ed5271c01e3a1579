/** A stream of Zstandard frames whose size is not known, and which may be too large to hold. */
import { ZSTDDecoder } from "zstddec/stream";
import { type Chunks, check, framedCodec, type StreamCodec } from "./codec.ts";
import { BLOCK, FRAME_MAGIC, frameHeaderLength, MAX_BLOCK_SIZE } from "./zstd.ts";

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
      return 3 + (((header >> 1) & 3) === BLOCK.runLength ? 1 : header >> 3) + (header & 1 ? checksumLength : 0);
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

export async function loadZstdStream(): Promise<StreamCodec> {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  return {
    decompressStream: (chunks, mayBeTruncated) => decompressStream(decoder, chunks, mayBeTruncated),
  };
}
