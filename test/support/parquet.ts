/** Parquet files for tests, and the same pages under the footers that other writers would give them. */
import * as arrow from "apache-arrow";
import * as wasm from "parquet-wasm/node";
import { decodeFooter, type Footer, footerStart } from "../../src/storage/formats/parquet/footer.ts";
import type { Struct } from "../../src/storage/formats/parquet/thrift.ts";
import { encodeFooter } from "./parquet-footer.ts";
import { fileWith } from "./temporary-folder.ts";

export const parquetOf = (table: arrow.Table): Uint8Array =>
  wasm.writeParquet(wasm.Table.fromIPCStream(arrow.tableToIPC(table, "stream")));

/** The same pages, as another writer would have described them. */
export function withFooter(bytes: Uint8Array, change: (footer: Footer) => Partial<Footer>): string {
  const start = footerStart(bytes, bytes.length);
  const footer = { ...decodeFooter(bytes.subarray(start)), metadata: new Map() };
  return fileWith(
    "t.parquet",
    Buffer.concat([bytes.subarray(0, start), encodeFooter({ ...footer, ...change(footer) })]),
  );
}

export const withChunks = ({ groups }: Footer, change: Struct) =>
  groups.map((group) => ({
    rows: group.rows,
    leafCount: group.leafCount,
    chunk: (leaf: number) => ({
      start: group.chunk(leaf).start,
      metadata: { ...group.chunk(leaf).metadata, ...change },
    }),
  }));
