// The window functions that depend on a row's place. `rows` has the row at each position, and `breaks` says how that
// row differs from the one before. `starts` has the first position of each partition, and then the number of rows.
import { get } from "./lib/words";

// As in src/runtime/sort/order.ts.
const TIE: u8 = 0;
const NEW_PARTITION: u8 = 2;

/** Writes `starts`, and gives the number of partitions. */
export function findStarts(breaks: usize, count: u32, starts: usize): u32 {
  let found: u32 = 0;
  for (let first: u32 = 0; first < count; first += 16) {
    let bits = <u32>i8x16.bitmask(i8x16.eq(v128.load(breaks + first), i8x16.splat(NEW_PARTITION)));
    for (; bits != 0 && first + ctz(bits) < count; bits &= bits - 1)
      store<u32>(starts + 4 * found++, first + ctz(bits));
  }
  store<u32>(starts + 4 * found, count);
  return found;
}

/** Writes each row's `row_number` if it `breaksTies`, and otherwise its `rank` or, if `isDense`, its `dense_rank`. */
export function rank(rows: usize, breaks: usize, count: u32, breaksTies: bool, isDense: bool, out: usize): void {
  for (let position: u32 = 0, number: u32 = 0, last: u32 = 0; position < count; position++) {
    const change = load<u8>(breaks + position), kept = <u32>(change == NEW_PARTITION) - 1;
    number = (number & kept) + 1;
    last = select<u32>(isDense ? (last & kept) + 1 : number, last, (<u32>breaksTies | change) != TIE);
    store<u32>(out + 4 * get(rows, position), last);
  }
}

/**
 * Writes for each row the one that is `offset` counted rows further on in its partition. `before` has how many of the
 * `counted` rows come before each position. With none there, it writes `absent`, plus the row if `addsRow`.
 */
export function shift(
  rows: usize, starts: usize, partitions: u32, counted: usize, before: usize, offset: f64, absent: u32, addsRow: bool,
  out: usize,
): void {
  const step = <i64>offset - <i64>(offset > 0), own = before + 4 * <usize>(offset > 0);
  for (let partition: u32 = 0, position: u32 = 0; partition < partitions; partition++) {
    const end = get(starts, partition + 1), first = get(before, position), size = <u64>(get(before, end) - first);
    for (; position < end; position++) {
      const row = get(rows, position), index = <i64>get(own, position) + step;
      const isInside = <u64>(index - <i64>first) < size;
      store<u32>(out + 4 * row, isInside ? get(counted, <u32>index) : absent + (addsRow ? row : 0));
    }
  }
}
