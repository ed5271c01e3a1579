import { readSchema } from "parquet-wasm/node";
import type { ArrowField } from "./arrow-types.ts";
import { bytesOf, type FileFormat } from "./file-format.ts";
import { ipc } from "./ipc.ts";

const MAGIC = "PAR1";
/** A file ends with the length of its footer, and the magic. */
const TAIL = 8;

export const parquet: FileFormat = {
  async readFields(file: Blob): Promise<readonly ArrowField[]> {
    const tail = await bytesOf(file, -TAIL);
    const start = file.size - TAIL - tail.readUInt32LE(0);
    if (tail.toString("latin1", 4) !== MAGIC || start < MAGIC.length) throw new RangeError("there is no footer");
    // A damaged footer can make the reader panic. This call then throws, where `ParquetFile.fromFile` ends the process.
    const schema = readSchema(await bytesOf(file, start));
    return ipc.readFields(new Blob([schema.intoIPCStream() as Uint8Array<ArrayBuffer>]));
  },
};
