// Zstandard's finite state entropy tables, and the bit streams that are read from back to front (RFC 8878, 4.1).
// A state takes 8 bytes: the offset of the first next state (16 bits), how many bits choose among those (8), how many
// extra bits its symbol has (8), and the symbol's value (32).

export const DAMAGED: i32 = -1;

/** At least 57 bits from that one on. A position before the stream gives arbitrary bits. */
@inline export function bitsAt(stream: usize, position: i32): u64 {
  return load<u64>(stream + (position >> 3)) >> (position & 7);
}

@inline export function lowest(bits: u64, count: u32): u32 {
  return <u32>bits & ((1 << count) - 1);
}

/** How many bits come before the highest of the last byte, which marks the end. Negative if there is none. */
@inline export function bitsIn(stream: usize, size: i32): i32 {
  const last = size > 0 ? <i32>load<u8>(stream + size - 1) : 0;
  return last ? 8 * size + 23 - clz(last) : DAMAGED;
}

/** Reads 16-bit counts for `symbols` symbols, and gives the bytes that they took. The accuracy is not read. */
export function readCounts(from: usize, size: i32, accuracy: i32, symbols: i32, counts: usize): i32 {
  let position = 4;
  let symbol = 0;
  for (let i = 0; i < symbols; i++) store<i16>(counts + 2 * i, 0);
  for (let left = 1 << accuracy; left > 0; ) {
    if (symbol >= symbols || position > 8 * size) return DAMAGED;
    const width = 32 - clz(left + 1);
    const spare = (1 << width) - left - 2;
    let value = <i32>lowest(bitsAt(from, position), width - 1);
    if (value < spare) position += width - 1;
    else {
      value = lowest(bitsAt(from, position), width);
      if (value >> (width - 1)) value -= spare;
      position += width;
    }
    store<i16>(counts + 2 * symbol++, value - 1);
    left -= abs(value - 1);
    for (let zeros = value == 1 ? 3 : 0; zeros == 3 && symbol < symbols; position += 2) {
      zeros = lowest(bitsAt(from, position), 2);
      symbol += zeros;
    }
  }
  return position > 8 * size ? DAMAGED : (position + 7) >> 3;
}

/**
 * The counts add up to 2^accuracy, with -1 as 1, and are used up. `meanings` has 32 bits for each symbol: its extra
 * bits in the low byte, and its value above. With none, a symbol stands for itself.
 */
export function buildTable(counts: usize, symbols: i32, accuracy: i32, meanings: usize, table: usize): void {
  const size = 1 << accuracy;
  let last = size - 1;
  for (let symbol = 0; symbol < symbols; symbol++)
    if (load<i16>(counts + 2 * symbol) < 0) store<u32>(table + 8 * last--, symbol, 4);
  const step = (size >> 1) + (size >> 3) + 3;
  for (let symbol = 0, state = 0; symbol < symbols; symbol++) {
    const count = <i32>load<i16>(counts + 2 * symbol);
    store<i16>(counts + 2 * symbol, abs(count));
    for (let i = 0; i < count; i++) {
      store<u32>(table + 8 * state, symbol, 4);
      do state = (state + step) & (size - 1);
      while (state > last);
    }
  }
  for (const end = table + 8 * size; table < end; table += 8) {
    const symbol = load<u32>(table, 4);
    const next = <i32>load<u16>(counts + 2 * symbol);
    store<u16>(counts + 2 * symbol, next + 1);
    const width = accuracy - 31 + clz(next);
    setState(table, 8 * ((next << width) - size), width, symbol, meanings);
  }
}

@inline export function setState(state: usize, firstNext: u32, width: u32, symbol: u32, meanings: usize): void {
  const meaning = meanings ? load<u32>(meanings + 4 * symbol) : symbol << 8;
  store<u32>(state, firstNext | (width << 16) | (meaning << 24));
  store<u32>(state, meaning >> 8, 4);
}

@inline export function widthOf(state: usize): u32 {
  return load<u8>(state, 2);
}

@inline export function extraBitsOf(state: usize): u32 {
  return load<u8>(state, 3);
}

@inline export function valueOf(state: usize): u32 {
  return load<u32>(state, 4);
}

@inline export function nextState(table: usize, state: usize, bits: u64): usize {
  return table + load<u16>(state) + 8 * lowest(bits, widthOf(state));
}
