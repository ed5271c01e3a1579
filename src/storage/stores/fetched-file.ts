/** A remote file, as a thread has it that may not fetch: the ranges that were fetched ahead for it. */
import type { ByteSource } from "../../common/byte-source.ts";
import { RowlessError } from "../../common/errors.ts";
import { copyInto } from "../../common/memory/scratch.ts";
import type { FetchedRange } from "../table.ts";

export class FetchedFile implements ByteSource {
  readonly size: number;
  readonly footerBytes: number;
  readonly #held = new Set<readonly FetchedRange[]>();

  constructor(footer: FetchedRange) {
    this.size = footer.start + footer.bytes.length;
    this.footerBytes = footer.bytes.length;
  }

  /** The ranges can be read until the function that it gives is called. */
  hold(ranges: readonly FetchedRange[]): () => void {
    this.#held.add(ranges);
    return () => void this.#held.delete(ranges);
  }

  readonly readSync = (target: NodeJS.ArrayBufferView, position: number): void => {
    const end = position + target.byteLength;
    const covers = ({ start, bytes }: FetchedRange): boolean => start <= position && end <= start + bytes.length;
    for (const ranges of this.#held) {
      const range = ranges.find(covers);
      if (!range) continue;
      copyInto(target, range.bytes.subarray(position - range.start, end - range.start));
      return;
    }
    if (end > position) throw new RowlessError("internal", `bytes ${position} to ${end} were not fetched`);
  };

  slice(start = 0, end = this.size): ByteSource {
    return this.#between(start < 0 ? this.size + start : start, end);
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return this.slice().arrayBuffer();
  }

  #between(start: number, end: number): ByteSource {
    return {
      size: end - start,
      slice: (from = 0, to = end - start) => this.#between(start + from, start + to),
      arrayBuffer: async () => {
        const bytes = new Uint8Array(end - start);
        this.readSync(bytes, start);
        return bytes.buffer;
      },
    };
  }
}
