/** Batches as one row group. It needs nothing of the file that the group goes into. */

import { type Schema, tableToIPC } from "apache-arrow";
import { toArrowTable } from "../../../columnar/arrow/to.ts";
import { isValid } from "../../../columnar/validity.ts";
import { readerOf } from "../../../columnar/values.ts";
import type { Batch, ColumnVector } from "../../../columnar/vector.ts";
import { onThread, threadCount } from "../../../common/threads/pool.ts";
import { ENCODE_TASK, encodeStream } from "./encode-task.ts";

import { decodeFooter, type Footer, footerStart } from "./footer.ts";

/** A whole Parquet file of one row group, or of none if there are no rows. */
export interface Encoded {
  readonly bytes: Uint8Array;
  readonly footer: Footer;
}

const SAMPLE = 1024;
/** The share of a sample that is distinct when a column has about 2,000 values. */
const MAX_DISTINCT = 0.8;

/** A dictionary on a column of mostly distinct values makes the write three times slower, and the file no smaller. */
function repeats(pieces: readonly ColumnVector[], rows: number): boolean {
  const { form, type } = pieces[0];
  if (type.kind !== "string" && (form !== "fixed" || type.kind === "vector" || type.kind === "boolean")) return false;
  const step = Math.ceil(rows / SAMPLE);
  const sample = [];
  let row = 0;
  for (const piece of pieces) {
    const read = readerOf(piece);
    for (; row < piece.length; row += step) if (isValid(piece.validity, row)) sample.push(read(row));
    row -= piece.length;
  }
  return new Set(sample).size <= MAX_DISTINCT * sample.length;
}

/** Starting a thread costs about as much as encoding this many bytes. */
export const WORTH_A_THREAD = 2 ** 22;

export async function encodeGroup(batches: readonly Batch[], schema: Schema): Promise<Encoded> {
  const rows = batches.reduce((sum, { length }) => sum + length, 0);
  const column = (i: number): ColumnVector[] => batches.map(({ columns }) => columns[i]);
  const repeating = schema.fields.filter((_, i) => rows > 0 && repeats(column(i), rows));
  const stream = tableToIPC(toArrowTable(batches, schema), "stream");
  const task = { stream, rows, repeating: repeating.map(({ name }) => name) };
  const bytes =
    stream.length < WORTH_A_THREAD || threadCount() === 1
      ? encodeStream(task)
      : await onThread({ pause: () => undefined }, ENCODE_TASK, task).result();
  // A copy, so that keeping the footer does not keep the pages.
  const footer = decodeFooter(bytes.slice(footerStart(bytes, bytes.length)));
  // The encoder takes four zero bytes in a malformed stream for its end, and would drop the later rows without an error.
  const encodedRows = footer.groups.reduce((sum, group) => sum + group.rows, 0);
  if (encodedRows !== rows) throw new Error(`${encodedRows} of ${rows} rows were encoded`);
  return { bytes, footer };
}
