/** Writing Parquet: row groups are encoded each by itself, laid end to end, and given one footer. */

import type { Schema } from "apache-arrow";
import { arrowSchemaOf } from "../../../columnar/arrow/to.ts";
import { concatBatches } from "../../../columnar/concat.ts";
import { sliceBatch } from "../../../columnar/gather.ts";
import { type Batch, sizeOfBatch } from "../../../columnar/vector.ts";
import { messageOf, RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import { threadCount } from "../../../common/threads/pool.ts";
import type { DataType } from "../../../expr/types.ts";
import { storeOf } from "../../stores/index.ts";
import type { Upload } from "../../stores/store.ts";
import type { Bounds } from "../../table.ts";
import { boundsOf } from "./bounds.ts";
import { type Encoded, encodeGroup, WORTH_A_THREAD } from "./encode.ts";

import { encodeFooter, type Footer, type Group, laidOut, MAGIC, statisticsOf } from "./footer.ts";

type Columns = readonly { readonly name: string; readonly type: DataType }[];

export interface ParquetOptions {
  /** A row group ends at this many rows, or at about `groupBytes` of them in memory. */
  readonly groupRows?: number;
  readonly groupBytes?: number;
  /** The columns in Arrow, if some part of them is to be required. It must then hold no null. */
  readonly schema?: Schema;
}

export interface Written {
  readonly rows: number;
  readonly bytes: number;
}

/** What a column of a batch takes in memory besides its values. */
const VECTOR_BYTES = 400;
/** Batches of fewer rows on average are joined first, as each costs the encoder more than a copy does. */
const FEW_ROWS = 1024;

/**
 * One file. Calls must not overlap, and the last is `close` or, after any failure, `discard`. It holds no handle
 * between calls, so thousands may be under way.
 */
/** Each holds a row group in memory. */
const MAX_ENCODERS = 4;

export class ParquetWriter {
  readonly #upload: Upload;
  readonly #schema: Schema;
  readonly #limits: { readonly groupRows: number; readonly groupBytes: number };
  readonly #groups: Group[] = [];
  readonly #columns: Columns;
  /** The row groups that are being encoded, in order. */
  readonly #pending: { readonly encoded: Promise<Encoded>; readonly bytes: number }[] = [];
  #footer: Footer | undefined;
  #held = { batches: [] as Batch[], rows: 0, bytes: 0 };
  #bytes = 0;

  constructor(
    upload: Upload,
    columns: Columns,
    { groupRows = 2 ** 17, groupBytes = 2 ** 25, schema }: ParquetOptions = {},
  ) {
    this.#upload = upload;
    this.#columns = columns;
    this.#schema = schema ?? arrowSchemaOf(columns);
    this.#limits = { groupRows, groupBytes };
  }

  /** The size of the file so far. It grows by a row group at a time, and a large one shows a few groups late. */
  get bytes(): number {
    return this.#bytes;
  }

  /** The bytes in memory that wait for their row group to fill, or to be encoded. */
  get held(): number {
    const pending = this.#pending.reduce((sum, { bytes }) => sum + bytes, 0);
    return pending + this.#held.bytes + VECTOR_BYTES * this.#held.batches.length * this.#columns.length;
  }

  /** A column's bounds in each row group so far. */
  bounds(column: number): (Bounds | undefined)[] {
    const footer = this.#footer as Footer;
    const stored = this.#schema.fields[column].type;
    const { type } = this.#columns[column];
    const { isFlat, isRequired, leaves } = footer.columns[column];
    return this.#groups.map(({ chunks, rows }) => {
      if (!isFlat) return undefined;
      const statistics = statisticsOf(chunks[leaves[0]]);
      return boundsOf(
        footer,
        chunks[leaves[0]],
        isRequired ? { ...statistics, nulls: 0n } : statistics,
        rows,
        stored,
        type,
      );
    });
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
      if (rows < room) continue;
      this.#endGroup();
      await this.#drain(held.bytes < WORTH_A_THREAD ? 0 : Math.min(threadCount(), MAX_ENCODERS) + 1);
    }
  }

  async close(): Promise<Written> {
    // With no rows at all, an empty group still gives the schema.
    if (!this.#footer && this.#pending.length === 0) this.#endGroup();
    await this.flush();
    await this.#put([encodeFooter({ ...(this.#footer as Footer), groups: this.#groups })], true);
    return { rows: this.#groups.reduce((sum, { rows }) => sum + rows, 0), bytes: this.#bytes };
  }

  /** Removes what was written. It never throws, which would hide the failure that called for it. */
  async discard(): Promise<void> {
    await this.#upload.discard();
  }

  /** Ends the row group early, and writes all that is held. */
  async flush(): Promise<void> {
    if (this.#held.rows > 0) this.#endGroup();
    await this.#drain(0);
  }

  #endGroup(): void {
    const { batches, rows, bytes } = this.#held;
    const isFine = batches.length > 1 && rows < FEW_ROWS * batches.length;
    const encoded = this.#encode(isFine ? [concatBatches(batches, this.#columns)] : batches);
    // Its failure is seen when its turn comes, or never if the file is discarded first.
    encoded.catch(() => {});
    this.#pending.push({ encoded, bytes });
    this.#held = { batches: [], rows: 0, bytes: 0 };
  }

  /** Writes encoded row groups until only so many are pending. */
  async #drain(left: number): Promise<void> {
    for (const { encoded } of this.#pending.splice(0, Math.max(0, this.#pending.length - left))) {
      const { bytes, footer } = await encoded;
      const parts: Uint8Array[] = this.#bytes === 0 ? [MAGIC] : [];
      for (const { rows, chunks } of footer.groups) {
        this.#groups.push({ rows, chunks: laidOut(chunks, this.#bytes || MAGIC.length) });
        const size = chunks.reduce((sum, chunk) => sum + chunk.size, 0);
        parts.push(bytes.subarray(chunks[0].start, chunks[0].start + size));
      }
      await this.#put(parts, false);
      this.#footer = footer;
    }
  }

  async #encode(batches: readonly Batch[]): Promise<Encoded> {
    try {
      return await encodeGroup(batches, this.#schema);
    } catch (cause) {
      if (cause instanceof RowlessError) throw cause;
      const message = printable(`these columns cannot be written as Parquet: ${messageOf(cause)}`);
      throw new RowlessError("unsupported", message, { cause });
    }
  }

  async #put(parts: readonly Uint8Array[], isLast: boolean): Promise<void> {
    await (isLast ? this.#upload.finish(parts) : this.#upload.append(parts));
    for (const { length } of parts) this.#bytes += length;
  }
}

/** If the stream or the disk fails, so does this, and it leaves no file. */
export async function writeParquet(
  path: string,
  columns: Columns,
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  options?: ParquetOptions,
): Promise<Written> {
  const writer = new ParquetWriter(storeOf(path).upload(path), columns, options);
  try {
    for await (const batch of batches) await writer.write(batch);
    return await writer.close();
  } catch (error) {
    await writer.discard();
    throw error;
  }
}
