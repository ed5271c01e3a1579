/** Encoding a row group with parquet-wasm, here or on another thread. */
import type { Task } from "../../../common/threads/protocol.ts";
import { withWasm } from "./wasm.ts";

/** An Arrow IPC stream, and the columns of it that get a dictionary. */
interface Unencoded {
  readonly stream: Uint8Array;
  readonly rows: number;
  readonly repeating: readonly string[];
}

export const encodeStream = ({ stream, rows, repeating }: Unencoded): Uint8Array =>
  withWasm((wasm) => {
    const table = wasm.Table.fromIPCStream(stream);
    let properties = new wasm.WriterPropertiesBuilder()
      .setCompression(wasm.Compression.SNAPPY)
      .setStatisticsEnabled(wasm.EnabledStatistics.Chunk)
      .setMaxRowGroupSize(Math.max(rows, 1))
      .setDictionaryEnabled(false);
    for (const name of repeating) properties = properties.setColumnDictionaryEnabled(name, true);
    return wasm.writeParquet(table, properties.build());
  });

export const ENCODE_TASK: Task<[], Unencoded, Uint8Array> = {
  name: "encode",
  async *run(input) {
    yield encodeStream(input);
  },
};
