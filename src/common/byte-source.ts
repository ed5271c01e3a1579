/** The part of `Blob` that readers use. */
export interface ByteSource {
  readonly size: number;
  slice(start?: number, end?: number): ByteSource;
  arrayBuffer(): Promise<ArrayBuffer>;
  /** Fills `target` with the bytes from `position` on. Only a whole file that is at hand has it. */
  readSync?(target: NodeJS.ArrayBufferView, position: number): void;
  /** The length of its footer, if that is known before it is opened. */
  readonly footerBytes?: number;
}

export const bytesOf = async (file: ByteSource, start: number, end?: number): Promise<Buffer> =>
  Buffer.from(await file.slice(start, end).arrayBuffer());

/** The `size` bytes from `start` of whatever `read` reads. Its slices are cut as a `Blob`'s are. */
export function byteRange(
  read: (start: number, size: number) => Promise<ArrayBuffer>,
  start: number,
  size: number,
): ByteSource {
  const within = (at: number): number => (at < 0 ? Math.max(0, size + at) : Math.min(at, size));
  return {
    size,
    slice: (from = 0, to = size) => byteRange(read, start + within(from), Math.max(0, within(to) - within(from))),
    arrayBuffer: () => read(start, size),
  };
}
