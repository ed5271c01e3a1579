/** The interface of a codec, and the checks and framing that codecs share. */

export type Chunks = AsyncIterable<Uint8Array>;

export interface Codec {
  /** Gives exactly `size` bytes, at the start of a buffer that the caller then owns. Any other size is an error. */
  decompress(input: Uint8Array, size: number): Uint8Array;
  /** As `decompress`, but it may do the work on Node's thread pool. */
  decompressAsync?(input: Uint8Array, size: number): Uint8Array | Promise<Uint8Array>;
}

export interface StreamCodec {
  /** With `mayBeTruncated`, a stream that ends early gives its whole blocks, as a file still being written needs. */
  decompressStream(chunks: Chunks, mayBeTruncated: boolean): Chunks;
}

export const WRONG_SIZE = "compressed data has the wrong size";

export function check(holds: boolean, fault = "a block is damaged"): asserts holds {
  if (!holds) throw new RangeError(fault);
}

export function checkSize(output: Uint8Array, size: number): Uint8Array {
  check(output.length === size, WRONG_SIZE);
  return output;
}

/** No writer makes a longer block, so a longer one is damage and nothing is allocated for it. */
export const MAX_BLOCK_LENGTH = 1 << 26;

/** The layout of a stream whose blocks each start with their length. */
export interface Framing {
  readonly headerLength: number;
  /** The length of the block that starts with `header`, header included. */
  blockLength(header: Buffer): number;
  decode(block: Buffer): Uint8Array;
}

export const framedCodec = ({ headerLength, blockLength, decode }: Framing): StreamCodec => ({
  async *decompressStream(chunks, mayBeTruncated) {
    let pending = Buffer.alloc(0);
    for await (const chunk of chunks) {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= headerLength) {
        const length = blockLength(pending);
        check(length <= MAX_BLOCK_LENGTH);
        if (length > pending.length) break;
        yield decode(pending.subarray(0, length));
        pending = pending.subarray(length);
      }
    }
    check(mayBeTruncated || pending.length === 0, "compressed data ends early");
  },
});
