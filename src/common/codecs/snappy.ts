import { snappyUncompressor } from "hysnappy";
import { THIS_THREAD } from "../threads/protocol.ts";
import { type Codec, check, framedCodec, MAX_BLOCK_LENGTH, type StreamCodec, WRONG_SIZE } from "./codec.ts";

/** The greatest factor by which Snappy can shrink anything. */
const MAX_RATIO = 256;

/** A smaller block is decompressed in less time than it takes to hand it to another thread. */
const MIN_BYTES_FOR_A_THREAD = 2 ** 15;

const uncompress = snappyUncompressor();

/** A block starts with its uncompressed size, as a varint. */
function declaredSize(block: Uint8Array): number {
  let size = 0;
  for (let i = 0; i === 0 || block[i - 1] >= 0x80; i++) size += (block[i] & 0x7f) * 128 ** i;
  check(size <= MAX_RATIO * block.length, WRONG_SIZE);
  return size;
}

function decompress(input: Uint8Array, size: number): Uint8Array {
  // hysnappy believes the size that it is told, and would fill out a short block with bytes of the one before.
  check(declaredSize(input) === size, WRONG_SIZE);
  return uncompress(input, size);
}

const asUint8Array = ({ buffer, byteOffset, length }: Buffer): Uint8Array => new Uint8Array(buffer, byteOffset, length);

/** Large blocks go to the native package, which is an optional dependency, where it is installed. */
export async function loadSnappy(): Promise<Codec> {
  const native = await import("snappy").catch(() => undefined);
  return {
    decompress,
    decompressAsync(input, size) {
      if (!native || size < MIN_BYTES_FOR_A_THREAD) return decompress(input, size);
      check(declaredSize(input) === size, WRONG_SIZE);
      const block = Buffer.from(input.buffer, input.byteOffset, input.length);
      // A copy is quicker than a buffer that the addon owns, which only a finalizer can free.
      if (THIS_THREAD.slot > 0) return asUint8Array(native.uncompressSync(block, { copyOutputData: true }) as Buffer);
      return (native.uncompress(block) as Promise<Buffer>).then(asUint8Array);
    },
  };
}

const isStreamHeader = (bytes: Buffer): boolean => bytes[0] === 0x82;

/** snappy-java's stream: a header of 16 bytes, which may come again, and then blocks with big-endian lengths. */
export const snappyJava: StreamCodec = framedCodec({
  headerLength: 4,
  blockLength: (header) => (isStreamHeader(header) ? 16 : 4 + header.readUInt32BE(0)),
  decode(block) {
    if (isStreamHeader(block)) return new Uint8Array(0);
    const size = declaredSize(block.subarray(4));
    check(size <= MAX_BLOCK_LENGTH);
    return uncompress(block.subarray(4), size);
  },
});
