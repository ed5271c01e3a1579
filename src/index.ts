import { provideArrowCodec } from "./mask/row-mask.ts";

export { type ErrorCode, RowlessError } from "./errors.ts";
export type { Explanation } from "./explain/json.ts";
export type { QueryOptions, RowlessOptions } from "./library/options.ts";
export { optimize, type Prepared, Rowless } from "./library/rowless.ts";
export { RowMask } from "./mask/row-mask.ts";

provideArrowCodec(() => import("./storage/mask-arrow.ts"));
