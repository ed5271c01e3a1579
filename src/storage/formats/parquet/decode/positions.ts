import { lengthOf, type Span } from "../../../../columnar/span.ts";
import { addressOf } from "../../../../common/memory/scratch.ts";

/** Positions in a page, as kernels take them. */
export interface Positions {
  /** The address of a list of them, each greater by `base`. If it is 0, they are the range that starts at `-base`. */
  readonly listed: number;
  readonly base: number;
  readonly count: number;
  /** One more than the greatest. */
  readonly end: number;
}

export const rangeOf = (start: number, end: number): Positions => ({
  listed: 0,
  base: 0 - start,
  count: end - start,
  end,
});

/** The rows of a span, counted from `base`. */
export function positionsOf(span: Span, base = 0): Positions {
  if (!(span instanceof Uint32Array)) return rangeOf(span.start - base, span.end - base);
  const count = lengthOf(span);
  if (count === 0) return rangeOf(0, 0);
  const end = span[count - 1] - base + 1;
  return span[0] - base === end - count ? rangeOf(end - count, end) : { listed: addressOf(span), base, count, end };
}
