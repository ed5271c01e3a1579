import type { ArrowField } from "./arrow-types.ts";

/** A format in which each file is one fragment. Its module is imported only when such a file is read. */
export interface FileFormat {
  /** Reads no rows. If the file is damaged it throws anything; the caller names the file. */
  readFields(file: Blob): Promise<readonly ArrowField[]>;
}

export const bytesOf = async (file: Blob, start: number, end?: number): Promise<Buffer> =>
  Buffer.from(await file.slice(start, end).arrayBuffer());
