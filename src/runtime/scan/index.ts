export { maskFromQuery } from "./from-query.ts";
export { maskFilterBatches } from "./mask-filter.ts";
export { type ScanPart, scanParts } from "./scan.ts";
export { scanSegment } from "./source.ts";
export { takeBatches } from "./take.ts";
