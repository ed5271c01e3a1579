/** Row addresses as a JavaScript caller gives them. */
import { types } from "node:util";
import { describe, RowlessError } from "../common/errors.ts";
import { LAST_ADDRESS } from "../expr/masks.ts";

export type Address = bigint | number;

export function checkedAddress(given: unknown): bigint {
  const refuse = (fault: string, hint?: string): never => {
    throw new RowlessError("bad-mask", `${describe(given)} is not a row address: ${fault}`, { hint });
  };
  if (typeof given !== "bigint" && typeof given !== "number") return refuse("it must be a bigint or a number");
  if (given < 0) refuse("it is negative");
  if (typeof given === "bigint") return given <= LAST_ADDRESS ? given : refuse("it needs more than 64 bits");
  if (!Number.isInteger(given)) refuse("it is not a whole number");
  if (!Number.isSafeInteger(given)) refuse("a number this large may have been rounded", "pass it as a bigint");
  return BigInt(given);
}

/** A list that grows in one typed array. Storing wraps silently, so `push` takes only checked addresses. */
export class AddressBuffer {
  #items = new BigUint64Array(1024);
  #length = 0;

  push(address: bigint): void {
    if (this.#length === this.#items.length) {
      const larger = new BigUint64Array(2 * this.#length);
      larger.set(this.#items);
      this.#items = larger;
    }
    this.#items[this.#length++] = address;
  }

  get addresses(): BigUint64Array {
    return this.#items.subarray(0, this.#length);
  }
}

export function checkedAddresses(given: Iterable<Address>): BigUint64Array | Uint32Array {
  if (types.isBigUint64Array(given) || types.isUint32Array(given)) return given;
  // A file's bytes are an iterable of small numbers, and would make a mask of the wrong rows.
  if (Buffer.isBuffer(given))
    throw new RowlessError("usage", "a Buffer is not a list of addresses", { hint: "use RowMask.fromBytes" });
  if (typeof given !== "object" || typeof given?.[Symbol.iterator] !== "function")
    throw new RowlessError("usage", `a mask is made from an iterable of addresses, not ${describe(given)}`);
  const buffer = new AddressBuffer();
  for (const address of given) buffer.push(checkedAddress(address));
  return buffer.addresses;
}
