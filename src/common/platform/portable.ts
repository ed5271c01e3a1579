/** `#platform` in a browser, or any other runtime that is not Node. */
import { RE2JS } from "re2js";

/** No standard tells the size of the heap, so limits are set for one that a phone has. */
export const HEAP_BYTES: number = 512 * 1024 * 1024;

export const loadRegexEngine = (): typeof RE2JS => RE2JS;
