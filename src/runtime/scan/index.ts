export { maskFromQuery } from "./from-query.ts";
export { maskFilterBatches } from "./mask-filter.ts";
export { type ScanPart, scanBatches, scanParts } from "./scan.ts";
export { takeBatches } from "./take.ts";
