/** `#platform` in Node: what the compiler asks of the JavaScript runtime. package.json chooses this or portable.ts. */
import { createRequire } from "node:module";
import { getHeapStatistics } from "node:v8";
import type { RE2JS } from "re2js";

export const HEAP_BYTES: number = getHeapStatistics().heap_size_limit;

/** The engine is loaded at first use, since most scripts have no pattern. */
export const loadRegexEngine = (): typeof RE2JS => createRequire(import.meta.url)("re2js").RE2JS;
