export type { QueryOptions, RowlessOptions } from "./api/options.ts";
export { optimize, type Prepared, Rowless } from "./api/rowless.ts";
export { type ErrorCode, RowlessError } from "./common/errors.ts";
export { RowMask } from "./mask/row-mask.ts";
export type { Explanation } from "./report/json.ts";
