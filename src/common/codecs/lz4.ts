/** The ways in which files wrap LZ4 blocks. lz4js reads frames too, but it verifies no checksum and trusts every length. */
import lz4 from "lz4js";
import { type Codec, check, framedCodec, MAX_BLOCK_LENGTH, type StreamCodec } from "./codec.ts";
import { xxHash32 } from "./xxhash32.ts";

const dataViewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The greatest factor by which LZ4 can shrink anything. */
const MAX_RATIO = 256;

const WRONG_SIZE = "LZ4 data has the wrong size";
const WRONG_CHECKSUM = "LZ4 data does not match its checksum";

function outputFor(compressed: Uint8Array, size: number): Uint8Array {
  check(size <= MAX_RATIO * compressed.length, WRONG_SIZE);
  return new Uint8Array(size);
}

/** Gives the position in `output` at which the block's bytes end. */
const appendBlock = (block: Uint8Array, output: Uint8Array, start: number): number =>
  lz4.decompressBlock(block, output, 0, block.length, start);

function decompressLz4Block(block: Uint8Array, size: number): Uint8Array {
  const output = outputFor(block, size);
  check(appendBlock(block, output, 0) === size, WRONG_SIZE);
  return output;
}

const FRAME_MAGIC = 0x184d2204;
const FRAME_FLAG = { contentChecksum: 0x04, contentSize: 0x08, blockChecksums: 0x10 } as const;
/** The bit of a block's length that marks it as not compressed. */
const STORED = 2 ** 31;

const isLz4Frame = (bytes: Uint8Array): boolean =>
  bytes.length > 4 && dataViewOf(bytes).getUint32(0, true) === FRAME_MAGIC;

function decompressLz4Frame(frame: Uint8Array, size: number): Uint8Array {
  check(isLz4Frame(frame), "an LZ4 frame has the wrong start");
  const output = outputFor(frame, size);
  const flags = frame[4];
  let at = 4;
  const take = (length: number): Uint8Array => {
    at += length;
    check(at <= frame.length, "an LZ4 frame ends early");
    return frame.subarray(at - length, at);
  };
  const takeWord = (): number => dataViewOf(take(4)).getUint32(0, true);

  const descriptor = take(flags & FRAME_FLAG.contentSize ? 10 : 2);
  check(take(1)[0] === ((xxHash32(descriptor) >>> 8) & 0xff), WRONG_CHECKSUM);
  let end = 0;
  for (let length = takeWord(); length !== 0; length = takeWord()) {
    const block = take(length % STORED);
    if (flags & FRAME_FLAG.blockChecksums) check(takeWord() === xxHash32(block), WRONG_CHECKSUM);
    if (length < STORED) end = appendBlock(block, output, end);
    else {
      check(end + block.length <= size, WRONG_SIZE);
      output.set(block, end);
      end += block.length;
    }
  }
  check(end === size, WRONG_SIZE);
  if (flags & FRAME_FLAG.contentChecksum) check(takeWord() === xxHash32(output), WRONG_CHECKSUM);
  return output;
}

/**
 * Hadoop writes the size of a run of bytes, and then as many blocks as that run needs, each after its own length.
 * Undefined if the bytes are not laid out so.
 */
function decompressHadoopLz4(compressed: Uint8Array, size: number): Uint8Array | undefined {
  const output = outputFor(compressed, size);
  const view = dataViewOf(compressed);
  let at = 0;
  let end = 0;
  let runEnd = 0;
  while (at + 4 <= compressed.length) {
    const length = view.getUint32(at);
    at += 4;
    if (end === runEnd) runEnd += length;
    else {
      if (at + length > compressed.length) return undefined;
      end = appendBlock(compressed.subarray(at, at + length), output, end);
      at += length;
    }
    if (end > runEnd || runEnd > size) return undefined;
  }
  return at === compressed.length && end === size ? output : undefined;
}

export const lz4Block: Codec = { decompress: decompressLz4Block };

export const lz4Frame: Codec = { decompress: decompressLz4Frame };

/** Writers have meant three things by Parquet's deprecated codec LZ4: Hadoop's blocks, a frame, and a bare block. */
export const lz4Parquet: Codec = {
  decompress: (input, size) =>
    decompressHadoopLz4(input, size) ?? (isLz4Frame(input) ? lz4Frame : lz4Block).decompress(input, size),
};

const JAVA = { headerLength: 21, stored: 0x10, checksumSeed: 0x9747b28c } as const;

/** lz4-java's stream of blocks, which is not the LZ4 frame format. */
export const lz4Java: StreamCodec = framedCodec({
  headerLength: JAVA.headerLength,
  blockLength: (header) => JAVA.headerLength + header.readUInt32LE(9),
  decode(block) {
    const size = block.readUInt32LE(13);
    check(block.toString("latin1", 0, 8) === "LZ4Block" && size <= MAX_BLOCK_LENGTH);
    const body = block.subarray(JAVA.headerLength);
    const bytes = (block[8] & 0xf0) === JAVA.stored ? body : decompressLz4Block(body, size);
    // lz4-java keeps 28 bits of the hash, and writes 0 in the empty block that ends a stream.
    const checksum = size === 0 ? 0 : xxHash32(bytes, JAVA.checksumSeed) & 0x0fffffff;
    check(bytes.length === size && checksum === block.readUInt32LE(17));
    return bytes;
  },
});
