/** Writing Parquet: row groups are encoded one at a time, laid end to end, and given one footer. */
import { type FileHandle, open, rm } from "node:fs/promises";
import { getSystemErrorMap } from "node:util";
import type { Schema } from "apache-arrow";
import { sliceBatch } from "../../batch/gather.ts";
import { type Batch, sizeOfBatch } from "../../batch/vector.ts";
import { messageOf, RowlessError } from "../../errors.ts";
import type { DataType } from "../../plan/types.ts";
import { printable } from "../../source.ts";
import { arrowSchemaOf } from "../arrow/to.ts";
import { type Encoded, encodeGroup } from "./encode.ts";
import { encodeFooter, type Footer, type Group, laidOut, MAGIC } from "./footer.ts";

type Columns = readonly { readonly name: string; readonly type: DataType }[];

export interface ParquetOptions {
  /** A row group ends at this many rows, or at about `groupBytes` of them in memory. */
  readonly groupRows?: number;
  readonly groupBytes?: number;
}

export interface Written {
  readonly rows: number;
  readonly bytes: number;
}

/** One file. Calls must not overlap, and the last is `close` or, after any failure, `discard`. */
export class ParquetWriter {
  readonly #path: string;
  readonly #schema: Schema;
  readonly #limits: Required<ParquetOptions>;
  readonly #groups: Group[] = [];
  #file: FileHandle | undefined;
  #footer: Footer | undefined;
  #held = { batches: [] as Batch[], rows: 0, bytes: 0 };
  #bytes = 0;

  constructor(path: string, columns: Columns, { groupRows = 2 ** 17, groupBytes = 2 ** 25 }: ParquetOptions = {}) {
    this.#path = path;
    this.#schema = arrowSchemaOf(columns);
    this.#limits = { groupRows, groupBytes };
  }

  /** The size of the file so far. It grows by a row group at a time. */
  get bytes(): number {
    return this.#bytes;
  }

  async write(batch: Batch): Promise<void> {
    const { groupRows, groupBytes } = this.#limits;
    const rowBytes = Math.max(1, sizeOfBatch(batch) / batch.length);
    for (let start = 0; start < batch.length; ) {
      const held = this.#held;
      const room = Math.min(groupRows - held.rows, Math.max(1, Math.ceil((groupBytes - held.bytes) / rowBytes)));
      const rows = Math.min(room, batch.length - start);
      held.batches.push(sliceBatch(batch, start, start + rows));
      held.rows += rows;
      held.bytes += rows * rowBytes;
      start += rows;
      if (rows === room) await this.#flush();
    }
  }

  async close(): Promise<Written> {
    const footer = this.#footer && this.#held.rows === 0 ? this.#footer : await this.#flush();
    await this.#put(encodeFooter({ ...footer, groups: this.#groups }));
    await this.#onDisk(async () => this.#file?.close());
    return { rows: this.#groups.reduce((sum, { rows }) => sum + rows, 0), bytes: this.#bytes };
  }

  /** Removes what was written. It never throws, which would hide the failure that called for it. */
  async discard(): Promise<void> {
    if (this.#file) await Promise.allSettled([this.#file.close().finally(() => rm(this.#path))]);
  }

  async #flush(): Promise<Footer> {
    const { bytes, footer } = this.#encode(this.#held.batches);
    this.#held = { batches: [], rows: 0, bytes: 0 };
    if (this.#bytes === 0) await this.#put(MAGIC);
    for (const { rows, chunks } of footer.groups) {
      this.#groups.push({ rows, chunks: laidOut(chunks, this.#bytes) });
      const size = chunks.reduce((sum, chunk) => sum + chunk.size, 0);
      await this.#put(bytes.subarray(chunks[0].start, chunks[0].start + size));
    }
    this.#footer = footer;
    return footer;
  }

  #encode(batches: readonly Batch[]): Encoded {
    try {
      return encodeGroup(batches, this.#schema);
    } catch (cause) {
      if (cause instanceof RowlessError) throw cause;
      const message = printable(`these columns cannot be written as Parquet: ${messageOf(cause)}`);
      throw new RowlessError("unsupported", message, { cause });
    }
  }

  #put(bytes: Uint8Array): Promise<void> {
    return this.#onDisk(async () => {
      this.#file ??= await open(this.#path, "w");
      for (let at = 0; at < bytes.length; ) at += (await this.#file.write(bytes, at)).bytesWritten;
      this.#bytes += bytes.length;
    });
  }

  async #onDisk(action: () => Promise<void>): Promise<void> {
    try {
      await action();
    } catch (cause) {
      const reason = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(cause);
      throw new RowlessError("io", printable(`cannot write ${this.#path}: ${reason}`), { cause });
    }
  }
}

/** If the stream or the disk fails, so does this, and it leaves no file. */
export async function writeParquet(
  path: string,
  columns: Columns,
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  options?: ParquetOptions,
): Promise<Written> {
  const writer = new ParquetWriter(path, columns, options);
  try {
    for await (const batch of batches) await writer.write(batch);
    return await writer.close();
  } catch (error) {
    await writer.discard();
    throw error;
  }
}
