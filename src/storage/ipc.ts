/** Arrow IPC, in its file form (also called Feather) and its stream form. */
import { Schema } from "apache-arrow";
import { Footer } from "apache-arrow/fb/footer";
import { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { Schema as SchemaTable } from "apache-arrow/fb/schema";
import { ByteBuffer } from "flatbuffers";
import type { ArrowField } from "./arrow-types.ts";
import { bytesOf, type FileFormat } from "./file-format.ts";

const MAGIC = "ARROW1";
const CONTINUATION = -1;

/** A plain buffer reads zeros past its end, so one damaged length would make two billion columns. */
class BoundedBuffer extends ByteBuffer {
  override readInt32(offset: number): number {
    if (offset < 0 || offset + 4 > this.capacity()) throw new RangeError("the schema points past its end");
    return super.readInt32(offset);
  }
}

async function metadataAt(file: Blob, start: number, length: number): Promise<ByteBuffer> {
  if (start < 0 || length <= 0 || start + length > file.size) throw new RangeError("the schema is not in the file");
  return new BoundedBuffer(await bytesOf(file, start, start + length));
}

// Arrow's own readers load the dictionaries on opening, and fail on compressed ones. The schema is never compressed.

async function schemaInFooter(file: Blob): Promise<SchemaTable | null> {
  const end = file.size - MAGIC.length - 4;
  const tail = await bytesOf(file, end);
  if (tail.toString("latin1", 4) !== MAGIC) return null;
  const length = tail.readInt32LE(0);
  return Footer.getRootAsFooter(await metadataAt(file, end - length, length)).schema();
}

async function schemaInStream(file: Blob, head: Buffer): Promise<SchemaTable | null> {
  const start = head.readInt32LE(0) === CONTINUATION ? 8 : 4;
  const message = Message.getRootAsMessage(await metadataAt(file, start, head.readInt32LE(start - 4)));
  return message.headerType() === MessageHeader.Schema ? message.header(new SchemaTable()) : null;
}

export const ipc: FileFormat = {
  async readFields(file: Blob): Promise<readonly ArrowField[]> {
    const head = await bytesOf(file, 0, 8);
    const isFile = head.toString("latin1").startsWith(MAGIC);
    const schema = await (isFile ? schemaInFooter(file) : schemaInStream(file, head));
    if (!schema) throw new RangeError("there is no schema");
    return Schema.decode(schema).fields;
  },
};
