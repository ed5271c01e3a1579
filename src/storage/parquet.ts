import { ParquetFile } from "parquet-wasm/node";
import type { ArrowField } from "./arrow-types.ts";
import { bytesOf, type FileFormat } from "./file-format.ts";
import { ipc } from "./ipc.ts";

const MAGIC = "PAR1";

export const parquet: FileFormat = {
  async readFields(file: Blob): Promise<readonly ArrowField[]> {
    // Given a footer longer than the file, the reader panics where no promise can catch it.
    const tail = await bytesOf(file, -8);
    if (tail.toString("latin1", 4) !== MAGIC || tail.readUInt32LE(0) + 12 > file.size)
      throw new RangeError("there is no footer");
    const opened = await ParquetFile.fromFile(file);
    try {
      return await ipc.readFields(new Blob([opened.schema().intoIPCStream() as Uint8Array<ArrayBuffer>]));
    } finally {
      opened.free();
    }
  },
};
