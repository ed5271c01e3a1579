/** JavaScript drops the arguments that a function does not name. Dropped options could be the masks. */
import { describe, RowlessError } from "./errors.ts";

export const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** What `map` and its like pass after the item: its key and its collection, or `{ signal }` from a Node stream. */
function isFromCallback(args: ArrayLike<unknown>): boolean {
  const key = args[1];
  const collection = args[2];
  if (args.length === 2) return isObject(key) && Object.keys(key).join() === "signal";
  if (collection instanceof Set || collection instanceof Map) return collection.has(key);
  if (!isObject(collection) || (typeof key !== "number" && typeof key !== "string")) return false;
  return Symbol.iterator in collection || Object.hasOwn(collection, key);
}

const isEmpty = (value: object): boolean =>
  Object.getPrototypeOf(value) === Object.prototype && Object.keys(value).length === 0;

/** The first object among the arguments after those that a call takes, unless the call is a callback's. */
export function surplusIn(args: ArrayLike<unknown>, taken: number): object | undefined {
  if (args.length <= taken || isFromCallback(args)) return undefined;
  return Array.from(args)
    .slice(taken)
    .filter(isObject)
    .find((value) => !isEmpty(value));
}

export function refuseSurplus(call: string, args: ArrayLike<unknown>, taken: number): void {
  const surplus = surplusIn(args, taken);
  if (!surplus) return;
  const takes = ["no arguments", "one argument", "two arguments"][taken];
  throw new RowlessError("usage", `${call} takes ${takes}, and would ignore ${describe(surplus)}`);
}
