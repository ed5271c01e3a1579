import { type Codec, check, decompress, framedCodec, MAX_BLOCK_LENGTH, type StreamCodec, WRONG_SIZE } from "./codec.ts";
import { Lz77Block, MAX_RATIO } from "./lz77.ts";

/** A block starts with its uncompressed size, as a varint. */
function preambleOf(block: Uint8Array): { readonly size: number; readonly length: number } {
  let size = 0;
  let length = 0;
  do {
    check(length < Math.min(5, block.length));
    size += (block[length] & 0x7f) * 128 ** length;
  } while (block[length++] >= 0x80);
  return { size, length };
}

export const snappy: Codec = {
  maxRatio: MAX_RATIO,
  decompressor() {
    const block = new Lz77Block("snappy");
    return (input, output) => {
      const { size, length } = preambleOf(input);
      check(size === output.length, WRONG_SIZE);
      return block.begin(input.subarray(length), output);
    };
  },
};

const isStreamHeader = (bytes: Buffer): boolean => bytes[0] === 0x82;

/** snappy-java's stream: a header of 16 bytes, which may come again, and then blocks with big-endian lengths. */
export const snappyJava: StreamCodec = framedCodec({
  headerLength: 4,
  blockLength: (header) => (isStreamHeader(header) ? 16 : 4 + header.readUInt32BE(0)),
  decode(block) {
    if (isStreamHeader(block)) return new Uint8Array(0);
    const { size } = preambleOf(block.subarray(4));
    check(size <= MAX_BLOCK_LENGTH);
    return decompress(snappy, block.subarray(4), size);
  },
});
