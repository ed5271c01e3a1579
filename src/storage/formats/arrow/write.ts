import { writeFile } from "node:fs/promises";
import { AsyncByteQueue, RecordBatchFileWriter, tableToIPC } from "apache-arrow";
import { arrowSchemaOf, type NamedType, toArrowTable, toRecordBatch } from "../../../columnar/arrow/to.ts";
import type { Batch } from "../../../columnar/vector.ts";

/** Arrow's writer never waits for its sink, so it is drained after each batch. */
class Chunks extends AsyncByteQueue {
  readonly written: Uint8Array[] = [];

  override write(chunk: Uint8Array): void {
    this.written.push(chunk);
  }
}

async function* fileBytes(columns: readonly NamedType[], batches: AsyncIterable<Batch>): AsyncGenerator<Uint8Array> {
  const schema = arrowSchemaOf(columns);
  const chunks = new Chunks();
  const writer = new RecordBatchFileWriter().reset(chunks, schema);
  for await (const batch of batches) {
    if (batch.length > 0) writer.write(toRecordBatch(batch, schema));
    yield* chunks.written.splice(0);
  }
  writer.close();
  yield* chunks.written;
}

/** Writes Arrow IPC in its file form, with no compression. */
export async function writeArrow(
  path: string,
  columns: readonly NamedType[],
  batches: AsyncIterable<Batch>,
): Promise<void> {
  await writeFile(path, fileBytes(columns, batches));
}

/** One batch as Arrow IPC in its stream form. */
export const streamBytes = (columns: readonly NamedType[], batch: Batch): Uint8Array =>
  tableToIPC(toArrowTable([batch], arrowSchemaOf(columns)), "stream");
