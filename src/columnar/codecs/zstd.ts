/** Zstandard frames of a known size, as RFC 8878 lays them out. They are decompressed a block at a time. */
import { viewAt } from "../../common/memory/region.ts";
import { allocate } from "../../common/memory/scratch.ts";
import { zstdKernels } from "../wasm/generated/zstd.ts";
import { type Codec, check, type Decompression, WRONG_SIZE } from "./codec.ts";
import { xxHash64 } from "./xxhash64.ts";

export const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
export const MAX_BLOCK_SIZE = 2 ** 17;
export const BLOCK = { raw: 0, runLength: 1, compressed: 2 } as const;

/** The length of a frame's header, or of a whole skippable frame. If `bytes` is too short to say, a greater length. */
export function frameHeaderLength(bytes: Buffer): number {
  if (bytes.length < 8) return 8;
  const magic = bytes.readUInt32LE(0);
  if ((magic & ~0xf) === SKIPPABLE_MAGIC) return 8 + bytes.readUInt32LE(4);
  check(magic === FRAME_MAGIC);
  const isSingleSegment = (bytes[4] >> 5) & 1;
  return 6 - isSingleSegment + [0, 1, 2, 4][bytes[4] & 3] + [isSingleSegment, 2, 4, 8][bytes[4] >> 6];
}

const times = (count: number, value: number): number[] => new Array(count).fill(value);

/** The codes of literal lengths, offsets and match lengths: the least value, each code's extra bits, and its default count. */
const CODES = [
  {
    least: 0,
    extraBits: [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
    counts: [4, 3, ...times(11, 2), 1, 1, 1, ...times(9, 2), 3, 2, ...times(5, 1), ...times(4, -1)],
  },
  {
    least: 1,
    extraBits: Array.from({ length: 32 }, (_, code) => code),
    counts: [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)],
  },
  {
    least: 3,
    extraBits: [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
    counts: [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)],
  },
];

/** The codes as the kernel's workspace starts with them. */
const CODE_WORDS = Int32Array.from(
  CODES.flatMap(({ least, extraBits, counts }) => {
    const words = new Int32Array(96);
    for (let code = 0, value = least; code < extraBits.length; value += 2 ** extraBits[code++])
      words[code] = (value << 8) | extraBits[code];
    new Int16Array(words.buffer, 256).set(counts);
    return [...words];
  }),
);

class Frames implements Decompression {
  readonly #work: number;
  readonly #output: Uint8Array;
  /** What has not been read. */
  #input: Buffer;
  #filled = 0;
  #frame: { readonly start: number; readonly hasChecksum: boolean } | undefined;

  constructor(work: number, { buffer, byteOffset, length }: Uint8Array, output: Uint8Array) {
    this.#work = work;
    this.#input = Buffer.from(buffer, byteOffset, length);
    this.#output = output;
  }

  /** A frame with a checksum is read to its end, so that none of it is used unverified. */
  fill(wanted: number): number {
    const size = this.#output.length;
    while (
      this.#filled < wanted ||
      this.#frame?.hasChecksum ||
      (this.#filled === size && (this.#frame || this.#input.length > 0))
    )
      if (this.#frame) this.#readBlock(this.#frame.start, this.#frame.hasChecksum);
      else this.#readFrameHeader();
    return this.#filled;
  }

  #take(length: number): Buffer {
    check(length <= this.#input.length, WRONG_SIZE);
    const taken = this.#input.subarray(0, length);
    this.#input = this.#input.subarray(length);
    return taken;
  }

  #readFrameHeader(): void {
    const header = this.#take(frameHeaderLength(this.#input));
    if (header.readUInt32LE(0) !== FRAME_MAGIC) return;
    this.#frame = { start: this.#filled, hasChecksum: (header[4] & 4) !== 0 };
    zstdKernels().beginFrame(this.#work);
  }

  #readBlock(frameStart: number, hasChecksum: boolean): void {
    const output = this.#output;
    const header = this.#take(3).readUIntLE(0, 3);
    const kind = (header >> 1) & 3;
    let size = header >> 3;
    check(kind <= BLOCK.compressed && size <= MAX_BLOCK_SIZE);
    const block = this.#take(kind === BLOCK.runLength ? 1 : size);
    if (kind === BLOCK.compressed) {
      const at = output.byteOffset;
      size = zstdKernels().readBlock(
        this.#work,
        block.byteOffset,
        size,
        at + frameStart,
        at + this.#filled,
        at + output.length,
      );
      check(size >= 0, `a block is damaged, or ${WRONG_SIZE}`);
    } else {
      check(this.#filled + size <= output.length, WRONG_SIZE);
      if (kind === BLOCK.raw) output.set(block, this.#filled);
      else output.fill(block[0], this.#filled, this.#filled + size);
    }
    this.#filled += size;
    if ((header & 1) === 0) return;
    this.#frame = undefined;
    if (!hasChecksum) return;
    const hash = Number(BigInt.asUintN(32, xxHash64(output.subarray(frameStart, this.#filled))));
    check(this.#take(4).readUInt32LE(0) === hash, "Zstandard data does not match its checksum");
  }
}

export const zstd: Codec = {
  // The densest block holds MAX_BLOCK_SIZE bytes in four.
  maxRatio: MAX_BLOCK_SIZE / 4,
  decompressor() {
    const work = allocate(Uint8Array, zstdKernels().workspaceBytes()).byteOffset;
    viewAt(Int32Array, work, CODE_WORDS.length).set(CODE_WORDS);
    return (input, output) => new Frames(work, input, output);
  },
};
