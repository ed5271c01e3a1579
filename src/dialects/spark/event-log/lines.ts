/** The lines of an event log. Most are never parsed, so each comes as bytes, with the name of its event. */

import { type Chunks, loadCodec } from "../../../columnar/codecs/index.ts";
import { messageOf, RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import { printable } from "../../../common/source.ts";
import { detectCodec } from "./detect.ts";

/** One file of a log. It can be read more than once. */
export interface LogPart {
  readonly path: string;
  read(): Chunks;
}

export interface EventLine {
  /** The event's name, without its package or the prefix `SparkListener`. Undefined if the line is no event. */
  readonly event: string | undefined;
  /** The first bytes, as text. */
  readonly head: string;
  readonly bytes: Buffer;
  /** Counted from 1, through all parts. */
  readonly line: number;
  /** Whether the file ends before the line does. */
  readonly isCut: boolean;
}

const LINE_FEED = 10;
const HEAD_LENGTH = 128;
const EVENT = /^[^"]{0,8}"Event"\s*:\s*"(?:[\w.]*\.)?(?:SparkListener)?([\w$]*)/;

/** The first chunk must be long enough to show the codec. A log that is still being written may end anywhere. */
export async function* decompressLog(chunks: Chunks): Chunks {
  const input = chunks[Symbol.asyncIterator]();
  const first = await input.next();
  if (first.done) return;
  async function* whole(): Chunks {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => input };
  }
  const codec = detectCodec(first.value);
  yield* codec ? (await loadCodec(codec)).decompressStream(whole(), true) : whole();
}

export async function forEachLine(parts: readonly LogPart[], use: (line: EventLine) => void): Promise<void> {
  let line = 0;
  const emit = (bytes: Buffer, isCut: boolean): void => {
    line++;
    if (bytes.length < 2) return;
    const head = bytes.toString("latin1", 0, HEAD_LENGTH);
    use({ event: EVENT.exec(head)?.[1], head, bytes, line, isCut });
  };
  for (const part of parts) {
    let pieces: Buffer[] = [];
    let length = 0;
    try {
      for await (const chunk of decompressLog(part.read())) {
        const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
        let start = 0;
        for (let end = bytes.indexOf(LINE_FEED); end !== -1; end = bytes.indexOf(LINE_FEED, start)) {
          const rest = bytes.subarray(start, end);
          emit(pieces.length === 0 ? rest : Buffer.concat([...pieces, rest]), false);
          if (pieces.length > 0) pieces = [];
          length = 0;
          start = end + 1;
        }
        if (start < bytes.length) pieces.push(bytes.subarray(start));
        length += bytes.length - start;
        checkLimit("event", length);
      }
    } catch (cause) {
      if (cause instanceof RowlessError) throw cause;
      throw new RowlessError("bad-plan", printable(`${part.path} cannot be decompressed: ${messageOf(cause)}`), {
        cause,
      });
    }
    if (pieces.length > 0) emit(Buffer.concat(pieces), true);
  }
}

/** Undefined for a line that is not JSON. */
export function parseEvent<Event>({ bytes }: Pick<EventLine, "bytes">): Event | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}
