import zlib from "node:zlib";

/** Unsigned. Node has `zlib.crc32` only from 20.15, but the trailer of a gzip stream holds the same number. */
export const crc32: (bytes: Uint8Array) => number =
  zlib.crc32 ?? ((bytes) => zlib.gzipSync(bytes, { level: 0 }).subarray(-8).readUInt32LE());
