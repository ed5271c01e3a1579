/** Roaring bitmaps. The native module loads at first use, so a program that builds no mask never pays for it. */
import { createRequire } from "node:module";
import type { RoaringBitmap32 } from "roaring";
import { RowlessError } from "../errors.ts";

export type Bitmap = RoaringBitmap32;

let loaded: typeof RoaringBitmap32 | undefined;

/** It coerces silently (-1 to 4294967295, 1.5 to 1), so give it only offsets that have been checked. */
export function roaring(): typeof RoaringBitmap32 {
  try {
    loaded ??= createRequire(import.meta.url)("roaring").RoaringBitmap32 as typeof RoaringBitmap32;
    return loaded;
  } catch (cause) {
    const hint = "its install script must run: npm rebuild roaring";
    throw new RowlessError("io", "cannot load the roaring package, which masks need", { hint, cause });
  }
}
