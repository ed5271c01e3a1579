/** Page checksums, for the files that another reader decodes. Neither DuckDB nor hyparquet verifies them. */

import type { ByteSource } from "../../../../common/byte-source.ts";
import type { Chunk } from "../footer.ts";
import { HeaderWalk } from "./page-source.ts";
import { RangeReader } from "./ranges.ts";

const READ_AHEAD = 2 ** 22;

/** A writer gives checksums to all of its pages or to none, so one page tells whether the rest must be read. */
async function verify(reader: RangeReader, chunks: readonly Chunk[]): Promise<void> {
  const first = chunks.length > 0 ? await new HeaderWalk(reader, chunks[0], 0).next() : undefined;
  if (first?.header.checksum === undefined) return;
  for (const chunk of chunks) {
    const pages = new HeaderWalk(reader, chunk, READ_AHEAD);
    for (let page = await pages.next(); page; page = await pages.next()) await page.body();
  }
}

/** False if a page is damaged. */
export const passChecksums = (file: ByteSource, chunks: readonly Chunk[]): Promise<boolean> =>
  verify(new RangeReader(file), chunks).then(
    () => true,
    () => false,
  );
