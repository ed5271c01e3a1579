/** Roaring bitmaps. The native module loads at first use, so a program that builds no mask never pays for it. */
import { createRequire } from "node:module";
import type { RoaringBitmap32 } from "roaring";

export type Bitmap = RoaringBitmap32;

let loaded: typeof RoaringBitmap32 | undefined;

/**
 * The class of bitmaps. It coerces silently (-1 to 4294967295, 1.5 to 1), so give it only offsets that have been
 * checked.
 */
export function roaring(): typeof RoaringBitmap32 {
  if (loaded) return loaded;
  const require = createRequire(import.meta.url);
  try {
    loaded = require("roaring").RoaringBitmap32;
  } catch {
    // The native module needs a compiler or a download, and does not build on Node 26. The WebAssembly build needs
    // neither.
    loaded = require("roaring-wasm").RoaringBitmap32;
  }
  return loaded as typeof RoaringBitmap32;
}
