import { describe, RowlessError } from "./errors.ts";

/** JavaScript drops the arguments that a function does not name, and dropped options could hold the masks. */
export function refuseSurplus(call: string, args: ArrayLike<unknown>, taken: 1 | 2): void {
  for (let i = taken; i < args.length; i++) {
    if (args[i] === undefined) continue;
    const takes = taken === 1 ? "one argument" : "two arguments";
    throw new RowlessError("usage", `${call} takes ${takes}, and would ignore ${describe(args[i])}`);
  }
}
