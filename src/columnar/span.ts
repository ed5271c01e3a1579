/** Rows in ascending order: those listed, or a range. A range needs no array, and can be read without a copy. */
export type Span = Uint32Array | RowRange;

export interface RowRange {
  readonly start: number;
  readonly end: number;
}

export const lengthOf = (span: Span): number => (span instanceof Uint32Array ? span.length : span.end - span.start);

export const rowAt = (span: Span, position: number): number =>
  span instanceof Uint32Array ? span[position] : span.start + position;

export const subspan = (span: Span, from: number, to = lengthOf(span)): Span =>
  span instanceof Uint32Array ? span.subarray(from, to) : { start: span.start + from, end: span.start + to };

/** How many of the rows are less than `row`. */
export function countBelow(span: Span, row: number): number {
  if (!(span instanceof Uint32Array)) return Math.max(0, Math.min(row, span.end) - span.start);
  let low = 0;
  let high = span.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (span[middle] < row) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The same rows, as a range if they have no gap. */
export function asRangeIfDense(rows: Uint32Array): Span {
  const isDense = rows.length > 0 && rows[rows.length - 1] - rows[0] === rows.length - 1;
  return isDense ? { start: rows[0], end: rows[0] + rows.length } : rows;
}

/** The rows of spans that follow one another, in one list. */
export function joinSpans(spans: readonly Span[]): Uint32Array {
  const rows = new Uint32Array(spans.reduce((sum, span) => sum + lengthOf(span), 0));
  let at = 0;
  for (const span of spans) {
    if (span instanceof Uint32Array) rows.set(span, at);
    else for (let row = span.start; row < span.end; row++) rows[at + row - span.start] = row;
    at += lengthOf(span);
  }
  return rows;
}
