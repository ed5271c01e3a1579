/** Fetching all that reading some columns of a row group can need, before it is read. */
import type { FetchedRange, FetchRequest } from "../../table.ts";
import type { StoredColumn } from "../file-format.ts";
import type { RangeReader } from "./decode/ranges.ts";
import type { Chunk, Footer, Group } from "./footer.ts";

export function fetchAhead(
  reader: RangeReader,
  { columns }: Footer,
  footerBytes: Uint8Array,
  group: Group,
  { read, filtered, isSparse, maxBytes }: FetchRequest<StoredColumn>,
): Promise<FetchedRange[]> | undefined {
  const chunksOf = (some: readonly StoredColumn[]): Chunk[] =>
    some.flatMap(({ index }) => columns[index].leaves.map((leaf) => group.chunk(leaf)));
  const [whole, tested] = [chunksOf(read), chunksOf(filtered)];
  if (whole.some(({ obstacle, offsetIndex }) => obstacle || (isSparse && offsetIndex))) return undefined;
  const ranges = [
    ...whole.flatMap(({ start, size, offsetIndex }) => [{ start, end: start + size }, offsetIndex]),
    ...tested.flatMap(({ offsetIndex, columnIndex, bloomFilter }) => [offsetIndex, columnIndex, bloomFilter]),
  ].filter((range) => range !== undefined);
  // A Bloom filter may have no recorded length, and a damaged footer may name any range.
  if (!ranges.every(({ start, end }) => start >= 0 && start < end && end <= reader.size)) return undefined;
  if (ranges.reduce((sum, { start, end }) => sum + end - start, 0) > maxBytes) return undefined;
  const footer = { start: reader.size - footerBytes.length, bytes: footerBytes };
  return Promise.all([
    footer,
    ...ranges.map(async ({ start, end }) => ({ start, bytes: await reader.fetch(start, end) })),
  ]);
}
