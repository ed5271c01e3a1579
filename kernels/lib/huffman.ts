// The Huffman codes of Zstandard's literals (RFC 8878, 4.2). A table has 16 bits for each 11 bits of input: the length
// of the code that they start with, and its symbol.
import { bitsAt, bitsIn, buildTable, DAMAGED, lowest, nextState, readCounts, valueOf, widthOf } from "./fse";

const MAX_BITS: i32 = 11;
export const HUFFMAN_BYTES: usize = 4096 + 32;

// The scratch space, of 1,024 bytes.
const WEIGHTS: usize = 0;
const COUNTS: usize = 320;
const STATES: usize = 512;

/** Weights that two states of one table give in turn. Gives how many there are. */
function readCodedWeights(from: usize, size: i32, scratch: usize): i32 {
  const accuracy = <i32>(load<u8>(from) & 15) + 5;
  const used = accuracy > 6 ? DAMAGED : readCounts(from, size, accuracy, MAX_BITS + 2, scratch + COUNTS);
  if (used < 0) return DAMAGED;
  const table = scratch + STATES;
  buildTable(scratch + COUNTS, MAX_BITS + 2, accuracy, 0, table);
  const stream = from + used;
  let position = bitsIn(stream, size - used) - 2 * accuracy;
  if (position < 0) return DAMAGED;
  let state = table + 8 * lowest(bitsAt(stream, position + accuracy), accuracy);
  let other = table + 8 * lowest(bitsAt(stream, position), accuracy);
  for (let count = 0; count < 254; count++) {
    store<u8>(scratch + count, valueOf(state), WEIGHTS);
    position -= widthOf(state);
    if (position < 0) {
      store<u8>(scratch + count + 1, valueOf(other), WEIGHTS);
      return count + 2;
    }
    const next = nextState(table, state, bitsAt(stream, position));
    state = other;
    other = next;
  }
  return DAMAGED;
}

/** Reads the description of a code into a table, and gives the bytes that it took. */
export function readHuffmanTable(from: usize, size: i32, scratch: usize, table: usize): i32 {
  const header = <i32>load<u8>(from++);
  const used = 1 + (header < 128 ? header : (header - 126) >> 1);
  if (used > size) return DAMAGED;
  const count = header < 128 ? readCodedWeights(from, header, scratch) : header - 127;
  let total = 0;
  for (let i = 0; i < count; i++) {
    if (header >= 128) store<u8>(scratch + i, (<i32>load<u8>(from + (i >> 1)) >> (i & 1 ? 0 : 4)) & 15, WEIGHTS);
    total += (1 << <i32>load<u8>(scratch + i, WEIGHTS)) >> 1;
  }
  // The last symbol's weight is what makes the total a power of two.
  const longest = 32 - clz(total);
  const rest = (1 << longest) - total;
  if (total == 0 || longest > MAX_BITS || rest & (rest - 1)) return DAMAGED;
  store<u8>(scratch + count, 32 - clz(rest), WEIGHTS);
  for (let weight = 1; weight <= longest; weight++) {
    const length = longest + 1 - weight;
    for (let symbol = 0; symbol <= count; symbol++) {
      if (<i32>load<u8>(scratch + symbol, WEIGHTS) != weight) continue;
      const end = table + (2 << (MAX_BITS - length));
      for (const entry = i16x8.splat(<i16>(length | (symbol << 8))); table < end; table += 16) v128.store(table, entry);
      table = end;
    }
  }
  return used;
}

/** At least 56 bits before the position, from the top, and then a set bit that shows how many have been shifted out. */
@inline function windowAt(stream: usize, position: i32): u64 {
  return (load<u64>(stream + ((position + 7) >> 3) - 8) | 1) << (-position & 7);
}

@inline function positionAfter(position: i32, window: u64): i32 {
  return ((position + 7) & ~7) - <i32>ctz(window);
}

@inline function decodeOne(table: usize, window: u64, out: usize): u64 {
  const entry = <u32>load<u16>(table + 2 * <usize>(window >> (64 - MAX_BITS)));
  store<u8>(out, entry >> 8);
  return window << entry;
}

@inline function decodeFive(table: usize, stream: usize, position: i32, out: usize): i32 {
  let window = decodeOne(table, windowAt(stream, position), out);
  window = decodeOne(table, decodeOne(table, window, out + 1), out + 2);
  window = decodeOne(table, decodeOne(table, window, out + 3), out + 4);
  return positionAfter(position, window);
}

/** False unless the symbols take exactly the bits that are left. */
export function decodeStream(table: usize, stream: usize, position: i32, out: usize, end: usize): bool {
  for (; out < end && position > 0; out++)
    position = positionAfter(position, decodeOne(table, windowAt(stream, position), out));
  return out == end && position == 0;
}

/** Four streams after their sizes. They are decoded in step, since each look-up waits for the one before. */
export function decodeFourStreams(table: usize, from: usize, size: i32, out: usize, count: i32): bool {
  const a = from + 6, b = a + load<u16>(from), c = b + load<u16>(from, 2), d = c + load<u16>(from, 4);
  const quarter = (count + 3) >> 2;
  if (<i32>(d - from) >= size || 3 * quarter > count) return false;
  let atA = bitsIn(a, <i32>(b - a)), atB = bitsIn(b, <i32>(c - b));
  let atC = bitsIn(c, <i32>(d - c)), atD = bitsIn(d, size - <i32>(d - from));
  let to = out;
  for (const end = out + count - 3 * quarter; to + 5 <= end && (atA | atB | atC | atD) >= 0; to += 5) {
    atA = decodeFive(table, a, atA, to);
    atB = decodeFive(table, b, atB, to + quarter);
    atC = decodeFive(table, c, atC, to + 2 * quarter);
    atD = decodeFive(table, d, atD, to + 3 * quarter);
  }
  return (
    decodeStream(table, a, atA, to, out + quarter) &&
    decodeStream(table, b, atB, to + quarter, out + 2 * quarter) &&
    decodeStream(table, c, atC, to + 2 * quarter, out + 3 * quarter) &&
    decodeStream(table, d, atD, to + 3 * quarter, out + count)
  );
}
