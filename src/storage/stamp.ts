/** Telling cheaply whether a file is there, and whether it is still the same. */
import { type BigIntStats, statSync } from "node:fs";
import { ioError } from "../text.ts";

/** Undefined if nothing can be there. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw ioError(path, cause);
  }
}

export function stampOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino}-${stats.size}-${stats.mtimeNs}`;
}
