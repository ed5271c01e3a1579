/** Page checksums, for the files that another reader decodes. DuckDB does not verify them. */

import type { ByteSource } from "../../../../common/byte-source.ts";
import type { Chunk } from "../footer.ts";
import { HeaderWalk } from "./page-source.ts";
import { RangeReader } from "./ranges.ts";
import { complete } from "./waiting.ts";

const READ_AHEAD = 2 ** 22;

/** A writer gives checksums to all of its pages or to none, so one chunk's first page tells. If it is damaged, they may have. */
export const mayHaveChecksums = async (file: ByteSource, chunk: Chunk): Promise<boolean> => {
  try {
    return (
      (await complete(new HeaderWalk(new RangeReader(file.slice()), chunk, 0).next()))?.header.checksum !== undefined
    );
  } catch {
    return true;
  }
};

async function verify(reader: RangeReader, chunks: readonly Chunk[]): Promise<void> {
  for (const chunk of chunks) {
    const pages = new HeaderWalk(reader, chunk, READ_AHEAD);
    for (let page = await complete(pages.next()); page; page = await complete(pages.next()))
      await complete(page.body());
  }
}

/** Whether no page is damaged. It reads a slice of the file, whose reads do not hold the event loop. */
export const passChecksums = (file: ByteSource, chunks: readonly Chunk[]): Promise<boolean> =>
  verify(new RangeReader(file.slice()), chunks).then(
    () => true,
    () => false,
  );
