/** Where the row groups of a text file lie. */

export interface Span {
  readonly isRegular: boolean;
  readonly start: number;
  readonly bytes: number;
  readonly firstLine: number;
  readonly rows: number;
}

const NUMBERS = 5;

/** One array is far quicker to send to another thread than an object for each span. */
export const packedSpans = (spans: readonly Span[]): Float64Array =>
  Float64Array.from(
    spans.flatMap(({ isRegular, start, bytes, firstLine, rows }) => [+isRegular, start, bytes, firstLine, rows]),
  );

export const unpackedSpans = (numbers: Float64Array): Span[] =>
  Array.from({ length: numbers.length / NUMBERS }, (_, i) => {
    const [isRegular, start, bytes, firstLine, rows] = numbers.subarray(NUMBERS * i, NUMBERS * (i + 1));
    return { isRegular: isRegular === 1, start, bytes, firstLine, rows };
  });
