/** Locates the schema and the batches of an IPC file, without reading any message's body. */
import type { Schema } from "apache-arrow";
import { DictionaryBatch } from "apache-arrow/fb/dictionary-batch";
import { Footer } from "apache-arrow/fb/footer";
import { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { MetadataVersion } from "apache-arrow/fb/metadata-version";
import { RecordBatch } from "apache-arrow/fb/record-batch";
import { Schema as SchemaTable } from "apache-arrow/fb/schema";
import { ByteBuffer } from "flatbuffers";
import { type ByteSource, bytesOf } from "../../../common/byte-source.ts";
import { RowlessError } from "../../../common/errors.ts";
import { decodeSchema } from "./fields.ts";

const MAGIC = "ARROW1";
const FEATHER_1_MAGIC = "FEA1";
const CONTINUATION = -1;
/** One read takes in a message's length and its metadata, and the next few messages if they are small. */
const WINDOW = 2 ** 14;

/** A plain buffer reads zeros past its end, so one damaged length would make two billion columns. */
class BoundedBuffer extends ByteBuffer {
  override readInt32(offset: number): number {
    if (offset < 0 || offset + 4 > this.capacity()) throw new RangeError("the metadata points past its end");
    return super.readInt32(offset);
  }
}

/** A record batch, of the table or of a dictionary. */
export interface StoredBatch {
  readonly header: RecordBatch;
  readonly body: { readonly start: number; readonly end: number };
  /** Before version 5 of the format, a union had a bitmap. */
  readonly unionsHaveBitmaps: boolean;
  readonly dictionary?: { readonly id: number; readonly isDelta: boolean };
}

interface Framed {
  readonly message: Message;
  readonly body: StoredBatch["body"];
}

function batchIn({ message, body }: Framed): StoredBatch {
  const place = { body, unionsHaveBitmaps: message.version() < MetadataVersion.V5 };
  if (message.headerType() === MessageHeader.RecordBatch)
    return { ...place, header: message.header(new RecordBatch()) };
  if (message.headerType() !== MessageHeader.DictionaryBatch) throw new RangeError("a message is not a batch");
  const batch: DictionaryBatch = message.header(new DictionaryBatch());
  const dictionary = { id: Number(batch.id()), isDelta: batch.isDelta() };
  return { ...place, header: batch.data() as RecordBatch, dictionary };
}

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

  /** A message's metadata. It is a copy, since it outlives the window. */
  async #metadata(start: number, length: number): Promise<ByteBuffer> {
    return new BoundedBuffer(new Uint8Array(await this.#bytes(start, length)));
  }

  /** The file's footer. The stream form has none. */
  async #footer(): Promise<Footer | null> {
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
    return Footer.getRootAsFooter(await this.#metadata(end - length, length));
  }

  /** The message at a position. Null at the end of a stream, where the end marker is optional. */
  async #messageAt(position: number): Promise<Framed | null> {
    if (position === this.#file.size) return null;
    const first = (await this.#bytes(position, 4)).readInt32LE();
    const at = position + (first === CONTINUATION ? 8 : 4);
    const length = (await this.#bytes(at - 4, 4)).readInt32LE();
    if (length === 0) return null;
    const message = Message.getRootAsMessage(await this.#metadata(at, length));
    const body = { start: at + length, end: at + length + Number(message.bodyLength()) };
    if (body.end < body.start || body.end > this.#file.size) throw new RangeError("a batch is cut off");
    return { message, body };
  }

  async #schemaTable(): Promise<SchemaTable | null> {
    const footer = await this.#footer();
    if (footer) return footer.schema();
    const message = (await this.#messageAt(0))?.message;
    return message?.headerType() === MessageHeader.Schema ? message.header(new SchemaTable()) : null;
  }

  async schema(): Promise<Schema> {
    const schema = await this.#schemaTable();
    if (!schema) throw new RangeError("there is no schema");
    return decodeSchema(schema);
  }

  /** The batches in the order in which they take effect: a dictionary comes before the batches that use it. */
  async *batches(): AsyncGenerator<StoredBatch> {
    const footer = await this.#footer();
    if (footer) {
      for (let i = 0; i < footer.dictionariesLength(); i++) yield await this.#batchAt(footer.dictionaries(i));
      for (let i = 0; i < footer.recordBatchesLength(); i++) yield await this.#batchAt(footer.recordBatches(i));
      return;
    }
    let framed = await this.#messageAt(0);
    while (framed) {
      framed = await this.#messageAt(framed.body.end);
      if (framed) yield batchIn(framed);
    }
  }

  async #batchAt(block: { offset(): bigint } | null): Promise<StoredBatch> {
    const framed = await this.#messageAt(Number(block?.offset()));
    if (!framed) throw new RangeError("the footer names a batch that is not there");
    return batchIn(framed);
  }
}
