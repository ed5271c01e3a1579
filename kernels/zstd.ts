// Decompressing the blocks of a Zstandard frame (RFC 8878, 3.1.1.3). A workspace holds what one block leaves to the
// next. Whatever the input, nothing is written more than 128 bytes past the end of the output.
import { copyBytes } from "./lib/copy-bytes";
import {
  bitsAt, bitsIn, buildTable, DAMAGED, extraBitsOf, lowest, nextState, readCounts, setState, valueOf, widthOf,
} from "./lib/fse";
import { decodeFourStreams, decodeStream, HUFFMAN_BYTES, readHuffmanTable } from "./lib/huffman";
import { copyMatch, PATTERN_BYTES, preparePatterns } from "./lib/matches";

const MAX_BLOCK_BYTES: i32 = 1 << 17;

// The workspace. The caller fills its start with 64 words of meanings and then 64 default counts for each kind of code.
const CODE_BYTES: usize = 384;
const DEFAULT_COUNTS: usize = 256;
const ACCURACIES: usize = 3 * CODE_BYTES;
const RECENT_DISTANCES: usize = ACCURACIES + 16;
const HAS_HUFFMAN: usize = RECENT_DISTANCES + 12;
const LITERAL_COUNT: usize = HAS_HUFFMAN + 4;
const PATTERNS: usize = LITERAL_COUNT + 16;
const SCRATCH: usize = PATTERNS + PATTERN_BYTES;
const TABLES: usize = SCRATCH + 1024;
const TABLE_BYTES: usize = 4096;
const HUFFMAN: usize = TABLES + 3 * TABLE_BYTES;
const LITERALS: usize = HUFFMAN + HUFFMAN_BYTES;

// The kinds of code, in the order of their tables.
const LITERAL_LENGTHS: i32 = 0;
const OFFSETS: i32 = 1;
const MATCH_LENGTHS: i32 = 2;

export function workspaceBytes(): i32 {
  return <i32>LITERALS + MAX_BLOCK_BYTES;
}

export function beginFrame(work: usize): void {
  preparePatterns(work + PATTERNS);
  v128.store(work, i32x4.splat(DAMAGED), ACCURACIES);
  v128.store(work, i32x4(1, 4, 8, 0), RECENT_DISTANCES);
}

/** Puts a block's literals in the workspace, and gives the bytes that they took. */
function readLiterals(work: usize, from: usize, size: i32): i32 {
  const header = load<u64>(from);
  const kind = <i32>header & 3;
  const format = <i32>(header >> 2) & 3;
  const literals = work + LITERALS;
  if (kind < 2) {
    const headerSize = format == 1 ? 2 : format == 3 ? 3 : 1;
    const count = <i32>(format & 1 ? lowest(header >> 4, 8 * headerSize - 4) : lowest(header >> 3, 5));
    const used = headerSize + (kind == 0 ? count : 1);
    if (count > MAX_BLOCK_BYTES || used > size) return DAMAGED;
    if (kind == 0) memory.copy(literals, from + headerSize, count);
    else memory.fill(literals, load<u8>(from + headerSize), count);
    store<i32>(work, count, LITERAL_COUNT);
    return used;
  }
  const width = format < 2 ? 10 : 6 + 4 * format;
  const count = <i32>lowest(header >> 4, width);
  let start = (4 + 2 * width) >> 3;
  const used = start + <i32>lowest(header >> (4 + width), width);
  if (count > MAX_BLOCK_BYTES || used > size) return DAMAGED;
  if (kind == 2) {
    const tableSize = readHuffmanTable(from + start, used - start, work + SCRATCH, work + HUFFMAN);
    if (tableSize < 0) return DAMAGED;
    start += tableSize;
    store<i32>(work, 1, HAS_HUFFMAN);
  }
  if (!load<i32>(work, HAS_HUFFMAN)) return DAMAGED;
  store<i32>(work, count, LITERAL_COUNT);
  const isSound = format == 0
    ? decodeStream(work + HUFFMAN, from + start, bitsIn(from + start, used - start), literals, literals + count)
    : decodeFourStreams(work + HUFFMAN, from + start, used - start, literals, count);
  return isSound ? used : DAMAGED;
}

/** Makes a code's table: the default, one symbol, a described one or the last. Gives the bytes that it took. */
function readTable(work: usize, kind: i32, mode: i32, from: usize, size: i32): i32 {
  const meanings = work + <usize>kind * CODE_BYTES;
  const table = work + TABLES + <usize>kind * TABLE_BYTES;
  const symbols = kind == LITERAL_LENGTHS ? 36 : kind == OFFSETS ? 32 : 53;
  const counts = work + SCRATCH;
  let accuracy = kind == OFFSETS ? 5 : 6;
  let used = 0;
  if (mode == 3) return load<i32>(work + 4 * kind, ACCURACIES) < 0 ? DAMAGED : 0;
  if (mode == 1) {
    if (size < 1 || <i32>load<u8>(from) >= symbols) return DAMAGED;
    setState(table, 0, 0, load<u8>(from), meanings);
    store<i32>(work + 4 * kind, 0, ACCURACIES);
    return 1;
  }
  if (mode == 0) copyBytes(counts, meanings + DEFAULT_COUNTS, 2 * symbols);
  else {
    accuracy = <i32>(load<u8>(from) & 15) + 5;
    used = accuracy > (kind == OFFSETS ? 8 : 9) ? DAMAGED : readCounts(from, size, accuracy, symbols, counts);
    if (used < 0) return DAMAGED;
  }
  buildTable(counts, symbols, accuracy, meanings, table);
  store<i32>(work + 4 * kind, accuracy, ACCURACIES);
  return used;
}

/** Each sequence copies literals and then a match. The literals that are left come last. Gives the end, or 0. */
function runSequences(work: usize, count: i32, stream: usize, size: i32, frame: usize, to: usize, limit: usize): usize {
  const lengthTable = work + TABLES, offsetTable = lengthTable + TABLE_BYTES, matchTable = offsetTable + TABLE_BYTES;
  let literals = work + LITERALS;
  const literalsEnd = literals + load<i32>(work, LITERAL_COUNT);
  if (count > 0) {
    const lengthBits = load<i32>(work, ACCURACIES + 4 * LITERAL_LENGTHS);
    const offsetBits = load<i32>(work, ACCURACIES + 4 * OFFSETS);
    const matchBits = load<i32>(work, ACCURACIES + 4 * MATCH_LENGTHS);
    let position = bitsIn(stream, size) - lengthBits - offsetBits - matchBits;
    let bits = bitsAt(stream, position);
    let matchState = matchTable + 8 * lowest(bits, matchBits);
    let offsetState = offsetTable + 8 * lowest(bits >> matchBits, offsetBits);
    let lengthState = lengthTable + 8 * lowest(bits >> (matchBits + offsetBits), lengthBits);
    let distance = load<u32>(work, RECENT_DISTANCES);
    do {
      position -= extraBitsOf(offsetState);
      const offset = (1 << extraBitsOf(offsetState)) + lowest(bitsAt(stream, position), extraBitsOf(offsetState));
      let length = <usize>valueOf(lengthState);
      let match = <usize>valueOf(matchState);
      if (extraBitsOf(matchState) | extraBitsOf(lengthState)) {
        position -= extraBitsOf(matchState) + extraBitsOf(lengthState);
        bits = bitsAt(stream, position);
        length += lowest(bits, extraBitsOf(lengthState));
        match += lowest(bits >> extraBitsOf(lengthState), extraBitsOf(matchState));
      }
      if (position < 0) return 0;
      if (--count > 0) {
        const offsetWidth = widthOf(offsetState), matchWidth = widthOf(matchState);
        position -= offsetWidth + matchWidth + widthOf(lengthState);
        bits = bitsAt(stream, position);
        offsetState = nextState(offsetTable, offsetState, bits);
        matchState = nextState(matchTable, matchState, bits >> offsetWidth);
        lengthState = nextState(lengthTable, lengthState, bits >> (offsetWidth + matchWidth));
      }
      // Offsets 1 to 3 name one of the last three distances or, after no literals, the next of those.
      const recent = offset > 3 ? 4 : offset - <u32>(length != 0);
      if (recent != 0) {
        const second = load<u32>(work, RECENT_DISTANCES + 4), third = load<u32>(work, RECENT_DISTANCES + 8);
        store<u32>(work, select<u32>(third, second, recent == 1), RECENT_DISTANCES + 8);
        store<u32>(work, distance, RECENT_DISTANCES + 4);
        distance = recent == 4 ? offset - 3 : recent == 3 ? distance - 1 : select<u32>(second, third, recent == 1);
      }
      if (length > literalsEnd - literals || length + match > limit - to) return 0;
      v128.store(to, v128.load(literals));
      if (length > 16) copyBytes(to, literals, length);
      literals += length;
      to += length;
      if (<usize>(distance - 1) >= to - frame) return 0;
      if (match <= min<usize>(16, distance)) v128.store(to, v128.load(to - distance));
      else copyMatch(work + PATTERNS, to, distance, match);
      to += match;
    } while (count > 0);
    if (position != 0) return 0;
    store<u32>(work, distance, RECENT_DISTANCES);
  }
  if (literalsEnd - literals > limit - to) return 0;
  memory.copy(to, literals, literalsEnd - literals);
  return to + (literalsEnd - literals);
}

/** Decompresses a block to `to`, in a frame whose output starts at `frame`. Gives the bytes written, or -1. */
export function readBlock(work: usize, from: usize, size: i32, frame: usize, to: usize, limit: usize): i32 {
  let at = readLiterals(work, from, size);
  if (at < 0 || at >= size) return DAMAGED;
  let count = <i32>load<u8>(from + at++);
  if (count == 255) {
    count = <i32>load<u16>(from + at) + 0x7f00;
    at += 2;
  } else if (count >= 128) count = ((count - 128) << 8) + <i32>load<u8>(from + at++);
  if (count > 0) {
    const modes = <i32>load<u8>(from + at++);
    if (modes & 3) return DAMAGED;
    for (let kind = 0; kind < 3; kind++) {
      const used = readTable(work, kind, (modes >> (6 - 2 * kind)) & 3, from + at, size - at);
      if (used < 0) return DAMAGED;
      at += used;
    }
  } else if (at != size) return DAMAGED;
  const end = runSequences(work, count, from + at, size - at, frame, to, limit);
  return end ? <i32>(end - to) : DAMAGED;
}
