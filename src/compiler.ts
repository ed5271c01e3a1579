/** `rowless/compiler`: the compiler and the rule kit, for any JavaScript runtime. */

export { type CompilerOptions, explain, optimize } from "./api/portable.ts";
export { type ErrorCode, RowlessError } from "./common/errors.ts";
export type { Explanation } from "./report/json.ts";
export * from "./rules.ts";
