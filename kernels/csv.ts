// Finding the fields of regular CSV.

const QUOTE: u8 = 34;
const LF: u8 = 10;
const CR: u8 = 13;

/**
 * Writes the start and the end of each field of the whole rows in a text, without quotes. The start of a field that has
 * a doubled quote is inverted. It gives the number of rows, and writes the bytes and the lines that they take to
 * `totals`. It gives -1 if a row has another width, or a quote is out of place. Up to 17 bytes past the text are read.
 */
export function splitCsv(text: usize, length: i32, delimiter: u8, width: i32, fields: usize, totals: usize): i32 {
  let rows = 0;
  let lines = 0;
  let column = 0;
  let start = 0;
  let closedAt = -1;
  let resumeAt = 0;
  let inversion = 0;
  let isQuoted = false;
  store<i64>(totals, 0);
  for (let base = 0; base < length; base += 16) {
    const bytes = v128.load(text + base);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(LF)));
    for (let bits = i8x16.bitmask(v128.or(marks, i8x16.eq(bytes, i8x16.splat(delimiter)))); bits; bits &= bits - 1) {
      const at = base + ctz(bits);
      if (at >= length) return rows;
      if (at < resumeAt) continue;
      const byte = load<u8>(text + at);
      if (byte === LF) lines++;
      if (byte === QUOTE) {
        if (!isQuoted && at !== start) return -1;
        if (isQuoted && at + 1 < length && load<u8>(text + at + 1) === QUOTE) {
          inversion = -1;
          resumeAt = at + 2;
          continue;
        }
        isQuoted = !isQuoted;
        closedAt = at;
      } else if (!isQuoted) {
        const end = byte === LF && at > start && load<u8>(text + at - 1) === CR ? at - 1 : at;
        if ((closedAt >= 0 && closedAt !== end - 1) || (byte === LF) !== (++column === width)) return -1;
        store<i32>(fields, closedAt < 0 ? start : (start + 1) ^ inversion);
        store<i32>(fields, closedAt < 0 ? end : closedAt, 4);
        fields += 8;
        start = at + 1;
        closedAt = -1;
        inversion = 0;
        if (byte !== LF) continue;
        column = 0;
        rows++;
        store<i32>(totals, start);
        store<i32>(totals, lines, 4);
      }
    }
  }
  return rows;
}
