/** Detects whether a file is one of Spark's event logs, or a part of one. */

type LogCodec = "zstdStream" | "lz4Java" | "snappyJava" | "lzf" | "gzip";

/** How each codec's stream starts, with a character for each byte. */
const MAGICS: readonly (readonly [LogCodec, RegExp])[] = [
  ["zstdStream", /^\x28\xb5\x2f\xfd/],
  ["lz4Java", /^LZ4Block/],
  ["snappyJava", /^\x82SNAPPY/],
  ["lzf", /^ZV[^ -~]/],
  ["gzip", /^[^ -~]\x8b/],
];

/** The number of leading bytes that identify a file's format. */
export const HEAD_LENGTH = 64;

const leadingText = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, HEAD_LENGTH));

export const detectCodec = (bytes: Uint8Array): LogCodec | undefined =>
  MAGICS.find(([, magic]) => magic.test(leadingText(bytes)))?.[0];

export const startsAsEventLog = (text: string): boolean =>
  /^(?:\xef\xbb\xbf)?\s*\{\s*"Event"\s*:/.test(text.slice(0, HEAD_LENGTH));

export const isZip = (bytes: Uint8Array): boolean => leadingText(bytes).startsWith("PK\x03\x04");

/** A compressed file is taken for a log, since no other input is ever compressed. */
export const isEventLog = (bytes: Uint8Array): boolean =>
  detectCodec(bytes) !== undefined || isZip(bytes) || startsAsEventLog(leadingText(bytes));

const ROLLED = /^events_(\d+)_/;
const DATABRICKS = /^eventlog(?:-\d[\d-]*(?:\.gz)?)?$/;

const partNumber = (name: string): number => Number(ROLLED.exec(name)?.[1]);

/** Whether a number is missing among the parts that `partsAmong` gave. They count from 1, or from a compacted part. */
export function lacksPart(names: readonly string[]): boolean {
  if (!names.every((name) => ROLLED.test(name))) return false;
  return names.some(
    (name, i) => !name.endsWith(".compact") && partNumber(name) > (i ? partNumber(names[i - 1]) : 0) + 1,
  );
}

/** An empty file can be recognized only by its name. Spark gives a log no extension but that of its codec or its state. */
export const isNamedAsLog = (name: string): boolean =>
  /^[^.]*$|\.(?:inprogress|zstd?|lz4|snappy|lzf|gz|jsonl?)$/i.test(name);

/** The parts of the one log that a folder holds, in order. Empty for any other folder. */
export function partsAmong(names: readonly string[]): string[] {
  const rolled = names.filter((name) => ROLLED.test(name)).sort((a, b) => partNumber(a) - partNumber(b));
  // A compacted part stands for all parts up to its number.
  const compacted = rolled.findLast((name) => name.endsWith(".compact"));
  if (compacted) return [compacted, ...rolled.filter((name) => partNumber(name) > partNumber(compacted))];
  if (rolled.length > 0) return rolled;
  const [current, ...closed] = names.filter((name) => DATABRICKS.test(name)).sort();
  if (current === undefined) return [];
  return current === "eventlog" ? [...closed, current] : [current, ...closed];
}
