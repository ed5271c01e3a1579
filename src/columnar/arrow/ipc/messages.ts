/** Locates the schema and the batches of an IPC file, without reading any message's body. */

import { type ByteSource, bytesOf } from "../../../common/byte-source.ts";
import { RowlessError } from "../../../common/errors.ts";
import { once } from "../../../common/memoized.ts";
import { dataViewOf } from "../../../common/memory/scratch.ts";
import { decodeSchema, type StoredSchema } from "./fields.ts";
import { FlatTable } from "./flat-table.ts";

const MAGIC = "ARROW1";
const FEATHER_1_MAGIC = "FEA1";
const CONTINUATION = -1;
/** One read takes in a message's length and its metadata, and the next few messages if they are small. */
const WINDOW = 2 ** 14;

/** The members of the `MessageHeader` union. */
const HEADER = { schema: 1, dictionary: 2, batch: 3 } as const;
const VERSION_5 = 4;
const ZSTD = 1;

/** A record batch, of the table or of a dictionary. */
export interface StoredBatch {
  readonly length: number;
  /** For each array, its length and then its number of nulls. */
  readonly nodes: readonly number[];
  /** For each buffer, its offset in the body and then its length. */
  readonly buffers: readonly number[];
  /** For each array of views, the number of buffers that hold its bytes. */
  readonly viewBuffers: readonly number[];
  readonly codec: "zstd" | "lz4Frame" | undefined;
  readonly body: { readonly start: number; readonly end: number };
  /** Before version 5 of the format, a union had a bitmap. */
  readonly unionsHaveBitmaps: boolean;
  readonly dictionary?: { readonly id: number; readonly isDelta: boolean };
}

interface Framed {
  readonly message: FlatTable;
  readonly body: StoredBatch["body"];
}

const headerOf = (message: FlatTable | undefined, kind: number): FlatTable | undefined =>
  message?.integer(1, 1) === kind ? message.table(2) : undefined;

function batchIn({ message, body }: Framed): StoredBatch {
  const dictionary = headerOf(message, HEADER.dictionary);
  const batch = dictionary ? dictionary.table(1) : headerOf(message, HEADER.batch);
  if (!batch) throw new RangeError("a message is not a batch");
  const compression = batch.table(3);
  return {
    length: batch.integer(0, 8),
    nodes: batch.integers(1, 8, 2),
    buffers: batch.integers(2, 8, 2),
    viewBuffers: batch.integers(4, 8),
    codec: compression && (compression.integer(0, 1) === ZSTD ? "zstd" : "lz4Frame"),
    body,
    unionsHaveBitmaps: message.integer(0, 2) < VERSION_5,
    dictionary: dictionary && { id: dictionary.integer(0, 8), isDelta: dictionary.flag(2) },
  };
}

/** The marker and the length that come before a message. Old writers leave the marker out. */
const prefixBytes = (start: Buffer): number => (start.readInt32LE() === CONTINUATION ? 8 : 4);

const rootOf = (bytes: Uint8Array): FlatTable => new FlatTable(dataViewOf(bytes));

function checkedSchema(schema: FlatTable | undefined): StoredSchema {
  if (!schema) throw new RangeError("there is no schema");
  return decodeSchema(schema);
}

/** The schema of a stream that is in memory. */
export const schemaOfStream = (stream: Buffer): StoredSchema =>
  checkedSchema(headerOf(rootOf(stream.subarray(prefixBytes(stream))), HEADER.schema));

export class Messages {
  readonly #file: ByteSource;
  #window: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };

  constructor(file: ByteSource) {
    this.#file = file;
  }

  async #bytes(start: number, length: number): Promise<Buffer> {
    if (start < 0 || length <= 0 || start + length > this.#file.size) throw new RangeError("the file is cut off");
    if (start < this.#window.start || start + length > this.#window.start + this.#window.bytes.length)
      this.#window = { start, bytes: await bytesOf(this.#file, start, start + Math.max(length, WINDOW)) };
    const at = start - this.#window.start;
    return this.#window.bytes.subarray(at, at + length);
  }

  /** The file's footer. The stream form has none. */
  readonly #footer = once(() => this.#readFooter());

  async #readFooter(): Promise<FlatTable | null> {
    const head = (await this.#bytes(0, MAGIC.length)).toString("latin1");
    if (head.startsWith(FEATHER_1_MAGIC)) {
      throw new RowlessError("unsupported", "Feather version 1 is not Arrow IPC, and is not read", {
        hint: "write it again as Feather version 2, the default of pyarrow and of R's arrow package",
      });
    }
    if (head !== MAGIC) return null;
    const end = this.#file.size - MAGIC.length - 4;
    const tail = await this.#bytes(end, MAGIC.length + 4);
    if (tail.toString("latin1", 4) !== MAGIC) throw new RangeError("the footer is missing");
    const length = tail.readInt32LE(0);
    return rootOf(await this.#bytes(end - length, length));
  }

  /** The message at a position. Null at the end of a stream, where the end marker is optional. */
  async #messageAt(position: number): Promise<Framed | null> {
    if (position === this.#file.size) return null;
    const at = position + prefixBytes(await this.#bytes(position, 4));
    const length = (await this.#bytes(at - 4, 4)).readInt32LE();
    if (length === 0) return null;
    const message = rootOf(await this.#bytes(at, length));
    const body = { start: at + length, end: at + length + message.integer(3, 8) };
    if (body.end < body.start || body.end > this.#file.size) throw new RangeError("a batch is cut off");
    return { message, body };
  }

  async schema(): Promise<StoredSchema> {
    const footer = await this.#footer();
    return checkedSchema(footer ? footer.table(1) : headerOf((await this.#messageAt(0))?.message, HEADER.schema));
  }

  /** The batches in the order in which they take effect: a dictionary comes before the batches that use it. */
  async *batches(): AsyncGenerator<StoredBatch> {
    const footer = await this.#footer();
    if (footer) {
      // A block takes the room of three integers, and the first is the position of its message.
      const blocks = [...footer.integers(2, 8, 3), ...footer.integers(3, 8, 3)];
      for (let i = 0; i < blocks.length; i += 3) yield await this.#batchAt(blocks[i]);
      return;
    }
    let framed = await this.#messageAt(0);
    while (framed) {
      framed = await this.#messageAt(framed.body.end);
      if (framed) yield batchIn(framed);
    }
  }

  async #batchAt(position: number): Promise<StoredBatch> {
    const framed = await this.#messageAt(position);
    if (!framed) throw new RangeError("the footer names a batch that is not there");
    return batchIn(framed);
  }
}
