import type { Limit } from "../plan/operators.ts";

/** On batches or on runs of rows. It stops reading as soon as it has its last row. */
export async function* limited<Part extends { readonly length: number }>(
  { count, offset }: Limit,
  input: AsyncIterable<Part>,
  cut: (part: Part, start: number, end: number) => Part,
): AsyncGenerator<Part> {
  if (count === 0) return;
  const last = offset + (count ?? Number.POSITIVE_INFINITY);
  let seen = 0;
  for await (const part of input) {
    const start = Math.max(0, offset - seen);
    const end = Math.min(part.length, last - seen);
    if (start < end) yield cut(part, start, end);
    seen += part.length;
    if (seen >= last) return;
  }
}
