/** Telling cheaply whether a file is there, and whether it is still the same. */
import { type BigIntStats, statSync } from "node:fs";
import { ioError } from "../common/files.ts";

/** Undefined if nothing can be there. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw ioError(path, cause);
  }
}

/** Differs if anything at all was done to the file. A program can set the modification time, but not the change time. */
export const stampFrom = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${ino}-${size}-${mtimeNs}-${ctimeNs}`;

export function stampOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && stampFrom(stats);
}
